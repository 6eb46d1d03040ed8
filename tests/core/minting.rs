//! Ticks, sequences, leads, floors and expiry, on a clock that does not go back.

use snowmint::{Generator, Id, Layout, MintError, Rollback, clock::ManualClock};

use crate::{HOUR, NODE, T, TINY, TwoFaced, at, drain, isolated, manual, ms, next};

#[test]
fn the_first_id_has_the_clocks_time_and_the_node() {
    let (ids, _) = manual(Layout::CLASSIC, |builder| builder);
    let expected = (T - 1_767_225_600_000) << 22 | NODE << 12;
    assert_eq!(ids.try_next_id().unwrap().get(), expected);
    assert_eq!(ids.next_id().unwrap().get(), expected + 1);
}

#[test]
fn the_first_tick_of_a_layout_is_never_minted_so_no_id_is_zero() {
    let (ids, clock) =
        manual(TINY.to_builder().epoch_unix_ms(T).build().unwrap(), |builder| builder);
    assert_eq!(drain(&ids), 0);
    clock.set_unix_ms(T + 1);
    assert_eq!(next(&ids), (1, 0));
}

#[test]
fn a_full_tick_is_refused_until_the_clock_moves() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    assert_eq!(drain(&ids), 4096);
    let refusal = ids.try_next_id().unwrap_err();
    assert!(matches!(refusal, MintError::TickFull { .. }));
    assert_eq!(refusal.retry_after(), Some(ms(1)));
    assert!(refusal.to_string().contains("retry in 1ms"));
    assert_eq!((ids.health().full_ticks(), ids.health().rollbacks()), (1, 0));
    clock.set_unix_ms(T + 1);
    assert_eq!(next(&ids), (1, 0));
    assert_eq!(ids.health().full_ticks(), 1);
}

#[test]
fn a_tick_that_nobody_found_full_is_not_counted() {
    let (ids, clock) = manual(TINY, |builder| builder);
    assert_eq!(ids.try_reserve_up_to(4).unwrap().len(), 4);
    clock.set_unix_ms(T + 1);
    next(&ids);
    assert_eq!(ids.health().full_ticks(), 0);
}

#[test]
fn a_long_tick_lasts_to_its_last_millisecond() {
    let (ids, clock) = manual(Layout::SONYFLAKE, |builder| builder.rollback(Rollback::Fail));
    assert_eq!(next(&ids), (0, 0));
    clock.set_unix_ms(T + 9);
    assert_eq!(next(&ids), (0, 1));
    clock.set_unix_ms(T + 3);
    assert_eq!(drain(&ids), 254);
    assert_eq!(ids.try_next_id().unwrap_err().retry_after(), Some(ms(7)));
    clock.set_unix_ms(T + 10);
    assert_eq!(next(&ids), (10, 0));
}

#[test]
fn a_burst_borrows_up_to_max_lead_and_no_more() {
    for rollback in [Rollback::Continue, Rollback::Fail, Rollback::Spare] {
        let (ids, clock) = manual(TINY, |builder| builder.max_lead(ms(5)).rollback(rollback));
        assert_eq!(drain(&ids), 6 * 4);
        let health = ids.health();
        assert_eq!((health.lead(), health.full_ticks(), health.rollbacks()), (ms(5), 6, 0));
        clock.set_unix_ms(T + 1);
        assert_eq!(next(&ids), (6, 0));
        assert_eq!(drain(&ids), 3);
    }
}

#[test]
fn after_an_hour_the_next_id_has_the_new_time() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    next(&ids);
    clock.set_unix_ms(T + HOUR);
    assert_eq!(ids.health().lead(), ms(0));
    assert_eq!(next(&ids), (HOUR.cast_signed(), 0));
}

#[test]
fn a_stale_reading_causes_no_refusal() {
    let clock = TwoFaced::new();
    let ids = isolated(TINY, clock.clone(), |builder| builder.rollback(Rollback::Fail));
    assert_eq!(drain(&ids), 4);
    // The cached time first says that the tick is full, and then that the clock is behind.
    clock.fresh.set_unix_ms(T + 1);
    assert_eq!([next(&ids), next(&ids)], [(1, 0), (1, 1)]);
    assert_eq!(ids.health().rollbacks(), 0);
}

#[test]
fn one_wild_reading_does_not_date_later_ids() {
    let clock = TwoFaced::new();
    let ids = isolated(TINY, clock.clone(), |builder| builder);
    assert_eq!(drain(&ids), 4);
    clock.fresh.set_unix_ms(T + 1);
    clock.glitches.lock().unwrap().push_back(T + HOUR);
    assert_eq!(next(&ids), (1, 0));
}

#[test]
fn above_starts_in_a_later_tick() {
    // The other generator's node is higher, so the same tick would not do.
    for ahead in [0, 1, HOUR] {
        let greatest = TINY.compose(T + ahead, NODE + 1, 0).unwrap();
        let (ids, clock) = manual(TINY, |builder| builder.above(greatest));
        assert_eq!(next(&ids), (ahead.cast_signed() + 1, 0));
        assert_eq!(drain(&ids), 3);
        clock.set_unix_ms(T + 1);
        assert_eq!(drain(&ids), 4);
        assert_eq!((ids.health().rollbacks(), ids.health().lead()), (0, ms(ahead + 1)));
    }
    let (ids, _) = manual(TINY, |builder| builder.above(TINY.compose(T - 1, 15, 3).unwrap()));
    assert_eq!(next(&ids), (0, 0));
}

