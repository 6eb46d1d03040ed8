//! The one CAS loop, [`Engine::take`]. It never waits and never allocates.
//!
//! A short formula serves the usual call. The step function decides everything else.

mod error;
mod formula;
mod rollback;
mod state;
mod step;
// loom-tests compiles this module too, but without `std`.
#[cfg(all(test, feature = "std"))]
#[path = "../../tests/unit/engine.rs"]
mod tests;
mod word;

#[cfg(all(test, feature = "std"))]
pub(crate) mod saved;

use alloc::sync::Arc;
use core::ops::Range;

pub use error::MintError;
pub(crate) use formula::Formula;
use formula::JUMP_MS;
pub use rollback::Rollback;
use state::State;
use step::Event;
pub(crate) use step::{Rules, Run, View};
pub(crate) use word::{PackedGrant, Word};

use crate::{
    clock::{Clock, Sealed},
    layout::{Node, Tick, UnixMs},
    sync::{
        self,
        Ordering::{AcqRel, Acquire, Relaxed, Release},
    },
};

/// How many times a call retries a lost CAS with no pause, unless the word is crowded.
const RETRIES_AT_ONCE: u32 = 3;
/// A thread that mints flat out passes this sequence early in each tick.
const BUSY_TICK: u64 = 1024;
/// Each return to the word costs that thread several moves of the cache line. Where those are slow,
/// a single pause would leave two threads at half the rate of one.
const BUSY_PAUSES: u32 = 8;
/// Such a thread takes at least this many IDs during a [`sync::brief_pause`].
const RUN_OF_IDS: u64 = 3;

/// Clones share one state.
///
/// The formula lies beside the pointer, and not behind it, so that a loop of calls can keep it in
/// registers.
#[derive(Clone, Debug)]
#[repr(C)]
pub(crate) struct Engine {
    state: Arc<State>,
    formula: Formula,
    pub(crate) rules: Rules,
}

/// The outcome of one try at the word.
#[derive(Clone, Copy)]
pub(crate) enum Attempt {
    Won(Run),
    Lost,
    /// The formula does not cover this reading of the clock.
    Unusual(UnixMs),
    /// Nothing has been tried yet.
    Undecided,
}

impl Engine {
    /// An engine that mints nothing until it has a [`grant`](Self::grant).
    pub(crate) fn new(rules: Rules) -> Self {
        Self { rules, formula: Formula::new(&rules), state: Arc::new(State::new(&rules.geometry)) }
    }

    /// The same engine, for calls that pass it this clock.
    pub(crate) fn for_clock(mut self, clock: &impl Clock) -> Self {
        if !clock.allows_cheap_reading(Sealed) {
            self.formula.count_every_tick_as_busy();
        }
        self
    }

    /// The CAS loop. It takes from 1 to `want` IDs, going on from `attempt`. `want` is at least 1.
    ///
    /// The public calls make the first attempt themselves, so that only that attempt is inlined.
    #[inline]
    pub(crate) fn take(
        &self,
        mut attempt: Attempt,
        clock: &impl Clock,
        want: u64,
    ) -> Result<Run, MintError> {
        let mut losses = 0;
        loop {
            attempt = match attempt {
                Attempt::Won(run) => return Ok(run),
                Attempt::Undecided => self.try_formula(clock, want),
                Attempt::Unusual(reading) => self.try_step(reading, clock, want)?,
                Attempt::Lost => {
                    losses += 1;
                    if losses > RETRIES_AT_ONCE || self.is_crowded() {
                        let pauses = if self.sequence() > BUSY_TICK { BUSY_PAUSES } else { 1 };
                        (0..pauses).for_each(|_| sync::back_off());
                    }
                    Attempt::Undecided
                }
            };
        }
    }

