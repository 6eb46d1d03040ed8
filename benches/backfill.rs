//! A hundred million sorted rows and ten million unsorted ones through a `Backfill`:
//! `cargo bench --bench backfill`.
//!
//! The times are spread over ten years, so nearly every row has a tick to itself, which takes the
//! most memory. The layout is `TWITTER`, on one thread.

#[path = "support/memory.rs"]
mod memory;

use std::{hint::black_box, process, time::Instant};

use snowmint::{Backfill, Id, Layout};

const ROWS: usize = 10_000_000;
const TEN_YEARS_MS: u64 = 3652 * 86_400_000;

fn times() -> impl Iterator<Item = u64> {
    let mut random = fastrand::Rng::with_seed(1);
    (0..ROWS).map(move |_| Layout::TWITTER.epoch_unix_ms() + random.u64(..TEN_YEARS_MS))
}

fn ids() -> impl Iterator<Item = Id> {
    let mut past = Backfill::new(Layout::TWITTER, 1008..1024).unwrap();
    times().map(move |unix_ms| past.id_at_unix_ms(unix_ms).unwrap())
}

/// It runs first, because the peak of memory never falls.
fn sorted() {
    let (rows, start) = (10 * ROWS as u64, Instant::now());
    let mut past = Backfill::new(Layout::TWITTER, 1008..1024).unwrap().sorted();
    let times = (0..rows).map(|row| Layout::TWITTER.epoch_unix_ms() + row * (TEN_YEARS_MS / rows));
    let ids = times.map(|unix_ms| past.id_at_unix_ms(unix_ms).unwrap());
    assert!(ids.is_sorted_by(|earlier, later| earlier < later), "an ID did not rise");
    let (took, peak) = (start.elapsed(), memory::peak(process::id()));
    println!("{rows} sorted rows: {took:.2?}, peak memory {peak}");
}

fn main() {
    sorted();
    let start = Instant::now();
    for id in ids() {
        black_box(id);
    }
    let (took, peak) = (start.elapsed(), memory::peak(process::id()));

    // The check comes second, so that its list does not count towards the peak. A second run gives
    // the same IDs.
    let mut all: Vec<Id> = ids().collect();
    let decoded = all.iter().map(|&id| Layout::TWITTER.decode(id).unwrap().unix_ms());
    assert!(decoded.eq(times()), "an ID has the wrong time");
    all.sort_unstable();
    all.dedup();
    assert_eq!(all.len(), ROWS, "an ID was repeated");
    println!("{ROWS} unsorted rows: {took:.2?}, peak memory {peak}");
}
