//! What only the crate's own clocks and the lease can reach. `tests/core` has the rest.

use std::{collections::VecDeque, sync::Mutex, time::Duration};

use super::*;
use crate::{layout::Layout, sync::AtomicU64};

const T: u64 = 1_000_000;

/// Gives these readings in turn, and panics if it is read once more.
struct Readings(Mutex<VecDeque<u64>>);

impl Clock for Readings {
    fn unix_ms(&self) -> u64 {
        self.0.lock().unwrap().pop_front().expect("the clock was read too often")
    }

    fn trusted_unix_ms(&self, _is_busy: bool, _: Sealed) -> Option<u64> {
        Some(self.unix_ms())
    }
}

/// An engine that has minted one ID at `T` on node 5.
fn started(rollback: Rollback) -> Engine {
    let layout = Layout::builder().time(40).spare(1).node(4).sequence(4).epoch_unix_ms(0);
    let engine =
        Engine::new(Rules::new(layout.build().unwrap().geometry, rollback, Duration::ZERO, false));
    assert!(!engine.has_grant());
    engine.grant(Node(5), Tick(0), Tick(2 * T));
    assert_eq!(mint(&engine, [T, T, T]), Ok(T));
    engine
}

/// The tick of one ID, from a call that must use all of the readings.
fn mint<const N: usize>(engine: &Engine, readings: [u64; N]) -> Result<u64, MintError> {
    let clock = Readings(Mutex::new(readings.into()));
    let run = engine.take(&clock, 1)?;
    assert!(clock.0.into_inner().unwrap().is_empty(), "a reading was not needed");
    Ok(engine.rules.geometry.tick_in(run.first).0)
}

#[test]
fn a_new_tick_takes_one_reading_and_a_long_step_forward_is_confirmed() {
    assert_eq!(mint(&started(Rollback::Fail), [T + 1]), Ok(T + 1));
    assert_eq!(mint(&started(Rollback::Fail), [T + 1000]), Ok(T + 1000));
    assert_eq!(mint(&started(Rollback::Fail), [T + 1001, T + 2]), Ok(T + 2));
    assert_eq!(mint(&started(Rollback::Fail), [T + 5000, T + 5001, T + 5002]), Ok(T + 5001));
    assert_eq!(mint(&started(Rollback::Fail), [T + 5000, T + 5000, T + 3]), Ok(T + 3));
}

/// The step function would take a second reading.
#[test]
fn the_formula_opens_a_busy_tick_and_a_spread_one() {
    for (spread, busy_after) in [(false, 0), (true, 0), (true, u64::MAX)] {
        let mut engine = started(Rollback::Fail);
        engine = engine.with_rules(Rules { spread, ..engine.rules });
        engine.formula.busy_after = busy_after;
        for unix_ms in [T, T + 1, T + 1, T + 9] {
            assert_eq!(mint(&engine, [unix_ms]), Ok(unix_ms));
        }
    }
}

#[test]
fn a_stale_time_makes_an_id_late_but_refuses_none() {
    let engine = started(Rollback::Fail);
    (1..16).for_each(|_| assert_eq!(mint(&engine, [T]), Ok(T)));
    // By the stale time, the tick is full, and then the clock is behind.
    assert_eq!([mint(&engine, [T, T + 7]), mint(&engine, [T, T + 7])], [Ok(T + 7); 2]);
    assert_eq!(engine.tallies(), (0, 0));
}

#[test]
fn a_spread_tick_is_not_busy_from_its_start() {
    let mut engine = started(Rollback::Fail);
    engine = engine.with_rules(Rules { spread: true, ..engine.rules });
    for unix_ms in T + 1..T + 20 {
        assert_eq!([mint(&engine, [unix_ms]), mint(&engine, [unix_ms])], [Ok(unix_ms); 2]);
        assert_eq!(engine.state.gained_in_tick(), 1);
    }
}

#[test]
fn the_usual_call_reads_one_cache_line_of_the_state() {
    assert!(align_of::<State>() >= 64 && std::mem::offset_of!(State, high_water) <= 64);
}

#[test]
fn a_revoked_engine_keeps_its_node_and_reports_its_highest_tick() {
    let engine = started(Rollback::Spare);
    assert_eq!(mint(&engine, [T - 9, T - 9]), Ok(T - 9));
    assert_eq!(
        (engine.has_grant(), engine.position(), engine.highest()),
        (true, Tick(T - 9), Tick(T))
    );

    assert_eq!(engine.revoke(), Tick(T));
    assert!(!engine.has_grant() && mint(&engine, [T, T]).is_err());
    let view = engine.view(&Readings(Mutex::new([T].into())));
    assert_eq!(view.grant.node(&engine.rules.geometry), Node(5));
}

/// An engine's atomics as plain values, for the models that copy a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Saved([u64; 5]);

impl Engine {
    pub(crate) fn save(&self) -> Saved {
        Saved(self.atomics().map(|atomic| atomic.load(Relaxed)))
    }

    pub(crate) fn load(&self, Saved(values): Saved) {
        self.atomics()
            .into_iter()
            .zip(values)
            .for_each(|(atomic, value)| atomic.store(value, Relaxed));
    }

    fn atomics(&self) -> [&AtomicU64; 5] {
        let state = &*self.state;
        [&state.word, &state.grant, &state.floor, &state.slack_ms, &state.high_water]
    }
}
