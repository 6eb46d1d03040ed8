//! The stores on the open trait, against real servers and with real processes.
//!
//! These servers are slow to start, so several cases run on each one.

#![cfg(all(feature = "cli", unix))]

#[path = "../fleet/cases.rs"]
mod cases;
#[allow(dead_code, reason = "the fleet's tests use the rest")]
#[path = "../fleet/certificates.rs"]
mod certificates;
#[path = "../support/checks.rs"]
mod checks;
#[path = "../support/kubernetes.rs"]
mod kubernetes;
#[path = "../support/mysql.rs"]
mod mysql;
#[path = "../support/on_key_value.rs"]
mod on_key_value;
#[path = "../support/proxy.rs"]
mod proxy;
#[path = "../support/released.rs"]
mod released;
#[path = "../fleet/rolling_deploy.rs"]
mod rolling_deploy;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/shared.rs"]
mod shared;
#[allow(dead_code, reason = "the fleet's tests use the rest")]
#[path = "../fleet/worker.rs"]
mod worker;

mod fleet;
mod kubernetes_access;
mod kubernetes_load;
mod mysql_access;
mod mysql_loss;
mod samples;
mod scenarios;
mod urls;

use std::time::Duration;

use checks::{SECRET, assert_refused, wait_until};
use snowmint::{
    BuildError, Generator, Layout,
    store::{self, Store, StoreError},
};
use worker::Job;

/// A worker's job, with a term of so many seconds.
fn job(url: String, namespace: &str, pool: u64, term: u64) -> Job {
    Job {
        namespace: namespace.into(),
        term: Some(Duration::from_secs(term)),
        ..Job::new(url, pool)
    }
}

/// Claims a node, mints, and gives the node back.
fn lease(store: impl Store) -> Result<(), StoreError> {
    match Generator::builder(Layout::CLASSIC).nodes(..).store(store).build() {
        Ok(ids) => {
            ids.next_id().unwrap();
            ids.close()
        }
        Err(BuildError::Store(error)) => Err(error),
        Err(other) => panic!("{other}"),
    }
}

fn lease_at(url: &str) -> Result<(), StoreError> {
    lease(store::open(url)?)
}
