package snowmint

import (
	"fmt"
	"time"
)

// A layout says what the bits of an ID mean. A service older than 0.3 leaves TimeBits and NodeMask
// at 0. Minting needs neither.
type layout struct {
	mintingLayout
	TimeBits uint8 `json:"time_bits"`
	NodeMask int64 `json:"node_mask,string"`
}

type mintingLayout struct {
	EpochMs       int64 `json:"epoch_ms"`
	TickMs        int64 `json:"tick_ms"`
	TimeShift     uint8 `json:"time_shift"`
	SequenceShift uint8 `json:"sequence_shift"`
	SequenceBits  uint8 `json:"sequence_bits"`
}

var classic = layout{mintingLayout{1_767_225_600_000, 1, 22, 0, 12}, 41, 1023 << 12}

// Parts is an ID taken apart.
type Parts struct {
	// Time is the start of the ID's tick, in UTC.
	Time time.Time
	// Node has all parts of the node, read together from the top bit down.
	Node int64
	// Sequence is the ID's number within its tick.
	Sequence int64
}

func (l *layout) tickAt(unixMs int64) int64 { return (unixMs - l.EpochMs) / l.TickMs }
func (l *layout) startOf(tick int64) int64  { return l.EpochMs + tick*l.TickMs }
func (l *layout) lastTick() int64           { return 1<<l.TimeBits - 1 }
func (l *layout) lastSequence() int64       { return 1<<l.SequenceBits - 1 }
func (l *layout) isWhole() bool             { return l.TimeBits > 0 }

func (l *layout) decode(id int64) (Parts, error) {
	if id < 0 || id>>l.TimeShift > l.lastTick() {
		return Parts{}, fmt.Errorf("%w: %d does not fit the layout", ErrInvalidID, id)
	}
	var node int64
	for bit := int(l.TimeShift) - 1; bit >= 0; bit-- {
		if l.NodeMask>>bit&1 == 1 {
			node = node<<1 | id>>bit&1
		}
	}
	start := time.UnixMilli(l.startOf(id >> l.TimeShift)).UTC()
	return Parts{start, node, id >> l.SequenceShift & l.lastSequence()}, nil
}

func (l *layout) bounds(from, to time.Time) (first, last ID) {
	if epoch := time.UnixMilli(l.EpochMs); from.Before(epoch) {
		from = epoch
	}
	if expiry := time.UnixMilli(l.startOf(l.lastTick() + 1)); to.IsZero() || to.After(expiry) {
		to = expiry
	}
	if !from.Before(to) {
		return 1, 0
	}
	lastTick := l.tickAt(to.Add(-time.Nanosecond).UnixMilli())
	return ID(l.tickAt(from.UnixMilli()) << l.TimeShift), ID(lastTick<<l.TimeShift | (1<<l.TimeShift - 1))
}
