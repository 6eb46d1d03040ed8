//! `snowmint serve` under wrk, on loopback: `cargo bench --features cli --bench serve`.
//!
//! The peers are `/live`, which does nothing, on the same server, and Redis's `INCR` under
//! redis-benchmark. It needs `wrk` and `redis-server`. Each figure is the median of its rounds.
//!
//! Then a thousand clients hold leases through a crash of PostgreSQL. `-- ids` or `-- clients` runs one
//! part. `SNOWMINT_TEST_COMMAND` names another command to measure in place of this build's.

#[path = "../tests/serve/crowd.rs"]
mod crowd;
#[allow(dead_code, reason = "only a part is used here")]
#[path = "../tests/serve/holder.rs"]
mod holder;
#[allow(dead_code, reason = "only a part is used here")]
#[path = "../tests/serve/http.rs"]
mod http;
#[path = "../tests/support/servers.rs"]
mod servers;
#[allow(dead_code, reason = "only a part is used here")]
#[path = "../tests/serve/service.rs"]
mod service;

use std::{
    env,
    process::Command,
    thread,
    time::{Duration, Instant},
};

use snowmint::Layout;

use self::{
    crowd::{Crowd, slow_postgres},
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
    let is_left_out_by = |other| env::args().any(|argument| argument == other);
    if !is_left_out_by("clients") {
        measure_ids();
    }
    if !is_left_out_by("ids") {
        measure_clients();
    }
}

fn measure_clients() {
    http::allow_many_open_files();
    let mut postgres = slow_postgres();
    postgres.psql("CREATE TABLE probe ()");
    let start = Instant::now();
    postgres.psql(
        "DO 'BEGIN FOR n IN 1..100 LOOP INSERT INTO probe DEFAULT VALUES; COMMIT; END LOOP; END'",
    );
    let commit = start.elapsed() / 100;

    let service =
        Service::start_program(service::program(), &format!("--store {}", postgres.url()));
    // The time after the crash is longer than a term, so a client that cannot renew is seen to fail.
    let crowd = Crowd {
        clients: 1000,
        between_starts: Duration::from_millis(20),
        before_crash: Duration::from_secs(5),
        after_crash: Duration::from_secs(32),
    };
    let outcome = crowd.run(&mut postgres, &service);
    let waits = &outcome.newcomers;
    println!(
        "{} clients, commits of {commit:.1?}, a crash of {:.1?}",
        crowd.clients, outcome.outage
    );
    println!("  clients with a failed call  {}", outcome.failed_clients);
    println!("  their greatest lead         {:?}", outcome.greatest_lead);
    println!(
        "  newcomers                   {} got a grant, {} did not",
        waits.len(),
        outcome.shut_out
    );
    if let Some(longest) = waits.last() {
        println!(
            "  their wait                  median {:?}, longest {longest:?}",
            waits[waits.len() / 2]
        );
    }
    println!("  the service's peak memory   {} MiB", service.mebibytes("VmHWM:"));
}

fn measure_ids() {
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
