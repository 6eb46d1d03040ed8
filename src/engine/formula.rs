//! The usual call: the next ID of the clock's tick, when there is nothing to decide.

use core::hint::select_unpredictable;

use super::{PackedGrant, Rules, Run, View, Word, step::spread_start};
use crate::{
    layout::{Span, UnixMs},
    sync::out_of_line,
};

/// After a step forward of more than this, the clock is read twice. One wrong reading would put a
/// future time on every later ID.
pub(super) const JUMP_MS: u64 = 1000;

/// What the usual call needs of the [`Rules`], packed small. Whatever IDs it gives,
/// [`Rules::step`] would give the same, and do nothing else. `tests/proof` proves it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Formula {
    epoch: UnixMs,
    sequence_mask: u64,
    node_mask: u64,
    tick_ms: u16,
    /// The clock may move on by this many ticks before it counts as a jump.
    longest_move: u16,
    time_shift: u8,
    sequence_shift: u8,
    spread: bool,
    /// A tick is busy once the word is this far above its first ID. It is read before the clock, so
    /// as the last field it has the others fetched meanwhile.
    pub(super) busy_after: u64,
}

impl Formula {
    pub(crate) fn new(&Rules { geometry, spread, .. }: &Rules) -> Self {
        Self {
            epoch: geometry.epoch,
            sequence_mask: geometry.sequence.mask,
            node_mask: geometry.node_mask,
            tick_ms: geometry.tick_ms.try_into().expect("a tick lasts at most a minute"),
            longest_move: (JUMP_MS / geometry.tick_ms) as u16,
            time_shift: geometry.time.shift as u8,
            sequence_shift: geometry.sequence.shift as u8,
            spread,
            busy_after: 0,
        }
    }

    /// Up to `want` more IDs of the word's tick, if that is the clock's. Busy ticks use it.
    #[inline(always)]
    pub(crate) fn same_tick(&self, Word(word): Word, now: UnixMs, want: u64) -> Option<Run> {
        let sequence = self.sequence();
        (self.tick_at(now) == word >> self.time_shift && word & sequence.mask != sequence.mask)
            .then(|| Run::starting_at(word + sequence.place(1), sequence, want))
    }

    /// Up to `want` IDs of the clock's tick, and the ID at which that tick starts.
    ///
    /// A new tick takes the same instructions as an old one. A branch between them would be
    /// mispredicted once a tick, and then run cold code, which at middling loads is the p99.
    #[inline(always)]
    pub(crate) fn any_tick(&self, view: View, want: u64) -> Option<(Run, u64)> {
        let View { word: Word(word), grant: PackedGrant(grant), floor, slack_ms, now } = view;
        let (sequence, shift, tick) = (self.sequence(), self.time_shift, self.tick_at(now));
        // A clock that is behind the word wraps to a jump.
        let moved = tick.wrapping_sub(word >> shift);
        let is_granted =
            tick > floor.0 && tick <= grant >> shift && (word ^ grant) & self.node_mask == 0;
        let has_room = word & sequence.mask != sequence.mask;
        if !(is_granted && has_room && moved <= self.longest_move.into() && slack_ms == 0) {
            out_of_line();
            return None;
        }
        let mut start = (word & !sequence.mask) + (moved << shift);
        if self.spread {
            out_of_line();
            start = spread_start(start, sequence);
        }
        let first = select_unpredictable(moved == 0, word + sequence.place(1), start);
        Some((Run::starting_at(first, sequence, want), start))
    }

    /// A time before the epoch wraps to a tick that no word has and no grant reaches.
    #[inline(always)]
    fn tick_at(&self, now: UnixMs) -> u64 {
        let since_epoch_ms = now.0.wrapping_sub(self.epoch.0);
        if self.tick_ms > 1 {
            out_of_line();
            return since_epoch_ms / u64::from(self.tick_ms);
        }
        since_epoch_ms
    }

    #[inline(always)]
    fn sequence(&self) -> Span {
        Span { mask: self.sequence_mask, shift: self.sequence_shift.into() }
    }
}
