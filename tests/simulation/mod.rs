//! A seeded, deterministic fleet: the real engine and lease against a store in memory, under
//! clock steps, drift and freezes, pauses, crashes, lost, late and repeated messages, data loss,
//! restores and copied processes. `model` checks every order of events in a much smaller fleet.
//! In a third of the seeds the store is the shipped `KeyValueStore`, on a simulated table.
//!
//! `SNOWMINT_SEEDS=A..B cargo test --lib simulation` runs those seeds; a failure names its seed.

mod conformance;
mod fleet;
mod grants;
mod host;
mod model;
mod network;
mod replay;
mod store;
mod table;
mod tally;

use std::{env, ops::Range, panic, println, time::Duration};

use fleet::{Canary, Fleet};
use host::Host;
use network::Network;
use store::{Flaw, Kind, Memory};
use table::TableFlaw;
use tally::Tally;

use crate::{
    clock::ManualClock,
    engine::{Rollback, Rules},
    layout::{Layout, Node, UnixMs},
    ownership::lease::Renewal,
    store::protocol::Token,
};

fn seeds() -> Range<u64> {
    let seeds = env::var("SNOWMINT_SEEDS").unwrap_or("0..3000".into());
    let (start, end) = seeds.split_once("..").expect("SNOWMINT_SEEDS is a range, such as 17..18");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_fault_repeats_an_id_and_minting_resumes() {
    let mut total = Tally::default();
    for seed in seeds() {
        let run = panic::catch_unwind(|| Fleet::new(seed, None).run());
        total += run.unwrap_or_else(|_| panic!("replay with SNOWMINT_SEEDS={seed}..{}", seed + 1));
    }
    println!("{total:?}");
    if seeds().count() >= 1000 {
        let all = [
            total.ids,
            total.claims,
            total.losses_of_node,
            total.late_messages,
            total.losses_of_data,
            total.noticed_restores,
            total.parted_copies,
            total.refusals,
            total.lowered_marks,
            total.explained_stops,
            total.interrupted_calls,
            total.stale_reads,
            total.lost_swaps,
            total.late_swaps_that_landed,
        ];
        assert!(all.iter().all(|count| *count > 100), "a kind of event is too rare: {total:?}");
    }
}

/// The canaries: each of the rules for a loss is needed, and the faults are rough enough to show it.
#[test]
fn a_store_that_leaves_out_a_rule_repeats_an_id() {
    for flaw in [Flaw::NoLift, Flaw::LiftsByTheCallersTerm, Flaw::LiftsOnlyUsedNodes] {
        assert_repeats_an_id(Canary::Model(flaw));
    }
}

/// Each duty of a `KeyValue` is needed, and the faults reach the moments at which it matters.
#[test]
fn a_table_that_breaks_its_contract_repeats_an_id() {
    for flaw in
        [TableFlaw::SwapsWithoutComparing, TableFlaw::HidesLosses, TableFlaw::SwapsOnAnyIdentity]
    {
        assert_repeats_an_id(Canary::Table(flaw));
    }
}

fn assert_repeats_an_id(canary: Canary) {
    let failure = (0..20_000)
        .find_map(|seed| panic::catch_unwind(|| Fleet::new(seed, Some(canary)).run()).err());
    let message = failure.and_then(|panic| panic.downcast::<String>().ok());
    assert!(
        message.as_ref().is_some_and(|it| it.contains("minted twice")),
        "{canary:?}: {message:?}"
    );
}

#[test]
fn a_seed_replays_exactly() {
    let run_all = || Vec::from_iter((0..30).map(|seed| Fleet::new(seed, None).run()));
    let tallies = run_all();
    assert_eq!(tallies, run_all());
    assert!(tallies.iter().any(|tally| tally.lost_swaps > 0), "no seed chose a node at random");
    assert_ne!(Fleet::new(7, None).run(), Fleet::new(8, None).run());
}

#[test]
fn a_crash_loop_does_not_run_away_from_the_clock() {
    let (geometry, start_ms) = (Layout::CLASSIC.geometry, 1_800_000_000_000);
    let rules = Rules::new(geometry, Rollback::Continue, Duration::ZERO, false);
    let store = Memory::new(Kind::Locking, Layout::CLASSIC, UnixMs(start_ms));
    let (mut network, clock) =
        (Network::new(store, fastrand::Rng::with_seed(0)), ManualClock::at_unix_ms(start_ms));
    for crash in 0..60 {
        let mut host = Host::start(rules, Node(0)..Node(1), 5000);
        for true_ms in [0, 1000] {
            host.renew(true_ms, &clock, &mut network, Token(crash));
        }
        let minted = geometry.start_of(geometry.tick_in(host.mint(&clock, 1).unwrap().first));
        assert!(minted.0 < start_ms + 30_000, "crash {crash} left timestamps at {minted}");
        network.store.unlock(Token(crash));
    }
}

/// Random faults rarely line up like this, so it is played out by hand.
#[test]
fn a_claim_delivered_twice_gives_its_old_owner_nothing_that_was_used() {
    let (geometry, start_ms) = (Layout::CLASSIC.geometry, 1_800_000_000_000);
    let rules = Rules::new(geometry, Rollback::Continue, Duration::ZERO, false);
    let store = Memory::new(Kind::Expiring, Layout::CLASSIC, UnixMs(start_ms));
    let mut network = Network::new(store, fastrand::Rng::with_seed(0));
    let clock = ManualClock::at_unix_ms(start_ms);
    let [mut paused, mut other, mut echo] =
        [(); 3].map(|()| Host::start(rules, Node(0)..Node(1), 1000));
    paused.renew(0, &clock, &mut network, Token(1));

    network.store.now = UnixMs(start_ms + 1000);
    clock.set_unix_ms(start_ms + 1001);
    other.renew(0, &clock, &mut network, Token(2));
    let used = other.mint(&clock, 1).unwrap();
    other.close(&mut network, &clock);

    echo.renew(0, &clock, &mut network, Token(1));
    // Its clock is a little behind, so it does not know that its lease has ended.
    clock.set_unix_ms(start_ms + 999);
    let revived = paused.renew(2000, &clock, &mut network, Token(3));
    assert!(matches!(revived, Some(Renewal::Granted(_))));
    clock.set_unix_ms(start_ms + 1001);
    assert_ne!(paused.mint(&clock, 1), Ok(used));
    clock.set_unix_ms(start_ms + 1003);
    assert!(paused.mint(&clock, 1).unwrap().first > used.last);
}
