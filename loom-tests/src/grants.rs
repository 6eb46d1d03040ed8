//! What the renewal thread and `build` do to an engine, racing with callers.

use std::{
    collections::BTreeSet,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use loom::thread::{self, JoinHandle};

use crate::{
    engine::{Engine, Rollback, Rules},
    layout::{Node, Tick},
    world::{LAYOUT, ModelClock, T, explore},
};

/// An engine that has minted one ID at `T` on node 1, under a grant up to `ceiling`.
fn started(rollback: Rollback, ceiling: u64) -> (Engine, ModelClock) {
    let engine = Engine::new(Rules::new(LAYOUT.geometry, rollback, Duration::ZERO, false));
    engine.grant(Node(1), Tick(T - 10), Tick(ceiling));
    let clock = ModelClock::at(T);
    engine.take(&clock, 1).unwrap();
    (engine, clock)
}

/// The node and tick of each ID that `calls` calls on a new thread get.
fn mint(engine: &Engine, clock: &ModelClock, calls: usize) -> JoinHandle<Vec<(u64, u64)>> {
    let (engine, clock) = (engine.clone(), clock.clone());
    thread::spawn(move || {
        let ids = (0..calls).filter_map(|_| engine.take(&clock, 1).ok());
        let geometry = LAYOUT.geometry;
        ids.map(|run| (geometry.node_in(run.first).0, geometry.tick_in(run.first).0)).collect()
    })
}

#[test]
fn a_change_of_node_never_mints_outside_either_grant() {
    for (minters, calls) in [(1, 3), (2, 1)] {
        let most_minted = Arc::new(AtomicUsize::new(0));
        let seen = most_minted.clone();
        explore(minters + 1, move || {
            let (engine, clock) = started(Rollback::Continue, T + 1);
            clock.set(T + 1);
            let threads: Vec<_> = (0..minters).map(|_| mint(&engine, &clock, calls)).collect();
            // Node 2's last holder minted up to T + 3.
            engine.grant(Node(2), Tick(T + 3), Tick(T + 4));
            let minted: Vec<_> =
                threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
            seen.fetch_max(minted.len(), Relaxed);
            // A call that sees the new floor with the old ceiling is refused, but a later one is not.
            let is_used_up = minted.iter().filter(|(node, _)| *node == 2).count() == 2;
            assert!(is_used_up || engine.take(&clock, 1).is_ok());
            for (node, tick) in minted {
                let granted = [(1, T + 1), (2, T + 4)];
                assert!(granted.contains(&(node, tick)), "minted on node {node} at tick {tick}");
            }
        });
        assert_eq!(most_minted.load(Relaxed), minters * calls, "no schedule served every call");
    }
}

/// The clock has moved on, so only the grant tells the formula that the call is not a usual one.
#[test]
fn a_new_node_or_a_new_floor_reaches_the_formula() {
    for (node, floor, expected) in [(2, T + 1, (2, T + 2)), (1, T + 3, (1, T + 4))] {
        explore(2, move || {
            let (engine, clock) = started(Rollback::Continue, T + 1);
            clock.set(T + 2);
            let minter = mint(&engine, &clock, 1);
            engine.grant(Node(node), Tick(floor), Tick(T + 10));
            let minted = minter.join().unwrap();
            assert!(minted.iter().all(|id| *id == expected), "minted {minted:?}");
        });
    }
}

#[test]
fn closing_reports_the_highest_tick_minted() {
    for (rollback, step_to) in [(Rollback::Continue, T + 1), (Rollback::Spare, T - 5)] {
        explore(2, move || {
            let (engine, clock) = started(rollback, T + 10);
            clock.set(step_to);
            let minter = mint(&engine, &clock, 2);
            let released = engine.close().0;
            let highest =
                minter.join().unwrap().into_iter().map(|(_, tick)| tick).fold(T, u64::max);
            assert_eq!(released, highest);
        });
    }
}

#[test]
fn a_raised_floor_holds_against_a_caller_who_is_opening_a_tick() {
    explore(2, || {
        let (engine, clock) = started(Rollback::Continue, T + 10);
        clock.set(T + 1);
        let minter = mint(&engine, &clock, 1);
        engine.skip_past(Tick(T + 3));
        minter.join().unwrap();
        let run = engine.take(&clock, 1).unwrap();
        assert_eq!(LAYOUT.geometry.tick_in(run.first), Tick(T + 4));
    });
}

/// The clock is far ahead, so the caller is about to open a tick that only the old grant allows.
#[test]
fn a_revoked_grant_yields_no_id_above_the_tick_that_is_reported() {
    for (rollback, step_to) in
        [(Rollback::Continue, T + 50), (Rollback::Continue, T), (Rollback::Spare, T - 5)]
    {
        let counts = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = counts.clone();
        explore(2, move || {
            let (engine, clock) = started(rollback, T + 100);
            clock.set(step_to);
            let minter = mint(&engine, &clock, 2);
            let reported = engine.revoke().0;
            let minted = minter.join().unwrap();
            seen.lock().unwrap().insert(minted.len());
            assert_eq!(reported, minted.into_iter().map(|(_, tick)| tick).fold(T, u64::max));
            assert!(engine.take(&clock, 1).is_err());
        });
        assert!(counts.lock().unwrap().is_superset(&[0, 1].into()), "the threads never competed");
    }
}
