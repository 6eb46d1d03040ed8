//! The shared stores, against real servers and with real processes.

#![cfg(all(feature = "postgres", feature = "redis"))]
#![cfg(unix)]

#[path = "../support/checks.rs"]
mod checks;
#[path = "../support/cluster.rs"]
mod cluster;
#[path = "../support/proxy.rs"]
mod proxy;
#[cfg(feature = "cli")]
#[path = "../support/released.rs"]
mod released;
#[path = "../support/sentinel.rs"]
mod sentinel;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/shared.rs"]
mod shared;

mod cases;
mod certificates;
mod claims;
mod clocks;
mod errors;
mod formats;
#[cfg(feature = "cli")]
mod known_loss;
mod outages;
mod passwords;
mod postgres_loss;
mod psql;
mod redis_cluster;
mod redis_loss;
#[cfg(feature = "cli")]
mod redis_reservations;
mod redis_sentinel;
#[cfg(feature = "cli")]
mod release;
mod repair;
mod restores;
#[cfg(feature = "cli")]
mod rolling_deploy;
mod schemas;
mod setup;
mod tls;
mod urls;
mod waiting;
mod worker;

use std::thread;

use checks::{SECRET, assert_names, assert_refused, wait_until};
use servers::{Postgres, Redis};
use shared::Shared;
use snowmint::{BuildError, Generator, Layout};

/// Runs a case on a new server of each kind, both at once, since most of a case is waiting.
fn on_both(case: impl Fn(Shared) + Sync) {
    thread::scope(|threads| {
        let named = |name: &str| thread::Builder::new().name(name.into());
        let postgres = || case(Shared::Postgres(Postgres::start()));
        named("on PostgreSQL").spawn_scoped(threads, postgres).unwrap();
        named("on Redis").spawn_scoped(threads, || case(Shared::Redis(Redis::start()))).unwrap();
    });
}

/// A generator in this process, on any free node of the default namespace.
fn connect(url: &str) -> Result<Generator, BuildError> {
    shared::builder(url, Layout::CLASSIC)?.nodes(..).build()
}

/// Checks that a URL leads to IDs, and to a list that shows their node.
#[track_caller]
fn assert_works(url: &str) {
    let ids = connect(url).unwrap_or_else(|error| panic!("{url}: {error}"));
    let node = Layout::CLASSIC.decode(ids.next_id().unwrap()).unwrap().node();
    let records = shared::list(url, "default").unwrap();
    assert!(records.iter().any(|record| record.node() == node && record.holder().is_some()));
    ids.close().unwrap();
}