#[test]
fn waiting_out_a_floor_is_no_full_tick() {
    let greatest = TINY.compose(T, NODE, 0).unwrap();
    let (ids, _) = manual(TINY, |builder| builder.above(greatest).rollback(Rollback::Fail));
    assert_eq!((drain(&ids), ids.health().full_ticks()), (0, 0));
}

#[test]
fn the_last_tick_is_minted_whole_and_then_the_layout_has_expired() {
    let (ids, clock) = manual(Layout::DISCORD, |builder| builder.node(1023).max_lead(ms(9)));
    let expiry = Layout::DISCORD.expiry_unix_ms();
    clock.set_unix_ms(expiry - 1);
    assert_eq!(ids.health().expires_in(), ms(1));
    assert_eq!(ids.try_reserve_up_to(usize::MAX).unwrap().last(), Some(Id::MAX));
    for unix_ms in [expiry - 1, expiry, u64::MAX] {
        clock.set_unix_ms(unix_ms);
        let refusal = ids.next_id().unwrap_err();
        assert!(matches!(refusal, MintError::Expired { at_unix_ms, .. } if at_unix_ms == expiry));
        assert_eq!(refusal.retry_after(), None);
        assert!(refusal.to_string().contains("expired at 2084-09-06"), "{refusal}");
    }
}

#[test]
fn a_reading_past_the_expiry_does_no_lasting_harm() {
    let (ids, clock) = manual(TINY, |builder| builder);
    next(&ids);
    clock.set_unix_ms(u64::MAX);
    assert!(ids.try_next_id().is_err());
    clock.set_unix_ms(T);
    assert_eq!(next(&ids), (0, 1));
}

fn slow_ids(ids: &Generator<ManualClock>, clock: &ManualClock, every_ms: u64) -> Vec<Id> {
    let mint = |step| {
        clock.set_unix_ms(T + step * every_ms);
        ids.try_next_id().unwrap()
    };
    (0..16_000).map(mint).collect()
}

#[test]
fn spread_evens_out_shards_at_a_low_rate() {
    for every_ms in [1, 10, 16, 1024] {
        let (ids, clock) = manual(Layout::CLASSIC, |builder| builder.spread(true));
        let minted = slow_ids(&ids, &clock, every_ms);
        let mut shards = [0; 16];
        minted.iter().for_each(|id| shards[id.get() as usize % 16] += 1);
        assert!(shards.iter().all(|ids| (850..1150).contains(ids)), "{shards:?}");
        let highest = minted.iter().map(|id| at(&Layout::CLASSIC, *id).1).max();
        assert!(matches!(highest, Some(2000..2048)), "{highest:?}");
    }
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    assert!(slow_ids(&ids, &clock, 10).iter().all(|id| id.get() % 16 == 0));
}

#[test]
fn spread_costs_nothing_under_full_load() {
    let floor = Layout::CLASSIC.compose(T - 1, 0, 0).unwrap();
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder.spread(true).above(floor));
    // A floor is not a tick that was filled.
    assert!((2048..4096).contains(&drain(&ids)));
    clock.set_unix_ms(T + 1);
    assert_eq!(drain(&ids), 4096);
    clock.set_unix_ms(T + 3);
    assert!((2048..4096).contains(&drain(&ids)));
}

#[test]
fn a_widened_node_mints_the_ids_of_its_sixteen_classic_nodes() {
    const WIDE: Layout = Layout::CLASSIC.to_builder().widen_sequence(4).build_or_panic();
    let whole_tick = |layout, node| {
        let (ids, _) = manual(layout, |builder| builder.node(node));
        ids.try_reserve_up_to(usize::MAX).unwrap().collect::<Vec<_>>()
    };
    let wide = whole_tick(WIDE, 5);
    let classic: Vec<_> = (80..96).flat_map(|node| whole_tick(Layout::CLASSIC, node)).collect();
    assert_eq!(wide, classic);
    assert!(wide.iter().all(|id| Layout::CLASSIC.decode(*id).unwrap().unix_ms() == T));
    assert!(whole_tick(Layout::CLASSIC, 79).last() < wide.first());
    assert!(whole_tick(Layout::CLASSIC, 96).first() > wide.last());
}

#[test]
fn close_stops_every_clone_and_handle() {
    let (ids, _) = manual(Layout::CLASSIC, |builder| builder);
    let (clone, mut local) = (ids.clone(), ids.local());
    (0..100).for_each(|_| _ = local.next_id().unwrap());
    let block = ids.try_reserve_up_to(3).unwrap();
    ids.close().unwrap();
    ids.close().unwrap();
    assert_eq!([clone.next_id(), local.next_id()], [Err(MintError::Closed); 2]);
    assert_eq!(clone.try_reserve_up_to(0).err(), Some(MintError::Closed));
    assert_eq!(MintError::Closed.retry_after(), None);
    assert_eq!(block.count(), 3);
}

#[test]
fn a_users_cached_reading_never_opens_a_tick() {
    let clock = TwoFaced::new();
    let ids = isolated(TINY, clock.clone(), |builder| builder);
    next(&ids);
    clock.cached.set_unix_ms(T + 5);
    clock.fresh.set_unix_ms(T + 9);
    assert_eq!(next(&ids), (9, 0));
}
