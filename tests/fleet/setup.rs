//! The ways to deploy and address a store that the docs describe.

use std::{process::Command, sync::Barrier, thread};

use snowmint::store::StoreErrorKind::{Config, Denied};

use crate::{
    SECRET, assert_refused, assert_works, connect, on_both,
    proxy::Proxy,
    servers::{PgBouncer, Port, Postgres, Redis, find, run},
    shared,
    worker::{Job, Worker, finish_with_no_duplicates},
};

pub const TABLES: &str = include_str!("../../src/store/postgres/schema.sql");

/// The block of the docs that begins with `start`.
pub fn documented(start: &str) -> &'static str {
    let pages = [include_str!("../../docs/postgres.md"), include_str!("../../docs/redis.md")];
    let blocks = pages.into_iter().flat_map(|page| page.split("```").skip(1).step_by(2));
    let mut bodies = blocks.map(|block| block.split_once('\n').unwrap().1);
    bodies.find(|body| body.starts_with(start)).unwrap()
}

#[test]
fn the_documented_rights_serve_a_role_that_cannot_create() {
    let postgres = Postgres::start();
    postgres.psql(&format!(
        "CREATE USER ids PASSWORD '{SECRET}'; REVOKE CREATE ON SCHEMA public FROM PUBLIC"
    ));
    let url = postgres.url().replace("postgres@", &format!("ids:{SECRET}@"));
    assert_refused(connect(&url), Denied, "`snowmint sql --tables`");
    postgres.psql(TABLES);
    assert_refused(connect(&url), Denied, "grant");
    postgres.psql(documented("GRANT"));
    assert_works(&url);
}

#[test]
fn the_documented_acl_is_enough_and_all_needed() {
    let redis = Redis::start();
    let rules: Vec<_> = documented("ACL SETUSER").split_whitespace().collect();
    let url = redis.url().replace("//", "//ids:secret@") + "/1";
    for needed in rules.iter().filter(|rule| rule.starts_with(['+', '~'])) {
        redis.cli(&["ACL", "DELUSER", "ids"]);
        redis.cli(&["SCRIPT", "FLUSH"]);
        redis.cli(&["FLUSHALL"]);
        redis.cli(&Vec::from_iter(rules.iter().copied().filter(|rule| rule != needed)));
        let closed = connect(&url).and_then(|ids| Ok(ids.close()?));
        assert_refused(closed, Denied, "ACL");
    }
    redis.cli(&rules);
    assert_works(&url);
}

#[test]
fn many_make_the_tables_at_once() {
    let postgres = Postgres::start();
    for _ in 0..5 {
        let together = Barrier::new(8);
        thread::scope(|threads| {
            for _ in 0..8 {
                threads.spawn(|| {
                    together.wait();
                    assert_works(&postgres.url());
                });
            }
        });
        postgres.psql("DROP TABLE snowmint_nodes, snowmint_namespaces");
    }
}

#[test]
fn more_holders_than_connections_share_pgbouncer() {
    let postgres = Postgres::start();
    let bouncer = PgBouncer::start(&postgres);
    let job = Job::new(bouncer.url() + "?pgbouncer=true", 6);
    let workers = [(); 6].map(|()| job.start());
    workers[5].mint_a_while();
    assert_eq!(workers.each_ref().map(Worker::node), [0, 1, 2, 3, 4, 5]);
    finish_with_no_duplicates(workers);
}

#[test]
fn postgres_is_found_by_socket_in_a_schema_and_past_a_dead_host() {
    let postgres = Postgres::start_with(&["unix_socket_directories=."]);
    let (data, port) = (postgres.server.directory().join("data"), postgres.server.port());
    assert_works(&format!("POSTGRESQL://postgres@/postgres?host={}&port={port}", data.display()));

    postgres.psql("DROP TABLE snowmint_nodes, snowmint_namespaces; CREATE SCHEMA ids");
    assert_works(&(postgres.url() + "?options=-csearch_path%3Dids"));
    assert_eq!(postgres.psql("SELECT count(*) FROM ids.snowmint_nodes"), "1");

    let dead = Port::reserve();
    let url = postgres.url() + "?schema=ids";
    assert_works(&url.replace('@', &format!("@127.0.0.1:{},", dead.number())));
}

#[test]
fn a_host_that_hangs_is_passed_over_and_every_failure_is_named() {
    let postgres = Postgres::start();
    let hanging = Proxy::to(postgres.server.port());
    hanging.set_silent(true);
    let url = postgres.url().replace('@', &format!("@127.0.0.1:{},", hanging.port()));
    assert_works(&url);

    let refused = || connect(&url.replace("postgres@", &format!("nobody:{SECRET}@")));
    assert_refused(refused(), Denied, "check the user and the password");
    assert_refused(refused(), Denied, &format!("{} (no answer", hanging.port()));
}

/// Prisma sets `search_path` for the session, which PgBouncer then lends to other clients.
#[test]
fn a_schema_is_found_through_pgbouncer_whatever_its_sessions_hold() {
    let postgres = Postgres::start();
    let bouncer = PgBouncer::start(&postgres);
    let url = bouncer.url() + "?schema=Shop%22;%20x&pgbouncer=true";
    assert_refused(connect(&url), Denied, "create the schema");
    postgres.psql(r#"CREATE SCHEMA "Shop""; x"; CREATE SCHEMA other"#);
    let through_bouncer =
        |sql| run(Command::new(find("psql", "postgresql")).args(["-XqAtc", sql, &bouncer.url()]));
    through_bouncer("SET search_path = other");

    let pooled = connect(&url).unwrap();
    assert_eq!(through_bouncer("SHOW search_path"), "other", "the store changed the session");
    let direct = connect(&url.replace(&bouncer.url(), &postgres.url())).unwrap();
    assert_eq!([pooled.health().node(), direct.health().node()], [0, 1]);
    assert_works(&url);
    let schemas = "SELECT DISTINCT schemaname FROM pg_tables WHERE tablename LIKE 'snowmint%'";
    assert_eq!(postgres.psql(schemas), r#"Shop"; x"#);

    let with_options = bouncer.url() + "?options=-csearch_path%3Dother";
    assert_refused(connect(&with_options), Config, "schema=NAME");
}

#[test]
fn redis_is_found_by_socket() {
    let redis = Redis::start_with(&["--unixsocket", "socket"]);
    assert_works(&format!("unix://{}/socket?db=2", redis.server.directory().display()));
    assert!(redis.cli(&["INFO", "keyspace"]).contains("db2:keys=1"));
}

#[test]
fn a_store_is_built_used_and_dropped_inside_a_runtime() {
    use tokio::runtime::Builder;
    on_both(|shared| {
        for mut runtime in [Builder::new_current_thread(), Builder::new_multi_thread()] {
            let url = shared.url();
            let task = async move {
                assert_works(&url);
                drop(connect(&url).unwrap());
                shared::list(&url, "default").unwrap()
            };
            let runtime = runtime.build().unwrap();
            let records = runtime.block_on(runtime.spawn(task)).unwrap();
            assert!(records.iter().all(|record| record.holder().is_none()), "{records:?}");
        }
    });
}
