//! Whenever calls are refused for longer than a tick, `health()` says so, and why.

use std::{thread, time::Duration};

use snowmint::Rollback;

use crate::{T, TINY, drain, manual, ms, next};

#[test]
fn a_clock_that_is_behind_makes_a_generator_that_refuses_not_ready() {
    let wait = Rollback::Wait(Duration::from_secs(60));
    for (rollback, is_ready) in [
        (Rollback::Fail, false),
        (wait, false),
        (Rollback::Continue, true),
        (Rollback::Spare, true),
    ] {
        let (ids, clock) = manual(TINY, |builder| builder.rollback(rollback));
        next(&ids);
        clock.set_unix_ms(T - 1);
        assert!(ids.health().is_ready(), "one tick is not long");
        thread::sleep(ms(100));
        assert_eq!(ids.health().is_ready(), is_ready, "unless the clock stands still");
        clock.set_unix_ms(T - 10_000);
        let health = ids.health();
        assert_eq!((health.is_ready(), health.rollbacks()), (is_ready, 0));
        assert_eq!(
            health.reason().map(|it| it.contains("10s behind")),
            (!is_ready).then_some(true)
        );
        assert_eq!(ids.try_next_id().is_ok(), is_ready);
        clock.set_unix_ms(T);
        assert_eq!(ids.health().reason(), None);
    }
}

#[test]
fn a_full_tick_is_no_fault_unless_the_clock_stands_still() {
    let (ids, clock) = manual(TINY, |builder| builder);
    (0..4).for_each(|_| _ = next(&ids));
    assert!(ids.health().is_ready());
    clock.set_unix_ms(T + 1);
    drain(&ids);
    thread::sleep(ms(100));
    assert!(ids.health().reason().unwrap().contains("stands still"));
    clock.set_unix_ms(T + 2);
    assert!(ids.health().is_ready());
}

#[test]
fn an_expired_or_closed_generator_is_not_ready() {
    let (ids, clock) = manual(TINY, |builder| builder);
    clock.set_unix_ms(TINY.expiry_unix_ms());
    assert!(ids.health().reason().unwrap().contains("expired"));
    clock.set_unix_ms(T);
    assert!(ids.health().is_ready());
    ids.close().unwrap();
    assert!(!ids.health().is_ready());
}
