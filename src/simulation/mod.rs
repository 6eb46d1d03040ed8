//! A seeded, deterministic fleet: the real engine and lease against a store in memory, under
//! clock steps, drift and freezes, pauses, crashes, lost, late and repeated messages, and data loss.
//!
//! `SNOWMINT_SEEDS=A..B cargo test --lib simulation` runs those seeds; a failure names its seed.

mod fleet;
mod host;
mod network;
pub(crate) mod store;

use std::{env, ops::Range, panic, println};

use fleet::{Fleet, Tally};

fn seeds() -> Range<u64> {
    let seeds = env::var("SNOWMINT_SEEDS").unwrap_or("0..3000".into());
    let (start, end) = seeds.split_once("..").expect("SNOWMINT_SEEDS is a range, such as 17..18");
    start.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn no_fault_repeats_an_id_and_minting_resumes() {
    let mut total = Tally::default();
    for seed in seeds() {
        let run = panic::catch_unwind(|| Fleet::new(seed).run());
        total += run.unwrap_or_else(|_| panic!("replay with SNOWMINT_SEEDS={seed}..{}", seed + 1));
    }
    println!("{total:?}");
    if seeds().count() >= 1000 {
        let Tally { ids, claims, losses_of_node, late_messages, losses_of_data, refusals } = total;
        let all = [ids, claims, losses_of_node, late_messages, losses_of_data, refusals];
        assert!(all.iter().all(|count| *count > 100), "a kind of event is too rare: {total:?}");
    }
}

#[test]
fn a_seed_replays_exactly() {
    assert_eq!(Fleet::new(7).run(), Fleet::new(7).run());
    assert_ne!(Fleet::new(7).run(), Fleet::new(8).run());
}
