//! What is not a rate against a rival: latency, the share of a cap and idle wake-ups.
//! It reads Linux's own accounts of the process.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, unused_imports))]

#[cfg(target_os = "linux")]
#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/support/disk.rs"]
mod disk;
#[path = "../../tests/support/ticker.rs"]
mod ticker;

use std::{
    fs,
    hint::black_box,
    path::Path,
    sync::atomic::Ordering::SeqCst,
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, Layout,
    clock::{Clock, SystemClock, TickerClock, TscClock},
};

use crate::{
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
        idle_wake_ups(),
        wake_ups_at_a_low_rate(),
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

/// Sums a column of every thread's `schedstat`: 0 is nanoseconds on a CPU, 2 is times scheduled.
fn scheduler_total(column: usize) -> u64 {
    let read = |task: fs::DirEntry| {
        let stats = fs::read_to_string(task.path().join("schedstat")).ok()?;
        stats.split_whitespace().nth(column)?.parse::<u64>().ok()
    };
    fs::read_dir("/proc/self/task").unwrap().filter_map(|task| read(task.ok()?)).sum()
}

fn idle_wake_ups() -> String {
    support::bulk(SystemClock::new()).next_id().unwrap();
    support::bulk(TscClock::new()).next_id().unwrap();
    support::bulk(TickerClock::new()).next_id().unwrap();
    thread::sleep(Duration::from_millis(200));
    let before = scheduler_total(2);
    thread::sleep(Duration::from_secs(1));
    // One is this thread's own.
    let wake_ups = scheduler_total(2) - before - 1;
    format!("- Idle for a second with a generator on each clock: {wake_ups} wake-ups.")
}

#[cfg(target_os = "linux")]
fn wake_ups_at_a_low_rate() -> String {
    let (ids, before, start) =
        (support::bulk(TickerClock::new()), ticker::ticker_wake_ups(), Instant::now());
    let mut last = start;
    while last - start < Duration::from_secs(1) {
        if last.elapsed() >= Duration::from_micros(100) {
            last = Instant::now();
            black_box(ids.next_id().unwrap());
        }
    }
    let wake_ups = ticker::ticker_wake_ups() - before;
    format!("- A second of 10,000 calls on `TickerClock`: {wake_ups} wake-ups of its thread.")
}

/// `next_id` flat out. A run's last tick is not waited out, so the cap is
/// that of the ticks between its first and last ID.
fn at_the_cap(name: &str, layout: Layout, clock: impl Clock, threads: usize) -> String {
    let ids = Generator::builder(layout).node(0).clock(clock).isolated().build().unwrap();
    let unix_ms = || layout.decode(ids.next_id().unwrap()).unwrap().unix_ms();
    let count = layout.ids_per_second() / 2;
    let mint = |()| (0..count / threads as u64).for_each(|_| _ = black_box(ids.next_id().unwrap()));
    let (mut shares, mut loads) = (Vec::new(), Vec::new());
    for _ in 0..9 {
        let (first_ms, cpu_before) = (unix_ms(), scheduler_total(0));
        if threads == 1 {
            mint(());
        } else {
            on_threads(threads, || (), mint);
        }
        let elapsed_ms = (unix_ms() - first_ms) as f64;
        shares.push(100.0 * 500.0 / elapsed_ms);
        loads.push(scheduler_total(0).saturating_sub(cpu_before) as f64 / 1e4 / elapsed_ms);
    }
    // Threads that have ended leave no account.
    let load =
        if threads == 1 { format!(", on {:.0}% of a core", median(loads)) } else { "".into() };
    let cap = layout.ids_per_second() as f64 / 1e6;
    format!(
        "- {name} flat out, {threads} thread(s): {:.1}% of {cap} million a second{load}.",
        median(shares)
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
    let mut micros_at = |share: f64| {
        let rank = ((nanos.len() - 1) as f64 * share) as usize;
        f64::from(*nanos.select_nth_unstable(rank).1) / 1e3
    };
    let [median, tail, worst] = [0.5, 0.999, 1.0].map(&mut micros_at);
    format!("- A call with {name}: median {median:.2} µs, p99.9 {tail:.2} µs, worst {worst:.0} µs.")
}
