//! IDs for past times, and moving over from another generator.

#![cfg(feature = "std")]

use std::{
    collections::HashSet,
    time::{Duration, UNIX_EPOCH},
};

use snowmint::{Backfill, BackfillError, Generator, Id, Layout, clock::ManualClock};

const TIME: u64 = 1_500_000_000_000;

/// Four IDs a node in each tick of 10 ms, with the node below the sequence.
fn small() -> Layout {
    "time=40,sequence=2,spare=1,node=3,tick=10ms,epoch=0s".parse().unwrap()
}

fn rest_of_tick(past: &mut Backfill, unix_ms: u64) -> Vec<Id> {
    (0..100).map_while(|_| past.id_at_unix_ms(unix_ms).ok()).collect()
}

#[test]
fn unsorted_rows_get_distinct_ids_of_their_own_ticks() {
    let mut random = fastrand::Rng::with_seed(1);
    for (name, layout) in Layout::presets() {
        let node = layout.node_count() - 1;
        let mut past = Backfill::new(layout, node..).unwrap();
        let mut seen = HashSet::new();
        for _ in 0..5000 {
            let unix_ms = layout.epoch_unix_ms() + random.u64(..3000);
            let id = past.id_at_unix_ms(unix_ms).unwrap();
            let parts = layout.decode(id).unwrap();
            assert!((parts.unix_ms()..parts.unix_ms() + layout.tick_ms()).contains(&unix_ms));
            assert!(parts.node() == node && seen.insert(id), "{name}: {id}");
        }
    }
}

#[test]
fn a_full_node_spills_to_the_next_and_a_full_tick_is_an_error() {
    let mut past = Backfill::new(small(), 5..7).unwrap();
    let parts = rest_of_tick(&mut past, TIME).into_iter().map(|id| small().decode(id).unwrap());
    let places: Vec<_> =
        parts.map(|parts| (parts.unix_ms(), parts.node(), parts.sequence())).collect();
    let expected = [5, 6].map(|node| [0, 1, 2, 3].map(|sequence| (TIME, node, sequence)));
    assert_eq!(places, expected.concat());

    let error = past.id_at_unix_ms(TIME + 9).unwrap_err();
    assert!(matches!(error, BackfillError::TickFull { unix_ms, .. } if unix_ms == TIME + 9));
    assert!(error.to_string().contains("2017-07-14T02:40:00.009Z"), "{error}");
    assert_eq!(rest_of_tick(&mut past, TIME + 10).len(), 8);
}

#[test]
fn a_time_outside_the_layout_is_an_error() {
    let layout = Layout::CLASSIC;
    let mut past = Backfill::new(layout, ..).unwrap();
    for unix_ms in [0, layout.epoch_unix_ms() - 1, layout.expiry_unix_ms(), u64::MAX] {
        assert!(matches!(past.id_at_unix_ms(unix_ms), Err(BackfillError::Field(_))));
    }
    let last =
        UNIX_EPOCH + Duration::from_millis(layout.expiry_unix_ms()) - Duration::from_micros(1);
    assert_eq!(past.id_at(last).unwrap().get(), ((1 << 41) - 1) << 22);

    let mut from_1970 = Backfill::new(small(), ..).unwrap();
    let too_early = UNIX_EPOCH - Duration::from_micros(1);
    assert_eq!(from_1970.id_at(too_early), Err(BackfillError::Before1970));
    assert_ne!(from_1970.id_at(UNIX_EPOCH).unwrap(), Id::default());
}

#[test]
fn the_nodes_must_be_the_layouts() {
    for nodes in [0..0, 7..7] {
        assert_eq!(Backfill::new(small(), nodes).unwrap_err(), BackfillError::NoNode);
    }
    for refused in [Backfill::new(small(), 0..9), Backfill::new(small(), 8..)] {
        assert!(refused.unwrap_err().to_string().contains("node 8 does not fit 3 bits"));
    }
}

