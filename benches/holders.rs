//! Many holders on one server of each kind: what a claim takes, what renewing costs, and whether a
//! store slows minting. It reads CPU time from `/proc`, and so needs Linux.
//!
//! `cargo bench --bench holders --features cli [-- NAME...]`, where a name is that of a server.

#[path = "../tests/support/kubernetes.rs"]
mod kubernetes;
#[path = "../tests/support/mysql.rs"]
mod mysql;
#[path = "../tests/support/on_key_value.rs"]
mod on_key_value;
#[path = "../tests/support/servers.rs"]
mod servers;
#[path = "../tests/support/shared.rs"]
mod shared;

use std::{
    env, fs,
    hint::black_box,
    process,
    thread::sleep,
    time::{Duration, Instant},
};

use kubernetes::Kubernetes;
use mysql::{Flavor, MySql};
use on_key_value::OnKeyValue;
use servers::{Postgres, Redis};
use shared::Shared;
use snowmint::{Generator, Layout};

const HOLDERS: usize = 1000;
/// An API server needs more than a core for a thousand.
const KUBERNETES_HOLDERS: usize = 200;
/// Two renewals each, at the default term.
const WATCH: Duration = Duration::from_secs(10);
const ROUNDS: usize = 15;
const IDS_PER_ROUND: u32 = 2_000_000;

enum Subject {
    Shared(Shared),
    OnKeyValue(OnKeyValue),
}

fn main() {
    raise_open_files_limit();
    let wanted = Vec::from_iter(env::args().skip(1).filter(|word| !word.starts_with('-')));
    for name in ["PostgreSQL", "Redis", "MySQL", "MariaDB", "Kubernetes"] {
        if wanted.is_empty() || wanted.iter().any(|word| word.eq_ignore_ascii_case(name)) {
            println!("{name}");
            let mut subject = Subject::start(name);
            minting(&subject);
            holding(&mut subject, if name == "Kubernetes" { KUBERNETES_HOLDERS } else { HOLDERS });
        }
    }
}

impl Subject {
    fn start(name: &str) -> Self {
        let connections = format!("max_connections={}", HOLDERS + 20);
        let mysql = |flavor| MySql::start_with(flavor, &[&format!("--{connections}")]);
        match name {
            "PostgreSQL" => Self::Shared(Shared::Postgres(Postgres::start_with(&[&connections]))),
            "Redis" => Self::Shared(Shared::Redis(Redis::start())),
            "MySQL" => Self::OnKeyValue(OnKeyValue::MySql(mysql(Flavor::MySql))),
            "MariaDB" => Self::OnKeyValue(OnKeyValue::MySql(mysql(Flavor::MariaDb))),
            _ => Self::OnKeyValue(OnKeyValue::Kubernetes(Kubernetes::start())),
        }
    }

    /// The URL, once the namespace has no lead from a first start.
    fn url_for(&self, namespace: &str, layout: Layout) -> String {
        match self {
            Self::Shared(shared) => {
                shared.establish(namespace, layout);
                shared.url()
            }
            Self::OnKeyValue(server) => server.url(),
        }
    }

    fn cpu_us(&mut self) -> f64 {
        match self {
            Self::Shared(shared) => server_cpu_us(shared.server().pid()),
            Self::OnKeyValue(OnKeyValue::MySql(mysql)) => cpu_us(mysql.server.pid()),
            Self::OnKeyValue(OnKeyValue::Kubernetes(kubernetes)) => {
                cpu_us(kubernetes.server.pid()) + cpu_us(kubernetes.etcd.pid())
            }
        }
    }

    /// The server's own count of writing transactions, of scripts, or of updates.
    fn calls(&self) -> f64 {
        let count = match self {
            Self::Shared(Shared::Postgres(postgres)) => {
                postgres.psql("SELECT pg_snapshot_xmax(pg_current_snapshot())")
            }
            Self::Shared(Shared::Redis(redis)) => redis.info("cmdstat_evalsha"),
            Self::OnKeyValue(OnKeyValue::MySql(mysql)) => {
                mysql.sql("SHOW GLOBAL STATUS LIKE 'Com_update'").replace("Com_update\t", "")
            }
            Self::OnKeyValue(OnKeyValue::Kubernetes(kubernetes)) => {
                let metrics = kubernetes.call("GET", "/metrics", "");
                let parts = ["apiserver_request_total{code=\"200\"", "\"leases\"", "\"PUT\""];
                let line = metrics.lines().find(|line| parts.iter().all(|it| line.contains(it)));
                line.and_then(|line| line.rsplit(' ').next()).unwrap().into()
            }
        };
        count.trim_start_matches("calls=").split(',').next().unwrap().parse().unwrap()
    }
}

