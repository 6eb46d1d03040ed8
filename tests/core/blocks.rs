//! Blocks, `fill` and handles.

use snowmint::{Generator, Id, Layout, Local, MintError, Rollback, clock::Clock};

use crate::{HOUR, NODE, T, TINY, TwoFaced, assert_distinct, at, drain, isolated, manual, next};

/// Mints `count` IDs, and returns the last as `at` does.
fn mint(local: &mut Local<impl Clock>, count: usize) -> (i64, u64) {
    let last = (0..count).map(|_| local.try_next_id().unwrap()).last().unwrap();
    at(local.generator().layout(), last)
}

#[test]
fn a_block_takes_what_its_tick_has_left() {
    for layout in [Layout::CLASSIC, Layout::SONYFLAKE] {
        let (ids, _) = manual(layout, |builder| builder);
        let per_tick = layout.ids_per_second() * layout.tick_ms() / 1000;
        assert_eq!(ids.try_reserve_up_to(0).unwrap().len(), 0);
        let mut minted = Vec::new();
        for (max, len) in [(1, 1), (9, 9), (usize::MAX, per_tick as usize - 10)] {
            let block = ids.try_reserve_up_to(max).unwrap();
            assert_eq!(block.len(), len);
            minted.extend(block);
        }
        let expected = (0..per_tick).map(|sequence| layout.compose(T, NODE, sequence).unwrap());
        assert_eq!(minted, expected.collect::<Vec<_>>());
        assert!(matches!(ids.try_reserve_up_to(1), Err(MintError::TickFull { .. })));
    }
}

#[test]
fn fill_spans_ticks_on_every_preset() {
    for (name, layout) in Layout::presets() {
        let ids = Generator::builder(layout).node(0).isolated().build().unwrap();
        let mut buffer = vec![Id::default(); 5000];
        ids.fill(&mut []).unwrap();
        ids.fill(&mut buffer).unwrap();
        assert!(buffer.is_sorted_by(|a, b| a < b), "{name}");
        assert!(buffer.iter().all(|id| layout.decode(*id).unwrap().node() == 0), "{name}");
        assert!(buffer[0] > Id::default() && ids.next_id().unwrap() > buffer[4999], "{name}");
    }
}

/// Vector code has a head, a body and a tail, which depend on where the buffer starts.
#[test]
fn fill_and_collect_give_consecutive_ids_for_any_start_and_length() {
    for layout in [Layout::CLASSIC, Layout::SONYFLAKE] {
        for (start, len) in (0..4).flat_map(|start| (0..70).map(move |len| (start, len))) {
            let (ids, _) = manual(layout, |builder| builder);
            let id = |sequence| layout.compose(T, NODE, sequence as u64).unwrap();
            let (mut buffer, mut expected) = ([Id::MAX; 80], [Id::MAX; 80]);
            ids.fill(&mut buffer[start..][..len]).unwrap();
            (0..len).for_each(|sequence| expected[start + sequence] = id(sequence));
            assert_eq!(buffer, expected);

            let mut block = ids.try_reserve_up_to(len + 1).unwrap();
            assert_eq!(block.next(), Some(id(len)));
            assert_eq!(block.collect::<Vec<_>>(), Vec::from_iter((len + 1..=2 * len).map(id)));
        }
    }
}

#[test]
fn a_lone_handle_wastes_nothing() {
    let (ids, _) = manual(Layout::SONYFLAKE, |builder| builder);
    let mut local = ids.local();
    (0..256).for_each(|sequence| assert_eq!(mint(&mut local, 1), (0, sequence)));
    assert!(matches!(local.try_next_id(), Err(MintError::TickFull { .. })));
}

#[test]
fn a_busy_handle_takes_blocks_but_at_most_a_quarter_more_than_it_uses() {
    let (ids, _) = manual(Layout::CLASSIC, |builder| builder);
    mint(&mut ids.local(), 1000);
    assert!((1001..=1250).contains(&next(&ids).1));
}

#[test]
fn a_handle_stamps_the_current_tick() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    let mut local = ids.local();
    for later in [1, HOUR] {
        mint(&mut local, 1000);
        clock.set_unix_ms(T + later);
        assert_eq!(mint(&mut local, 1), (later.cast_signed(), 0));
    }
}

