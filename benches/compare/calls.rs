//! Times single calls, with a pause before each.

use std::{
    hint::{black_box, spin_loop},
    path::Path,
    thread,
    time::{Duration, Instant},
};

use snowmint::clock::{SystemClock, TickerClock, TscClock};

use crate::support::{self, work::on_threads};

pub const TSC: &str = "snowmint, TscClock";
pub const TICKER: &str = "snowmint, TickerClock";
pub const MUTEX: &str = "mutex";
pub const FERROID: &str = "ferroid";

const ROUNDS: usize = 33;

/// What a thread does between two calls.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Spin(Duration),
    Sleep(Duration),
    /// Writes to every cache line of this many megabytes.
    Sweep(usize),
}

impl Pause {
    pub fn name(self) -> String {
        match self {
            Self::Spin(Duration::ZERO) => "none".into(),
            Self::Spin(gap) => format!("{gap:?}"),
            Self::Sleep(gap) => format!("{gap:?} asleep"),
            Self::Sweep(megabytes) => format!("{megabytes} MB of work"),
        }
    }

    /// Enough for a round to span several ticks.
    fn calls_in_a_round(self) -> usize {
        match self {
            Self::Spin(gap) | Self::Sleep(gap) => {
                (4_000_000 / (gap.as_nanos() as usize + 80)).max(11)
            }
            Self::Sweep(_) => 21,
        }
    }

    /// Pauses after a call that ended at `after`, and returns the time.
    #[inline(always)]
    fn pass(self, after: Instant, memory: &mut [u8]) -> Instant {
        let gap = match self {
            Self::Spin(gap) => gap,
            Self::Sleep(gap) => {
                thread::sleep(gap);
                Duration::ZERO
            }
            Self::Sweep(_) => {
                black_box(memory).chunks_mut(64).for_each(|line| line[0] ^= 1);
                Duration::ZERO
            }
        };
        // It spins with no `pause`, on which a hypervisor may take the core away. The first reading
        // after a sleep or a sweep is slow itself, so it is never the one that starts the timer.
        while after.elapsed() < gap {}
        Instant::now()
    }
}

pub struct Contender {
    name: &'static str,
    /// Times the calls of one round, on so many threads.
    round: Box<dyn Fn(usize, Pause) -> Vec<u32>>,
}

impl Contender {
    fn new(name: &'static str, call: impl Fn() -> u64 + Sync + 'static) -> Self {
        let round = move |threads, pause: Pause| {
            // Both are written first, so that no page fault falls in the round.
            let buffers = || {
                let megabytes = if let Pause::Sweep(megabytes) = pause { megabytes } else { 0 };
                (vec![1; pause.calls_in_a_round()], vec![1; megabytes << 20])
            };
            let time_calls = |(mut nanos, mut memory): (Vec<u32>, Vec<u8>)| {
                let mut after = Instant::now();
                for slot in &mut nanos {
                    let before = pause.pass(after, &mut memory);
                    black_box(call());
                    after = Instant::now();
                    *slot = (after - before).as_nanos() as u32;
                }
                // The first call finds a new thread and cold caches, whatever the pause.
                nanos.split_off(1)
            };
            on_threads(threads, buffers, time_calls).concat()
        };
        Self { name, round: Box::new(round) }
    }
}

/// The chart's four, and the timer.
pub fn contenders() -> Vec<Contender> {
    let (tsc, ticker) = (support::bulk(TscClock::new()), support::bulk(TickerClock::new()));
    let (mutex, ferroid) = (support::textbook(SystemClock::new()), support::ferroid_shared());
    vec![
        Contender::new(TSC, move || tsc.next_id().unwrap().get()),
        Contender::new(TICKER, move || ticker.next_id().unwrap().get()),
        Contender::new(MUTEX, move || mutex.next_id().unwrap()),
        // Between pieces of work its best way to wait is to spin.
        Contender::new(FERROID, move || ferroid.next_id(|_| spin_loop()).to_raw()),
        Contender::new("the timer alone", || 0),
    ]
}

/// Those, a generator as a service configures it, and the least that any of them could cost.
pub fn lone_contenders(store: &Path) -> Vec<Contender> {
    let (configured, floor) = (support::configured(store), support::floor(SystemClock::new()));
    let mut all = contenders();
    // The others reach a generator through a reference, which is one more pointer than a mutex has.
    let clone = support::bulk(TscClock::new()).clone();
    all.insert(1, Contender::new("a clone, held by value", move || clone.next_id().unwrap().get()));
    all.insert(2, Contender::new("Config, a store", move || configured.next_id().unwrap().get()));
    all.insert(6, Contender::new("a clock read and a bare CAS", floor));
    let plain = support::textbook(support::mutex::StdClock);
    all.insert(5, Contender::new("mutex, SystemTime", move || plain.next_id().unwrap()));
    all
}

/// What calls cost one contender after one kind of pause.
pub struct Point {
    pub name: &'static str,
    pub threads: usize,
    pub pause: Pause,
    /// The median and the p99 in nanoseconds, over the calls of all rounds.
    pub costs: [u32; 2],
}

/// A point for each contender. They take turns, a round at a time.
pub fn measure(contenders: &[Contender], threads: usize, pause: Pause) -> Vec<Point> {
    let mut samples = vec![Vec::new(); contenders.len()];
    let mut order = Vec::from_iter(0..contenders.len());
    for _ in 0..ROUNDS {
        // What a round finds in the caches depends on the one before it.
        fastrand::shuffle(&mut order);
        for &index in &order {
            samples[index].extend((contenders[index].round)(threads, pause));
        }
    }
    let point = |(contender, mut samples): (&Contender, Vec<u32>)| {
        let last = (samples.len() - 1) as f64;
        let costs =
            [0.5, 0.99].map(|share| *samples.select_nth_unstable((last * share) as usize).1);
        Point { name: contender.name, threads, pause, costs }
    };
    contenders.iter().zip(samples).map(point).collect()
}

pub fn print(rows: &[Vec<Point>]) {
    let cells = |row: &[Point], cell: fn(&Point) -> String| {
        Vec::from_iter(row.iter().map(cell)).join(" | ")
    };
    println!("| Threads | Pause | {} |", cells(&rows[0], |point| point.name.into()));
    println!("|--:|--:|{}", "--:|".repeat(rows[0].len()));
    for row in rows {
        let costs = cells(row, |Point { costs: [median, p99], .. }| format!("{median} / {p99}"));
        println!("| {} | {} | {costs} |", row[0].threads, row[0].pause.name());
    }
    println!();
}
