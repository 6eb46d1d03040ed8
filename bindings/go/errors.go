package snowmint

import "errors"

// Test for these with [errors.Is]. The error that wraps one has the details.
var (
	// ErrUnavailable means that the service cannot be reached, is busy, or has no free node.
	ErrUnavailable = errors.New("snowmint: the service is unavailable")
	// ErrRefused means a refusal that does not pass by itself, such as for a wrong token.
	ErrRefused = errors.New("snowmint: the service has refused")
	// ErrGrantEnded means that the grant has ended, and no new one has come. The client recovers by itself.
	ErrGrantEnded = errors.New("snowmint: the grant has ended")
	// ErrSuspended means that the client is suspended.
	ErrSuspended = errors.New("snowmint: the client is suspended")
	// ErrClosed means that the client has been closed.
	ErrClosed = errors.New("snowmint: the client is closed")
	// ErrClock means that the clock stands still, or that a test's clock is outside the layout's time.
	ErrClock = errors.New("snowmint: the clock cannot be used")
	// ErrInvalidID means that a number or a text is not an ID, or not one of this layout.
	ErrInvalidID = errors.New("snowmint: not an ID")
)