    /// The usual call. It follows one pointer, to one cache line.
    #[inline(always)]
    pub(crate) fn try_formula(&self, clock: &impl Clock, want: u64) -> Attempt {
        let (state, formula) = (&*self.state, &self.formula);
        let commit = |word, now, run: Option<Run>| {
            run.map_or(Attempt::Unusual(now), |run| state.commit(word, run))
        };
        let word = state.word();
        // Outside a busy tick a cached time has nearly always run out, and looking at it would only
        // touch more cold memory.
        if formula.is_busy(word) {
            sync::out_of_line();
        } else if let Some(now) = clock.cheap_reading(Sealed).map(UnixMs) {
            let view = || Some(state.view(word, || now));
            return commit(word, now, formula.next(word, now, view, want));
        }
        // A cached time opens no tick. The word is read again, since other threads are minting.
        let (now, word) = (UnixMs(clock.unix_ms()), state.word());
        commit(word, now, formula.next(word, now, || None, want))
    }

    /// Every other call.
    #[inline(never)]
    fn try_step(
        &self,
        reading: UnixMs,
        clock: &impl Clock,
        want: u64,
    ) -> Result<Attempt, MintError> {
        let (state, geometry) = (&*self.state, &self.rules.geometry);
        // `reading` may be cached, or older than the word. That is good enough for more IDs of a
        // tick that leads the clock. Anything else is decided on a fresh reading.
        let (word, slack_ms) = (state.word(), state.slack_ms.load(Relaxed));
        if let Some(run) = self.rules.same_tick(word, reading, slack_ms, want) {
            return Ok(state.commit(word, run));
        }
        let view = self.view(clock);
        let step = self.rules.step(view, want);
        match step.met {
            Some(Event::Rollback) => state.rollbacks.note(view.word),
            Some(Event::FullTick) => state.full_ticks.note(view.word),
            None => {}
        }
        if let Some(slack_ms) = step.raised_slack_ms {
            state.slack_ms.fetch_max(slack_ms, Relaxed);
        }
        let run = step.outcome?;
        let (from, to) = (view.word.tick(geometry), geometry.tick_in(run.first));
        // Under `Spare` the CAS can move the word down, so this comes before it.
        if to < from {
            state.high_water.fetch_max(from.0, Relaxed);
        }
        let attempt = state.commit(view.word, run);
        // Only a new tick lowers the slack. Lowered any sooner, it would keep pace with the
        // clock, and the next tick would stay out of reach for the whole rollback.
        if to != from && matches!(attempt, Attempt::Won(_)) {
            state.slack_ms.fetch_min(self.rules.excess_ms(to, view.now), Relaxed);
        }
        Ok(attempt)
    }

    /// Whether another thread is doing nothing but mint. Only then does a pause pay: that thread
    /// keeps the cache line for a run of IDs. Between pieces of other work it only adds delay.
    #[inline]
    fn is_crowded(&self) -> bool {
        let before = self.sequence();
        before > BUSY_TICK && {
            sync::brief_pause();
            self.sequence().wrapping_sub(before) >= RUN_OF_IDS
        }
    }

    #[inline]
    fn sequence(&self) -> u64 {
        Word(self.state.word.load(Relaxed)).sequence(&self.rules.geometry)
    }

    /// Reads the state and then the clock. The order matters: see [`State::word`].
    pub(crate) fn view(&self, clock: &impl Clock) -> View {
        let word = self.state.word();
        self.state.view(word, || self.confirmed(word, clock))
    }

    /// A fresh reading, or after a long step forward the earlier of two.
    fn confirmed(&self, word: Word, clock: &impl Clock) -> UnixMs {
        let (geometry, now) = (&self.rules.geometry, UnixMs(clock.fresh_unix_ms()));
        if now < geometry.end_of(word.tick(geometry)).plus(JUMP_MS) {
            return now;
        }
        now.min(UnixMs(clock.fresh_unix_ms()))
    }

    /// A value that the generators on this word keep on its cache line. The engine never reads it.
    #[inline(always)]
    pub(crate) fn pass(&self) -> &sync::AtomicU64 {
        &self.state.pass
    }

    /// The clock readings at which IDs of `tick` may be handed out.
    pub(crate) fn window(&self, tick: Tick) -> Range<UnixMs> {
        let geometry = &self.rules.geometry;
        let reach_ms = self.rules.lead_ms + self.state.slack_ms.load(Relaxed);
        UnixMs(geometry.start_of(tick).0.saturating_sub(reach_ms))..geometry.end_of(tick)
    }

