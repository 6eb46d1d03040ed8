//! Each policy when the clock steps back.

use snowmint::{Layout, MintError, Rollback};

use crate::{HOUR, T, TINY, drain, manual, ms, next};

#[test]
fn continue_mints_upward_through_a_step() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    for (sequence, unix_ms) in [T, T - 16, T - 15].into_iter().enumerate() {
        clock.set_unix_ms(unix_ms);
        assert_eq!(next(&ids), (0, sequence as u64));
    }
    assert_eq!((ids.health().rollbacks(), ids.health().lead()), (1, ms(15)));
}

#[test]
fn continue_does_not_stall_at_the_end_of_the_tick_that_the_step_fell_in() {
    let (ids, clock) = manual(TINY, |builder| builder);
    next(&ids);
    clock.set_unix_ms(T - HOUR);
    assert_eq!(drain(&ids), 3 + 4);
}

#[test]
fn continue_keeps_the_pace_of_real_time_through_a_long_rollback() {
    // Also to before the epoch, as when a clock resets to 1970.
    for back_to in [T - 8 * HOUR, 0] {
        let (ids, clock) = manual(TINY, |builder| builder);
        assert_eq!(drain(&ids), 4);
        for elapsed in 0..100 {
            clock.set_unix_ms(back_to + elapsed);
            assert_eq!(next(&ids), (elapsed.cast_signed() + 1, 0));
            assert_eq!(drain(&ids), 3);
        }
        assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(ms(1)));
        assert_eq!(ids.health().rollbacks(), 1);
    }
}

#[test]
fn continue_lets_the_clock_catch_up_under_a_light_load() {
    let (ids, clock) = manual(TINY, |builder| builder);
    next(&ids);
    for unix_ms in T - 30..T + 20 {
        clock.set_unix_ms(unix_ms);
        next(&ids);
    }
    assert_eq!(ids.health().lead(), ms(0));
    // No allowance is left over for a burst, and a second step is seen as one.
    assert_eq!(drain(&ids), 3);
    clock.set_unix_ms(T + 18);
    assert_eq!(next(&ids), (20, 0));
    assert_eq!(ids.health().rollbacks(), 2);
}

#[test]
fn fail_refuses_at_once_and_uses_up_nothing() {
    for rollback in [Rollback::Fail, Rollback::Wait(ms(3))] {
        let (ids, clock) = manual(Layout::CLASSIC, |builder| builder.rollback(rollback));
        (0..3).for_each(|_| _ = next(&ids));
        for behind in [1, 8 * HOUR] {
            clock.set_unix_ms(T - behind);
            let refusal = ids.try_next_id().unwrap_err();
            assert!(matches!(refusal, MintError::ClockBehind { by, .. } if by == ms(behind)));
            assert_eq!(refusal.retry_after(), Some(ms(behind)));
        }
        assert!(ids.next_id().unwrap_err().to_string().contains("28800s behind"));
        clock.set_unix_ms(T);
        assert_eq!(next(&ids), (0, 3));
        assert_eq!(ids.health().rollbacks(), 1);
    }
}

#[test]
fn spare_mints_at_the_true_time_until_its_values_run_out() {
    let (ids, clock) = manual(TINY, |builder| builder.rollback(Rollback::Spare));
    let mint_at = |unix_ms| {
        clock.set_unix_ms(unix_ms);
        let parts = TINY.decode(ids.try_next_id().unwrap()).unwrap();
        (parts.unix_ms(), parts.spare(), parts.sequence())
    };
    assert_eq!(mint_at(T), (T, 0, 0));
    assert_eq!(mint_at(T - 10), (T - 10, 1, 0));
    assert_eq!(mint_at(T), (T, 1, 0));
    assert_eq!(mint_at(T - 1), (T - 1, 2, 0));
    assert_eq!(mint_at(T - 2), (T - 2, 3, 0));
    assert_eq!(mint_at(T - 10), (T - 2, 3, 1));
    assert_eq!(ids.health().rollbacks(), 4);
}

#[test]
fn spare_never_goes_to_or_under_the_floor() {
    let floor = TINY.compose(T - 5, 0, 0).unwrap();
    let (ids, clock) = manual(TINY, |builder| builder.rollback(Rollback::Spare).above(floor));
    next(&ids);
    clock.set_unix_ms(T - 4);
    assert_eq!(next(&ids), (-4, 0));
    clock.set_unix_ms(T - 5);
    assert_eq!(next(&ids), (-4, 1));
}

#[test]
fn the_other_policies_leave_the_spare_bits_alone() {
    let (ids, clock) = manual(TINY, |builder| builder);
    next(&ids);
    clock.set_unix_ms(T - 10);
    assert_eq!(TINY.decode(ids.try_next_id().unwrap()).unwrap().spare(), 0);
}

#[test]
fn a_clock_whose_milliseconds_equal_the_count_of_longer_ticks_is_behind() {
    let layout = TINY.to_builder().tick_ms(10).epoch_unix_ms(T - 1000).build().unwrap();
    let (ids, clock) = manual(layout, |builder| builder.rollback(Rollback::Fail));
    next(&ids);
    // Tick 100 is open, and the clock falls to 100 ms after the epoch.
    clock.set_unix_ms(T - 900);
    assert!(matches!(ids.try_next_id(), Err(MintError::ClockBehind { by, .. }) if by == ms(900)));
}
