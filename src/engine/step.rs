//! The algorithm, as a pure function from the last ID and the time to the next IDs.

use core::time::Duration;

use super::{MintError, PackedGrant, Rollback, Word};
use crate::layout::{Geometry, Span, Tick, UnixMs, millis};

/// What is fixed when a generator is built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) geometry: Geometry,
    pub(crate) rollback: Rollback,
    pub(crate) lead_ms: u64,
    pub(super) spread: bool,
}

/// IDs of one tick with consecutive sequence numbers, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) first: u64,
    pub(crate) last: u64,
}

impl Run {
    /// `first` and the IDs after it: `want` in all, or as many as its tick has left.
    #[inline]
    pub(super) fn starting_at(first: u64, sequence: Span, want: u64) -> Self {
        let more = sequence.get(!first).min(want - 1);
        Self { first, last: first + sequence.place(more) }
    }
}

/// What a caller read of the shared state, and then of the clock.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) word: Word,
    pub(crate) grant: PackedGrant,
    /// Only later ticks are allowed.
    pub(crate) floor: Tick,
    /// How far beyond the lead ticks may be opened, after a rollback or above a floor.
    pub(crate) slack_ms: u64,
    pub(crate) now: UnixMs,
}

/// What to do about a [`View`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Step {
    pub(crate) outcome: Result<Run, MintError>,
    /// The slack that this step took, if the view's was too little.
    pub(crate) raised_slack_ms: Option<u64>,
    pub(crate) met: Option<Event>,
}

/// What `health()` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Event {
    Rollback,
    FullTick,
}

impl Rules {
    pub(crate) fn new(
        geometry: Geometry,
        rollback: Rollback,
        max_lead: Duration,
        spread: bool,
    ) -> Self {
        // No layout lasts longer, and the sum with any slack then fits.
        let lead_ms = millis(max_lead).min(i64::MAX.cast_unsigned());
        Self { geometry, rollback, lead_ms, spread }
    }

    /// Decides everything. `want` is at least 1.
    pub(crate) fn step(&self, view: View, want: u64) -> Step {
        let View { word, floor, now, .. } = view;
        let step = |outcome, met| Step { outcome, raised_slack_ms: None, met };
        if word.is_closed() {
            return step(Err(MintError::Closed), None);
        }
        let slack_ms = if self.rollback.mints_ahead() { view.slack_ms } else { 0 };
        if let Some(run) = self.same_tick(word, now, slack_ms, want) {
            return step(Ok(run), None);
        }

        let (tick, clock) = (word.tick(&self.geometry), self.geometry.tick_at(now));
        let position = self.position(view);
        // Being at or under a floor says nothing about the clock or the load.
        let met = |event| (tick > floor).then_some(event);
        let spare = word.spare(&self.geometry);

        let behind_ms = self.excess_ms(position, now);
        if behind_ms <= slack_ms {
            let outcome = self.open(view, clock.max(position.next()), spare, slack_ms, want);
            return step(outcome, met(Event::FullTick).filter(|_| clock <= tick));
        }
        if !self.rollback.mints_ahead() {
            let by = Duration::from_millis(behind_ms);
            return step(Err(MintError::ClockBehind { by }), met(Event::Rollback));
        }
        if self.rollback == Rollback::Spare && spare < self.geometry.spare.max() && clock > floor {
            return step(self.open(view, clock, spare + 1, 0, want), met(Event::Rollback));
        }
        // The slack covers the next tick too, so that no call has to wait just after the rollback.
        let slack_ms = self.excess_ms(position.next(), now);
        let outcome = match self.same_tick(word, now, slack_ms, want) {
            Some(run) => Ok(run),
            None => self.open(view, position.next(), spare, slack_ms, want),
        };
        Step { outcome, raised_slack_ms: Some(slack_ms), met: met(Event::Rollback) }
    }

    /// The tick of the last ID, or the floor if that is higher. The next tick opened is above it.
    pub(crate) fn position(&self, View { word, floor, .. }: View) -> Tick {
        if word.is_closed() { floor } else { word.tick(&self.geometry).max(floor) }
    }

    /// How far `tick` starts beyond the clock and the lead.
    #[inline]
    pub(crate) fn excess_ms(&self, tick: Tick, now: UnixMs) -> u64 {
        self.geometry.start_of(tick).since(now).saturating_sub(self.lead_ms)
    }

    /// More IDs of the word's own tick, if it has room, and is neither over nor too far ahead.
    #[inline]
    pub(super) fn same_tick(
        &self,
        word: Word,
        now: UnixMs,
        slack_ms: u64,
        want: u64,
    ) -> Option<Run> {
        let (geometry, tick) = (&self.geometry, word.tick(&self.geometry));
        let is_current = now < geometry.end_of(tick) && self.excess_ms(tick, now) <= slack_ms;
        (is_current && !word.is_full(geometry))
            .then(|| Run::starting_at(word.next_id(geometry), geometry.sequence, want))
    }

    /// The first IDs of `tick`, if the layout, the pace and the grant allow it.
    fn open(
        &self,
        view: View,
        tick: Tick,
        spare: u64,
        slack_ms: u64,
        want: u64,
    ) -> Result<Run, MintError> {
        let geometry = &self.geometry;
        if tick > geometry.last_tick() {
            return Err(MintError::Expired { at_unix_ms: geometry.expiry().0 });
        }
        if let early_ms @ 1.. = self.excess_ms(tick, view.now).saturating_sub(slack_ms) {
            return Err(MintError::TickFull { next_in: Duration::from_millis(early_ms) });
        }
        let ceiling = view.grant.ceiling(geometry);
        if tick > ceiling {
            return Err(MintError::GrantEnded { at_unix_ms: geometry.end_of(ceiling).0 });
        }
        let mut first = view.grant.first_id(tick, spare, geometry);
        if self.spread && !self.filled_just_before(view, tick) {
            first = spread_start(first, geometry.sequence);
        }
        Ok(Run::starting_at(first, geometry.sequence, want))
    }

    fn filled_just_before(&self, view: View, tick: Tick) -> bool {
        let before = view.word.tick(&self.geometry);
        before.next() == tick && before > view.floor && view.word.is_full(&self.geometry)
    }
}

/// Moves the ID with sequence 0 to a pseudo-random sequence in the lower half of its tick.
#[inline]
pub(super) fn spread_start(id: u64, sequence: Span) -> u64 {
    // 2^64 divided by the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    // Every bit then depends on all of the ID, so calls at regular intervals are spread too.
    let mixed = (0..3).fold(id, |bits, _| bits.wrapping_mul(ODD).rotate_left(32));
    id + sequence.place(mixed & (sequence.max() / 2))
}
