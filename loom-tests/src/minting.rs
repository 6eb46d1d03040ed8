//! Single calls, blocks and handles racing across a tick and a rollback, under each policy.

use std::{
    collections::HashSet,
    sync::{Arc, Mutex},
    time::Duration,
};

use loom::thread;

use crate::{
    engine::{MintError, Rollback},
    generator::Generator,
    id::Id,
    layout::Layout,
    world::{LAYOUT, ModelClock, T, explore, with_sequence_bits},
};

const POLICIES: [Rollback; 4] = [
    Rollback::Continue,
    Rollback::Wait(Duration::from_millis(10)),
    Rollback::Fail,
    Rollback::Spare,
];
pub const NODE: u64 = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Single,
    Block(usize),
    /// This many calls on one new handle.
    Handle(usize),
    SetClock(u64),
    /// Copies the time to the clock's cache. With this in a script, the clock has one.
    Refresh,
}
use Act::{Block, Handle, Refresh, SetClock, Single};

/// What a model races: the shipped generator, or the broken engine.
pub trait Minter: Clone + Send + 'static {
    fn start(layout: Layout, rollback: Rollback, clock: ModelClock) -> Self;
    fn perform(&self, act: Act) -> Vec<Result<Id, MintError>>;
    fn rollbacks(&self) -> u64;
}

pub type Shipped = Generator<ModelClock>;

impl Minter for Shipped {
    fn start(layout: Layout, rollback: Rollback, clock: ModelClock) -> Self {
        let builder = Generator::builder(layout).node(NODE).rollback(rollback).clock(clock);
        builder.isolated().build().unwrap()
    }

    fn perform(&self, act: Act) -> Vec<Result<Id, MintError>> {
        match act {
            Block(max) => match self.try_reserve_up_to(max) {
                Ok(block) => block.map(Ok).collect(),
                Err(refusal) => vec![Err(refusal)],
            },
            Handle(calls) => {
                let mut local = self.local();
                (0..calls).map(|_| local.try_next_id()).collect()
            }
            _ => vec![self.try_next_id()],
        }
    }

    fn rollbacks(&self) -> u64 {
        self.health().rollbacks()
    }
}

/// Mints one ID at `T`, runs each script on a thread of its own, and mints once more.
pub fn race<M: Minter>(layout: Layout, rollback: Rollback, scripts: &'static [&'static [Act]]) {
    let times = scripts.concat().into_iter().filter_map(|act| match act {
        SetClock(unix_ms) => Some(unix_ms),
        _ => None,
    });
    let steps_back = ![T].into_iter().chain(times).is_sorted();
    let is_cached = scripts.concat().contains(&Refresh);
    let keeps_order = !(steps_back && rollback == Rollback::Spare);
    let outcomes = Arc::new(Mutex::new(HashSet::new()));
    let seen = outcomes.clone();

    explore(scripts.len(), move || {
        let clock = if is_cached { ModelClock::cached_at(T) } else { ModelClock::at(T) };
        let minter = M::start(layout, rollback, clock.clone());
        let first = minter.perform(Single)[0].unwrap();

        let (mine, others) = scripts.split_first().unwrap();
        let others = others.iter().map(|script| {
            let (minter, clock) = (minter.clone(), clock.clone());
            thread::spawn(move || play(script, &minter, &clock))
        });
        let others: Vec<_> = others.collect();
        let mut results = vec![play(mine, &minter, &clock)];
        results.extend(others.into_iter().map(|thread| thread.join().unwrap()));
        let last = minter.perform(Single);

        let ids = |results: &[Result<Id, _>]| results.iter().flatten().copied().collect::<Vec<_>>();
        for results in results.iter().filter(|_| keeps_order) {
            let in_call_order = [vec![first], ids(results), ids(&last)].concat();
            assert!(in_call_order.is_sorted(), "out of order: {in_call_order:?}");
        }
        seen.lock().unwrap().insert(results.iter().map(|each| ids(each)).collect::<Vec<_>>());

        let results = [vec![Ok(first)], results.concat(), last].concat();
        let mut all = ids(&results);
        all.sort();
        assert!(all.is_sorted_by(|a, b| a < b), "an ID repeats: {all:?}");
        assert!(all.iter().all(|id| layout.decode(*id).unwrap().node() == NODE));
        for refusal in results.iter().filter_map(|result| result.err()) {
            match refusal {
                MintError::TickFull { .. } => {}
                MintError::ClockBehind { .. } => {
                    assert!(steps_back && !rollback.mints_ahead(), "a false rollback")
                }
                _ => panic!("refused with: {refusal}"),
            }
        }
        assert!(steps_back || minter.rollbacks() == 0, "a false rollback");
    });
    assert!(outcomes.lock().unwrap().len() > 1, "the threads never competed");
}

