//! What `build` refuses, and the process's registry. Each test of the registry has its own node.

use std::{ops::Bound, thread, time::Duration};

use snowmint::{
    BuildError, Builder, Generator, Id, Layout, MintError, Rollback,
    clock::{Clock, ManualClock, SystemClock},
};

use crate::{HOUR, T, TINY, TwoFaced, assert_distinct, at, drain, ms, next};

fn refusal(layout: Layout, set: impl FnOnce(Builder) -> Builder) -> String {
    let builder = set(Generator::builder(layout)).clock(ManualClock::at_unix_ms(T));
    builder.build().unwrap_err().to_string()
}

#[test]
fn settings_that_make_no_sense_are_refused() {
    let check = |set: fn(Builder) -> Builder, cause: &str| {
        let message = refusal(Layout::JS_SAFE, set);
        assert!(message.contains(cause), "{message}");
    };
    check(|builder| builder, "no node was given");
    check(|builder| builder.nodes(5..5), "no node was given");
    check(|builder| builder.nodes(..0), "no node was given");
    check(|builder| builder.nodes((Bound::Excluded(u64::MAX), Bound::Unbounded)), "no node");
    check(|builder| builder.node(32), "node 32 does not fit 5 bits (0..=31)");
    check(|builder| builder.node(u64::MAX), "does not fit");
    check(|builder| builder.nodes(0..33), "node 32 does not fit");
    check(|builder| builder.nodes(0..2), "a range of nodes needs a store");
    check(|builder| builder.node(0).namespace("orders"), "a namespace needs a store");
    check(|builder| builder.node(0).term(ms(5000)), "a term needs a store");
    check(|builder| builder.node(0).rollback(Rollback::Spare), "`spare` field");
    check(|builder| builder.node(0).above(Id::MAX), "does not fit 53 bits");
    check(|builder| builder.node(0).above(Id::try_from((1_u64 << 53) - 1).unwrap()), "expired");
    check(|builder| builder.node(0).max_lead(Duration::MAX), "max_lead");
}

#[test]
fn a_clock_outside_the_layouts_time_is_refused() {
    let from =
        |epoch| Layout::TENCENT.to_builder().tick_ms(1).epoch_unix_ms(epoch).build().unwrap();
    let message = refusal(from(T + 24 * HOUR), |builder| builder.node(0));
    assert!(message.contains("epoch 2027-01-16T08:00:00Z is in the future"), "{message}");
    // 31 bits of milliseconds last 24.9 days.
    let message = refusal(from(T - 25 * 24 * HOUR), |builder| builder.node(0).isolated());
    assert!(message.contains("expired at 2027-01-15T04:31:23.648Z"), "{message}");
}

#[test]
fn a_floor_ahead_of_the_clock_is_waited_for_unless_the_policy_is_continue() {
    let above = |ahead| TINY.compose(T + ahead, 0, 0).unwrap();
    let message =
        refusal(TINY, |builder| builder.node(0).rollback(Rollback::Fail).above(above(HOUR)));
    assert!(message.contains("3600s ahead"), "{message}");

    let clock = ManualClock::at_unix_ms(T);
    let builder = Generator::builder(TINY).node(0).isolated().rollback(Rollback::Fail);
    let builder = builder.above(above(HOUR)).claim_timeout(Duration::MAX).clock(clock.clone());
    let building = thread::spawn(|| builder.build().unwrap());
    thread::sleep(ms(50));
    assert!(!building.is_finished());
    clock.set_unix_ms(T + HOUR + 1);
    assert_eq!(next(&building.join().unwrap()), (HOUR.cast_signed() + 1, 0));
}

fn registered(node: u64, clock: &ManualClock) -> Builder<ManualClock> {
    Generator::builder(Layout::CLASSIC).node(node).clock(clock.clone())
}

#[test]
fn a_new_word_starts_after_the_current_tick_and_the_lead() {
    let clock = ManualClock::at_unix_ms(T);
    let ids = registered(100, &clock).max_lead(ms(5)).build().unwrap();
    assert!(ids.try_next_id().is_err());
    assert_eq!(ids.health().full_ticks(), 0);
    clock.set_unix_ms(T + 1);
    assert_eq!(next(&ids), (6, 0));
}

#[test]
fn build_waits_out_that_tick_on_a_real_clock() {
    for node in 0..20 {
        let before = SystemClock::new().unix_ms();
        let id = Generator::new(Layout::SONYFLAKE, node).unwrap().try_next_id().unwrap();
        assert!(Layout::SONYFLAKE.decode(id).unwrap().unix_ms() > before);
    }
}

#[test]
fn a_hundred_generators_in_one_tick_mint_a_hundred_ids() {
    let clock = ManualClock::at_unix_ms(T - 1);
    let first = registered(101, &clock).build().unwrap();
    clock.set_unix_ms(T);
    assert_eq!(next(&first), (0, 0));
    drop(first);
    for sequence in 1..100 {
        assert_eq!(next(&registered(101, &clock).build().unwrap()), (0, sequence));
    }
}

