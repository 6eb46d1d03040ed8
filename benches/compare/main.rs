//! Runs ours and the rivals in interleaved rounds, and prints five parts: `limits`, `lone`, `load`,
//! `cpu` and `rates`. Name parts to run only those, as in `cargo bench --bench compare -- lone`.
//!
//! `--charts DIRECTORY` also draws `load` and `cpu` as SVGs. `--only 'WORD|WORD'` keeps the rates
//! whose names have one of the words.

mod alone;
mod calls;
mod chart;
mod cpu;
mod limits;
mod rounds;
#[path = "../support/mod.rs"]
mod support;

use std::path::Path;

use cpu::Cpu;
use rounds::Rounds;
use support::work::Work;

/// Each work, and the rival that its rate is divided by on the same number of threads.
const RIVALS: &[(&str, &str)] = &[
    ("next_id, TscClock", "mutex, system time"),
    ("next_id, TscClock", "mutex, TscClock"),
    ("next_id, TscClock", "TscClock alone"),
    ("next_id, TscClock", "TscClock and a bare CAS"),
    ("next_id, TscClock", "ferroid atomic"),
    ("next_id, TscClock", "snowflake_me"),
    ("next_id, TscClock", "UUID v7"),
    ("next_id, AnyClock", "next_id, TscClock"),
    ("next_id, SystemClock", "mutex, system time"),
    ("next_id, TickerClock", "ferroid atomic"),
    ("next_id, TickerClock", "bare CAS loop"),
    ("next_id, TscClock, DirStore", "next_id, TscClock"),
    ("Local in a struct, TickerClock", "ferroid atomic"),
    ("Local in a struct, TickerClock", "ferroid Basic in a struct"),
    ("Local in a struct, TickerClock", "a bare counter in a struct"),
    ("Local in a thread-local, TickerClock", "ferroid Basic in a thread-local"),
    ("Local in a thread-local, TickerClock", "a bare counter in a thread-local"),
    ("Local in a struct, TscClock", "ferroid atomic"),
    ("Local in a struct, TscClock", "TscClock alone"),
    ("fill of 1,024, TickerClock", "snowflake_me batch of 1,024"),
    ("blocks of 1,024 by append_to", "snowflake_me batch of 1,024"),
    ("blocks of 1,024 by for_each", "snowflake_me batch of 1,024"),
    ("blocks of 1,024 by extend", "snowflake_me batch of 1,024"),
    ("blocks of 1,024 by extend", "extend by 1,024 plain numbers"),
    ("blocks of 1,024 by collect", "snowflake_me batch of 1,024"),
    (BURST, "slice::fill of 1,024"),
];

const BURST: &str = "fill of 1,024, a burst under the cap";

const PARTS: [&str; 5] = ["limits", "lone", "load", "cpu", "rates"];

fn main() {
    let arguments = Vec::from_iter(std::env::args());
    if let [_, flag, part, contender] = &arguments[..]
        && flag == alone::CHILD
    {
        return match part.as_str() {
            "lone" => alone::run_round(&calls::lone(), contender),
            "load" => alone::run_round(&calls::load(), contender),
            _ => alone::run_round(&Cpu, contender),
        };
    }
    let named = |part: &str| arguments.iter().any(|argument| argument == part);
    let wanted = |part| named(part) || !PARTS.into_iter().any(named);
    let value_of = |flag: &str| arguments.iter().skip_while(|argument| *argument != flag).nth(1);
    let save = |name: &str, chart: String| {
        if let Some(directory) = value_of("--charts") {
            std::fs::write(Path::new(directory).join(name), chart).unwrap();
        }
    };
    let store = tempfile::tempdir().unwrap();
    if wanted("limits") {
        println!("{}\n", limits::measure(&store.path().join("slow")).join("\n"));
    }
    if wanted("lone") {
        calls::lone().report();
    }
    if wanted("load") {
        let load = calls::load();
        save("latency.svg", load.chart(&load.report()));
    }
    if wanted("cpu") {
        save("cpu.svg", Cpu.report());
    }
    // Last, because here ferroid's thread starts in this process, and it never stops.
    if wanted("rates") {
        print_rates(store.path(), value_of("--only").map_or("", String::as_str));
    }
}

fn print_rates(store: &Path, only: &str) {
    let is_wanted = |work: &Work| only.split('|').any(|word| work.name.contains(word));
    let mut rounds = Rounds::default();
    for work in support::contenders(store).into_iter().filter(is_wanted) {
        rounds.add_flat_out(work);
    }
    for work in [support::fill(BURST), support::slice_fill()].into_iter().filter(is_wanted) {
        // Half of a tick's IDs.
        rounds.add(work, (1 << 21) / support::BATCH as u64);
    }
    rounds.run();

    println!("| Work on `BULK` | Threads | Million a second | Ratio |\n|---|--:|--:|---|");
    for row in rounds.rows() {
        let rivals = RIVALS.iter().filter(|(name, _)| *name == row.name);
        let ratios = rivals.filter_map(|(_, name)| {
            Some(format!("{:.2}× {name}", row.ratio_to(rounds.find(name, row.threads)?)))
        });
        let ratios = ratios.collect::<Vec<_>>().join("; ");
        println!("| {} | {} | {:.1} | {ratios} |", row.name, row.threads, row.rate() / 1e6);
    }
}