fn play(script: &[Act], minter: &impl Minter, clock: &ModelClock) -> Vec<Result<Id, MintError>> {
    let perform = |act: &Act| match *act {
        SetClock(unix_ms) => {
            clock.set(unix_ms);
            Vec::new()
        }
        Refresh => {
            clock.refresh();
            Vec::new()
        }
        act => minter.perform(act),
    };
    script.iter().flat_map(perform).collect()
}

fn under_each_policy(layout: Layout, scripts: &'static [&'static [Act]]) {
    for rollback in POLICIES {
        race::<Shipped>(layout, rollback, scripts);
    }
}

pub const ACROSS_A_TICK: &[&[Act]] = &[&[Single, SetClock(T + 1), Single], &[Single, Single]];
pub const ACROSS_A_ROLLBACK: &[&[Act]] = &[&[Single, SetClock(T - 5), Single], &[Single]];
pub const ON_A_CACHED_TIME: &[&[Act]] = &[&[SetClock(T + 1), Refresh, Single], &[Single]];
/// The first tick fills, so a fresh reading opens the next, and the cache is left behind the word.
pub const ON_A_STALE_TIME: &[&[Act]] = &[&[Refresh, SetClock(T + 1), Single, Single], &[Single]];
pub const THREE_ACROSS_A_TICK: &[&[Act]] = &[&[SetClock(T + 1), Single], &[Single], &[Single]];

#[test]
fn a_clock_that_only_ticks_is_never_behind() {
    under_each_policy(LAYOUT, ACROSS_A_TICK);
}

#[test]
fn two_threads_cross_a_rollback() {
    under_each_policy(LAYOUT, ACROSS_A_ROLLBACK);
}

#[test]
fn two_threads_cross_a_tick_and_a_step_back_into_the_old_one() {
    under_each_policy(LAYOUT, &[&[SetClock(T + 1), Single, SetClock(T), Single], &[Single]]);
}

#[test]
fn three_threads_cross_a_tick() {
    under_each_policy(LAYOUT, THREE_ACROSS_A_TICK);
}

#[test]
#[ignore = "slow; .ci/run runs it"]
fn three_threads_cross_a_rollback() {
    under_each_policy(with_sequence_bits(2), &[&[SetClock(T - 5), Single], &[Single], &[Single]]);
}

#[test]
fn a_block_races_a_handle_across_a_tick() {
    under_each_policy(with_sequence_bits(2), &[&[SetClock(T + 1), Block(3)], &[Handle(2)]]);
}

#[test]
fn a_block_races_a_handle_across_a_rollback() {
    under_each_policy(with_sequence_bits(2), &[&[Block(2), SetClock(T - 5), Single], &[Handle(2)]]);
}

#[test]
fn a_block_a_handle_and_a_single_call_race_across_a_tick() {
    let scripts: &[&[Act]] = &[&[SetClock(T + 1), Block(usize::MAX)], &[Handle(1)], &[Single]];
    under_each_policy(with_sequence_bits(2), scripts);
}

/// Each may open a tick with a reading that the other has since passed.
#[test]
fn two_threads_race_to_open_two_ticks() {
    under_each_policy(LAYOUT, &[&[SetClock(T + 1), Single, SetClock(T + 2), Single], &[Single]]);
}

#[test]
fn a_cached_time_opens_a_busy_tick() {
    under_each_policy(with_sequence_bits(2), ON_A_CACHED_TIME);
}

#[test]
fn a_stale_time_is_no_rollback() {
    under_each_policy(LAYOUT, ON_A_STALE_TIME);
}

#[test]
fn two_threads_cross_a_rollback_on_a_cached_time() {
    let scripts: &[&[Act]] = &[&[SetClock(T + 1), Refresh, SetClock(T - 5), Single], &[Single]];
    under_each_policy(with_sequence_bits(2), scripts);
}

/// A handle takes more than one ID at a time only once it has minted eight in the tick.
#[test]
fn a_handle_that_holds_a_block_races_a_tick_and_a_rollback() {
    for (rollback, step_to) in POLICIES.into_iter().flat_map(|p| [(p, T + 1), (p, T - 5)]) {
        explore(2, move || {
            let clock = ModelClock::at(T);
            let ids = Shipped::start(with_sequence_bits(4), rollback, clock.clone());
            let mut local = ids.local();
            let mut all: Vec<_> = (0..9).map(|_| local.try_next_id()).collect();
            let handle = thread::spawn(move || [local.try_next_id(), local.try_next_id()]);
            clock.set(step_to);
            all.extend(ids.perform(Block(2)));
            all.extend(handle.join().unwrap());

            let mut all: Vec<_> = all.into_iter().flatten().collect();
            // Only `Fail` and `Wait` refuse here, and only after the step back.
            let least = if step_to > T || rollback.mints_ahead() { 12 } else { 9 };
            assert!(all.len() >= least, "only {} IDs were minted", all.len());
            all.sort();
            assert!(all.is_sorted_by(|a, b| a < b), "an ID repeats: {all:?}");
        });
    }
}
