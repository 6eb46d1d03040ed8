// Package snowmint mints Snowflake IDs in your own process. A goroutine keeps a grant from
// "snowmint serve" well ahead of the clock, so no call waits for the network.
package snowmint

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"runtime"
	"sync/atomic"
	"time"
)

const (
	connectTime   = 10 * time.Second
	shortestPause = 50 * time.Millisecond
	longestRetry  = time.Second
	longestPause  = 5 * time.Second
)

var (
	// ErrGrantEnded means that no ID can be minted now. The error that wraps it has the cause.
	// The client recovers by itself.
	ErrGrantEnded = errors.New("snowmint: the grant has ended")
	// ErrClosed means that the client has been closed.
	ErrClosed = errors.New("snowmint: the client is closed")

	errClockStands = errors.New("snowmint: the tick is full, and the clock stands still")
)

// Config has the settings of a client. Each is optional.
type Config struct {
	// Token is the service's SNOWMINT_TOKEN.
	Token string
	// HTTPClient makes the requests, in place of [http.DefaultClient].
	HTTPClient *http.Client
	// Now replaces the system's clock, which is mostly for tests.
	Now func() time.Time
}

// A Client mints IDs. Share one among all of your goroutines.
type Client struct {
	service *service
	grant   atomic.Pointer[grant]
	// Each tick is replaced only by a later one, which is what keeps the IDs unique and rising.
	tick        atomic.Pointer[tick]
	lastFailure atomic.Pointer[error]
	closed      atomic.Bool
	refreshNow  chan struct{}
	stop        context.CancelFunc
}

// A tick is one in which IDs have been minted.
type tick struct {
	number, nodeBits, endMs int64
	// openedAt is the clock's own tick when this one was opened. It is less if the IDs lead the clock.
	openedAt int64
	// The callers write to sequence, so it has a cache line of its own.
	_        [32]byte
	sequence atomic.Int64
	_        [56]byte
}

func (t *tick) isOpen(g *grant, now int64) bool {
	return now < t.endMs && t.nodeBits == g.NodeBits && t.number > g.Floor
}

func (t *tick) next(g *grant, now int64) int64 {
	return max(t.number+1, g.Floor+1, g.tickAt(now))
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
	deadline := time.Now().Add(connectTime)
	g, err := s.ask(ctx, "")
	for retry := shortestPause; err != nil; retry = min(2*retry, longestRetry) {
		if errors.As(err, new(lastingError)) || time.Now().After(deadline) {
			return nil, fmt.Errorf("snowmint: %w", err)
		}
		if !pause(ctx, retry, nil) {
			return nil, fmt.Errorf("snowmint: %w: %w", ctx.Err(), err)
		}
		g, err = s.ask(ctx, "")
	}
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{service: s, refreshNow: make(chan struct{}, 1), stop: stop}
	c.grant.Store(g)
	c.tick.Store(&tick{})
	go c.refresh(ctx)
	return c, nil
}

// NextID returns an ID that is greater than all that this client has returned. If the current tick
// has none left, it waits for the next.
func (c *Client) NextID() (int64, error) {
	for !c.closed.Load() {
		now := c.service.nowMs()
		// In this order, the grant is never older than the tick.
		last, g := c.tick.Load(), c.grant.Load()
		if last.isOpen(g, now) {
			if sequence := last.sequence.Add(1); sequence>>g.SequenceBits == 0 {
				return g.id(last.number, sequence), nil
			}
			// Ticks follow at the clock's pace, so that IDs never get further ahead of it.
			now = c.service.nowMs()
			if clockTick := g.tickAt(now); clockTick == last.number || clockTick == last.openedAt {
				if !c.awaitEndOf(clockTick, g) {
					return 0, errClockStands
				}
				continue
			}
		}
		number := last.next(g, now)
		if number > g.Ceiling {
			return 0, c.grantEnded()
		}
		next := &tick{number: number, nodeBits: g.NodeBits, endMs: g.endOf(number), openedAt: g.tickAt(now)}
		if c.tick.CompareAndSwap(last, next) {
			return g.id(number, 0), nil
		}
	}
	return 0, ErrClosed
}

// Ready returns nil if IDs can be minted now, and otherwise the reason. It is for a readiness probe.
func (c *Client) Ready() error {
	if c.closed.Load() {
		return ErrClosed
	}
	if c.timeLeft() <= 0 {
		return c.grantEnded()
	}
	return nil
}

// Close stops the background goroutine. Later calls return [ErrClosed]. It never fails.
func (c *Client) Close() error {
	c.closed.Store(true)
	c.stop()
	return nil
}

// awaitEndOf returns false if the clock stands still.
func (c *Client) awaitEndOf(clockTick int64, g *grant) bool {
	deadline := time.Now().Add(time.Duration(g.TickMs)*time.Millisecond + time.Second)
	for {
		isLate := time.Now().After(deadline)
		now := c.service.nowMs()
		if hasEnded := g.tickAt(now) != clockTick; hasEnded || isLate {
			return hasEnded
		}
		// Any sleep is too coarse for the last millisecond.
		time.Sleep(time.Duration(g.endOf(clockTick)-now-1) * time.Millisecond)
		runtime.Gosched()
	}
}

func (c *Client) grantEnded() error {
	select {
	case c.refreshNow <- struct{}{}:
	default:
	}
	if cause := c.lastFailure.Load(); cause != nil {
		return fmt.Errorf("%w: %w", ErrGrantEnded, *cause)
	}
	return fmt.Errorf("%w: a new one is on its way", ErrGrantEnded)
}

// timeLeft returns how long the grant lasts if every tick is used.
func (c *Client) timeLeft() time.Duration {
	last, g, now := c.tick.Load(), c.grant.Load(), c.service.nowMs()
	number := last.next(g, now)
	if last.isOpen(g, now) && (last.sequence.Load()+1)>>g.SequenceBits == 0 {
		number = last.number
	}
	return time.Duration(g.endOf(g.Ceiling)-max(now, g.endOf(number-1))) * time.Millisecond
}

func (c *Client) refresh(ctx context.Context) {
	for retry := shortestPause; pause(ctx, retry, nil); {
		if c.lastFailure.Load() == nil && !pause(ctx, min(c.timeLeft()/3, longestPause)-shortestPause, c.refreshNow) {
			return
		}
		last := c.grant.Load()
		g, err := c.service.ask(ctx, last.Receipt)
		if err != nil {
			c.lastFailure.Store(&err)
			retry = min(2*retry, longestRetry)
			continue
		}
		if g.NodeBits == last.NodeBits && g.Floor == last.Ceiling {
			g.Floor = last.Floor
		}
		c.grant.Store(g)
		c.lastFailure.Store(nil)
		retry = shortestPause
	}
}

// pause sleeps for up to a quarter less than d, so that a fleet's requests spread out. A value from
// early ends it too. It returns false if ctx has ended.
func pause(ctx context.Context, d time.Duration, early <-chan struct{}) bool {
	timer := time.NewTimer(time.Duration(float64(d) * (1 - rand.Float64()/4)))
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-early:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
