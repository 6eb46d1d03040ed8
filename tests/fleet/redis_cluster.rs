//! Redis Cluster.

use std::time::Duration;

use snowmint::{
    Layout,
    store::{
        self,
        StoreErrorKind::{Denied, Unavailable},
    },
};

use crate::{
    assert_refused, assert_works,
    cluster::{Cluster, KEY},
    connect,
    proxy::Proxy,
    servers::{Port, Redis},
    setup::documented,
    shared, wait_until,
    worker::{Job, Worker, finish_with_no_duplicates},
};

/// Longer than any test, so that no node counts as failed.
const NEVER_MS: u32 = 600_000;

fn job(url: String) -> Job {
    Job { term: Some(Duration::from_secs(6)), ..Job::new(url, 4) }
}

fn has_key(cluster: &Cluster, node: usize) -> bool {
    cluster.nodes[node].cli(&["CLUSTER", "COUNTKEYSINSLOT", &cluster.slot]) == "1"
}

/// Starts one more worker, and waits until the others mint in the same ticks as it does.
fn join(workers: &mut Vec<Worker>, url: String) {
    let newcomer = job(url).start();
    workers.iter().for_each(|worker| worker.mint_past(newcomer.minted()[0].1));
    workers.push(newcomer);
}

#[test]
fn any_node_leads_to_the_key_and_the_documented_acl_is_enough() {
    let cluster = Cluster::start(NEVER_MS);
    for node in 0..4 {
        assert_works(&cluster.url(&[node]));
    }
    assert!(has_key(&cluster, 0));
    let dead = Port::reserve();
    assert_works(&cluster.url(&[1, 2]).replace("//", &format!("//127.0.0.1:{},", dead.number())));

    let grant = |start| {
        let rules = Vec::from_iter(documented(start).split_whitespace());
        cluster.nodes.iter().for_each(|node| drop(node.cli(&rules)));
    };
    let url = |node| cluster.url(&[node]).replace("//", "//ids:secret@");
    grant("ACL SETUSER ids on");
    for node in [0, 1] {
        assert_refused(connect(&url(node)), Denied, "+cluster|nodes");
    }
    // The key's own primary is not enough, since it cannot vouch for itself.
    cluster.nodes[0].cli(&["ACL", "SETUSER", "ids", "+cluster|nodes"]);
    assert_refused(connect(&url(0)), Denied, "+cluster|nodes");
    grant("ACL SETUSER ids +");
    assert_works(&url(1));
    cluster.nodes[0].cli(&["DEL", KEY]);
    cluster.set_slot(3, "IMPORTING", 0);
    cluster.set_slot(0, "MIGRATING", 3);
    assert_works(&url(1));
    assert_eq!([has_key(&cluster, 0), has_key(&cluster, 3)], [false, true]);
}

#[test]
fn namespaces_are_listed_from_every_primary() {
    let cluster = Cluster::start(NEVER_MS);
    // The default namespace goes to the node that has no slot yet.
    cluster.set_slot(3, "IMPORTING", 0);
    cluster.set_slot(0, "MIGRATING", 3);
    let names = ["carts", "default", "orders", "payments"];
    for name in names {
        let builder = shared::builder(&cluster.url(&[0]), Layout::CLASSIC).unwrap();
        builder.namespace(name).node(0).build().unwrap().close().unwrap();
    }
    assert!(cluster.nodes[1..].iter().all(|node| node.cli(&["DBSIZE"]) != "0"));
    for node in 0..4 {
        assert_eq!(store::open(cluster.url(&[node])).unwrap().namespaces().unwrap(), names);
    }

    let balancer = Proxy::round_robin(&cluster.nodes.each_ref().map(|node| node.server.port()));
    let url = format!("redis://127.0.0.1:{}", balancer.port());
    for _ in 0..4 {
        assert_eq!(store::open(&url).unwrap().namespaces().unwrap(), names);
    }
    for _ in 0..4 {
        assert_works(&url);
    }
}

/// The new owner has no other slot, and has never seen the script.
#[test]
fn a_slot_is_moved_under_its_holders() {
    let cluster = Cluster::start(NEVER_MS);
    let mut workers = vec![job(cluster.url(&[1])).start()];
    cluster.set_slot(3, "IMPORTING", 0);
    cluster.set_slot(0, "MIGRATING", 3);
    join(&mut workers, cluster.url(&[3]));
    assert_eq!([has_key(&cluster, 0), has_key(&cluster, 3)], [true, false]);

    let port = cluster.nodes[3].server.port().to_string();
    cluster.nodes[0].cli(&["MIGRATE", "127.0.0.1", &port, KEY, "0", "5000"]);
    join(&mut workers, cluster.url(&[0]));
    assert_eq!([has_key(&cluster, 0), has_key(&cluster, 3)], [false, true]);

    for node in [3, 1, 2] {
        cluster.set_slot(node, "NODE", 3);
    }
    join(&mut workers, cluster.url(&[2]));
    let server = cluster.nodes[3].cli(&["HGET", KEY, "server"]);
    assert!(server.starts_with(&cluster.nodes[3].info("run_id")), "the move was not a loss");
    finish_with_no_duplicates(workers);
}

#[test]
fn holders_follow_a_fail_over() {
    let mut cluster = Cluster::start(2000);
    let primary = cluster.id(0);
    cluster.nodes[3].cli(&["CLUSTER", "REPLICATE", &primary]);
    let sees_replica = |node: &Redis| node.cli(&["CLUSTER", "NODES"]).contains("slave");
    wait_until("all know the replica", || cluster.nodes.iter().all(sees_replica));
    let mut workers = vec![job(cluster.url(&[0, 1])).start()];
    wait_until("the replica has the key", || has_key(&cluster, 3));

    cluster.nodes[0].server.kill();
    wait_until("the replica has taken over", || {
        cluster.nodes[3].info("role") == "master"
            && shared::list(&cluster.url(&[0, 2]), "default").is_ok()
    });
    join(&mut workers, cluster.url(&[0, 2]));
    finish_with_no_duplicates(workers);
}

/// The first node still takes writes for the slot, since it has not heard that it lost it.
#[test]
fn a_primary_that_was_replaced_without_knowing_it_grants_nothing() {
    let cluster = Cluster::start(NEVER_MS);
    assert_works(&cluster.url(&[0]));
    cluster.cut_buses();
    for node in [1, 2] {
        cluster.set_slot(node, "NODE", 1);
    }
    let successor = connect(&cluster.url(&[2])).unwrap();
    assert_eq!([has_key(&cluster, 0), has_key(&cluster, 1)], [true, true]);
    let builder = shared::builder(&cluster.url(&[0]), Layout::CLASSIC).unwrap().nodes(..);
    let stale = builder.claim_timeout(Duration::from_secs(1)).build();
    assert_refused(stale, Unavailable, "has failed or been replaced");
    successor.close().unwrap();
}
