package snowmint

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"
)

var errTickFull = errors.New("the tick is full")

// A minter turns grants into IDs, and never waits. Callers share the open tick without a lock. All
// else, which happens at most once a tick, is under mu.
type minter struct {
	nowMs func() int64
	// isPaced says whether a full tick must wait for the clock. A test's clock may never move.
	isPaced bool
	open    atomic.Pointer[tick]
	layout  atomic.Pointer[layout]

	mu sync.Mutex
	// grant is nil while the client is suspended or closed.
	grant *grant
	// floor is that of the first of the grants that the current one extends.
	floor int64
	// lastTick is the last that was opened. It only rises, which keeps the IDs unique and rising.
	lastTick int64
	// openedAt is the clock's own tick when that one was opened. It is less if the IDs lead the clock.
	openedAt int64
}

// A tick is one in which IDs are being minted.
type tick struct {
	endMs, tickAndNode, lastSequence int64
	sequenceShift                    uint8
	// The callers write to sequence, the last one taken, so it has a cache line of its own.
	_        [32]byte
	sequence atomic.Int64
	_        [56]byte
}

var noTick = &tick{endMs: math.MinInt64, lastSequence: math.MaxInt64}

func (t *tick) take(now int64) (id int64, ok bool) {
	if now >= t.endMs {
		return 0, false
	}
	sequence := t.sequence.Add(1)
	return t.tickAndNode | sequence<<t.sequenceShift, sequence <= t.lastSequence
}

func (t *tick) isFull() bool { return t.sequence.Load() >= t.lastSequence }

func newMinter(nowMs func() int64, isPaced bool) *minter {
	m := &minter{nowMs: nowMs, isPaced: isPaced}
	m.open.Store(noTick)
	return m
}

// next returns an ID, from a new tick if need be.
func (m *minter) next(now int64) (int64, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	open, l := m.open.Load(), m.layout.Load()
	// Another caller may have just opened one.
	if id, ok := open.take(now); ok {
		return id, nil
	}
	if m.grant == nil {
		return 0, ErrSuspended
	}
	if now < open.endMs {
		// The tick is full. A reading from before it was opened would pass for a step of the clock.
		now = m.nowMs()
	}
	clockTick := l.tickAt(now)
	if !m.isPaced && (clockTick < 1 || clockTick > l.lastTick()) {
		return 0, fmt.Errorf("%w: set the test's clock between 2026 and 2095", ErrClock)
	}
	// Ticks follow at the clock's pace, so that IDs never get further ahead of it.
	if m.isPaced && now < open.endMs && (clockTick == m.lastTick || clockTick == m.openedAt) {
		return 0, errTickFull
	}
	number := m.nextTick(now)
	if number > m.grant.Ceiling {
		return 0, ErrGrantEnded
	}
	var first int64
	// After a full tick, the caller needs all of the next one.
	if m.grant.Spread && !(number == m.lastTick+1 && open.isFull()) {
		first = rand.Int64() & (l.lastSequence() / 2)
	}
	open = &tick{
		endMs:         l.startOf(number + 1),
		tickAndNode:   number<<l.TimeShift | m.grant.NodeBits,
		lastSequence:  l.lastSequence(),
		sequenceShift: l.SequenceShift,
	}
	open.sequence.Store(first)
	m.lastTick, m.openedAt = number, clockTick
	m.open.Store(open)
	return open.tickAndNode | first<<l.SequenceShift, nil
}

// accept mints under g from now on.
func (m *minter) accept(g *grant) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.layout.Load()
	if known != nil && known.mintingLayout != g.mintingLayout {
		return fmt.Errorf("%w: it has another layout than before; restart the client to use it", ErrRefused)
	}
	if known == nil || g.isWhole() {
		m.layout.Store(&g.layout)
	}
	if m.grant == nil || g.Node != m.grant.Node || g.Floor != m.grant.Ceiling {
		// It replaces the last grant, which the store may have forgotten.
		m.open.Store(noTick)
		m.floor = g.Floor
	}
	m.grant = g
	return nil
}

// stop ends minting until the next grant, and returns the last tick that has any ID.
func (m *minter) stop() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.open.Store(noTick)
	m.grant = nil
	return m.lastTick
}

func (m *minter) health() Health {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.grant == nil {
		return Health{Node: -1}
	}
	open, l, now := m.open.Load(), m.layout.Load(), m.nowMs()
	number := m.lastTick
	if now >= open.endMs || open.isFull() {
		number = m.nextTick(now)
	}
	lead := max(0, l.startOf(number)-now)
	left := max(0, l.startOf(m.grant.Ceiling+1)-now-lead)
	return Health{Ready: left > 0, Node: m.grant.Node, GrantLeft: milliseconds(left), Lead: milliseconds(lead)}
}

func (m *minter) nextTick(now int64) int64 {
	return max(m.lastTick+1, m.floor+1, m.layout.Load().tickAt(now))
}

func milliseconds(count int64) time.Duration { return time.Duration(count) * time.Millisecond }
