//! What has no rival: the share of a layout's cap, and a call's cost while a disk is slow.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/disk.rs"]
mod disk;

use std::{
    hint::black_box,
    path::Path,
    sync::atomic::Ordering::SeqCst,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, Layout,
    clock::{Clock, TickerClock, TscClock},
};

use crate::{
    alone::quantile,
    cpu::cpu_time,
    rounds::median,
    support::{self, work::on_threads},
};

#[cfg(not(target_os = "linux"))]
pub fn measure(_: &Path) -> Vec<String> {
    Vec::new()
}

#[cfg(target_os = "linux")]
pub fn measure(store: &Path) -> Vec<String> {
    let mut lines = vec![
        at_the_cap("`CLASSIC`", Layout::CLASSIC, TscClock::new(), 1),
        at_the_cap("`CLASSIC`", Layout::CLASSIC, TscClock::new(), 8),
        at_the_cap("41/6/16, `TickerClock`,", support::WIDE, TickerClock::new(), 1),
        at_the_cap("41/6/16, `TscClock`,", support::WIDE, TscClock::new(), 1),
        latency("no store", support::bulk(TscClock::new())),
    ];
    let ids = support::bulk_on_store(store);
    disk::DELAY_MS.store(500, SeqCst);
    let flushes = disk::FLUSHES.load(SeqCst);
    lines.push(latency("a `DirStore` whose disk takes 500 ms a flush", ids));
    assert!(disk::FLUSHES.load(SeqCst) > flushes, "no renewal fell within the measurement");
    disk::DELAY_MS.store(0, SeqCst);
    ids.close().unwrap();
    lines
}

/// `next_id` flat out. A run's last tick is not waited out, so the cap is
/// that of the ticks between its first and last ID.
fn at_the_cap(name: &str, layout: Layout, clock: impl Clock, threads: usize) -> String {
    let ids = Generator::builder(layout).node(0).clock(clock).isolated().build().unwrap();
    let unix_ms = || layout.decode(ids.next_id().unwrap()).unwrap().unix_ms();
    let count = layout.ids_per_second() / 5;
    let mint = |()| (0..count / threads as u64).for_each(|_| _ = black_box(ids.next_id().unwrap()));
    let (mut shares, mut loads) = (Vec::new(), Vec::new());
    for _ in 0..3 {
        let (first_ms, cpu_before) = (unix_ms(), cpu_time());
        on_threads(threads, || (), mint);
        let elapsed_ms = (unix_ms() - first_ms) as f64;
        shares.push(100.0 * 200.0 / elapsed_ms);
        loads.push((cpu_time() - cpu_before).as_secs_f64() * 1e5 / elapsed_ms);
    }
    let cap = layout.ids_per_second() as f64 / 1e6;
    format!(
        "- {name} flat out, {threads} thread(s): {:.1}% of {cap} million a second, on {:.0}% of a core.",
        median(shares),
        median(loads)
    )
}

/// Each call timed alone for two seconds, the timer's own cost included.
fn latency<C: Clock>(name: &str, ids: &Generator<C>) -> String {
    let time_calls = |mut nanos: Vec<u32>| {
        let start = Instant::now();
        let mut before = start;
        while before - start < Duration::from_secs(2) {
            black_box(ids.next_id().unwrap());
            let after = Instant::now();
            nanos.push((after - before).as_nanos() as u32);
            before = after;
        }
        nanos
    };
    let mut nanos = time_calls(Vec::with_capacity(100_000_000));
    let [median, tail, worst] =
        [0.5, 0.999, 1.0].map(|share| f64::from(quantile(&mut nanos, share)) / 1e3);
    format!("- A call with {name}: median {median:.2} µs, p99.9 {tail:.2} µs, worst {worst:.0} µs.")
}
