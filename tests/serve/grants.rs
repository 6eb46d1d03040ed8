//! `POST /grants` on real stores. The suite in `bindings/conformance` has the clients.

use std::{fs, thread};

use snowmint::{Id, Layout, store};
use tempfile::TempDir;

use crate::{
    holder::{Grant, Holder, assert_apart, now, request},
    kubernetes::Kubernetes,
    mysql::{Flavor, MySql},
    servers::{Postgres, Redis},
    service::Service,
    wait_until,
};

const TERM_MS: u64 = 30_000;
const BAD_REQUESTS: &str = "grant_refusals_total{cause=\"bad_request\"}";

/// Asks as a client of the last release does, which sends no headers, and again after a 503.
fn ask(service: &Service, last: Option<&Grant>) -> Grant {
    let mut granted = None;
    wait_until(|| {
        let reply = service.ask(&request(last), &[]);
        granted = (reply.status != 503).then(|| Grant::of(&reply));
        granted.is_some()
    });
    granted.unwrap()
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
        let clones = Vec::from_iter(copies.iter().cycle().take(4).map(clone));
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
    assert_apart(&grants);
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
    for header in ["Client: %ff", &format!("Client: {}", "x".repeat(101)), "Attempts: z"] {
        let reply = service.ask(&request(Some(&grant)), &[&format!("Snowmint-{header}")]);
        assert_eq!(reply.status, 400, "{header}: {reply:?}");
    }
    for query in ["last=0", &format!("receipt={receipt}"), &format!("receipt={receipt}&last=-1")] {
        service
            .ask(&format!("DELETE /grants?now={now}&{query}"), &[])
            .assert_refused(400, "highest tick");
    }
    for method in ["GET", "HEAD", "PUT"] {
        let reply = service.connect().send(&format!("{method} /grants?now={now}"), &[]).head();
        assert_eq!((reply.status, &*reply.headers["allow"]), (405, "POST, DELETE"));
    }
    assert_eq!(marks(url), before);
}

#[test]
fn a_receipt_from_another_store_cannot_lift_this_one() {
    let [far, near] = ["--term 1h", ""].map(Service::start);
    let reply = Holder::settled("far", &far).ask(&near);
    assert!(Grant::of(&reply).ceiling <= now() + TERM_MS, "{reply:?}");
    assert!(ask(&near, None).floor < now());
}

#[test]
fn it_needs_the_token_and_a_node_to_spare() {
    let guarded = Service::start_with("", &[("SNOWMINT_TOKEN", "sesame")]);
    guarded.ask(&request(None), &[]).assert_refused(401, "Authorization");
    guarded
        .ask("DELETE /grants", &["Authorization: Bearer old"])
        .assert_refused(401, "Authorization");
    assert_eq!(guarded.metric("bad_tokens_total"), 2.0);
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
    assert_eq!(given["node_mask"], (((1_u64 << 55) - 1) << 1).to_string());
    assert_eq!((&given["time_bits"], &given["spread"]), (&7.into(), &false.into()));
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
fn a_first_grant_is_short_and_the_metrics_count_each_kind() {
    let service = Service::start("--spread");
    let counts = || {
        ["grants_total{lane=\"newcomers\"}", "grants_total{lane=\"holders\"}", BAD_REQUESTS]
            .map(|series| service.metric(series))
    };
    assert_eq!(counts(), [0.0; 3]);
    let mut client = Holder::named("counted");
    assert_eq!(client.ask(&service).json()["spread"], true);
    let first = client.grant().clone();
    assert!(first.ceiling <= now() + 3000 && first.renew_ms <= Some(1000), "{first:?}");
    client.renew(&service);
    assert!(client.renew(&service).renew_ms > Some(1000));
    assert_eq!(service.ask("POST /grants", &[]).status, 400);
    assert_eq!(counts(), [1.0, 2.0, 1.0]);
}