    /// Lets new ticks be opened on `node`, above `floor` and up to `ceiling`.
    pub(crate) fn grant(&self, node: Node, floor: Tick, ceiling: Tick) {
        let geometry = &self.rules.geometry;
        self.state.floor.fetch_max(floor.min(geometry.last_tick()).0, Relaxed);
        self.state.grant.store(PackedGrant::new(node, ceiling, geometry).0, Release);
    }

    /// Makes every later ID's tick greater than `floor`, even if a lower one is open.
    pub(crate) fn skip_past(&self, floor: Tick) {
        let geometry = &self.rules.geometry;
        self.state.floor.fetch_max(floor.0, Relaxed);
        let skip = |word| {
            let word = Word(word);
            (word.tick(geometry) <= floor).then(|| word.filled_to(floor, geometry).0)
        };
        // An error means that the word is past the floor already.
        let _ = self.state.word.fetch_update(AcqRel, Acquire, skip);
    }

    /// Why a call would be refused now, if it would. It changes nothing.
    pub(crate) fn refusal(&self, view: View) -> Option<MintError> {
        self.rules.step(view, 1).outcome.err()
    }

    /// How many rollbacks and how many full ticks calls have met.
    pub(crate) fn tallies(&self) -> (u64, u64) {
        (self.state.rollbacks.count(), self.state.full_ticks.count())
    }
}

/// What only the registry and the stores need.
#[cfg_attr(not(feature = "std"), allow(dead_code))]
impl Engine {
    /// An engine on the same word, under other rules for the same geometry.
    pub(crate) fn with_rules(&self, rules: Rules) -> Self {
        if !rules.rollback.mints_ahead() {
            self.state.slack_ms.store(0, Relaxed);
        }
        Self { rules, formula: Formula::new(&rules), state: self.state.clone() }
    }

    /// Lets the tick after the floor be opened now, however far ahead of the clock it is.
    pub(crate) fn allow_lead_above_floor(&self, view: View) {
        self.state.slack_ms.fetch_max(self.rules.excess_ms(view.floor.next(), view.now), Relaxed);
    }

    /// The tick of the last ID, or the floor if that is higher. It means nothing after `close`.
    pub(crate) fn position(&self) -> Tick {
        self.state.word().tick(&self.rules.geometry).max(Tick(self.state.floor.load(Relaxed)))
    }

    /// The highest tick that any ID has, or the floor if that is higher.
    pub(crate) fn highest(&self) -> Tick {
        self.position().max(Tick(self.state.high_water.load(Relaxed)))
    }

    pub(crate) fn has_grant(&self) -> bool {
        PackedGrant(self.state.grant.load(Relaxed)).ceiling(&self.rules.geometry) > Tick(0)
    }

    /// Ends minting until the next grant, and returns a tick that no ID is above.
    pub(crate) fn revoke(&self) -> Tick {
        let (state, geometry) = (&*self.state, &self.rules.geometry);
        state.grant.fetch_and(geometry.node_mask, AcqRel);
        // A caller may have read the old grant, and be about to open a tick. Moving the word makes
        // its CAS fail, and its next try sees that the grant has gone.
        let next = |word: Word| word.tick(geometry).next().min(geometry.last_tick());
        let skip = |word| Some(Word(word).filled_to(next(Word(word)), geometry).0);
        let (Ok(word) | Err(word)) = state.word.fetch_update(AcqRel, Acquire, skip);
        state.floor.fetch_max(next(Word(word)).0, Relaxed);
        Tick(state.high_water.load(Relaxed)).max(Word(word).tick(geometry))
    }

    /// Ends all minting, and returns the highest tick that any ID has. Call it once.
    pub(crate) fn close(&self) -> Tick {
        let word = Word(self.state.word.swap(Word::CLOSED.0, AcqRel));
        Tick(self.state.high_water.load(Relaxed)).max(word.tick(&self.rules.geometry))
    }
}
