//! The records are kept for good: stored samples open, and what is not understood is left alone.

use std::{collections::BTreeSet, time::Duration};

use snowmint::{
    BuildError, Layout,
    clock::{Clock, SystemClock},
    store::StoreErrorKind::{Damaged, LayoutMismatch, NewerFormat, PoolFull},
};

use crate::{
    assert_refused, assert_works, connect, on_both,
    servers::Redis,
    shared::{self, Shared},
};

const KEY: &str = "snowmint:default";

fn load_sample(shared: &Shared) {
    let redis = match shared {
        Shared::Postgres(postgres) => {
            postgres.psql(include_str!("samples/postgres-1.sql"));
            return;
        }
        Shared::Redis(redis) => redis,
    };
    let sample = include_str!("samples/redis-1.txt")
        .replace("RUN_ID", &redis.info("run_id"))
        .replace("MASTER_REPLID", &redis.info("master_replid"));
    for (field, value) in sample.lines().skip(1).map(|line| line.split_once(' ').unwrap()) {
        redis.cli(&["HSET", KEY, field, value]);
    }
}

pub fn dump(shared: &Shared) -> String {
    match shared {
        Shared::Postgres(postgres) => {
            postgres.psql("TABLE snowmint_namespaces; TABLE snowmint_nodes")
        }
        Shared::Redis(redis) => {
            let fields = redis.cli(&["HKEYS", KEY]);
            let fields = BTreeSet::from_iter(fields.lines()).into_iter();
            fields.map(|field| format!("{field} {}\n", redis.cli(&["HGET", KEY, field]))).collect()
        }
    }
}

fn set(shared: &Shared, field: &str, value: &str) {
    match shared {
        Shared::Postgres(postgres) => postgres.psql(&format!(
            "UPDATE snowmint_namespaces SET {field} = '{value}' WHERE namespace = 'default'"
        )),
        Shared::Redis(redis) => redis.cli(&["HSET", KEY, field, value]),
    };
}

#[test]
fn a_stored_sample_of_format_1_opens() {
    on_both(|shared| {
        load_sample(&shared);
        // No term reaches to the sample's expiry in 2100, so that counts as passed.
        assert_eq!(shared.list()[1].holder(), None);
        let expiry = (SystemClock::new().unix_ms() / 1000 + 600) * 1000;
        match &shared {
            Shared::Postgres(postgres) => postgres.psql(&format!(
                "UPDATE snowmint_nodes SET expiry = to_timestamp({expiry} / 1000) WHERE node = 1"
            )),
            Shared::Redis(redis) => {
                let record = redis.cli(&["HGET", KEY, "node:1"]);
                redis.cli(&[
                    "HSET",
                    KEY,
                    "node:1",
                    &record.replace("4102444800000", &expiry.to_string()),
                ])
            }
        };
        let records = shared.list();
        let records = records.iter();
        assert_eq!(
            Vec::from_iter(records.map(|it| (
                it.node(),
                it.mark_unix_ms(),
                it.holder(),
                it.expiry_unix_ms()
            ))),
            [
                (0, 3_767_225_600_000, None, None),
                (1, 1_767_225_605_000, Some("7@orders-1"), Some(expiry)),
                (2, 1_767_225_606_000, None, None),
            ]
        );
        let builder = || shared::builder(&shared.url(), Layout::CLASSIC).unwrap();
        let on = |node| builder().node(node).claim_timeout(Duration::ZERO).build();
        assert!(matches!(on(0), Err(BuildError::FloorAhead { .. })));
        assert_refused(on(1), PoolFull, "node 1");

        // With nothing minted, the release goes back to the floor: the sample's mark.
        let ids = connect(&shared.url()).unwrap();
        assert_eq!(ids.health().node(), 2);
        ids.close().unwrap();
        let freed = match &shared {
            Shared::Postgres(_) => "default|2|6000|6000|||",
            Shared::Redis(_) => "node:2 6000 6000\n",
        };
        assert!(dump(&shared).contains(freed), "{}", dump(&shared));
    });
}

/// The holder stands for an older release that is still running when the record changes.
#[test]
fn another_format_or_layout_is_refused_and_left_alone() {
    on_both(|shared| {
        load_sample(&shared);
        let ours = Layout::CLASSIC.to_string();
        for (field, original, value, kind, cause) in [
            ("format", "1", "2", NewerFormat, "format 2"),
            ("layout", &ours, &Layout::TSID.to_string(), LayoutMismatch, "time=42"),
            ("layout", &ours, "time=", Damaged, "bad layout"),
            ("layout", &ours, "classic", Damaged, "classic"),
        ] {
            let holder = connect(&shared.url()).unwrap();
            set(&shared, field, value);
            let before = dump(&shared);
            assert_refused(connect(&shared.url()), kind, cause);
            assert_refused(holder.close(), kind, cause);
            assert_eq!(dump(&shared), before);
            set(&shared, field, original);
        }
        set(&shared, "format", "2");
        assert_refused(shared::list(&shared.url(), "default"), NewerFormat, "upgrade");
    });
}

#[test]
fn a_damaged_redis_key_is_refused_until_it_is_deleted() {
    let redis = Redis::start();
    for damage in [
        &["HSET", KEY, "node:0", "12"][..],
        &["HSET", KEY, "node:0", "1 2 three"],
        &["HSET", KEY, "node:x", "1 2"],
        &["HSET", KEY, "lift", "-1"],
        &["HDEL", KEY, "format"],
        &["SET", KEY, "a string"],
    ] {
        assert_works(&redis.url());
        redis.cli(damage);
        assert_refused(connect(&redis.url()), Damaged, "delete");
        assert_refused(shared::list(&redis.url(), "default"), Damaged, "delete");
        redis.cli(&["DEL", KEY]);
    }
}
