//! Runs ours and the rivals in interleaved rounds, and prints one table of rates and ratios.
//!
//! `cargo bench --bench compare -- --chart FILE` also draws the rates as an SVG.

mod chart;
mod limits;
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
    ("next_id, SystemClock", "mutex, system time"),
    ("next_id, TickerClock", "ferroid atomic"),
    ("next_id, TickerClock", "bare CAS loop"),
    ("next_id, TscClock, DirStore", "next_id, TscClock"),
    ("Local, TickerClock", "ferroid atomic"),
    ("Local, TickerClock", "ferroid Basic (unshared)"),
    ("Local, TscClock", "ferroid atomic"),
    ("Local, TscClock", "TscClock alone"),
    ("fill of 1,024, TickerClock", "snowflake_me batch of 1,024"),
    ("blocks of 1,024, TickerClock", "snowflake_me batch of 1,024"),
    (BURST, "slice::fill of 1,024"),
];

const BURST: &str = "fill of 1,024, a burst under the cap";

fn main() {
    let store = tempfile::tempdir().unwrap();
    // First, before a rival starts a thread of its own.
    let limits = limits::measure(&store.path().join("slow"));

    let mut rounds = Rounds::default();
    for work in support::contenders(store.path()) {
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
    println!("\n{}", limits.join("\n"));

    if let Some(path) = std::env::args().skip_while(|argument| argument != "--chart").nth(1) {
        std::fs::write(path, chart::draw(&rounds)).unwrap();
    }
}
