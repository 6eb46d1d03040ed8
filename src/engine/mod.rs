//! The one CAS loop, [`Engine::take`]. It never waits and never allocates.
//!
//! A short formula serves the usual call. The step function decides everything else.

mod error;
mod formula;
mod rollback;
mod state;
mod step;
mod word;

// loom-tests compiles this module too, but without `std`.
#[cfg(all(test, feature = "std"))]
#[path = "../../tests/unit/engine.rs"]
pub(crate) mod tests;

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
const CROWDED_SEQUENCE: u64 = 1024;
/// Each return to the word costs that thread several moves of the cache line. Where those are slow,
/// a single pause would leave two threads at half the rate of one.
const CROWDED_PAUSES: u32 = 8;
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

impl Engine {
    /// An engine that mints nothing until it has a [`grant`](Self::grant).
    pub(crate) fn new(rules: Rules) -> Self {
        Self { rules, formula: Formula::new(&rules), state: Arc::new(State::new(&rules.geometry)) }
    }

    /// The same engine, for calls that pass it this clock.
    pub(crate) fn for_clock(mut self, clock: &impl Clock) -> Self {
        let sequence = self.rules.geometry.sequence;
        self.formula.busy_after = sequence.place(clock.busy_after(Sealed).min(sequence.max()));
        self
    }

    /// The CAS loop. It takes from 1 to `want` IDs. `want` is at least 1.
    ///
    /// It is inlined whole, so that a call that loses a race retries in code that is already warm.
    #[inline(always)]
    pub(crate) fn take(&self, clock: &impl Clock, want: u64) -> Result<Run, MintError> {
        let mut losses = 0;
        loop {
            let won = match self.try_formula(clock, want) {
                Ok(won) => won,
                Err(reading) => self.try_step(reading, clock, want)?,
            };
            if let Some(run) = won {
                return Ok(run);
            }
            sync::out_of_line();
            losses += 1;
            if losses > RETRIES_AT_ONCE || self.sequence() > CROWDED_SEQUENCE {
                self.stand_aside(losses);
            }
        }
    }

    /// The usual call. It follows one pointer, to one cache line. It gives `None` if it lost the
    /// race, and the clock's reading as an error if the formula does not cover that.
    #[inline(always)]
    fn try_formula(&self, clock: &impl Clock, want: u64) -> Result<Option<Run>, UnixMs> {
        let (state, formula) = (&*self.state, &self.formula);
        // Where every tick is busy, an early look at the word would only take its line from others.
        let is_busy = formula.busy_after == 0 || state.gained_in_tick() >= formula.busy_after;
        let trusted = clock.trusted_unix_ms(is_busy, Sealed);
        let now = UnixMs(trusted.unwrap_or_else(|| clock.unix_ms()));
        // Reading the word last leaves other threads the least time to change it. `now` may then
        // be older than the word, and the formula declines.
        let word = state.word();
        if is_busy || trusted.is_none() {
            if let Some(run) = formula.same_tick(word, now, want) {
                return Ok(state.commit(word, run));
            }
            sync::out_of_line();
        }
        let view = trusted.map(|_| state.view(word, || now)).ok_or(now)?;
        let (run, start) = formula.any_tick(view, want).ok_or(now)?;
        state.note_tick_start(start);
        Ok(state.commit(word, run))
    }

    /// Every other call.
    #[cold]
    #[inline(never)]
    fn try_step(
        &self,
        reading: UnixMs,
        clock: &impl Clock,
        want: u64,
    ) -> Result<Option<Run>, MintError> {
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
        let won = state.commit(view.word, run);
        // Only a new tick lowers the slack. Lowered any sooner, it would keep pace with the
        // clock, and the next tick would stay out of reach for the whole rollback.
        if to != from && won.is_some() {
            state.note_tick_start(run.first);
            state.slack_ms.fetch_min(self.rules.excess_ms(to, view.now), Relaxed);
        }
        Ok(won)
    }

    /// Pauses after many losses, or if another thread is doing nothing but mint. That thread then
    /// keeps the cache line for a run of IDs. Between pieces of other work a pause only adds delay.
    #[cold]
    #[inline(never)]
    fn stand_aside(&self, losses: u32) {
        let before = self.sequence();
        sync::brief_pause();
        if losses > RETRIES_AT_ONCE || self.sequence().wrapping_sub(before) >= RUN_OF_IDS {
            let pauses = if before > CROWDED_SEQUENCE { CROWDED_PAUSES } else { 1 };
            (0..pauses).for_each(|_| sync::back_off());
        }
    }

    #[inline]
    fn sequence(&self) -> u64 {
        self.rules.geometry.sequence.get(self.state.word.load(Relaxed))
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
    pub(crate) fn checked_key(&self) -> &sync::AtomicU64 {
        &self.state.checked_key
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