/// The two generators take turns, so that a change in the machine's speed hits both alike.
fn minting(subject: &Subject) {
    let builder = shared::builder(&subject.url_for("minting", Layout::BULK), Layout::BULK).unwrap();
    let leased = builder.namespace("minting").node(0).build().unwrap();
    let generators = [Generator::new(Layout::BULK, 0).unwrap(), leased];
    for ids in &generators {
        let sample = Vec::from_iter((0..IDS_PER_ROUND).map(|_| ids.next_id().unwrap()));
        assert!(sample.is_sorted_by(|a, b| a < b), "the IDs are not distinct");
    }
    let mut rates = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (ids, rates) in generators.iter().zip(&mut rates) {
            let started = Instant::now();
            for _ in 0..IDS_PER_ROUND {
                black_box(ids.next_id().unwrap());
            }
            rates.push(f64::from(IDS_PER_ROUND) / started.elapsed().as_secs_f64());
        }
    }
    let [plain, leased] = rates.map(|rates| percentile(&rates, 50));
    println!(
        "  next_id (BULK, TscClock, 1 thread, median of {ROUNDS} rounds): {:.1} M IDs/s, {:.3} of no store",
        leased / 1e6,
        leased / plain
    );
}

fn holding(subject: &mut Subject, count: usize) {
    println!("  {count} holders: CLASSIC, the default term, a connection each over loopback");
    let url = subject.url_for("default", Layout::CLASSIC);
    let (mut holders, mut claims_ms) = (Vec::new(), Vec::new());
    for _ in 0..count {
        let builder = shared::builder(&url, Layout::CLASSIC).unwrap().nodes(..);
        let started = Instant::now();
        holders.push(builder.build().unwrap());
        claims_ms.push(started.elapsed().as_secs_f64() * 1e3);
    }
    let [median, high, most] = [50, 99, 100].map(|percent| percentile(&claims_ms, percent));
    println!(
        "  build (connect and claim), one after another: p50 {median:.1} ms, p99 {high:.1} ms, max {most:.1} ms"
    );

    // A holder's first renewal comes early.
    sleep(Duration::from_millis(500));
    let calls_before = subject.calls();
    let cpu_before = [subject.cpu_us(), cpu_us(process::id())];
    sleep(WATCH);
    let cpu = [subject.cpu_us() - cpu_before[0], cpu_us(process::id()) - cpu_before[1]];
    let renewals = subject.calls() - calls_before;
    let each = |total: f64| total / count as f64 / WATCH.as_secs_f64();
    println!(
        "  per holder and second: {:.2} renewals, {:.0} µs of server CPU, {:.0} µs of client CPU",
        each(renewals),
        each(cpu[0]),
        each(cpu[1])
    );

    let least = holders.iter().filter_map(|ids| ids.health().grant_left()).min().unwrap();
    let failing = holders.iter().filter(|ids| ids.health().store_error().is_some()).count();
    println!("  least grant left: {least:.1?}; holders with an error: {failing}");
    let mut nodes = Vec::from_iter(holders.iter().map(|ids| ids.health().node()));
    nodes.sort();
    assert_eq!(nodes, Vec::from_iter(0..count as u64));
}

/// PostgreSQL has a process for each connection.
fn server_cpu_us(pid: u32) -> f64 {
    let parent = format!("\nPPid:\t{pid}\n");
    let all = fs::read_dir("/proc").unwrap().flatten();
    let children =
        all.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).filter(|other| {
            fs::read_to_string(format!("/proc/{other}/status")).is_ok_and(|it| it.contains(&parent))
        });
    children.chain([pid]).map(cpu_us).sum()
}

/// Of all of a process's threads; zero if it has just ended.
fn cpu_us(pid: u32) -> f64 {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let stats =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("schedstat")).ok());
    stats.map(|stat| stat.split(' ').next().unwrap().parse::<f64>().unwrap() / 1e3).sum()
}

fn percentile(values: &[f64], percent: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() - 1) * percent / 100]
}

/// Each holder has a socket and a runtime, which take several files. The servers inherit the limit.
#[allow(unsafe_code, reason = "std has no call for limits")]
fn raise_open_files_limit() {
    let needed = 8 * HOLDERS as libc::rlim_t;
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: both calls get a pointer to a live `rlimit`.
    let raised = unsafe {
        libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && {
            limit.rlim_cur = limit.rlim_cur.max(needed);
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit) == 0
        }
    };
    assert!(raised, "this needs {needed} open files; raise the hard limit (`ulimit -Hn`)");
}
