//! The usual call: the next ID of the clock's tick, when there is nothing to decide.

use super::{PackedGrant, Rules, Run, View, Word};
use crate::{
    layout::{Span, UnixMs},
    sync::out_of_line,
};

/// After a step forward of more than this, the clock is read twice. One wrong reading would put a
/// future time on every later ID.
pub(super) const JUMP_MS: u64 = 1000;

/// A tick is busy once its sequence needs more than this many bits.
const QUIET_BITS: u32 = 4;

/// What the usual call needs of the [`Rules`], packed small.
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
    /// It is read before the clock. As the last field, it has the others fetched meanwhile.
    busy_mask: u64,
}

impl Formula {
    pub(crate) fn new(&Rules { geometry, spread, .. }: &Rules) -> Self {
        let sequence = geometry.sequence;
        Self {
            epoch: geometry.epoch,
            sequence_mask: sequence.mask,
            node_mask: geometry.node_mask,
            tick_ms: geometry.tick_ms.try_into().expect("a tick lasts at most a minute"),
            longest_move: (JUMP_MS / geometry.tick_ms) as u16,
            time_shift: geometry.time.shift as u8,
            sequence_shift: sequence.shift as u8,
            spread,
            busy_mask: sequence.mask & (sequence.mask << QUIET_BITS),
        }
    }

    /// No word is zero, since tick 0 starts out full.
    pub(super) fn count_every_tick_as_busy(&mut self) {
        self.busy_mask = u64::MAX;
    }

    /// Whether the word's tick has had more than a few IDs.
    #[inline(always)]
    pub(super) fn is_busy(&self, Word(word): Word) -> bool {
        word & self.busy_mask != 0
    }

    /// Up to `want` IDs of the clock's tick, or `None` if anything is unusual. A new tick needs the
    /// rest of the view, so without one the IDs can come only from the word's own tick.
    ///
    /// [`Rules::step`] would give the same IDs, and do nothing else. `tests/proof` proves it.
    #[inline(always)]
    pub(crate) fn next(
        &self,
        Word(word): Word,
        now: UnixMs,
        view: impl FnOnce() -> Option<View>,
        want: u64,
    ) -> Option<Run> {
        let sequence = Span { mask: self.sequence_mask, shift: self.sequence_shift.into() };
        let shift = self.time_shift;
        // A time before the epoch wraps to a tick that no grant reaches, and a clock that is
        // behind the word wraps to a jump.
        let mut tick = now.0.wrapping_sub(self.epoch.0);
        if self.tick_ms > 1 {
            out_of_line();
            tick /= u64::from(self.tick_ms);
        }
        let moved = tick.wrapping_sub(word >> shift);

        let first = if moved == 0 {
            (word & sequence.mask != sequence.mask).then(|| word + sequence.place(1))
        } else {
            let View { grant: PackedGrant(grant), floor, slack_ms, .. } = view()?;
            let is_granted =
                tick > floor.0 && tick <= grant >> shift && (word ^ grant) & self.node_mask == 0;
            let is_usual = moved <= self.longest_move.into() && slack_ms == 0 && !self.spread;
            (is_granted && is_usual).then(|| (word & !sequence.mask) + (moved << shift))
        };
        first.map(|first| Run::starting_at(first, sequence, want))
    }
}
