package snowmint

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	claimTime     = 10 * time.Second
	shortestPause = 50 * time.Millisecond
	longestRetry  = time.Second
	nearlyEnded   = time.Second
	// The service counts as down once requests have failed for this long.
	downAfter = 2 * time.Second
	// A failure that is older than this is from before a freeze, and says nothing about now.
	staleAfter = 2 * (requestTimeout + longestRetry)
)

// A renewer holds a lease: it claims a node, renews it from a goroutine, and gives it back.
type renewer struct {
	service *service
	minter  *minter
	logger  *slog.Logger
	early   chan struct{}
	// outage is nil unless every copy has failed since the last grant.
	outage atomic.Pointer[outage]
	// end stops the goroutine and waits for it. It is nil if there is none.
	end        func()
	failures   int
	renewAfter time.Duration
}

// An outage has the times at which its first and its latest request were sent.
type outage struct {
	cause             error
	firstMs, latestMs int64
}

func (o *outage) isFresh(now int64) bool {
	return o != nil && milliseconds(now-o.latestMs).Abs() < staleAfter
}

// start claims a node, and starts the goroutine. It does nothing if that is running.
func (r *renewer) start(ctx context.Context) error {
	if r.end != nil {
		return nil
	}
	if err := r.claim(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	r.end = func() { cancel(); <-done }
	go func() {
		defer close(done)
		for r.pause(ctx) {
			r.renewAndReport(ctx)
		}
	}()
	return nil
}

// stop ends the goroutine, stops minting, and gives the node back.
func (r *renewer) stop() {
	if r.end != nil {
		r.end()
		r.end = nil
		r.outage.Store(nil)
		r.service.release(r.minter.stop())
	}
}

// hurry cuts the pause before the next request short.
func (r *renewer) hurry() {
	select {
	case r.early <- struct{}{}:
	default:
	}
}

func (r *renewer) isServiceDown() bool {
	known := r.outage.Load()
	return known.isFresh(r.minter.nowMs()) && milliseconds(known.latestMs-known.firstMs) >= downAfter
}

func (r *renewer) claim(ctx context.Context) error {
	r.service.begin()
	r.failures = 0
	for deadline := time.Now().Add(claimTime); ; {
		err := r.renew(ctx)
		hasTriedAll := r.failures%len(r.service.urls) == 0
		if err == nil || hasTriedAll && (errors.Is(err, ErrRefused) || time.Now().After(deadline)) {
			return err
		}
		if !r.pause(ctx) {
			return fmt.Errorf("%w (%w)", err, ctx.Err())
		}
	}
}

func (r *renewer) renewAndReport(ctx context.Context) {
	known, sentMs, logger := r.outage.Load(), r.minter.nowMs(), cmp.Or(r.logger, slog.Default())
	switch err := r.renew(ctx); {
	case err == nil:
		if r.outage.Store(nil); known != nil {
			logger.Info("snowmint: the grant is renewed again", "node", r.minter.health().Node)
		}
	case r.failures >= len(r.service.urls) && ctx.Err() == nil:
		next := &outage{err, sentMs, sentMs}
		if known.isFresh(sentMs) {
			next.firstMs = known.firstMs
		}
		if r.outage.Store(next); known == nil {
			logger.Warn("snowmint: cannot renew the grant", "left", r.minter.health().GrantLeft, "error", err)
		}
	}
}

func (r *renewer) renew(ctx context.Context) error {
	g, err := r.service.ask(ctx, r.minter.health().GrantLeft < nearlyEnded)
	if err == nil {
		err = r.minter.accept(g)
	}
	if err != nil {
		r.failures++
		return err
	}
	r.failures, r.renewAfter = 0, milliseconds(g.RenewMs)
	return nil
}

// pause waits until the next request is due. It returns false if ctx has ended.
func (r *renewer) pause(ctx context.Context) bool {
	if copies := len(r.service.urls); r.failures%copies == 0 {
		d, rounds := r.renewAfter, min(r.failures/copies, 10)
		if rounds > 0 {
			d = min(shortestPause<<rounds, longestRetry)
		}
		// Requests come closer together as the grant nears its end. Past the end, retries back off.
		if left := r.minter.health().GrantLeft; left > 0 || rounds == 0 {
			d = max(shortestPause, min(d, left/3))
		}
		// Up to a quarter less, so that a fleet's requests spread out.
		d -= rand.N(d / 4)
		sleep(ctx, min(d, shortestPause), nil)
		sleep(ctx, d-shortestPause, r.early)
	}
	return ctx.Err() == nil
}

func sleep(ctx context.Context, d time.Duration, early <-chan struct{}) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-early:
	case <-ctx.Done():
	}
}
