//! The library through its public API, with no server.
//!
//! These tests share one process, and so one registry of nodes. A generator that is not isolated
//! needs a layout or a node that no other test here uses.

mod backfill;
mod blocks;
mod bounds;
mod building;
mod clocks;
mod config;
mod health;
mod known_ids;
mod layouts;
mod mask;
mod minting;
mod node;
mod prefixes;
mod properties;
mod rollback;
mod schemars;
mod serde;
mod text;
mod threads;
#[path = "../support/ticker.rs"]
mod ticker;
mod tokio;
mod typed;
mod waiting;

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex},
    time::Duration,
};

use snowmint::{
    Builder, Generator, Id, Layout,
    clock::{Clock, ManualClock},
};

/// 2027-01-15T08:00:00Z.
const T: u64 = 1_800_000_000_000;
const HOUR: u64 = 3_600_000;
const NODE: u64 = 3;

/// Four IDs a tick, and three spare values after the first.
const TINY: Layout = Layout::builder()
    .time(41)
    .spare(2)
    .node(4)
    .sequence(2)
    .epoch_unix_ms(T - 24 * HOUR)
    .build_or_panic();

fn ms(ms: u64) -> Duration {
    Duration::from_millis(ms)
}

/// An isolated generator on `NODE`, with a clock that stands at `T`.
fn manual(
    layout: Layout,
    set: impl FnOnce(Builder) -> Builder,
) -> (Generator<ManualClock>, ManualClock) {
    let clock = ManualClock::at_unix_ms(T);
    (isolated(layout, clock.clone(), set), clock)
}

fn isolated<C: Clock>(
    layout: Layout,
    clock: C,
    set: impl FnOnce(Builder) -> Builder,
) -> Generator<C> {
    set(Generator::builder(layout).node(NODE).isolated()).clock(clock).build().unwrap()
}

/// An ID's time relative to `T`, and its sequence.
fn at(layout: &Layout, id: Id) -> (i64, u64) {
    let parts = layout.decode(id).unwrap();
    (parts.unix_ms().cast_signed() - T.cast_signed(), parts.sequence())
}

/// Mints one ID without waiting, and returns it as `at` does.
#[track_caller]
fn next(ids: &Generator<impl Clock>) -> (i64, u64) {
    at(ids.layout(), ids.try_next_id().unwrap())
}

/// Mints until refused, and says how many.
fn drain(ids: &Generator<impl Clock>) -> usize {
    std::iter::from_fn(|| ids.try_next_id().ok()).take(1_000_000).count()
}

#[track_caller]
fn assert_distinct(mut ids: Vec<Id>) {
    ids.sort_unstable();
    assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None, "an ID repeats");
}

/// A clock whose cached and fresh readings differ.
#[derive(Clone)]
struct TwoFaced {
    cached: ManualClock,
    fresh: ManualClock,
    /// Fresh readings to give first.
    glitches: Arc<Mutex<VecDeque<u64>>>,
}

impl TwoFaced {
    fn new() -> Self {
        let clock = || ManualClock::at_unix_ms(T);
        Self { cached: clock(), fresh: clock(), glitches: Arc::default() }
    }
}

impl Clock for TwoFaced {
    fn unix_ms(&self) -> u64 {
        self.cached.unix_ms()
    }

    fn fresh_unix_ms(&self) -> u64 {
        self.glitches.lock().unwrap().pop_front().unwrap_or(self.fresh.unix_ms())
    }
}
