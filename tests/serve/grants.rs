//! `POST /grants` on real stores. The suite in `bindings/conformance` has the clients.

use std::{fs, thread, time::UNIX_EPOCH};

use snowmint::{Id, Layout, store};
use tempfile::TempDir;

use crate::{
    http::Reply,
    kubernetes::Kubernetes,
    mysql::{Flavor, MySql},
    proxy::Proxy,
    servers::{Postgres, Redis},
    service::Service,
    wait_until,
};

const TERM_MS: u64 = 30_000;

/// Its ticks are those of the classic layout, as Unix times.
#[derive(Debug)]
struct Grant {
    node: u64,
    floor: u64,
    ceiling: u64,
    receipt: String,
}

impl Grant {
    #[track_caller]
    fn of(reply: &Reply) -> Self {
        assert_eq!(
            (reply.status, &*reply.headers["cache-control"]),
            (200, "no-store"),
            "{reply:?}"
        );
        let json = reply.json();
        let number = |name: &str| json[name].as_str().unwrap().parse::<u64>().unwrap();
        let time = |name| json["epoch_ms"].as_u64().unwrap() + number(name);
        let receipt = json["receipt"].as_str().unwrap().into();
        Self { node: number("node"), floor: time("floor"), ceiling: time("ceiling"), receipt }
    }
}

