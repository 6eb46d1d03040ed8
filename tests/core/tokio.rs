//! Async minting, on one thread, where a call that blocked would stop the other tasks.

#![cfg(feature = "tokio")]

use std::{
    iter,
    pin::pin,
    task::{Context, Poll, Waker},
    time::Duration,
};

use snowmint::{Builder, Generator, Id, Layout, MintError, Rollback, clock::ManualClock};
use tokio::time::timeout;

snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }

const NOW: u64 = 1_800_000_000_000;

/// Only the test moves the clock, and a call outwaits any slow machine.
fn builder(layout: Layout) -> (Builder<ManualClock>, ManualClock) {
    let clock = ManualClock::at_unix_ms(NOW);
    let builder = Generator::builder(layout).node(1).clock(clock.clone()).isolated();
    (builder.max_wait(Duration::from_secs(60)), clock)
}

fn with_full_tick(builder: Builder<ManualClock>) -> Generator<ManualClock> {
    let ids = builder.build().unwrap();
    ids.try_reserve_up_to(usize::MAX).map(drop).unwrap();
    ids
}

fn classic(unix_ms: u64, sequence: u64) -> Id {
    Layout::CLASSIC.compose(unix_ms, 1, sequence).unwrap()
}

#[tokio::test]
async fn a_full_tick_waits_for_another_task_to_move_the_clock() {
    // The first yields through its short naps, and the second sleeps.
    for layout in [Layout::CLASSIC, Layout::SONYFLAKE] {
        let (builder, clock) = builder(layout);
        let ids = with_full_tick(builder);
        let mut local = ids.local();
        let tasks = [
            tokio::spawn(async move { ids.next_id_async().await }),
            tokio::spawn(async move { local.next_id_async().await }),
        ];
        tokio::time::sleep(Duration::from_millis(15)).await;
        assert!(!tasks.iter().any(|task| task.is_finished()));

        clock.set_unix_ms(NOW + 10);
        for task in tasks {
            let id = task.await.unwrap().unwrap();
            assert_eq!(layout.decode(id).unwrap().unix_ms(), NOW + 10);
        }
    }
}

#[tokio::test]
async fn max_wait_ends_every_call() {
    let ids = with_full_tick(builder(Layout::CLASSIC).0.max_wait(Duration::from_millis(20)));
    for refusal in [
        ids.next_id_async().await.unwrap_err(),
        ids.local().next_id_async().await.unwrap_err(),
        ids.fill_async(&mut [Id::default()]).await.unwrap_err(),
    ] {
        assert!(matches!(refusal, MintError::TickFull { .. }), "{refusal}");
    }
}

#[tokio::test]
async fn the_rollback_policy_decides_whether_to_wait() {
    for (policy, waits) in [(Rollback::Fail, false), (Rollback::Wait(Duration::from_secs(1)), true)]
    {
        let (builder, clock) = builder(Layout::CLASSIC);
        let ids = with_full_tick(builder.rollback(policy));
        clock.set_unix_ms(NOW - 50);
        let (minted, ()) =
            tokio::join!(biased; ids.next_id_async(), async { clock.set_unix_ms(NOW + 1) });
        assert_eq!(minted.ok(), waits.then(|| classic(NOW + 1, 0)));
    }
}

#[tokio::test]
async fn closing_ends_a_waiting_call() {
    let ids = with_full_tick(builder(Layout::CLASSIC).0);
    let (minted, ()) = tokio::join!(biased; ids.next_id_async(), async { ids.close().unwrap() });
    assert_eq!(minted, Err(MintError::Closed));
}

#[tokio::test]
async fn a_cancelled_fill_keeps_what_it_took() {
    let (builder, clock) = builder(Layout::CLASSIC);
    let ids = builder.build().unwrap();
    let mut buffer = vec![Id::default(); 5000];
    timeout(Duration::from_millis(10), ids.fill_async(&mut buffer)).await.unwrap_err();
    assert!(buffer[..4096].iter().copied().eq((0..4096).map(|n| classic(NOW, n))));
    assert_eq!(buffer[4096..], [Id::default(); 904]);

    clock.set_unix_ms(NOW + 1);
    assert_eq!(ids.next_id_async().await, Ok(classic(NOW + 1, 0)));
}

#[tokio::test]
async fn a_call_cancelled_where_it_yields_uses_up_no_id() {
    let ids = builder(Layout::CLASSIC).0.build().unwrap();
    let mut context = Context::from_waker(Waker::noop());
    // Each call is polled once and dropped, until the task's budget runs out.
    let poll_once = || pin!(ids.next_id_async()).poll(&mut context);
    let minted = iter::repeat_with(poll_once).take_while(Poll::is_ready).count() as u64;
    assert_eq!(ids.try_next_id(), Ok(classic(NOW, minted)));
}

#[tokio::test]
async fn a_layout_that_never_fills_still_yields() {
    let ids = builder(Layout::BULK).0.build().unwrap();

    let other = tokio::spawn(async {});
    for _ in 0..1000 {
        ids.next_id_async().await.unwrap();
    }
    assert!(other.is_finished());

    let other = tokio::spawn(async {});
    ids.fill_async(&mut vec![Id::default(); 1_000_000]).await.unwrap();
    assert!(other.is_finished());
}

#[tokio::test]
async fn typed_ids_rise_across_real_ticks_in_a_spawned_task() {
    let orders = Generator::new(Layout::CLASSIC, 1).unwrap().typed::<OrderId>().unwrap();
    let task = tokio::spawn(async move {
        let mut minted = vec![OrderId::default(); 50_000];
        orders.fill_async(&mut minted).await.unwrap();
        minted.push(orders.next_id_async().await.unwrap());
        minted.push(orders.local().next_id_async().await.unwrap());
        minted
    });
    let minted = task.await.unwrap();
    assert!(minted[0] > OrderId::default() && minted.is_sorted_by(|a, b| a < b));
}
