//! `snowmint serve`, run as its users run it.

#![cfg(all(feature = "cli", unix))]

mod connections;
mod crowd;
mod grants;
mod holder;
mod http;
#[path = "../support/kubernetes.rs"]
mod kubernetes;
mod leases;
mod limits;
mod log;
mod memory;
#[path = "../support/mysql.rs"]
mod mysql;
mod outages;
#[path = "../support/proxy.rs"]
mod proxy;
mod queues;
#[path = "../support/released.rs"]
mod released;
mod routes;
#[path = "../support/servers.rs"]
mod servers;
mod service;
mod starting;
mod stopping;
mod token;

use std::{
    collections::HashSet,
    thread::sleep,
    time::{Duration, Instant},
};

use snowmint::Id;

use self::{http::allow_many_open_files, service::Service};

/// Sixteen IDs in each tick of 100 ms, so that a few requests reach the layout's cap.
const SLOW_LAYOUT: &str = "--layout time=41,node=10,sequence=4,tick=100ms,epoch=2026-01-01";

#[track_caller]
fn assert_distinct(ids: Vec<Id>, count: usize) {
    assert_eq!((ids.len(), ids.iter().collect::<HashSet<_>>().len()), (count, count));
}

#[track_caller]
fn wait_until(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        assert!(Instant::now() < deadline, "it did not happen within a minute");
        sleep(Duration::from_millis(20));
    }
}

/// Returns once a batch is being minted, and has filled some ticks.
fn wait_until_at_the_cap(service: &Service) {
    wait_until(|| service.get("/ready").json()["full_ticks"].as_u64() > Some(1));
}