fn now() -> u64 {
    UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

fn request(last: Option<&Grant>) -> String {
    let receipt = last.map_or(String::new(), |last| format!("&receipt={}", last.receipt));
    format!("POST /grants?now={}{receipt}", now())
}

/// Asks again after a 503, as a client does.
fn ask(service: &Service, last: Option<&Grant>) -> Grant {
    let mut granted = None;
    wait_until(|| {
        let reply = service.ask(&request(last), &[]);
        granted = (reply.status != 503).then(|| Grant::of(&reply));
        granted.is_some()
    });
    granted.unwrap()
}

#[track_caller]
fn assert_apart(mut grants: Vec<Grant>) {
    grants.sort_by_key(|grant| (grant.node, grant.floor, grant.ceiling));
    for [a, b] in grants.windows(2).map(|pair| [&pair[0], &pair[1]]) {
        assert!(a.node != b.node || a.ceiling <= b.floor, "{a:?} overlaps {b:?}");
    }
}

fn marks(url: &str) -> Vec<u64> {
    let nodes = store::open(url).unwrap().list("default").unwrap();
    // Node 0 is the service's own.
    nodes.iter().skip(1).map(|node| node.mark_unix_ms()).collect()
}

/// Two copies serve clients in turn, and then the store loses its records without a sign.
fn check_store(url: &str, forget: impl FnOnce()) {
    let copies = [(); 2].map(|()| Service::start_with("", &[("SNOWMINT_STORE", url)]));
    let mut grants = vec![ask(&copies[0], None)];
    for copy in copies.iter().cycle().take(4) {
        let (last, before) = (grants.last().unwrap(), now());
        let next = ask(copy, Some(last));
        assert_eq!((next.node, next.floor), (last.node, last.ceiling));
        // Kubernetes' clock has whole seconds.
        assert!((before + TERM_MS - 2000..=now() + TERM_MS).contains(&next.ceiling), "{next:?}");
        grants.push(next);
    }
    let last = grants.last();
    let of_clones = thread::scope(|scope| {
        let clone = |copy| scope.spawn(move || ask(copy, last));
        let clones = Vec::from_iter(copies.iter().cycle().take(6).map(clone));
        Vec::from_iter(clones.into_iter().map(|clone| clone.join().unwrap()))
    });
    grants.extend(of_clones);

    let witness = ask(&copies[0], None);
    grants.push(ask(&copies[1], None));
    let highest = grants.iter().map(|grant| grant.ceiling).max().unwrap();
    forget();
    for last in [Some(&witness), None] {
        let grant = ask(&copies[1], last);
        assert!(grant.floor >= highest, "{grant:?} is under {highest}");
        grants.push(grant);
    }
    assert_apart(grants);
}

#[test]
fn on_a_directory() {
    let directory = TempDir::new().unwrap();
    check_store(directory.path().to_str().unwrap(), || {
        // The copies' own files stay, so that only a client can show the loss.
        let files = fs::read_dir(directory.path().join("ns-default")).unwrap().flatten();
        for file in files {
            if !["namespace", "node-0", "node-1"].iter().any(|name| file.file_name() == *name) {
                fs::remove_file(file.path()).unwrap();
            }
        }
    });
}

#[test]
fn on_postgres() {
    let postgres = Postgres::start();
    check_store(&postgres.url(), || {
        drop(postgres.psql("DELETE FROM snowmint_nodes WHERE node > 1"))
    });
}

#[test]
fn on_redis() {
    let redis = Redis::start();
    let forget = "for node = 2, 99 do redis.call('HDEL', KEYS[1], 'node:' .. node) end";
    check_store(&redis.url(), || drop(redis.cli(&["EVAL", forget, "1", "snowmint:default"])));
}

#[test]
fn on_mysql() {
    let mysql = MySql::start(Flavor::MariaDb);
    check_store(&mysql.url(), || drop(mysql.sql("DROP DATABASE ids; CREATE DATABASE ids")));
}

#[test]
fn on_kubernetes() {
    let kubernetes = Kubernetes::start();
    check_store(&kubernetes.url(), || kubernetes.delete("leases"));
}

#[test]
fn a_bad_request_is_refused_and_changes_nothing() {
    let directory = TempDir::new().unwrap();
    let url = directory.path().to_str().unwrap();
    let [service, other] =
        ["", "--namespace other"].map(|flags| Service::start(&format!("--store {url} {flags}")));
    let (grant, foreign) = (ask(&service, None), ask(&other, None).receipt);
    let (before, now, receipt) = (marks(url), now(), &grant.receipt);
    let refuses = |query: &str, words| {
        service.ask(&format!("POST /grants?{query}"), &[]).assert_refused(400, words);
    };
    for query in ["", "now=", "now=-1", "now=1.8e12", "now=%ff", &format!("now={now}{now}")] {
        refuses(query, "whole Unix milliseconds");
    }
    for more in ["now=1", "node=3&ceiling=5", "reciept=1", "receipt=1&receipt=2"] {
        refuses(&format!("now={now}&{more}"), "each once and nothing else");
    }
    for time in [0, now / 1000, now - TERM_MS, now + 2 * TERM_MS, u64::MAX] {
        refuses(&format!("now={time}&receipt={receipt}"), "over half a term (15s) apart");
    }
    for bad in ["", "1", "1.2.3", &foreign, &receipt.replacen('.', ".1", 1), &receipt[1..]] {
        refuses(&format!("now={now}&receipt={bad}"), "receipt is not from this namespace");
    }
    for method in ["GET", "HEAD", "PUT"] {
        let reply = service.connect().send(&format!("{method} /grants?now={now}"), &[]).head();
        assert_eq!((reply.status, &*reply.headers["allow"]), (405, "POST"));
    }
    assert_eq!(marks(url), before);
}

#[test]
fn a_receipt_that_reaches_too_far_cannot_lift_the_store() {
    let [far, near] = ["--term 1h", ""].map(Service::start);
    near.ask(&request(Some(&ask(&far, None))), &[]).assert_refused(400, "reaches further");
    assert!(ask(&near, None).floor < now());
}

#[test]
fn it_needs_the_token_and_a_node_to_spare() {
    let guarded = Service::start_with("", &[("SNOWMINT_TOKEN", "sesame")]);
    guarded.ask(&request(None), &[]).assert_refused(401, "Authorization");
    Grant::of(&guarded.ask(&request(None), &["Authorization: Bearer sesame"]));

    for flags in ["--node 7", "--node 7 --store ids", "--nodes 3..4", "--layout mastodon"] {
        Service::start(flags).ask(&request(None), &[]).assert_refused(501, "range of nodes");
    }
    let directory = TempDir::new().unwrap();
    let flags = format!("--nodes 4..6 --store {}", directory.path().display());
    let [first, second] = [(); 2].map(|()| Service::start(&flags));
    first.ask(&request(None), &[]).assert_refused(503, "the pool is full");
    second.stop();
    assert_eq!(ask(&first, None).node, 5);
}

#[test]
fn a_grant_is_as_described_and_stays_above_the_setting() {
    // The node has 55 bits, more than a JavaScript number holds.
    let layout = "time=7,node=55,sequence=1,tick=60s";
    let (node, epoch) = (1_u64 << 54, now() - 600_000);
    let flags = format!("--layout {layout},epoch={epoch}ms --nodes {node}..{}", node + 4);
    let service = Service::start(&flags);
    let given = service.ask(&request(None), &[]).json();
    assert_eq!(given["node"], (node + 1).to_string());
    assert_eq!(given["node_bits"], ((node + 1) << 1).to_string());
    let description = service.get("/openapi.json").json();
    let described =
        description["components"]["schemas"]["Grant"]["properties"].as_object().unwrap();
    assert!(described.keys().eq(given.as_object().unwrap().keys()));
    assert!(described.iter().all(|(name, it)| (it["type"] == "string") == given[name].is_string()));

    let above: Id =
        ((now() + 10_000 - Layout::CLASSIC.epoch_unix_ms()) << 22).to_string().parse().unwrap();
    let grant = ask(&Service::start(&format!("--above {above}")), None);
    assert_eq!(grant.floor, Layout::CLASSIC.decode(above).unwrap().unix_ms());
}

#[test]
fn a_flood_runs_no_mark_away_and_starves_nobody() {
    let directory = TempDir::new().unwrap();
    let url = directory.path().to_str().unwrap();
    let service = Service::start(&format!("--store {url} --nodes 0..16"));
    let mut running = ask(&service, None);
    let mut grants = Vec::new();
    for _ in 0..5 {
        let flood = Vec::from_iter((0..200).map(|_| service.connect().send(&request(None), &[])));
        service.get("/id").ids();
        assert_eq!(service.get("/ready").status, 200);
        let next = ask(&service, Some(&running));
        assert_eq!((next.node, next.floor), (running.node, running.ceiling));
        grants.push(std::mem::replace(&mut running, next));
        let replies = flood.into_iter().map(|mut client| client.reply());
        grants.extend(replies.filter(|reply| reply.status != 503).map(|reply| Grant::of(&reply)));
    }
    assert_apart(grants);
    assert!(marks(url).into_iter().all(|mark| mark <= now() + TERM_MS));
    let leased = service.run_beside(&format!("mint --store {url} --nodes 0..16"));
    let time = Layout::CLASSIC.decode(leased.parse().unwrap()).unwrap().unix_ms();
    assert!(time <= now() + TERM_MS / 10 + 1, "it leads by {} ms", time - now());
}

#[test]
fn while_the_store_hangs_new_clients_leave_room_and_other_routes_answer() {
    let redis = Redis::start();
    let network = Proxy::to(redis.server.port());
    let service = Service::start(&format!("--store redis://127.0.0.1:{}", network.port()));
    let running = ask(&service, None);
    network.set_silent(true);
    let flood = Vec::from_iter((0..200).map(|_| service.connect().send(&request(None), &[])));
    service.get("/id").ids();
    assert_eq!([service.get("/live").status, service.get("/ready").status], [200; 2]);
    let reply = service.ask(&request(Some(&running)), &[]);
    assert!(reply.status == 503 && !reply.body.contains("too many"), "{reply:?}");
    let replies = flood.into_iter().map(|mut client| client.reply());
    assert!(replies.filter(|reply| reply.body.contains("too many clients")).count() > 100);

    network.set_silent(false);
    assert_eq!(ask(&service, Some(&running)).node, running.node);
}
