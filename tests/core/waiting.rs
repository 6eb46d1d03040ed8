//! What `next_id` and `fill` wait for. The limits here only tell a hang from none.

use std::{
    thread,
    time::{Duration, Instant},
};

use snowmint::{Id, Layout, MintError, Rollback};

use crate::{HOUR, T, TINY, at, drain, manual, ms, next};

/// Runs `call`, and `meanwhile` once the call has had time to start waiting.
fn while_waiting<R: Send>(call: impl FnOnce() -> R + Send, meanwhile: impl FnOnce()) -> R {
    thread::scope(|scope| {
        let caller = scope.spawn(call);
        thread::sleep(ms(50));
        meanwhile();
        caller.join().unwrap()
    })
}

#[test]
fn a_call_at_a_full_tick_gets_the_next_one() {
    let (ids, clock) = manual(TINY, |builder| builder.max_wait(Duration::MAX));
    drain(&ids);
    let id = while_waiting(|| ids.next_id(), || clock.set_unix_ms(T + 1));
    assert_eq!(at(&TINY, id.unwrap()), (1, 0));
}

#[test]
fn a_frozen_clock_ends_in_a_refusal_after_max_wait() {
    let (ids, _) = manual(TINY, |builder| builder.max_wait(ms(30)));
    let mut buffer = [Id::default(); 6];
    let start = Instant::now();
    assert!(matches!(ids.fill(&mut buffer), Err(MintError::TickFull { .. })));
    assert!(start.elapsed() >= ms(29));
    assert_eq!(buffer.map(|id| id == Id::default()), [false, false, false, false, true, true]);
    assert!(matches!(ids.local().next_id(), Err(MintError::TickFull { .. })));
}

#[test]
fn wait_waits_for_a_clock_that_is_behind_by_no_more_than_its_limit() {
    let (ids, clock) = manual(TINY, |builder| builder.rollback(Rollback::Wait(ms(HOUR))));
    next(&ids);
    clock.set_unix_ms(T - HOUR);
    let id = while_waiting(|| ids.next_id(), || clock.set_unix_ms(T));
    assert_eq!(at(&TINY, id.unwrap()), (0, 1));
    clock.set_unix_ms(T - HOUR - 1);
    assert!(matches!(ids.next_id(), Err(MintError::ClockBehind { .. })));
}

#[test]
fn a_wait_that_cannot_end_in_time_is_not_begun() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| {
        builder.rollback(Rollback::Wait(Duration::MAX)).max_wait(ms(HOUR))
    });
    next(&ids);
    clock.set_unix_ms(T - 2 * HOUR);
    assert!(matches!(ids.next_id(), Err(MintError::ClockBehind { .. })));
}

#[test]
fn close_ends_a_wait() {
    let (ids, _) = manual(TINY, |builder| builder.max_wait(Duration::MAX));
    drain(&ids);
    assert_eq!(while_waiting(|| ids.next_id(), || ids.close().unwrap()), Err(MintError::Closed));
}