#[test]
fn a_second_run_gives_exactly_the_ids_that_do_not_exist() {
    let start = || Backfill::new(small(), 5..7).unwrap();
    let all = rest_of_tick(&mut start(), TIME);
    let with_spare_bit = Id::try_from(all[0].get() | 0b1000).unwrap();
    let [below, above] = [4, 7].map(|node| small().compose(TIME, node, 0).unwrap());
    let mut random = fastrand::Rng::with_seed(2);
    for subset in 0..1 << all.len() {
        let (mut existing, free): (Vec<Id>, Vec<Id>) = all
            .iter()
            .partition(|id| subset >> all.iter().position(|of| of == *id).unwrap() & 1 == 1);
        existing.extend_from_within(..);
        existing.extend([with_spare_bit, below, above, Id::MAX]);
        random.shuffle(&mut existing);
        let mut past = start();
        past.exclude(existing);
        assert_eq!(rest_of_tick(&mut past, TIME), free);
    }
}

#[test]
fn an_id_can_be_excluded_after_others_of_its_tick_were_given() {
    let start = || Backfill::new(small(), 5..7).unwrap();
    let all = rest_of_tick(&mut start(), TIME);
    for (given, &existing) in (0..all.len()).flat_map(|given| all.iter().map(move |id| (given, id)))
    {
        let mut past = start();
        for &id in &all[..given] {
            assert_eq!(past.id_at_unix_ms(TIME), Ok(id));
        }
        past.exclude([existing]);
        let free = Vec::from_iter(all[given..].iter().copied().filter(|&id| id != existing));
        assert_eq!(rest_of_tick(&mut past, TIME), free);
    }
}

/// How many of 500 IDs are minted twice, when a generator on `node` starts above the last ID of one
/// on node 1 that keeps running. Each is isolated, as if it had its own process.
fn collisions_beside_a_running_generator(node: u64) -> usize {
    let clock = ManualClock::at_unix_ms(TIME);
    let on = |node| Generator::builder(Layout::TWITTER).node(node).clock(clock.clone()).isolated();
    let old = on(1).build().unwrap();
    let greatest = old.try_next_id().unwrap();
    let new = on(node).above(greatest).build().unwrap();
    let mut seen = HashSet::new();
    for ms in 1..=500 {
        clock.set_unix_ms(TIME + ms);
        seen.extend([old.try_next_id().unwrap(), new.try_next_id().unwrap()]);
    }
    assert!(seen.iter().all(|&id| id > greatest));
    1000 - seen.len()
}

#[test]
fn above_does_not_protect_from_a_running_generator_and_separate_nodes_do() {
    assert_eq!(collisions_beside_a_running_generator(1), 500);
    assert_eq!(collisions_beside_a_running_generator(2), 0);
}

#[test]
fn a_sorted_backfill_gives_the_same_ids_and_never_returns_to_a_tick() {
    let start = || {
        let mut past = Backfill::new(small(), 5..7).unwrap();
        past.exclude([0, 2].map(|sequence| small().compose(TIME + 50, 5, sequence).unwrap()));
        past
    };
    let rising = Vec::from_iter((TIME..TIME + 100).step_by(3));
    for times in [rising.iter().rev().copied().collect(), rising] {
        let (mut any, mut sorted) = (start(), start().sorted());
        for &unix_ms in &times {
            assert_eq!(sorted.id_at_unix_ms(unix_ms), Ok(any.id_at_unix_ms(unix_ms).unwrap()));
        }
        let mut sorted = sorted.sorted();
        for unix_ms in [times[0], TIME + 50] {
            assert!(matches!(sorted.id_at_unix_ms(unix_ms), Err(BackfillError::OutOfOrder { .. })));
        }
        let last = times[times.len() - 1];
        assert_eq!(rest_of_tick(&mut sorted, last), rest_of_tick(&mut any, last));
    }
}
