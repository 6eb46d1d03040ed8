//! The ways in which Redis forgets a grant that it acknowledged.

use std::time::Duration;

use snowmint::{
    clock::{Clock, SystemClock},
    store::StoreErrorKind::{Denied, Unavailable},
};

use crate::{
    assert_refused, assert_works, connect,
    proxy::Proxy,
    servers::Redis,
    shared::{self, Shared},
    wait_until,
    worker::{Job, assert_no_duplicates, finish_with_no_duplicates, layout},
};

/// A holder gets the longest grant, and is cut off, so it mints on while `lose` makes Redis forget
/// it. `lose` returns the port of the primary afterwards, where a newcomer takes the same node.
fn survives_loss(shared: &mut Shared, lose: impl FnOnce(&mut Redis) -> u16) {
    let proxy = Proxy::to(shared.server().port());
    let forgotten = Job::new(shared.url_through(proxy.port()), 2).start();
    proxy.set_silent(true);
    let mark = shared.list()[0].mark_unix_ms();

    let port = lose(redis(shared));
    let url = shared.url_through(port);
    assert_eq!(shared::list(&url, "default"), Ok(Vec::new()), "nothing was lost");
    let newcomer = Job::new(url, 2).start();
    newcomer.mint_a_while();
    forgotten.mint_a_while();
    assert_eq!([forgotten.node(), newcomer.node()], [0, 0]);
    assert_no_duplicates([&forgotten, &newcomer]);
    assert!(newcomer.minted()[0].1 > mark);

    proxy.lead_to(port);
    proxy.set_silent(false);
    wait_until("the first holder has another node", || forgotten.node() == 1);
    finish_with_no_duplicates([forgotten, newcomer]);
}

fn redis(shared: &mut Shared) -> &mut Redis {
    let Shared::Redis(redis) = shared else { unreachable!() };
    redis
}

fn established() -> Shared {
    let shared = Shared::Redis(Redis::start());
    shared.establish("default", layout());
    shared
}

fn replicate(replica: &Redis, primary_port: u16) {
    replica.cli(&["REPLICAOF", "127.0.0.1", &primary_port.to_string()]);
    wait_until("the replica is in step", || {
        replica.cli(&["INFO", "replication"]).contains("master_link_status:up")
    });
}

/// A primary, and a replica that has its namespace and will get nothing more.
fn with_lagging_replica() -> (Shared, Redis, Proxy) {
    let start = || Redis::start_with(&["--repl-diskless-sync-delay", "0"]);
    let (mut primary, replica) = (Shared::Redis(start()), start());
    let link = Proxy::to(primary.server().port());
    replicate(&replica, link.port());
    primary.establish("default", layout());
    let namespace = |redis: &Redis| redis.cli(&["HMGET", "snowmint:default", "lift", "node:0"]);
    wait_until("the replica has the namespace", || namespace(&replica) == "0");
    link.set_silent(true);
    (primary, replica, link)
}

#[test]
fn redis_is_flushed() {
    survives_loss(&mut established(), |redis| {
        redis.cli(&["FLUSHALL"]);
        redis.server.port()
    });
}

#[test]
fn redis_is_restarted_from_an_old_snapshot() {
    let mut shared = established();
    redis(&mut shared).cli(&["SAVE"]);
    survives_loss(&mut shared, |redis| {
        redis.server.kill();
        redis.server.start();
        assert_eq!(redis.cli(&["HGET", "snowmint:default", "lift"]), "0");
        redis.server.port()
    });
}

#[test]
fn a_replica_that_missed_writes_is_promoted() {
    let (mut primary, replica, _link) = with_lagging_replica();
    survives_loss(&mut primary, |primary| {
        primary.server.kill();
        replica.cli(&["REPLICAOF", "NO", "ONE"]);
        replica.server.port()
    });
}

/// The process that ends as the primary is the one that began so, with the same `run_id`.
#[test]
fn a_fail_over_loses_writes_and_fails_back() {
    let (mut primary, replica, _link) = with_lagging_replica();
    survives_loss(&mut primary, |primary| {
        replica.cli(&["REPLICAOF", "NO", "ONE"]);
        replicate(primary, replica.server.port());
        primary.cli(&["REPLICAOF", "NO", "ONE"]);
        primary.server.port()
    });
}

/// The snapshot has the owner, with a mark that is out of date.
#[test]
fn a_loss_voids_the_owners_and_lifts_the_nodes_that_survive() {
    let mut shared = established();
    let job = Job { term: Some(Duration::from_secs(6)), ..Job::new(shared.url(), 1) };
    let holder = job.start();
    redis(&mut shared).cli(&["SAVE"]);
    let saved = shared.list()[0].mark_unix_ms();
    wait_until("the holder renews", || shared.list()[0].mark_unix_ms() > saved + 500);
    holder.signal(libc::SIGSTOP);
    let mark = shared.list()[0].mark_unix_ms();
    shared.server().kill();
    shared.server().start();

    assert_eq!(shared.list()[0].holder(), None);
    let newcomer = Job { claim_timeout: Duration::from_millis(500), ..job }.start();
    assert!(newcomer.minted()[0].1 > mark);
    holder.signal(libc::SIGCONT);
    holder.mint_a_while();
    finish_with_no_duplicates([holder, newcomer]);
}

#[test]
fn a_first_start_leads_by_thirty_seconds_in_one_key_that_never_expires() {
    let (redis, clock) = (Redis::start(), SystemClock::new());
    let before = clock.unix_ms();
    let ids = connect(&redis.url()).unwrap();
    let time = ids.layout().decode(ids.next_id().unwrap()).unwrap().unix_ms();
    assert!((before + 30_000..=clock.unix_ms() + 30_000).contains(&time));
    assert_eq!(redis.cli(&["KEYS", "*"]), "snowmint:default");
    assert_eq!(redis.cli(&["TTL", "snowmint:default"]), "-1");
}

#[test]
fn a_replica_that_takes_writes_grants_nothing() {
    let primary = Redis::start_with(&["--repl-diskless-sync-delay", "0"]);
    let replica = Redis::start_with(&["--replica-read-only", "no"]);
    replicate(&replica, primary.server.port());
    assert_refused(connect(&replica.url()), Unavailable, "needs the primary");
    assert_eq!(replica.cli(&["KEYS", "*"]), "");
}

/// Its message has the words " script: " twice.
#[test]
fn valkey_works_and_its_refusal_of_info_is_quoted_whole() {
    let valkey = Redis::start_valkey();
    assert_works(&valkey.url().replace("redis:", "valkey:"));
    valkey.cli(&["ACL", "SETUSER", "default", "-info"]);
    assert_refused(connect(&valkey.url()), Denied, "no permissions to run the 'info' command");
}