#[test]
fn a_node_that_was_free_in_this_tick_may_have_been_another_processs() {
    let clock = ManualClock::at_unix_ms(T - 1);
    drop(registered(106, &clock).build().unwrap());
    clock.set_unix_ms(T);
    let ids = registered(106, &clock).build().unwrap();
    assert_eq!(drain(&ids), 0);
    clock.set_unix_ms(T + 1);
    assert_eq!(next(&ids), (1, 0));
}

#[test]
fn one_wild_reading_at_the_start_does_not_date_later_ids() {
    let clock = TwoFaced::new();
    clock.glitches.lock().unwrap().push_back(T + HOUR);
    let ids = Generator::builder(Layout::CLASSIC).node(107).clock(clock.clone()).build().unwrap();
    clock.fresh.set_unix_ms(T + 1);
    assert_eq!(next(&ids), (1, 0));
}

#[test]
fn layouts_that_differ_only_in_names_share_a_word() {
    let renamed = Layout::TWITTER.to_builder().epoch_unix_ms(Layout::CLASSIC.epoch_unix_ms());
    let clock = ManualClock::at_unix_ms(T - 1);
    let first = registered(102, &clock).build().unwrap();
    let second = Generator::builder(renamed.build().unwrap()).node(102).clock(clock.clone());
    let second = second.build().unwrap();
    clock.set_unix_ms(T);
    assert_distinct([&first, &second, &first].map(|ids| ids.try_next_id().unwrap()).into());
    // They are not clones, so closing one leaves the other.
    first.close().unwrap();
    assert_eq!(next(&second), (0, 3));
}

#[test]
fn a_closed_sharer_stays_closed_while_the_other_mints() {
    let clock = ManualClock::at_unix_ms(T);
    let [closed, open] = [(); 2].map(|()| registered(131, &clock).build().unwrap());
    clock.set_unix_ms(T + 1);
    let ids = [&closed, &open, &closed].map(|sharer| sharer.try_next_id().unwrap());
    assert!(ids.is_sorted_by(|a, b| a < b));
    closed.close().unwrap();
    for _ in 0..3 {
        assert_eq!(closed.try_next_id(), Err(MintError::Closed));
        open.try_next_id().unwrap();
    }
}

#[test]
fn a_live_sharers_settings_must_match() {
    let clock = ManualClock::at_unix_ms(T);
    let conflict = |result: Result<(), BuildError>| match result {
        Err(BuildError::Conflict { node: 103, setting, .. }) => setting,
        other => panic!("{other:?}"),
    };
    let (first, second) =
        (registered(103, &clock).build().unwrap(), registered(103, &clock).build());
    first.close().unwrap();
    drop(first);
    let fail = || registered(103, &clock).rollback(Rollback::Fail).build();
    assert_eq!(conflict(fail().map(drop)), "rollback policy");
    assert_eq!(conflict(registered(103, &clock).max_lead(ms(1)).build().map(drop)), "max_lead");
    assert_eq!(conflict(Generator::new(Layout::CLASSIC, 103).map(drop)), "clock type");
    drop(second);
    assert!(fail().is_ok());
}

#[test]
fn a_stricter_successor_inherits_no_allowance() {
    let clock = ManualClock::at_unix_ms(T - 1);
    let ids = registered(104, &clock).build().unwrap();
    for unix_ms in [T + 10, T + 5] {
        clock.set_unix_ms(unix_ms);
        next(&ids);
    }
    drop(ids);
    let ids = registered(104, &clock).rollback(Rollback::Fail).build().unwrap();
    assert_eq!(drain(&ids), 0);
}

#[test]
fn above_holds_on_a_word_whose_tick_is_open() {
    let clock = ManualClock::at_unix_ms(T - 1);
    let first = registered(105, &clock).build().unwrap();
    clock.set_unix_ms(T);
    next(&first);
    let greatest = Layout::CLASSIC.compose(T, 1023, 0).unwrap();
    let second = registered(105, &clock).above(greatest).build().unwrap();
    assert_eq!(at(&Layout::CLASSIC, second.try_next_id().unwrap()), (1, 0));
}

#[test]
fn above_keeps_the_spare_value_of_a_shared_word() {
    let clock = ManualClock::at_unix_ms(T - 10);
    let build = |above| {
        let builder = Generator::builder(TINY).node(9).rollback(Rollback::Spare);
        builder.above(TINY.compose(above, 0, 0).unwrap()).clock(clock.clone()).build().unwrap()
    };
    let ids = build(T - 20);
    let mut minted = Vec::new();
    for unix_ms in [T, T - 5] {
        clock.set_unix_ms(unix_ms);
        minted.push(ids.try_next_id().unwrap());
    }
    clock.set_unix_ms(T);
    minted.push(build(T - 2).try_next_id().unwrap());
    assert_eq!(TINY.decode(minted[2]).unwrap().spare(), 1);
    assert_distinct(minted);
}
