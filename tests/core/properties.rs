//! Seeded properties, against models that share no code with the crate.

use std::collections::HashSet;

use proptest::{prelude::*, test_runner::RngSeed};
use snowmint::{Id, Layout, MintError, Rollback};

use crate::{NODE, T, manual, ms};

/// Fields below the time, in any order, with each one's width.
fn lower_fields(widest: u32) -> impl Strategy<Value = Vec<(&'static str, u32)>> {
    (1..=widest, 1..=2_u32, 2..=widest, 0..=widest)
        .prop_map(|(sequence, spare, rack, slot)| {
            let fields = [("sequence", sequence), ("spare", spare), ("rack", rack), ("slot", slot)];
            fields.into_iter().filter(|(_, bits)| *bits > 0).collect::<Vec<_>>()
        })
        .prop_shuffle()
}

fn text(time_bits: u32, fields: &[(&str, u32)], tick_ms: u64, epoch: u64) -> String {
    let fields: String = fields.iter().map(|(name, bits)| format!("{name}={bits},")).collect();
    format!("time={time_bits},{fields}tick={tick_ms}ms,epoch={epoch}ms")
}

/// Layouts with few IDs a tick, which began 100 ms before `T`.
fn small_layout() -> impl Strategy<Value = Layout> {
    (8..30_u32, lower_fields(5), 1..4_u64).prop_map(|(time_bits, fields, tick_ms)| {
        text(time_bits, &fields, tick_ms, T - 100).parse().unwrap()
    })
}

fn reading() -> impl Strategy<Value = u64> {
    prop_oneof![20 => T - 8..T + 12, 2 => T - 150..T + 800, 1 => any::<u64>(), 1 => Just(0), 1 => Just(u64::MAX)]
}

#[derive(Clone, Copy, Debug)]
enum Call {
    SetClock(u64),
    Single,
    Block(usize),
    Fill(usize),
    Handle(usize, u8),
}

fn call() -> impl Strategy<Value = Call> {
    prop_oneof![
        reading().prop_map(Call::SetClock),
        Just(Call::Single),
        prop_oneof![Just(0), Just(1), 2..9_usize, Just(usize::MAX)].prop_map(Call::Block),
        (0..9_usize).prop_map(Call::Fill),
        (0..2_usize, 1..12_u8).prop_map(|(handle, calls)| Call::Handle(handle, calls)),
    ]
}

