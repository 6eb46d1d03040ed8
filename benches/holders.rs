//! A thousand holders on one server of each kind: what a claim takes, what renewing costs, and
//! whether a store slows minting. It reads CPU time from `/proc`, and so needs Linux.
//!
//! `cargo bench --bench holders --features postgres,redis`

#[path = "../tests/support/servers.rs"]
mod servers;
#[path = "../tests/support/shared.rs"]
mod shared;

use std::{
    fs,
    hint::black_box,
    process,
    thread::sleep,
    time::{Duration, Instant},
};

use servers::{Postgres, Redis};
use shared::Shared;
use snowmint::{Generator, Layout};

const HOLDERS: usize = 1000;
/// Two renewals each, at the default term.
const WATCH: Duration = Duration::from_secs(10);
const ROUNDS: usize = 15;
const IDS_PER_ROUND: u32 = 2_000_000;

fn main() {
    raise_open_files_limit();
    let connections = format!("max_connections={}", HOLDERS + 20);
    let mut servers = [
        ("PostgreSQL", Shared::Postgres(Postgres::start_with(&[&connections]))),
        ("Redis", Shared::Redis(Redis::start())),
    ];
    minting(&servers);
    println!("\n{HOLDERS} holders: CLASSIC, the default term, a connection each over loopback");
    for (name, shared) in &mut servers {
        println!("{name}");
        holding(shared);
    }
}

/// The generators take turns, so that a change in the machine's speed hits all alike.
fn minting(servers: &[(&str, Shared)]) {
    let mut generators = vec![("no store", Generator::new(Layout::BULK, 0).unwrap())];
    for (name, shared) in servers {
        shared.establish("minting", Layout::BULK);
        let builder = shared::builder(&shared.url(), Layout::BULK).unwrap();
        generators.push((name, builder.namespace("minting").node(0).build().unwrap()));
    }
    for (_, ids) in &generators {
        let sample = Vec::from_iter((0..IDS_PER_ROUND).map(|_| ids.next_id().unwrap()));
        assert!(sample.is_sorted_by(|a, b| a < b), "the IDs are not distinct");
    }
    let mut rates = vec![Vec::new(); generators.len()];
    for _ in 0..ROUNDS {
        for ((_, ids), rates) in generators.iter().zip(&mut rates) {
            let started = Instant::now();
            for _ in 0..IDS_PER_ROUND {
                black_box(ids.next_id().unwrap());
            }
            rates.push(f64::from(IDS_PER_ROUND) / started.elapsed().as_secs_f64());
        }
    }
    println!("next_id: BULK, TscClock, 1 thread, median of {ROUNDS} rounds");
    let rates = Vec::from_iter(rates.iter().map(|rates| percentile(rates, 50)));
    for ((name, _), rate) in generators.iter().zip(&rates) {
        println!("  {name:<10} {:6.1} M IDs/s  {:.3} of no store", rate / 1e6, rate / rates[0]);
    }
}

fn holding(shared: &mut Shared) {
    shared.establish("default", Layout::CLASSIC);
    let (mut holders, mut claims_ms) = (Vec::new(), Vec::new());
    for _ in 0..HOLDERS {
        let builder = shared::builder(&shared.url(), Layout::CLASSIC).unwrap().nodes(..);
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
    let server = shared.server().pid();
    let calls_before = calls(shared);
    let cpu_before = [server_cpu_us(server), cpu_us(process::id())];
    sleep(WATCH);
    let cpu = [server_cpu_us(server) - cpu_before[0], cpu_us(process::id()) - cpu_before[1]];
    let renewals = calls(shared) - calls_before;
    let each = |total: f64| total / HOLDERS as f64 / WATCH.as_secs_f64();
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
    assert_eq!(nodes, Vec::from_iter(0..HOLDERS as u64));
}

/// The server's own count of writing transactions, or of scripts.
fn calls(shared: &Shared) -> f64 {
    let count = match shared {
        Shared::Postgres(postgres) => {
            postgres.psql("SELECT pg_snapshot_xmax(pg_current_snapshot())")
        }
        Shared::Redis(redis) => redis.info("cmdstat_evalsha"),
    };
    count.trim_start_matches("calls=").split(',').next().unwrap().parse().unwrap()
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
