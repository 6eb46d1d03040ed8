// Package snowmint mints Snowflake IDs in your own process. A goroutine keeps a grant from
// "snowmint serve" well ahead of the clock, so calls do not wait for the network.
package snowmint

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// grantWait is longer than a request's timeout, so that a call outlasts one dead connection.
const grantWait = requestTimeout + time.Second

var errOldService = fmt.Errorf("%w: it does not tell its whole layout; upgrade it to 0.3 or later", ErrRefused)

// Config has the settings of a client. Each is optional.
type Config struct {
	// Token is one of the tokens in the service's SNOWMINT_TOKEN.
	Token string
	// Name is what "snowmint nodes" shows, in at most 100 bytes. The default is PID@HOST.
	Name string
	// Logger gets a line when an outage starts and when it ends, in place of [slog.Default].
	Logger *slog.Logger
	// HTTPClient makes the requests, in place of [http.DefaultClient].
	HTTPClient *http.Client
	// Now replaces the system's clock, which is mostly for tests.
	Now func() time.Time
}

// Health is a client's state at one moment.
type Health struct {
	// Ready says whether IDs can be minted now.
	Ready bool
	// Node can change. It is -1 if the client is closed or suspended.
	Node int64
	// GrantLeft is how long minting can go on if the service stops answering now.
	GrantLeft time.Duration
	// Lead is how far the time in the IDs is ahead of the clock.
	Lead time.Duration
	// LastError says why the grant is not being renewed, and is empty if it is.
	LastError string
}

// A Client mints IDs. Share one among all of your goroutines.
type Client struct {
	minter *minter
	// renewer has no service in a client for tests, whose one grant never ends.
	renewer renewer
	// turn lets one call at a time suspend, resume or close.
	turn   sync.Mutex
	closed atomic.Bool
}

// Connect is [Config.Connect] with no settings.
func Connect(ctx context.Context, urls ...string) (*Client, error) {
	return Config{}.Connect(ctx, urls...)
}

