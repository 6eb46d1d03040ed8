//! Restores while generators run.

use std::time::Duration;

use snowmint::{
    Layout,
    store::{Repair, Store, StoreErrorKind, open},
};

use crate::{
    assert_names, assert_refused, assert_works, cases, connect, on_both,
    servers::{Postgres, Redis, find, run},
    shared::{self, Shared},
    wait_until,
    worker::{Job, finish_with_no_duplicates, layout},
};

fn job(url: String) -> Job {
    Job { term: Some(Duration::from_secs(9)), ..Job::new(url, 8) }
}

/// These copies leave the server's identity as it is.
#[test]
fn a_holder_that_finds_an_older_record_has_found_a_loss() {
    on_both(|shared| {
        shared.establish("default", layout());
        let (back_up, restore): (&dyn Fn() -> String, &dyn Fn() -> String) = match &shared {
            Shared::Postgres(postgres) => {
                (&|| postgres.psql("CREATE TABLE copy AS TABLE snowmint_nodes"), &|| {
                    postgres
                        .psql("DELETE FROM snowmint_nodes; INSERT INTO snowmint_nodes TABLE copy")
                })
            }
            Shared::Redis(redis) => (&|| redis.cli(&["COPY", "snowmint:default", "copy"]), &|| {
                redis.cli(&["COPY", "copy", "snowmint:default", "REPLACE"])
            }),
        };
        cases::notice_an_older_record(&job(shared.url()), back_up, restore);
    });
}

#[test]
fn pg_restore_succeeds_under_running_holders_and_minting_goes_on() {
    let postgres = Postgres::start_with(&["fsync=off"]);
    postgres.psql("CREATE DATABASE shop");
    let job = job(postgres.url() + "?dbname=shop");
    let holders = [job.start(), job.start()];
    run(postgres.client("pg_dump", "shop").args(["--format=custom", "--file=dump"]));
    let restore = |option| run(postgres.client("pg_restore", "shop").args([option, "dump"]));
    let all_have_noticed = |losses: [u64; 2]| {
        wait_until("they notice", || {
            holders.iter().zip(losses).all(|(it, old)| it.lost_nodes() > old)
        });
    };
    let losses = || holders.each_ref().map(|holder| holder.lost_nodes());
    let mint_on = || holders.iter().for_each(|holder| holder.mint_past(job.start().time()));

    restore("--clean");
    mint_on();

    // Holders meet each stage of a slow restore: no tables, and then empty tables with no keys.
    let before = losses();
    postgres.psql_in("shop", "DROP TABLE snowmint_nodes, snowmint_namespaces");
    wait_until("one notices", || losses() != before);
    restore("--section=pre-data");
    all_have_noticed(before);
    restore("--section=data");
    restore("--section=post-data");
    mint_on();

    let before = losses();
    postgres.psql("DROP DATABASE shop WITH (FORCE)");
    postgres.psql("CREATE DATABASE shop");
    wait_until("one notices", || losses() != before);
    restore("--single-transaction");
    mint_on();
    finish_with_no_duplicates(holders);
}

#[test]
fn doubled_rows_get_a_message_that_mends_them() {
    let postgres = Postgres::start();
    assert_works(&postgres.url());
    postgres.psql(
        "ALTER TABLE snowmint_namespaces DROP CONSTRAINT snowmint_namespaces_pkey CASCADE;
         INSERT INTO snowmint_namespaces TABLE snowmint_namespaces",
    );
    assert_refused(connect(&postgres.url()), StoreErrorKind::Damaged, "doubled rows");
    let store = open(postgres.url()).unwrap();
    let error = store.plan_repair("default", Repair::DropNamespace).unwrap_err();
    assert_names(&error, StoreErrorKind::Damaged, "doubled rows");
    postgres.psql(error.to_string().split_once("run: ").unwrap().1);
    assert_works(&postgres.url());
}

/// The manual names this, because the server cannot tell such a client from its first replica.
#[test]
fn a_dump_of_a_lone_redis_counts_as_a_loss() {
    let shared = Shared::Redis(Redis::start());
    shared.establish("default", Layout::CLASSIC);
    let lead = || {
        let builder = shared::builder(&shared.url(), Layout::CLASSIC).unwrap();
        builder.nodes(..).build().unwrap().health().lead()
    };
    assert_eq!(lead(), Duration::ZERO);
    let Shared::Redis(redis) = &shared else { unreachable!() };
    redis.cli(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"]);
    let mut cli = redis.server.command(&find("redis-cli", "redis-tools"));
    run(cli.args(["-u", &redis.url(), "--rdb", "copy.rdb"]));
    assert!(lead() > Duration::from_secs(15));
}

#[test]
fn a_suspended_generator_keeps_no_connection_and_no_node() {
    on_both(|shared| {
        let has_a_client = || match &shared {
            Shared::Postgres(postgres) => {
                postgres.psql(
                    "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'snowmint'",
                ) != "0"
            }
            Shared::Redis(redis) => redis.info("connected_clients") != "1",
        };
        let ids = connect(&shared.url()).unwrap();
        let before = ids.next_id().unwrap();
        assert!(has_a_client());
        ids.suspend().unwrap();
        assert_eq!(shared.list()[0].holder(), None);
        wait_until("the connection is closed", || !has_a_client());
        ids.resume().unwrap();
        assert!(ids.next_id().unwrap() > before);
    });
}