fn policy() -> impl Strategy<Value = Rollback> {
    prop::sample::select(
        &[
            Rollback::Continue,
            Rollback::Fail,
            Rollback::Spare,
            Rollback::Wait(std::time::Duration::MAX),
        ][..],
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn layouts_and_their_ids_round_trip(
        time_bits in 2..=32_u32,
        fields in lower_fields(10),
        tick_ms in 1..=60_000_u64,
        epoch in 0..4_000_000_000_000_u64,
        bits in any::<u64>(),
    ) {
        let layout: Layout = text(time_bits, &fields, tick_ms, epoch).parse().unwrap();
        prop_assert_eq!(layout.to_string().parse(), Ok(layout));

        // The model cuts the ID up as a string of binary digits.
        let width = time_bits + fields.iter().map(|field| field.1).sum::<u32>();
        let id = Id::try_from(bits >> (64 - width.min(63))).unwrap();
        let digits = format!("{:0width$b}", id.get(), width = width as usize);
        let (time, mut rest) = digits.split_at(time_bits as usize);
        let [mut sequence, mut spare, mut node] = [(); 3].map(|()| String::new());
        for (name, bits) in fields {
            let value;
            (value, rest) = rest.split_at(bits as usize);
            match name {
                "sequence" => sequence += value,
                "spare" => spare += value,
                _ => node += value,
            }
        }
        let [time, sequence, spare, node] =
            [time, &sequence, &spare, &node].map(|digits| u64::from_str_radix(digits, 2).unwrap());
        let unix_ms = epoch + time * tick_ms;

        let parts = layout.decode(id).unwrap();
        prop_assert_eq!((parts.unix_ms(), parts.node(), parts.sequence(), parts.spare()), (unix_ms, node, sequence, spare));
        prop_assert_eq!(layout.compose(unix_ms + tick_ms - 1, node, sequence) == Ok(id), spare == 0);
    }

    #[test]
    fn fail_agrees_with_the_textbook_id_for_id(
        readings in prop::collection::vec((T - 3..T + 12, 1..7), 1..40),
    ) {
        let layout = Layout::builder().time(41).node(10).sequence(2).epoch_unix_ms(0);
        let (ids, clock) = manual(layout.build().unwrap(), |builder| builder.rollback(Rollback::Fail));
        let (mut last_ms, mut sequence) = (0, 0);
        for (now, calls) in readings {
            clock.set_unix_ms(now);
            for _ in 0..calls {
                let expected = if now < last_ms || (now == last_ms && sequence == 3) {
                    None
                } else {
                    sequence = if now == last_ms { sequence + 1 } else { 0 };
                    last_ms = now;
                    Some(now * 4096 + NODE * 4 + sequence)
                };
                prop_assert_eq!(ids.try_next_id().ok().map(Id::get), expected);
            }
        }
    }

    #[test]
    fn every_policy_keeps_the_promises_under_mixed_calls(
        layout in small_layout(),
        rollback in policy(),
        lead_ms in prop_oneof![Just(0), 0..6_u64],
        spread in any::<bool>(),
        calls in prop::collection::vec(call(), 1..60),
    ) {
        let (ids, clock) = manual(layout, |builder| {
            builder.rollback(rollback).max_lead(ms(lead_ms)).spread(spread).max_wait(ms(0))
        });
        let mut locals = [ids.local(), ids.local()];
        let (mut now, mut stepped_back) = (T, false);
        let mut seen = HashSet::new();
        // The latest time that any call can have used.
        let mut reached = layout.epoch_unix_ms();
        // The last ID of each handle, and the greatest of all.
        let mut last = [Id::default(); 3];
        for call in calls {
            let asks = !matches!(call, Call::Block(0) | Call::Fill(0) | Call::Handle(_, 0));
            let (stream, minted): (usize, Vec<Id>) = match call {
                Call::SetClock(unix_ms) => {
                    stepped_back |= unix_ms < now;
                    now = unix_ms;
                    clock.set_unix_ms(now);
                    continue;
                }
                Call::Single => (2, ids.next_id().into_iter().collect()),
                Call::Block(max) => {
                    let block = ids.try_reserve_up_to(max);
                    prop_assert!(block.as_ref().map_or(max > 0, |block| (max.min(1)..=max).contains(&block.len())));
                    (2, block.into_iter().flatten().collect())
                }
                Call::Fill(len) => {
                    let mut buffer = vec![Id::default(); len];
                    let filled = ids.fill(&mut buffer);
                    buffer.retain(|id| *id != Id::default());
                    prop_assert_eq!(filled.is_ok(), buffer.len() == len);
                    (2, buffer)
                }
                Call::Handle(handle, calls) => {
                    (handle, (0..calls).flat_map(|_| locals[handle].next_id()).collect())
                }
            };
            // A call in a tick that nothing has reached yet must get an ID.
            let untouched = now >= reached + layout.tick_ms() && now < layout.expiry_unix_ms();
            prop_assert!(!(asks && untouched && minted.is_empty()), "refused at {now}");
            for id in minted {
                prop_assert!(seen.insert(id), "{id} repeats");
                prop_assert!(id > last[stream] || (stepped_back && rollback == Rollback::Spare));
                (last[stream], last[2]) = (id, last[2].max(id));

                let parts = layout.decode(id).unwrap();
                prop_assert_eq!(parts.node(), NODE);
                prop_assert!(parts.unix_ms() + layout.tick_ms() > now, "behind the clock");
                let may_lead = stepped_back && matches!(rollback, Rollback::Continue | Rollback::Spare);
                prop_assert!(parts.unix_ms() <= now + lead_ms || may_lead, "ahead of the clock");
            }
            if rollback == Rollback::Continue {
                let behind = matches!(ids.try_reserve_up_to(1), Err(MintError::ClockBehind { .. }));
                prop_assert!(!behind);
            }
            reached = now.saturating_add(ids.health().lead().as_millis() as u64).max(reached).min(layout.expiry_unix_ms());
        }
    }
}
