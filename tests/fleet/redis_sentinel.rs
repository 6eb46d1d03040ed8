//! Redis behind Sentinel.

use std::time::Duration;

use snowmint::{
    Layout,
    store::{
        self,
        StoreErrorKind::{Config, Denied, Unavailable},
    },
};

use crate::{
    SECRET, assert_names, assert_refused, assert_works, connect,
    proxy::Proxy,
    sentinel::{SERVICE, Watched},
    servers::Redis,
    setup::documented,
    shared, wait_until,
    worker::{Job, finish_with_no_duplicates},
};

/// Longer than any test, so that only the test starts a fail-over.
const NEVER_MS: u32 = 600_000;

fn lift(server: &Redis) -> u64 {
    server.cli(&["HGET", "snowmint:default", "lift"]).parse().unwrap()
}

/// The pool has one node, so a holder that went on renewing at the old primary would share it.
#[test]
fn a_planned_fail_over_repeats_no_id_while_there_are_two_primaries() {
    let watched = Watched::start(NEVER_MS);
    let [old, new] = &watched.servers;
    let job = Job::new(watched.url(), 1);
    let holder = job.start();
    // Sentinel would demote the old primary after a while. Keep it one for the whole test.
    old.cli(&["ACL", "SETUSER", "default", "-slaveof", "-replicaof"]);
    holder.signal(libc::SIGSTOP);
    watched.fail_over();
    let newcomer = job.start();
    holder.signal(libc::SIGCONT);

    // Only a grant made after the lift could take the holder this far on the newcomer's node.
    let first = newcomer.minted()[0].1;
    wait_until("the holder finds its node taken, or mints among the newcomer's IDs", || {
        holder.refusals().iter().any(|refusal| refusal.contains("PoolFull"))
            || holder.time() > first + 500
    });
    assert_eq!([old.info("role"), new.info("role")], ["master", "master"]);
    finish_with_no_duplicates([holder, newcomer]);
}

/// The old primary's reply is held back while the fail-over happens.
#[test]
fn a_grant_is_not_used_if_the_primary_changed_during_the_call() {
    let watched = Watched::start(NEVER_MS);
    let [old, new] = &watched.servers;
    let builder = shared::builder(&watched.url(), Layout::CLASSIC).unwrap();
    let ids = builder.node(0).term(Duration::from_secs(12)).build().unwrap();
    old.cli(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    wait_until("a renewal is held up", || old.info("blocked_clients") != "0");
    // This is what a fail-over comes to, and takes no time that could use up the call's deadline.
    new.cli(&["REPLICAOF", "NO", "ONE"]);
    let port = new.server.port().to_string();
    for sentinel in &watched.sentinels {
        sentinel.cli(&["SENTINEL", "REMOVE", SERVICE]);
        sentinel.cli(&["SENTINEL", "MONITOR", SERVICE, "127.0.0.1", &port, "2"]);
    }
    let before = lift(new);
    // The next call is held up too, so that the error stays to be seen.
    new.cli(&["CLIENT", "PAUSE", "60000", "WRITE"]);
    old.cli(&["CLIENT", "UNPAUSE"]);

    let mut error = None;
    wait_until("the renewal fails", || {
        error = ids.health().store_error().cloned();
        error.is_some()
    });
    assert_names(&error.unwrap(), Unavailable, "the primary changed during the call");
    new.cli(&["CLIENT", "UNPAUSE"]);
    wait_until("the holder moves to the new primary", || lift(new) > before);
}

#[test]
fn holders_follow_the_sentinels_when_the_primary_dies() {
    let mut watched = Watched::start(2000);
    let job = Job { term: Some(Duration::from_secs(6)), ..Job::new(watched.url(), 3) };
    let holders = [job.start(), job.start()];
    watched.servers[0].server.kill();
    watched.wait_for_promotion();
    let newcomer = job.start();
    let first = newcomer.minted()[0].1;
    holders.iter().for_each(|holder| holder.mint_past(first));
    finish_with_no_duplicates(holders.into_iter().chain([newcomer]));
}

#[test]
fn a_majority_of_sentinels_is_needed_and_enough() {
    let mut watched = Watched::start(NEVER_MS);
    let ports = watched.sentinels.each_ref().map(|sentinel| sentinel.server.port());
    // The others are found through the one that is listed.
    assert_works(&(Watched::url_of([ports[0]]) + "/2"));
    assert!(watched.servers[0].cli(&["INFO", "keyspace"]).contains("db2:keys=1"));
    let hanging = Proxy::to(ports[0]);
    hanging.set_silent(true);
    assert_works(&Watched::url_of([hanging.port(), ports[1]]));

    let ids = connect(&watched.url()).unwrap();
    assert_eq!(store::open(watched.url()).unwrap().namespaces().unwrap(), ["default"]);
    watched.sentinels[0].server.kill();
    ids.close().unwrap();
    assert_works(&watched.url());

    watched.sentinels[1].server.kill();
    let alias = Proxy::to(ports[2]);
    for url in
        [watched.url(), Watched::url_of([ports[2]]), Watched::url_of([ports[2], alias.port()])]
    {
        assert_refused(connect(&url), Unavailable, "2 of the 3 Sentinels must agree");
    }
}

#[test]
fn mistakes_are_named_and_the_documented_acl_is_enough() {
    let watched = Watched::start(NEVER_MS);
    let ports = watched.servers.each_ref().map(|redis| redis.server.port());
    assert_refused(connect(&(watched.url() + "x")), Config, "no such service");
    assert_refused(connect(&Watched::url_of(ports)), Config, "not a Sentinel");
    assert_refused(connect(&watched.sentinels[0].url()), Config, "redis+sentinel://");
    let both = format!("{},127.0.0.1:{}", watched.servers[0].url(), ports[1]);
    assert_refused(connect(&both), Config, "not in a cluster");

    let rules = Vec::from_iter(documented("ACL SETUSER ids-sentinel").split_whitespace());
    for sentinel in &watched.sentinels {
        sentinel.cli(&rules);
        sentinel.cli(&["ACL", "SETUSER", "weak", "on", ">secret"]);
        sentinel.cli(&["ACL", "SETUSER", "default", &format!(">{SECRET}")]);
    }
    watched.servers[0].cli(&["ACL", "SETUSER", "app", "on", ">other", "~*", "+@all"]);
    let url = |query: &str| watched.url().replace("//", "//app:other@") + query;
    assert_refused(connect(&url("")), Denied, "sentinel_password=");
    assert_refused(connect(&url("?sentinel_password=wrong")), Denied, "password");
    assert_refused(connect(&url("?sentinel_user=weak&sentinel_password=secret")), Denied, "ACL");
    assert_works(&url(&format!("?sentinel_password={SECRET}")));
    assert_works(&url("?sentinel_user=ids-sentinel&sentinel_password=secret"));
}
