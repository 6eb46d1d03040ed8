//! When `TickerClock`'s thread runs. A process has only one, so this test has its own process.

#![cfg(target_os = "linux")]

#[path = "support/ticker.rs"]
mod ticker;

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use snowmint::{Generator, Layout, clock::TickerClock};
use ticker::ticker_wake_ups;

/// Waits until the thread has not woken for a while, and returns how often it has so far.
fn settled() -> u64 {
    for _ in 0..100 {
        let before = ticker_wake_ups();
        thread::sleep(Duration::from_millis(200));
        if before > 0 && ticker_wake_ups() == before {
            return before;
        }
    }
    panic!("the thread never parks");
}

#[test]
fn the_thread_runs_only_while_calls_are_dense_or_a_clock_is_awake() {
    let ids = Generator::builder(Layout::BULK).node(0).clock(TickerClock::new()).build().unwrap();
    let mut local = ids.local();
    for _ in 0..2 {
        let before = settled();
        for _ in 0..500 {
            // Up to 10,000 calls a second, even if they all come together.
            (0..5).for_each(|_| _ = black_box([ids.next_id().unwrap(), local.next_id().unwrap()]));
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(ticker_wake_ups(), before);

        let start = Instant::now();
        while ticker_wake_ups() < before + 50 {
            assert!(start.elapsed() < Duration::from_secs(20), "the thread does not run");
            (0..10_000).for_each(|_| _ = black_box(local.next_id().unwrap()));
        }
    }

    // With no calls at all, it runs far longer than it does after dense ones.
    let (before, start) = (settled(), Instant::now());
    let awake = Generator::builder(Layout::BULK).node(1).clock(TickerClock::awake().clone());
    let awake = awake.build().unwrap();
    while ticker_wake_ups() < before + 200 {
        assert!(start.elapsed() < Duration::from_secs(20), "the thread does not stay awake");
        thread::sleep(Duration::from_millis(20));
    }
    assert!(awake.next_id().unwrap() < awake.next_id().unwrap());
    drop(awake);
    settled();
}
