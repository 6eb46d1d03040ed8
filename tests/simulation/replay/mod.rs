//! Seeded histories on the real stores.
//!
//! Processes and clients run the shipped lease, an operator reserves nodes, and the store loses
//! data. Each call goes both to the real store and to the [model](super::store), and the two answers
//! must be equal. The [`ledger`] checks the real answers on their own, so it also finds a mistake
//! that the model shares.
//!
//! The store's clock stands still unless the history moves it. So nothing sleeps, every expiry and
//! lift can be compared, and a seed replays exactly.
//!
//! `SNOWMINT_SEEDS=A..B cargo test --features cli --lib replay` runs those seeds on every store.

#![cfg(unix)]

mod calls;
mod history;
mod holders;
mod ledger;
mod stores;

use std::{
    env,
    panic::{self, AssertUnwindSafe},
    println,
    sync::LazyLock,
};

use history::History;
use stores::RealStore;

use crate::layout::Layout;

const NAMESPACE: &str = "replay";

static LAYOUT: LazyLock<Layout> =
    LazyLock::new(|| "time=40,node=3,sequence=1,tick=100ms,epoch=2020-01-01".parse().unwrap());

/// How often each kind of event has happened.
#[derive(Debug, Default)]
struct Tally {
    compared_answers: u64,
    full_pools: u64,
    refused_extensions: u64,
    /// Those that a store did not know of already.
    reported_losses: u64,
    /// Nodes that were reserved, or opened again.
    relabelled_nodes: u64,
    minted_ticks: u64,
}

/// Runs the seeds in `SNOWMINT_SEEDS`, or else as many as `usual`.
fn replay(store: &dyn RealStore, usual: u64) {
    let is_chosen = env::var_os("SNOWMINT_SEEDS").is_some();
    let (mut tally, mut failed) = (Tally::default(), Vec::new());
    for seed in if is_chosen { super::seeds() } else { 0..usual } {
        let mut history = History::new(store, seed, &mut tally);
        if panic::catch_unwind(AssertUnwindSafe(|| history.run())).is_err() {
            println!("seed {seed}:\n{}\n", history.last_events());
            failed.push(seed);
        }
        if failed.len() == 5 {
            break;
        }
    }
    println!("{tally:?}");
    assert!(failed.is_empty(), "seeds {failed:?} failed; replay seed N with SNOWMINT_SEEDS=N..N+1");
    let counts = [
        tally.compared_answers,
        tally.full_pools,
        tally.refused_extensions,
        tally.reported_losses,
        tally.relabelled_nodes,
        tally.minted_ticks,
    ];
    assert!(is_chosen || !counts.contains(&0), "a kind of event never happened");
}

#[test]
fn on_a_directory() {
    replay(&stores::Directory::new(), 16);
}

#[cfg(feature = "postgres")]
#[test]
fn on_postgres() {
    replay(&stores::postgres::start(), 3);
}

#[cfg(feature = "redis")]
#[test]
fn on_redis() {
    replay(&stores::redis::start(), 8);
}

#[cfg(feature = "mysql")]
#[test]
fn on_mysql() {
    replay(&stores::key_value::mysql::start(), 3);
}

#[cfg(feature = "kubernetes-any-version")]
#[test]
fn on_kubernetes() {
    replay(&stores::key_value::kubernetes::start(), 2);
}
