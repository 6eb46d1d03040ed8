//! Engines with a planted bug, around the shipped formula and step function. The models must catch each.

use std::{sync::Arc, time::Duration};

use loom::sync::atomic::{AtomicU64, Ordering::*};

use crate::{
    clock::Clock,
    engine::{Formula, MintError, PackedGrant, Rollback, Rules, View, Word},
    id::Id,
    layout::{Layout, Node, Tick, UnixMs},
    minting::{
        ACROSS_A_ROLLBACK, ACROSS_A_TICK, Act, Minter, NODE, ON_A_CACHED_TIME, ON_A_STALE_TIME,
        THREE_ACROSS_A_TICK, race,
    },
    world::{LAYOUT, ModelClock},
};

const NONE: u8 = 0;
/// Writes the word without comparing it.
const BLIND_WRITE: u8 = 1;
/// Reads the clock before the word, so that a stale time looks like a rollback.
const CLOCK_FIRST: u8 = 2;
/// Gives the formula one reading of the word, and the CAS a later one.
const TWO_WORDS: u8 = 3;
/// Trusts a cached time for a refusal too, and not only to open a tick.
const STALE_STEP: u8 = 4;

#[derive(Clone)]
struct Broken<const BUG: u8> {
    rules: Rules,
    word: Arc<AtomicU64>,
    clock: ModelClock,
}

impl<const BUG: u8> Broken<BUG> {
    fn mint(&self) -> Result<Id, MintError> {
        let geometry = self.rules.geometry;
        let grant = PackedGrant::new(Node(NODE), geometry.last_tick(), &geometry);
        loop {
            let early = (BUG == CLOCK_FIRST).then(|| self.clock.fresh_unix_ms());
            let mut word = self.word.load(Acquire);
            let now = UnixMs(early.unwrap_or_else(|| self.clock.unix_ms()));
            let view = View { word: Word(word), grant, floor: Tick(0), slack_ms: 0, now };
            let usual = Formula::new(&self.rules).any_tick(view, 1).map(|(run, _)| run);
            if BUG == TWO_WORDS && usual.is_some() {
                word = self.word.load(Acquire);
            }
            let step = |now| self.rules.step(View { now, ..view }, 1).outcome;
            let step = || match step(now) {
                Err(behind @ MintError::ClockBehind { .. })
                    if BUG == CLOCK_FIRST || BUG == STALE_STEP =>
                {
                    Err(behind)
                }
                _ => step(UnixMs(self.clock.fresh_unix_ms())),
            };
            let id = usual.map_or_else(step, Ok)?.first;
            if BUG == BLIND_WRITE {
                self.word.swap(id, AcqRel);
            } else if self.word.compare_exchange(word, id, AcqRel, Relaxed).is_err() {
                continue;
            }
            return Ok(Id::from_bits(id));
        }
    }
}

impl<const BUG: u8> Minter for Broken<BUG> {
    fn start(layout: Layout, rollback: Rollback, clock: ModelClock) -> Self {
        let rules = Rules::new(layout.geometry, rollback, Duration::ZERO, false);
        Self { rules, word: Arc::new(AtomicU64::new(Word::initial(&layout.geometry).0)), clock }
    }

    fn perform(&self, _: Act) -> Vec<Result<Id, MintError>> {
        vec![self.mint()]
    }

    fn rollbacks(&self) -> u64 {
        0
    }
}

#[test]
fn without_its_bug_the_engine_passes() {
    for scripts in
        [ACROSS_A_TICK, ACROSS_A_ROLLBACK, ON_A_CACHED_TIME, ON_A_STALE_TIME, THREE_ACROSS_A_TICK]
    {
        race::<Broken<NONE>>(LAYOUT, Rollback::Fail, scripts);
    }
}

#[test]
#[should_panic = "an ID repeats"]
fn a_blind_write_is_caught() {
    race::<Broken<BLIND_WRITE>>(LAYOUT, Rollback::Continue, ACROSS_A_ROLLBACK);
}

#[test]
#[should_panic = "an ID repeats"]
fn a_formula_on_an_older_word_is_caught() {
    race::<Broken<TWO_WORDS>>(LAYOUT, Rollback::Continue, ACROSS_A_TICK);
}

#[test]
#[should_panic = "an ID repeats"]
fn a_tick_that_a_cached_time_opens_over_an_older_word_is_caught() {
    race::<Broken<TWO_WORDS>>(LAYOUT, Rollback::Continue, ON_A_CACHED_TIME);
}

#[test]
#[should_panic = "a false rollback"]
fn a_refusal_on_a_cached_time_is_caught() {
    race::<Broken<STALE_STEP>>(LAYOUT, Rollback::Fail, ON_A_STALE_TIME);
}

#[test]
#[should_panic = "a false rollback"]
fn reading_the_clock_first_is_caught() {
    race::<Broken<CLOCK_FIRST>>(LAYOUT, Rollback::Fail, ACROSS_A_TICK);
}