#[test]
fn a_handle_that_holds_a_block_obeys_each_policy() {
    let roomy = Layout::builder().time(41).spare(1).node(4).sequence(12).epoch_unix_ms(0);
    for (rollback, expected) in
        [(Rollback::Fail, None), (Rollback::Spare, Some(-5)), (Rollback::Continue, Some(0))]
    {
        let (ids, clock) = manual(roomy.build().unwrap(), |builder| builder.rollback(rollback));
        let mut local = ids.local();
        mint(&mut local, 1000);
        clock.set_unix_ms(T - 5);
        assert_eq!(local.next_id().ok().map(|id| at(ids.layout(), id).0), expected);
        assert_eq!(ids.health().rollbacks(), 1);
        if rollback == Rollback::Fail {
            clock.set_unix_ms(T);
            assert_eq!(mint(&mut local, 1), (0, 1000));
        }
    }
}

#[test]
fn a_handle_keeps_its_blocks_while_ahead_of_the_clock() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder.max_lead(crate::ms(2)));
    let mut local = ids.local();
    assert_eq!(mint(&mut local, 3 * 4096), (2, 4095));
    clock.set_unix_ms(T - HOUR);
    assert_eq!(mint(&mut local, 1000), (3, 999));
    assert!(next(&ids).1 > 1000);
}

#[test]
fn a_stale_reading_costs_a_handle_no_ids() {
    let clock = TwoFaced::new();
    clock.cached.set_unix_ms(T - 7);
    let ids = isolated(Layout::CLASSIC, clock, |builder| builder.rollback(Rollback::Fail));
    assert_eq!(mint(&mut ids.local(), 4096), (0, 4095));
}

#[test]
fn two_hundred_handles_that_were_busy_never_fill_a_tick_when_slow() {
    let (ids, clock) = manual(Layout::CLASSIC, |builder| builder);
    let mut locals: Vec<_> = (0..200).map(|_| ids.local()).collect();
    for (tick, local) in (T..).zip(&mut locals) {
        clock.set_unix_ms(tick);
        mint(local, 3000);
    }
    let mut minted = Vec::new();
    for tick in T + 200..T + 300 {
        clock.set_unix_ms(tick);
        for _ in 0..=tick % 16 {
            minted.extend(locals.iter_mut().map(|local| local.try_next_id().unwrap()));
        }
    }
    assert_eq!(ids.health().full_ticks(), 0);
    assert_distinct(minted);
}

#[test]
fn a_handle_at_a_full_tick_is_refused() {
    let (ids, _) = manual(TINY, |builder| builder);
    drain(&ids);
    assert!(matches!(ids.local().try_next_id(), Err(MintError::TickFull { .. })));
}

#[test]
fn a_block_appends_the_ids_that_it_has_left() {
    for layout in [Layout::CLASSIC, Layout::SONYFLAKE] {
        let (ids, _) = manual(layout, |builder| builder);
        let mut block = ids.try_reserve_up_to(10).unwrap();
        let mut all = vec![block.next().unwrap()];
        block.append_to(&mut all);
        assert!(
            all.into_iter().map(|id| at(&layout, id)).eq((0..10).map(|sequence| (0, sequence)))
        );
    }
}

#[test]
fn a_handle_keeps_its_block_when_another_generator_closes_and_not_when_its_own_does() {
    for layout in [Layout::CLASSIC, Layout::SONYFLAKE] {
        let (ids, _) = manual(layout, |builder| builder);
        let mut local = ids.local();
        for sequence in 0..100 {
            assert_eq!(at(&layout, local.next_id().unwrap()), (0, sequence));
            manual(layout, |builder| builder).0.close().unwrap();
        }
        local.next_id().unwrap();
        ids.close().unwrap();
        assert_eq!(local.next_id(), Err(MintError::Closed));
    }
}

#[test]
fn a_stale_reading_does_not_hide_a_later_rollback_from_a_handle() {
    let clock = TwoFaced::new();
    clock.cached.set_unix_ms(T - 7);
    let ids = isolated(Layout::CLASSIC, clock.clone(), |builder| builder.rollback(Rollback::Fail));
    let mut local = ids.local();
    mint(&mut local, 100);
    clock.fresh.set_unix_ms(T - 7);
    assert!(matches!(local.try_next_id(), Err(MintError::ClockBehind { .. })));
}
