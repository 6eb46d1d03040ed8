use std::{process::Stdio, thread, time::Duration};

use serde_json::json;
use snowmint::{
    Generator,
    clock::{Clock, ManualClock, SystemClock},
    store::{
        DirStore,
        StoreErrorKind::{Config, PoolFull},
    },
};

use crate::{
    Place,
    checks::assert_refused,
    kubernetes::Kubernetes,
    mysql::{Flavor, MySql},
    released,
    servers::{Postgres, Redis},
};

fn reserves(place: &Place) {
    let plan = place.refuses("reserve --nodes 0..4 --for billing", "add --yes");
    assert!(plan.contains("Make the namespace") && plan.contains("the nodes 0..4"), "{plan}");
    assert_eq!(place.ok("namespaces"), "");

    place.ok("reserve --nodes 0..4 --for billing --yes");
    assert!(place.ok("reserve --nodes 1..3 --for billing").contains("Nothing to do"));
    place.refuses(
        "reserve --nodes 3..6 --for backfill --yes",
        "node 3 is reserved already, for \"billing\"",
    );
    let ids = place.build(0..64).unwrap_or_else(|error| {
        // Only Redis makes a deployment write its range down.
        assert!(error.to_string().contains("a restart of Redis"), "{error}");
        assert!(error.to_string().contains("SNOWMINT_NODES=4..64"), "{error}");
        place.build(4..64).unwrap()
    });
    assert_eq!(ids.health().node(), 4);
    let holder = format!("node 4 has the live holder \"{}@", std::process::id());
    place.refuses("reserve --nodes 4..6 --for backfill --yes", &holder);
    place.ok("reserve --nodes 9 --for backfill --yes");

    assert_eq!(place.counts(), [1, 58, 5]);
    let ranges = json!([{"start": 0, "end": 4, "reason": "billing"}, {"start": 9, "end": 10, "reason": "backfill"}]);
    assert_eq!(place.nodes()["reservations"], ranges);
    assert!(
        place.ok("nodes").ends_with("\n\nreserved  reason\n0..4      billing\n9..10     backfill")
    );
    assert!(place.ok("nodes --nodes 0..8 --json").contains("\"free\":3"));
    assert_refused(
        place.build(0..4),
        PoolFull,
        "0 are held and 4 are reserved; one reason is \"billing\"",
    );
    ids.close().unwrap();
    place.ok("repair reset --yes");
    assert_eq!(place.counts(), [0, 59, 5]);

    the_last_release_never_mints_on_a_reserved_node(place);
    place.ok("repair reset --yes");
    assert_eq!(place.counts()[2], 5);
    assert_refused(place.build(0..4), PoolFull, "4 are reserved");

    let now = SystemClock::new().unix_ms();
    place.ok("unreserve --nodes 0..8 --yes");
    assert_eq!(place.counts()[2], 1);
    for node in [0, 3] {
        let lead = place.first_time(node) - now;
        assert!((29_900..90_000).contains(&lead), "node {node} starts {lead} ms ahead");
    }
}

fn the_last_release_never_mints_on_a_reserved_node(place: &Place) {
    let mint = |nodes| place.command_of(&released::command(), &format!("mint --nodes {nodes}"));
    let id = crate::servers::run(&mut mint("0..6"));
    assert!(place.layout.decode(id.parse().unwrap()).unwrap().node() >= 4);

    // It either fails or waits. If it is killed while it has the node, nothing may be lost.
    let mut process = mint("0..2").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    thread::sleep(Duration::from_secs(3));
    process.kill().unwrap();
    assert_eq!(process.wait_with_output().unwrap().stdout, b"");
}

#[test]
fn in_a_directory() {
    reserves(&Place::directory(tempfile::tempdir().unwrap().path()));
}

#[test]
fn in_postgres_with_only_the_documented_rights() {
    let postgres = Postgres::start();
    postgres.psql(include_str!("../../src/store/postgres/schema.sql"));
    postgres.psql(
        "CREATE ROLE ids LOGIN PASSWORD 'secret';
         GRANT SELECT, INSERT, UPDATE ON snowmint_namespaces, snowmint_nodes TO ids",
    );
    reserves(&Place::new(postgres.url().replace("postgres@", "ids:secret@")));
    let place = Place::new(postgres.url());
    assert!(place.ok("repair drop --yes").contains("will grant node 9 again"));
    assert_eq!(place.ok("namespaces"), "");
}

#[test]
fn in_redis() {
    let redis = Redis::start();
    reserves(&Place::new(redis.url()));
}

#[test]
fn in_mariadb() {
    let mariadb = MySql::start(Flavor::MariaDb);
    reserves(&Place::new(mariadb.url()));
}

#[test]
fn in_kubernetes() {
    let kubernetes = Kubernetes::start();
    reserves(&Place::new(kubernetes.url()));
}

#[test]
fn redis_says_that_it_can_forget_and_keeps_a_reservation_through_a_restart() {
    let mut redis = Redis::start();
    let place = Place::new(redis.url());
    assert!(place.ok("reserve --nodes 0..4 --for billing --yes").contains("SNOWMINT_NODES=4..64"));
    assert_refused(place.build(0..64), Config, "SNOWMINT_NODES=4..64");
    assert_eq!(place.counts(), [0, 60, 4], "the generator that was refused kept a node");
    redis.cli(&["SAVE"]);
    redis.server.restart_with(&[]);
    // The last release is the first to see the loss, and rewrites every node's record.
    crate::servers::run(&mut place.command_of(&released::command(), "mint --nodes 0..8"));
    assert_eq!(place.nodes()["reservations"], json!([{"start": 0, "end": 4, "reason": "billing"}]));
}

#[test]
fn an_unreserved_node_starts_above_its_true_mark() {
    let directory = tempfile::tempdir().unwrap();
    let place = Place::directory(directory.path());
    let next_hour = SystemClock::new().unix_ms() + 3_600_000;
    let builder = Generator::builder(place.layout).node(7).store(DirStore::new(directory.path()));
    builder.clock(ManualClock::at_unix_ms(next_hour)).build().unwrap().next_id().unwrap();

    assert!(place.ok("reserve --nodes 7 --for trial --yes").contains("must use only later times"));
    assert!(place.ok("repair reset").contains("nothing to reset"));
    place.ok("unreserve --nodes 7 --yes");
    assert!(place.first_time(7) > next_hour);
}

#[test]
fn bad_input_is_refused_and_changes_nothing() {
    let directory = tempfile::tempdir().unwrap();
    let place = Place::directory(directory.path());
    let long = "x".repeat(201);
    for (flags, cause) in [
        ("--nodes 60..65 --for x", "which are 0..64"),
        ("--nodes 4..4 --for x", "leaves out B"),
        ("--nodes 0-3 --for x", "as A..B"),
        ("--nodes 0..4", "--for"),
        ("--nodes 0..4 --for=", "has 0 bytes"),
        ("--nodes 0..4 --for a\nb", "line break"),
        (&format!("--nodes 0..4 --for {long}"), "has 201 bytes"),
    ] {
        place.refuses(&format!("reserve --yes {flags}"), cause);
    }
    place.refuses("unreserve --nodes 0..4 --yes", "no namespace");
    let wide =
        Place { layout: "time=41,node=20,sequence=2,epoch=2020-01-01".parse().unwrap(), ..place };
    wide.refuses("reserve --nodes 0..70000 --for x --yes", "over 65536 nodes");
    assert_eq!(wide.ok("namespaces"), "");
}
