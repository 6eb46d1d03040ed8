//! The CPU time of a whole process, background threads included, from idle to flat out.

use std::{
    hint::black_box,
    thread,
    time::{Duration, Instant},
};

use crate::{
    alone::{self, *},
    chart::{self, Plot},
};

const CONTENDERS: &[&str] = &[MUTEX, TSC, TICKER, AWAKE, FERROID, NOTHING];
const ROUNDS: usize = 9;
const SPELL: Duration = Duration::from_millis(120);

/// IDs a second. In the other order, `TickerClock`'s thread would still be running.
const RATES: [(&str, f64); 6] =
    [("idle", 0.0), ("1k", 1e3), ("10k", 1e4), ("100k", 1e5), ("1M", 1e6), ("10M", 1e7)];
const FLAT_OUT_IDS: u32 = 2_000_000;

pub struct Cpu;

impl Part for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }

    /// Nanoseconds of CPU a second at each rate, and then those for all of `FLAT_OUT_IDS`.
    fn round(&self, mint: impl Fn() -> u64 + Copy + Sync) -> Vec<Vec<u32>> {
        let mint_many = |count| repeat(mint, count);
        // As a service does, it sleeps when it has no work. Each millisecond it mints what is due.
        let at_rate = |(_, rate): (&str, f64)| {
            let (start, before, mut minted) = (Instant::now(), cpu_time(), 0);
            while start.elapsed() < SPELL {
                thread::sleep(if rate == 0.0 { SPELL } else { Duration::from_millis(1) });
                let due = (start.elapsed().as_secs_f64() * rate) as u32;
                mint_many(due - std::mem::replace(&mut minted, due));
            }
            (cpu_time() - before).div_f64(start.elapsed().as_secs_f64())
        };
        mint_many(1);
        thread::sleep(Duration::from_millis(5));
        let mut times = Vec::from(RATES.map(at_rate));
        let before = cpu_time();
        mint_many(FLAT_OUT_IDS);
        times.push(cpu_time() - before);
        times.iter().map(|time| vec![time.as_nanos() as u32]).collect()
    }
}

/// It is not inlined, so that every rate runs the same machine code.
#[inline(never)]
fn repeat(mint: impl Fn() -> u64, count: u32) {
    (0..count).for_each(|_| _ = black_box(mint()));
}

impl Cpu {
    /// Prints a table, and returns the chart.
    pub fn report(&self) -> String {
        let median = |mut nanos: Vec<u32>| f64::from(quantile(&mut nanos, 0.5));
        let (mut ms_a_second, mut ns_an_id) = (Vec::new(), Vec::new());
        for points in alone::measure(self, CONTENDERS, ROUNDS) {
            let nanos = Vec::from_iter(points.into_iter().map(median));
            let ids = RATES.iter().map(|(_, rate)| *rate).chain([FLAT_OUT_IDS.into()]);
            ns_an_id.push(nanos.iter().zip(ids).skip(1).map(|(ns, ids)| ns / ids).collect());
            ms_a_second.push(nanos[..RATES.len()].iter().map(|ns| ns / 1e6).collect());
        }
        let rates = RATES.map(|(name, _)| name.to_owned());
        let mut plots = [
            Plot {
                title: "Milliseconds of CPU a second".into(),
                labels: rates.to_vec(),
                lines: ms_a_second,
            },
            Plot {
                title: "Nanoseconds of CPU an ID".into(),
                labels: [&rates[1..], &["flat out".into()]].concat(),
                lines: ns_an_id,
            },
        ];
        for Plot { title, labels, lines } in &plots {
            println!("{title}\n\n| IDs a second | {} |", CONTENDERS.join(" | "));
            println!("|--:|{}", "--:|".repeat(lines.len()));
            for (index, label) in labels.iter().enumerate() {
                let cells = Vec::from_iter(lines.iter().map(|line| format!("{:.2}", line[index])));
                println!("| {label} | {} |", cells.join(" | "));
            }
            println!();
        }
        // The empty loop's line would only stretch the scale.
        plots.iter_mut().for_each(|plot| _ = plot.lines.pop());
        chart::draw("The whole process's CPU, by IDs a second", CONTENDERS, &plots)
    }
}

/// Of all the process's threads, those that have ended too.
#[cfg(unix)]
#[allow(unsafe_code, reason = "std has no clock of CPU time")]
pub fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid to write.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &raw mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[cfg(not(unix))]
pub fn cpu_time() -> Duration {
    panic!("CPU time is measured only on Unix; name the other parts")
}
