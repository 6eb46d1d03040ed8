//! The cost of one call at each load, from a lone call to none of a gap between calls.

use std::{
    hint::black_box,
    time::{Duration, Instant},
};

use snowmint::clock::{SystemClock, TickerClock, TscClock};

use crate::support::{self, work::on_threads};

pub const TSC: &str = "snowmint, TscClock";
pub const TICKER: &str = "snowmint, TickerClock";
pub const MUTEX: &str = "mutex";
pub const FERROID: &str = "ferroid";

/// The time between calls, in nanoseconds.
pub const GAPS: [u64; 6] = [2_000_000, 100_000, 10_000, 1000, 200, 0];
const ROUNDS: usize = 11;

/// What calls cost one contender at one load.
pub struct Point {
    pub name: &'static str,
    pub threads: usize,
    pub gap_ns: u64,
    /// The median, p99 and p99.9 in nanoseconds, over the calls of all rounds.
    pub costs: [u32; 3],
}

/// Times the calls of one round, on so many threads and with such a gap.
type Round = Box<dyn Fn(usize, Duration) -> Vec<u32>>;

pub fn measure() -> Vec<Point> {
    let (tsc, ticker) = (support::bulk(TscClock::new()), support::bulk(TickerClock::new()));
    let (mutex, ferroid) = (support::textbook(SystemClock::new()), support::ferroid_shared());
    let contenders = [
        (TSC, round(move || tsc.next_id().unwrap().get())),
        (TICKER, round(move || ticker.next_id().unwrap().get())),
        (MUTEX, round(move || mutex.next_id().unwrap())),
        // Between pieces of work its best way to wait is to spin.
        (FERROID, round(move || ferroid.next_id(|_| std::hint::spin_loop()).to_raw())),
        ("the timer alone", round(|| 0)),
    ];
    let mut points = Vec::new();
    for (threads, gap_ns) in [1, 2].into_iter().flat_map(|threads| GAPS.map(|gap| (threads, gap))) {
        let mut samples = contenders.each_ref().map(|_| Vec::new());
        for _ in 0..ROUNDS {
            for ((_, round), samples) in contenders.iter().zip(&mut samples) {
                samples.extend(round(threads, Duration::from_nanos(gap_ns)));
            }
        }
        for ((name, _), mut samples) in contenders.iter().zip(samples) {
            let last = (samples.len() - 1) as f64;
            let costs = [0.5, 0.99, 0.999]
                .map(|share| *samples.select_nth_unstable((last * share) as usize).1);
            points.push(Point { name, threads, gap_ns, costs });
        }
    }
    points
}

fn round(call: impl Fn() -> u64 + Sync + 'static) -> Round {
    Box::new(move |threads, gap| {
        let length = (gap * 100).max(Duration::from_millis(20));
        let time_calls = |mut nanos: Vec<u32>| {
            // The first call finds a new thread and cold caches, whatever the gap.
            black_box(call());
            let start = Instant::now();
            let mut after = start;
            while after - start < length {
                // It spins with no `pause`, on which a hypervisor may take the core away.
                let mut before = Instant::now();
                while before - after < gap {
                    before = Instant::now();
                }
                black_box(call());
                after = Instant::now();
                nanos.push((after - before).as_nanos() as u32);
            }
            nanos
        };
        // The buffer is written first, so that no page fault falls in the round.
        let buffer = || {
            let mut nanos = vec![1; (length.as_nanos() / (gap.as_nanos() + 30)) as usize];
            black_box(&mut nanos).clear();
            nanos
        };
        on_threads(threads, buffer, time_calls).concat()
    })
}

pub fn gap_name(gap_ns: u64) -> String {
    if gap_ns == 0 { "none".into() } else { format!("{:?}", Duration::from_nanos(gap_ns)) }
}

pub fn print(points: &[Point]) {
    let rows = || points.chunk_by(|a, b| (a.threads, a.gap_ns) == (b.threads, b.gap_ns));
    let cells = |row: &[Point], cell: fn(&Point) -> String| {
        Vec::from_iter(row.iter().map(cell)).join(" | ")
    };
    let first = rows().next().unwrap();
    println!("| Threads | Gap | {} |", cells(first, |point| point.name.into()));
    println!("|--:|--:|{}", "--:|".repeat(first.len()));
    for row in rows() {
        let costs = cells(row, |Point { costs: [median, p99, tail], .. }| {
            format!("{median} / {p99} / {tail}")
        });
        println!("| {} | {} | {costs} |", row[0].threads, gap_name(row[0].gap_ns));
    }
}
