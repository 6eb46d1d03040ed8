//! An operator's repairs on a server. `clocks` has the reset of a mark.

use std::time::Duration;

use snowmint::{
    Layout,
    store::{
        self, Repair,
        StoreErrorKind::{Config, Denied, InUse, LayoutMismatch},
    },
};

use crate::{
    SECRET, assert_refused, assert_works, connect,
    formats::dump,
    on_both,
    servers::Postgres,
    shared::{self, Shared},
    worker::{Job, assert_no_duplicates, layout},
};

#[test]
fn a_dead_holders_node_is_freed_and_a_live_ones_is_not() {
    on_both(|shared| {
        shared.establish("default", layout());
        let term = matches!(shared, Shared::Postgres(_)).then_some(Duration::from_secs(600));
        let job = Job { term, ..Job::new(shared.url(), 1) };
        let (store, holder) = (store::open(shared.url()).unwrap(), job.start());
        let free = || store.plan_repair("default", Repair::FreeNode(0));
        assert_refused(free(), InUse, "live holder");

        holder.signal(libc::SIGKILL);
        let plan = free().unwrap();
        let held = shared.list().remove(0);
        assert!(plan.to_string().contains(held.holder().unwrap()), "{plan}");
        plan.apply().unwrap();
        let freed = shared.list().remove(0);
        assert_eq!((freed.holder(), freed.mark_unix_ms()), (None, held.mark_unix_ms()));
        assert!(free().unwrap().is_empty());

        let next = Job { claim_timeout: Duration::from_secs(1), ..job }.start();
        assert!(next.minted()[0].1 > held.mark_unix_ms());
        assert_no_duplicates([&holder, &next]);
    });
}

#[test]
fn a_paused_holder_that_renews_after_the_plan_keeps_its_node() {
    on_both(|shared| {
        let store = store::open(shared.url()).unwrap();
        let holder = Job::new(shared.url(), 1).start_with_full_term();
        holder.signal(libc::SIGSTOP);
        std::thread::sleep(Duration::from_millis(200));
        let plan = store.plan_repair("default", Repair::FreeNode(0)).unwrap();
        let paused = shared.list();
        holder.signal(libc::SIGCONT);
        crate::wait_until("it renews", || shared.list() != paused);
        assert_refused(plan.apply(), InUse, "renewed");
        assert!(shared.list()[0].holder().is_some());
    });
}

#[test]
fn a_namespace_with_the_wrong_layout_is_dropped_once_nobody_holds_it() {
    on_both(|shared| {
        let store = store::open(shared.url()).unwrap();
        let plan = || store.plan_repair("default", Repair::DropNamespace);
        assert_refused(plan(), Config, "no namespace");
        let wrong = |name| {
            shared::builder(&shared.url(), Layout::TSID)
                .unwrap()
                .node(0)
                .namespace(name)
                .build()
                .unwrap()
        };
        let _other = wrong("other*");
        drop(wrong("default"));
        assert_refused(connect(&shared.url()), LayoutMismatch, "time=42");

        let (early, holder) = (plan().unwrap(), wrong("default"));
        assert_refused(plan(), InUse, "node 0");
        assert_refused(early.apply(), InUse, "has come");
        assert!(dump(&shared).contains("time=42") && shared.list().len() == 1);

        drop(holder);
        assert_eq!(store.namespaces().unwrap(), ["default", "other*"]);
        plan().unwrap().apply().unwrap();
        assert_eq!(store.namespaces().unwrap(), ["other*"]);
        assert_works(&shared.url());
    });
}

#[test]
fn dropping_names_the_right_that_it_lacks() {
    let postgres = Postgres::start();
    assert_works(&postgres.url());
    postgres.psql(&format!(
        "CREATE USER ids PASSWORD '{SECRET}'; GRANT SELECT, INSERT, UPDATE ON snowmint_namespaces, snowmint_nodes TO ids"
    ));
    let store =
        store::open(postgres.url().replace("postgres@", &format!("ids:{SECRET}@"))).unwrap();
    assert_refused(
        store.plan_repair("default", Repair::DropNamespace).unwrap().apply(),
        Denied,
        "DELETE",
    );
}

#[test]
fn redis_drops_nothing_under_a_holder_who_has_not_heard_of_a_fail_over() {
    let redis = crate::servers::Redis::start();
    let holder = Job::new(redis.url(), 1).start_with_full_term();
    holder.signal(libc::SIGSTOP);
    redis.cli(&["HSET", "snowmint:default", "server", "another"]);
    let store = store::open(redis.url()).unwrap();
    assert_refused(
        store.plan_repair("default", Repair::DropNamespace).unwrap().apply(),
        InUse,
        "lease has not ended",
    );
}