// Connect gets the first grant. The URLs are copies of one service, on one store. If they are down
// or busy, it tries for about ten seconds, or until ctx ends. The client outlives ctx.
func (config Config) Connect(ctx context.Context, urls ...string) (*Client, error) {
	s, err := newService(config, urls)
	if err != nil {
		return nil, fmt.Errorf("snowmint: %w", err)
	}
	m := newMinter(config.clock(), true)
	c := &Client{minter: m, renewer: renewer{service: s, minter: m, logger: config.Logger, early: make(chan struct{}, 1)}}
	if err := c.Resume(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

// ForTests is [Config.ForTests] with no settings.
func ForTests() *Client { return Config{}.ForTests() }

// ForTests returns a client that needs no service and never waits. It is on node 0 of the layout
// "classic", so two of them give the same IDs. Without Now, its clock stands still at the start of 2027.
func (config Config) ForTests() *Client {
	if config.Now == nil {
		config.Now = func() time.Time { return time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC) }
	}
	c := &Client{minter: newMinter(config.clock(), false)}
	_ = c.Resume(context.Background()) // Only a service can make it fail.
	return c
}

func (config Config) clock() func() int64 {
	if config.Now == nil {
		return systemMs
	}
	return func() int64 { return config.Now().UnixMilli() }
}

// NextID returns an ID that is greater than all that this client has returned. At a full tick it
// waits for the next. If the grant has ended it waits up to five seconds for a new one, unless the
// service is known to be down. Convert the result to an [ID] before it goes into JSON.
func (c *Client) NextID() (int64, error) {
	now := c.minter.nowMs()
	if id, ok := c.minter.open.Load().take(now); ok {
		return id, nil
	}
	return c.awaitID(now)
}

// Ready returns nil if IDs can be minted now, and otherwise the reason. It is for a readiness probe.
func (c *Client) Ready() error {
	switch health := c.minter.health(); {
	case health.Ready:
		return nil
	case health.Node < 0:
		return c.stopped()
	default:
		return c.grantEnded()
	}
}

// Health returns the client's state, without waiting for anything.
func (c *Client) Health() Health {
	health := c.minter.health()
	if known := c.renewer.outage.Load(); known != nil {
		health.LastError = known.cause.Error()
	}
	return health
}

// Decode takes apart an ID of the service's layout, whoever minted it.
func (c *Client) Decode(id ID) (Parts, error) {
	if l := c.minter.layout.Load(); l.isWhole() {
		return l.decode(int64(id))
	}
	return Parts{}, errOldService
}

// Bounds returns the least and the greatest ID that any node can mint from the first time up to,
// but not including, the second. A zero time leaves its end open, and a tick that is partly in the
// range counts whole. If the layout has no time in the range, first is above last, so that SQL's
// BETWEEN matches nothing.
func (c *Client) Bounds(from, to time.Time) (first, last ID, err error) {
	if l := c.minter.layout.Load(); l.isWhole() {
		first, last = l.bounds(from, to)
		return first, last, nil
	}
	return 0, 0, errOldService
}

// Suspend gives the node back, before a snapshot of the process. Calls for IDs return
// [ErrSuspended] until [Client.Resume].
func (c *Client) Suspend() {
	c.turn.Lock()
	defer c.turn.Unlock()
	c.renewer.stop()
	c.minter.stop()
}

// Resume claims a node after [Client.Suspend], as connecting does. Otherwise it does nothing. After
// an error the call can be made again.
func (c *Client) Resume(ctx context.Context) error {
	c.turn.Lock()
	defer c.turn.Unlock()
	switch {
	case c.closed.Load():
		return ErrClosed
	case c.renewer.service != nil:
		return c.renewer.start(ctx)
	case c.minter.health().Node < 0:
		return c.minter.accept(&grant{layout: classic, Ceiling: classic.lastTick()})
	}
	return nil
}

// Close gives the node back for good, and waits at most a second for the service. Later calls
// return [ErrClosed]. It never fails.
func (c *Client) Close() error {
	c.closed.Store(true)
	c.Suspend()
	return nil
}

func (c *Client) awaitID(now int64) (int64, error) {
	// The pauses are added up, not timed, so that a freeze of the process does not use up the wait.
	for waited := time.Duration(0); ; now = c.minter.nowMs() {
		switch id, err := c.minter.next(now); err {
		case errTickFull:
			if !c.awaitEndOfTick(now) {
				return 0, fmt.Errorf("%w: the tick is full, and the clock stands still", ErrClock)
			}
		case ErrSuspended:
			return 0, c.stopped()
		case ErrGrantEnded:
			if waited >= grantWait || c.renewer.service == nil || c.renewer.isServiceDown() {
				return 0, c.grantEnded()
			}
			if waited == 0 {
				c.renewer.hurry()
			}
			pause := min(time.Millisecond+waited/4, 50*time.Millisecond)
			time.Sleep(pause)
			waited += pause
		default:
			return id, err
		}
	}
}

// awaitEndOfTick returns false if the clock stands still.
func (c *Client) awaitEndOfTick(unixMs int64) bool {
	l := c.minter.layout.Load()
	tick, deadline := l.tickAt(unixMs), time.Now().Add(milliseconds(l.TickMs)+time.Second)
	for {
		isLate := time.Now().After(deadline)
		now := c.minter.nowMs()
		if hasEnded := l.tickAt(now) != tick; hasEnded || isLate {
			return hasEnded
		}
		// Any sleep is too coarse for the last millisecond.
		time.Sleep(milliseconds(l.startOf(tick+1) - now - 1))
		runtime.Gosched()
	}
}

func (c *Client) stopped() error {
	if c.closed.Load() {
		return ErrClosed
	}
	return ErrSuspended
}

func (c *Client) grantEnded() error {
	if known := c.renewer.outage.Load(); known != nil {
		return fmt.Errorf("%w: %w", ErrGrantEnded, known.cause)
	}
	return fmt.Errorf("%w: no new one has come yet", ErrGrantEnded)
}
