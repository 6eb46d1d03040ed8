use snowmint::{Id, Layout};

use crate::{User, servers::Postgres};

/// 294276-12-31T23:59:59.999Z, as PostgreSQL's manual gives the end of its timestamps.
const LAST_MS: u64 = 9_224_318_015_999_999;

/// An interval's milliseconds alone do not reach the last timestamp.
fn timestamp(unix_ms: u64) -> String {
    let (days, ms) = (unix_ms / 86_400_000, unix_ms % 86_400_000);
    format!("(timestamp 'epoch' + interval '{days} days {ms} ms') AT TIME ZONE 'UTC'")
}

/// Pairs of an SQL expression and what the library says its value is.
fn cases(layout: &Layout) -> Vec<(String, String)> {
    let last = layout.bounds_unix_ms(..).unwrap().end().get();
    let mut cases = Vec::new();

    let scattered = (1..40_u64).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) & last >> (n % 20));
    let last_dated = layout.bounds_unix_ms(..=LAST_MS).unwrap().end().get();
    let edges = [0, 1, last_dated, last_dated + 1, last, last + 1, Id::MAX.get(), u64::MAX];
    for number in scattered.chain(edges).map(u64::cast_signed) {
        let parts = Id::try_from(number).ok().and_then(|id| layout.decode(id).ok());
        let unix_ms = parts.map(|parts| parts.unix_ms()).filter(|ms| *ms <= LAST_MS);
        let time = unix_ms.map_or("NULL".into(), timestamp);
        cases.push((format!("snowmint_time({number})"), time));
        let node = parts.map_or("NULL".into(), |parts| parts.node().to_string());
        cases.push((format!("snowmint_node({number})"), node));
    }

    let (epoch, expiry, tick) = (layout.epoch_unix_ms(), layout.expiry_unix_ms(), layout.tick_ms());
    let past_the_end = (last + 1).min(Id::MAX.get());
    let early = [0, epoch.saturating_sub(1), epoch, epoch + tick - 1, epoch + tick];
    for ms in early.into_iter().chain([epoch.midpoint(expiry), expiry - 1, expiry, LAST_MS]) {
        let ms = ms.min(LAST_MS);
        let first = layout.bounds_unix_ms(ms..).map_or(past_the_end, |ids| ids.start().get());
        for micros in [0, 999] {
            let time = format!("{} + interval '{micros} us'", timestamp(ms));
            cases.push((format!("snowmint_first_id({time})"), first.to_string()));
        }
    }
    cases.push(("snowmint_first_id('-infinity')".into(), "0".into()));
    cases.push(("snowmint_first_id('infinity')".into(), past_the_end.to_string()));
    for function in ["time", "node", "first_id"] {
        cases.push((format!("snowmint_{function}(NULL)"), "NULL".into()));
    }
    cases
}

#[test]
fn the_functions_agree_with_the_library() {
    let (user, server) = (User::new(), Postgres::start_with(&["timezone=America/New_York"]));
    let extremes = [
        "time=62,sequence=1,epoch=0s",
        "time=1,sequence=62,epoch=9999-01-01",
        "time=2,node=61,sequence=1,tick=60s,epoch=2026-01-01",
        "time=45,zone=3,sequence=4,spare=2,rack=5,slot=4,tick=59999ms,epoch=1ms",
        "time=1,sequence=1,tick=7ms,epoch=2026-03-08T06:59:59.999Z",
    ];
    let presets = Layout::presets().map(|(_, preset)| preset);
    for layout in presets.chain(extremes.map(|text| text.parse().unwrap())) {
        server.psql(&user.run(&format!("sql --layout {layout}")).ok());
        let checks = cases(&layout).into_iter().map(|(call, value)| {
            format!("SELECT $${call} = $$ || coalesce({call}::text, 'NULL') WHERE {call} IS DISTINCT FROM {value};")
        });
        assert_eq!(server.psql(&checks.collect::<String>()), "", "{layout}");
    }
}

#[test]
fn a_time_range_is_a_scan_of_the_key() {
    let server = Postgres::start();
    server.psql(&User::new().run("sql").ok());
    let plan = server.psql(
        "CREATE TABLE orders (id bigint PRIMARY KEY);
         CREATE INDEX ON orders (snowmint_node(id), snowmint_time(id));
         SET enable_seqscan = off;
         EXPLAIN SELECT id FROM orders WHERE id >= snowmint_first_id(now() - interval '1 hour')",
    );
    assert!(plan.contains("orders_pkey") && plan.contains("Index Cond"), "{plan}");
}

#[test]
fn the_printed_tables_serve_a_role_that_may_not_make_them() {
    let (user, server) = (User::new(), Postgres::start());
    server.psql("REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE ROLE ids LOGIN PASSWORD 'pw'");
    let mint = format!("mint --store {}", server.url().replace("postgres@", "ids:pw@"));
    user.run(&mint).assert_refused("tables");

    server.psql(&user.run("sql --tables").ok());
    server.psql("GRANT SELECT, INSERT, UPDATE ON snowmint_namespaces, snowmint_nodes TO ids");
    user.run(&mint).only_id(Layout::CLASSIC);
}

#[test]
fn the_tables_are_those_of_the_server_that_is_named() {
    let user = User::new();
    assert_eq!(user.run("sql --tables PostgreSQL").ok(), user.run("sql --tables").ok());
    for name in ["mysql", "MariaDB"] {
        let tables = user.run(&format!("sql --tables {name}")).ok();
        assert_eq!(tables.trim_end(), include_str!("../../src/store/mysql/schema.sql").trim_end());
    }
    user.run("sql --tables redis").assert_refused("postgres, mysql");
    user.run("sql --tables --store ./ids").assert_refused("cannot be used with");
    user.run("sql --tables --mint --node 1").assert_refused("cannot be used with");
}
