//! Times single calls, with a pause before each.

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use crate::{
    alone::{self, *},
    chart::{self, Plot},
    support::work::on_threads,
};

const ROUNDS: usize = 21;
const QUANTILES: [(&str, f64); 3] = [("median", 0.5), ("p99", 0.99), ("p99.9", 0.999)];

/// What a thread does between two calls.
#[derive(Clone, Copy)]
enum Pause {
    Spin(Duration),
    Sleep(Duration),
    /// Writes to every cache line of this many megabytes.
    Sweep(usize),
}

impl Pause {
    fn name(self) -> String {
        match self {
            Self::Spin(Duration::ZERO) => "none".into(),
            Self::Spin(gap) => format!("{gap:?}"),
            Self::Sleep(gap) => format!("{gap:?} asleep"),
            Self::Sweep(megabytes) => format!("{megabytes} MB of work"),
        }
    }

    /// Pauses after a call that ended at `after`, and returns the time.
    #[inline(always)]
    fn wait(self, after: Instant, memory: &mut [u8]) -> Instant {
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

/// So many threads each make so many calls in a round.
#[derive(Clone, Copy)]
struct Point {
    threads: usize,
    pause: Pause,
    calls: usize,
}

pub struct Calls {
    name: &'static str,
    contenders: &'static [&'static str],
    points: Vec<Point>,
}

/// One thread, with time to lose its caches between calls.
pub fn lone() -> Calls {
    let gap = Duration::from_millis(2);
    let pauses = [Pause::Spin(gap), Pause::Sleep(gap), Pause::Sweep(8)];
    Calls {
        name: "lone",
        contenders: &[MUTEX, TSC, CONFIGURED, SPREAD, TICKER, AWAKE, FERROID, NOTHING],
        points: pauses.map(|pause| Point { threads: 1, pause, calls: 30 }).into(),
    }
}

/// From sparse calls to dense. In the other order, `TickerClock`'s thread would still be running.
pub fn load() -> Calls {
    let gaps_us = [(2000, 24), (100, 400), (30, 800), (10, 1500), (1, 6000), (0, 20_000)];
    let points = gaps_us.into_iter().flat_map(|(gap, calls)| {
        let pause = Pause::Spin(Duration::from_micros(gap));
        [1, 2].map(|threads| Point { threads, pause, calls })
    });
    let contenders = &[MUTEX, TSC, TICKER, AWAKE, FERROID];
    Calls { name: "load", contenders, points: points.collect() }
}

impl Part for Calls {
    fn name(&self) -> &'static str {
        self.name
    }

    fn round(&self, mint: impl Fn() -> u64 + Copy + Sync) -> Vec<Vec<u32>> {
        let time_point = |&Point { threads, pause, calls }| {
            // Both are written first, so that no page fault falls in the round.
            let buffers = || {
                let megabytes = if let Pause::Sweep(megabytes) = pause { megabytes } else { 0 };
                (vec![1; calls + 2], vec![1; megabytes << 20])
            };
            let time_calls = |(mut nanos, mut memory): (Vec<u32>, Vec<u8>)| {
                let (mint, mut after) = (mint, Instant::now());
                for slot in &mut nanos {
                    let before = pause.wait(after, &mut memory);
                    black_box(mint());
                    after = Instant::now();
                    *slot = (after - before).as_nanos() as u32;
                }
                // The first calls find a new thread and code that has never run, whatever the pause.
                nanos.split_off(2)
            };
            on_threads(threads, buffers, time_calls).concat()
        };
        self.points.iter().map(time_point).collect()
    }
}

impl Calls {
    /// Prints a table. It returns the costs, by contender, point and quantile.
    pub fn report(&self) -> Vec<Vec<[u32; 3]>> {
        let costs = |mut nanos: Vec<u32>| QUANTILES.map(|(_, share)| quantile(&mut nanos, share));
        let all = alone::measure(self, self.contenders, ROUNDS).into_iter();
        let all = Vec::from_iter(all.map(|points| Vec::from_iter(points.into_iter().map(costs))));

        println!("Nanoseconds a call, with the timer: median / p99 / p99.9\n");
        println!("| Threads | Pause | {} |", self.contenders.join(" | "));
        println!("|--:|--:|{}", "--:|".repeat(all.len()));
        for (index, Point { threads, pause, .. }) in self.points.iter().enumerate() {
            let cells = all.iter().map(|costs| costs[index].map(|ns| ns.to_string()).join(" / "));
            println!("| {threads} | {} | {} |", pause.name(), Vec::from_iter(cells).join(" | "));
        }
        println!();
        all
    }

    pub fn chart(&self, all: &[Vec<[u32; 3]>]) -> String {
        let plot = |(threads, title, quantile): (usize, &str, usize)| {
            let points = || self.points.iter().enumerate().filter(|(_, it)| it.threads == threads);
            let line = |costs: &Vec<[u32; 3]>| {
                points().map(|(at, _)| costs[at][quantile].into()).collect()
            };
            Plot {
                title: format!("{title}, {}", QUANTILES[quantile].0),
                labels: points().map(|(_, point)| point.pause.name()).collect(),
                lines: all.iter().map(line).collect(),
            }
        };
        let (one, two) = ("One thread", "Two threads");
        let plots = [(1, one, 0), (1, one, 1), (2, two, 0), (2, two, 1)].map(plot);
        chart::draw("Nanoseconds a call, by the gap between calls", self.contenders, &plots)
    }
}
