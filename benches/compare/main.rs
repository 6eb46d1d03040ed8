//! Runs ours and the rivals in interleaved rounds, and prints three parts: `limits`, `load` and
//! `rates`. Name parts to run only those, as in `cargo bench --bench compare -- load`.
//!
//! `--chart FILE` also draws the load curve as an SVG.

mod chart;
mod limits;
mod load;
mod rounds;
#[path = "../support/mod.rs"]
mod support;

use rounds::Rounds;

/// Each work, and the rival that its rate is divided by on the same number of threads.
const RIVALS: &[(&str, &str)] = &[
    ("next_id, TscClock", "mutex, system time"),
    ("next_id, TscClock", "mutex, TscClock"),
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
    (BURST, "slice::fill of 1,024"),
];

const BURST: &str = "fill of 1,024, a burst under the cap";

fn main() {
    let arguments = Vec::from_iter(std::env::args());
    let named = |part: &str| arguments.iter().any(|argument| argument == part);
    let wanted = |part| named(part) || !["limits", "load", "rates"].into_iter().any(named);
    let store = tempfile::tempdir().unwrap();
    // First, before a rival starts a thread of its own.
    if wanted("limits") {
        println!("{}\n", limits::measure(&store.path().join("slow")).join("\n"));
    }
    if wanted("load") {
        let points = load::measure();
        load::print(&points);
        println!();
        if let Some(path) = arguments.iter().skip_while(|argument| *argument != "--chart").nth(1) {
            std::fs::write(path, chart::draw(&points)).unwrap();
        }
    }
    if wanted("rates") {
        print_rates(store.path());
    }
}

fn print_rates(store: &std::path::Path) {
    let mut rounds = Rounds::default();
    for work in support::contenders(store) {
        rounds.add_flat_out(work);
    }
    // Half of a tick's IDs.
    let burst_calls = (1 << 21) / support::BATCH as u64;
    rounds.add(support::fill(BURST), burst_calls);
    rounds.add(support::slice_fill(), burst_calls);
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
