//! `snowmint serve` under wrk, on loopback: `cargo bench --features cli --bench serve`.
//!
//! The peers are `/live`, which does nothing, on the same server, and Redis's `INCR` under
//! redis-benchmark. It needs `wrk` and `redis-server`. Each figure is the median of its rounds.

#[allow(dead_code, reason = "only a part is used here")]
#[path = "../tests/serve/http.rs"]
mod http;
#[path = "../tests/support/servers.rs"]
mod servers;
#[allow(dead_code, reason = "only a part is used here")]
#[path = "../tests/serve/service.rs"]
mod service;

use std::{process::Command, thread};

use snowmint::Layout;

use self::{
    servers::{Redis, find, run},
    service::Service,
};

const CONNECTIONS: u32 = 32;

/// wrk's report of one run.
struct Run(String);

impl Run {
    fn of(service: &Service, path: &str, connections: u32, seconds: u32) -> Self {
        let mut wrk = Command::new(find("wrk", "wrk"));
        wrk.args(["-t1", "--latency", &format!("-c{connections}"), &format!("-d{seconds}")]);
        let report = run(wrk.arg(format!("http://{}{path}", service.address)));
        assert!(!report.contains("Non-2xx") && !report.contains("Socket errors"), "{report}");
        Self(report)
    }

    fn figure(&self, label: &str) -> &str {
        self.0.lines().find_map(|line| line.trim().strip_prefix(label)).unwrap().trim()
    }

    fn rate(&self) -> f64 {
        self.figure("Requests/sec:").parse().unwrap()
    }
}

fn incr_rate(redis: &Redis, pipelined: u32, requests: u32) -> f64 {
    let flags = format!(
        "-h 127.0.0.1 -p {} -t incr --csv -c {CONNECTIONS} -P {pipelined} -n {requests}",
        redis.server.port()
    );
    let report = run(Command::new(find("redis-benchmark", "redis-tools")).args(flags.split(' ')));
    report.lines().last().unwrap().split('"').nth(3).unwrap().parse().unwrap()
}

fn median(figures: impl Iterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

fn main() {
    let (service, redis) = (Service::start(""), Redis::start());
    let ids = ["/id", "/ids?n=1000", "/id", "/ids?n=100000"].map(|path| service.get(path).ids());
    assert!(ids.concat().is_sorted_by(|a, b| a < b));
    println!("CLASSIC, the TSC clock, a directory store, {CONNECTIONS} connections");

    let rate = |path, seconds| Run::of(&service, path, CONNECTIONS, seconds).rate();
    let rounds = [(); 7].map(|()| (rate("/live", 1), rate("/id", 1)));
    let (empty, single) = (median(rounds.iter().map(|r| r.0)), median(rounds.iter().map(|r| r.1)));
    let share = 100.0 * median(rounds.iter().map(|(empty, single)| single / empty));
    println!("/live                    {empty:>9.0} requests/s");
    println!("/id                      {single:>9.0} IDs/s, {share:.1}% of /live");

    let batched = 1000.0 * median((0..3).map(|_| rate("/ids?n=1000", 2)));
    let share = 100.0 * batched / Layout::CLASSIC.ids_per_second() as f64;
    println!("/ids?n=1000              {batched:>9.0} IDs/s, {share:.1}% of the layout's cap");

    for (pipelined, requests) in [(1, 100_000), (1000, 1_000_000)] {
        let rate = median((0..3).map(|_| incr_rate(&redis, pipelined, requests)));
        println!("INCR, {pipelined:>4} in a pipeline {rate:>9.0} IDs/s");
    }

    let beside = thread::scope(|scope| {
        scope.spawn(|| Run::of(&service, "/ids?n=100000", 16, 3));
        Run::of(&service, "/id", 1, 3)
    });
    let (median, tail) = (beside.figure("50%"), beside.figure("99%"));
    println!("/id beside 16 clients of /ids?n=100000: median {median}, 99th percentile {tail}");
}
