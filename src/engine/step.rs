//! The algorithm, as pure functions from the last ID and the time to the next IDs.

use core::time::Duration;

use super::{MintError, PackedGrant, Rollback, Word};
use crate::layout::{Geometry, Tick, UnixMs, millis};

/// What is fixed when a generator is built.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) geometry: Geometry,
    pub(crate) rollback: Rollback,
    pub(crate) lead_ms: u64,
    spread: bool,
}

/// IDs of one tick with consecutive sequence numbers, both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Run {
    pub(crate) first: u64,
    pub(crate) last: u64,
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

    /// The hot path: up to `want` more IDs in the word's own tick, if it has room and is current.
    #[inline]
    pub(crate) fn same_tick(
        &self,
        word: Word,
        now: UnixMs,
        slack_ms: u64,
        want: u64,
    ) -> Option<Run> {
        if word.is_full(&self.geometry) {
            return None;
        }
        let tick = word.tick(&self.geometry);
        // The first test implies the second, and spares most calls its multiplication: the CAS
        // cannot start until the test is done.
        let current = self.geometry.is_whole_of(tick, now)
            || (now < self.geometry.end_of(tick)
                && self.geometry.start_of(tick).since(now) <= self.lead_ms + slack_ms);
        current.then(|| self.run(word.next_id(&self.geometry), want))
    }

    /// The first IDs of the clock's tick, if the clock has moved past the word and the floor, and
    /// nothing else needs attention. [`step`](Self::step) would give the same.
    #[inline(always)]
    pub(crate) fn next_tick(&self, view: View, want: u64) -> Option<Run> {
        let (geometry, View { word, floor, .. }) = (&self.geometry, view);
        let tick = geometry.tick_at(view.now);
        // A closed word reads as the last tick, so no tick that can be opened is past it.
        let has_moved_on = tick > word.tick(geometry).max(floor) && view.slack_ms == 0;
        has_moved_on.then(|| self.open(view, tick, word.spare(geometry), 0, want).ok())?
    }

    /// Decides everything, from a view whose time is fresh. `want` is at least 1.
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

    /// The first IDs of `tick`, if the layout, the pace and the grant allow it.
    #[inline(always)]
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
        let start = view.grant.first_id(tick, spare, geometry);
        let sequence = if self.spread && !self.filled_just_before(view, tick) {
            scatter(start) & (geometry.sequence.max() / 2)
        } else {
            0
        };
        Ok(self.run(start + geometry.sequence.place(sequence), want))
    }

    fn filled_just_before(&self, view: View, tick: Tick) -> bool {
        let before = view.word.tick(&self.geometry);
        before.next() == tick && before > view.floor && view.word.is_full(&self.geometry)
    }

    /// `first` and the IDs after it: `want` in all, or as many as its tick has left.
    #[inline]
    fn run(&self, first: u64, want: u64) -> Run {
        let sequence = self.geometry.sequence;
        let more = sequence.get(!first).min(want - 1);
        Run { first, last: first + sequence.place(more) }
    }
}

/// Makes every bit depend on all of `bits`, so that calls at regular intervals are spread too.
fn scatter(bits: u64) -> u64 {
    // 2^64 divided by the golden ratio.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    (0..3).fold(bits, |bits, _| bits.wrapping_mul(ODD).rotate_left(32))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::layout::{Layout, Node};

    #[test]
    fn the_short_way_to_a_new_tick_agrees_with_the_step_function() {
        let layout = Layout::builder().time(4).spare(1).node(1).sequence(2).epoch_unix_ms(6);
        let mut opened = 0;
        for seed in 0..20_000_u64 {
            let pick = |salt: u64, below: u64| scatter(seed * 16 + salt) % below;
            let geometry = layout.tick_ms(1 + pick(0, 2)).build().unwrap().geometry;
            let rollback =
                [Rollback::Continue, Rollback::Fail, Rollback::Spare][pick(1, 3) as usize];
            let rules =
                Rules::new(geometry, rollback, Duration::from_millis(pick(2, 3)), pick(3, 2) == 0);
            let view = View {
                word: if pick(4, 20) == 0 { Word::CLOSED } else { Word(pick(5, 256)) },
                grant: PackedGrant::new(Node(1), Tick(pick(6, 24)), &geometry),
                floor: Tick(pick(7, 16)),
                slack_ms: 0,
                now: UnixMs(pick(8, 44)),
            };
            let (want, position) = (1 + pick(9, 5), rules.position(view));
            let (short, step) = (rules.next_tick(view, want), rules.step(view, want));
            if geometry.tick_at(view.now) > position {
                assert_eq!(
                    (short, step.raised_slack_ms, step.met),
                    (step.outcome.ok(), None, None)
                );
            } else {
                assert_eq!(short, None);
            }
            opened += u32::from(short.is_some());
        }
        assert!(opened > 1000, "only {opened} views opened a tick");
    }
}
