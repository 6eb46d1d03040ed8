//! MySQL and MariaDB lose commits, under holders that go on minting.

use std::{
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use snowmint::store::StoreErrorKind::Unavailable;

use crate::{
    assert_refused, job, lease_at,
    mysql::{Flavor, MySql},
    proxy::Proxy,
    released,
    servers::run,
    wait_until,
    worker::{Job, Worker, finish_with_no_duplicates},
};

#[test]
fn on_mysql() {
    every_case(Flavor::MySql);
}

#[test]
fn on_mariadb() {
    every_case(Flavor::MariaDb);
}

#[test]
fn a_dump_is_noticed_on_mysql() {
    a_loaded_dump_is_one_loss_at_the_first_call(Flavor::MySql);
}

#[test]
fn a_dump_is_noticed_on_mariadb() {
    a_loaded_dump_is_one_loss_at_the_first_call(Flavor::MariaDb);
}

#[test]
fn dumps_load_under_holders_on_mysql() {
    holders_do_not_get_in_the_way_of_a_load(&MySql::start(Flavor::MySql));
}

#[test]
fn dumps_load_under_holders_on_mariadb() {
    holders_do_not_get_in_the_way_of_a_load(&MySql::start(Flavor::MariaDb));
}

/// The lift of the default namespace, in Unix ms.
fn lift_after_a_claim(mysql: &MySql, url: &str) -> u64 {
    lease_at(url).unwrap();
    let head =
        mysql.sql("SELECT value FROM ids.snowmint_records WHERE name = 'namespaces/default'");
    head.split_once("history=").unwrap().1.split(' ').nth(1).unwrap().parse().unwrap()
}

fn a_loaded_dump_is_one_loss_at_the_first_call(flavor: Flavor) {
    let mysql = &mut MySql::start_with(flavor, &["--sync-binlog=1"]);
    let rights = ["records", "identity"]
        .map(|table| format!("GRANT SELECT, INSERT, UPDATE ON snowmint_{table} TO ids;"));
    let tables = include_str!("../../src/store/mysql/schema.sql");
    mysql.sql(&format!("USE ids; {tables} CREATE USER ids; {}", rights.concat()));
    let url = mysql.url().replace("root@", "ids@");
    assert_eq!(lift_after_a_claim(mysql, &url), 0, "a first start");
    mysql.sql("TRUNCATE ids.snowmint_records; TRUNCATE ids.snowmint_identity");
    let release = released::command();
    let release_mints = || run(Command::new(&release).env_clear().args(["mint", "--store", &url]));
    release_mints();
    assert_eq!(lift_after_a_claim(mysql, &url), 0, "a store that the last release began");
    sleep(Duration::from_secs(1));
    mysql.server.restart_with(&["--default-time-zone=+05:45"]);
    assert_eq!(lift_after_a_claim(mysql, &url), 0, "a restart");

    mysql.sql("SET GLOBAL sql_safe_updates = 1");
    // The dump has one of these namespaces.
    let jobs = ["dumped", "later"].map(|namespace| job(url.clone(), namespace, 6, 20));
    jobs[0].start().finish();
    let dump = mysql.dump();
    let holders = jobs.each_ref().map(three_stopped_holders);
    mysql.sql(&dump);
    let lift = lift_after_a_claim(mysql, &url);
    for (job, holders) in jobs.iter().zip(holders) {
        three_newcomers_repeat_nothing(job, holders);
    }
    assert!(lift > 0);
    release_mints();
    assert_eq!(lift_after_a_claim(mysql, &url), lift, "the loss was counted twice");
}

/// The pauses make each gap between a dump's statements wide enough for some holder to call.
fn holders_do_not_get_in_the_way_of_a_load(mysql: &MySql) {
    let job = job(mysql.url(), "busy", 16, 2);
    let drop_tables = || {
        let began = Instant::now();
        mysql.sql("DROP TABLE ids.snowmint_records, ids.snowmint_identity");
        let has_tables = || mysql.sql("SHOW TABLES FROM ids").lines().count() == 2;
        wait_until("a holder has made the tables in the end", has_tables);
        began.elapsed()
    };
    // The holder that made the tables waits too, even before its first renewal.
    let mut holders = Vec::from([job.start()]);
    assert!(drop_tables() > Duration::from_millis(1400), "it did not wait for a dump");
    holders[0].mint_a_while();
    holders.extend([(); 3].map(|()| job.start()));
    let pause_before = |sql: String, word| sql.replace(word, &format!("DO SLEEP(0.15); {word}"));
    let dump = ["CREATE TABLE", "\nLOCK TABLES"].into_iter().fold(mysql.dump(), pause_before);
    for _ in 0..5 {
        mysql.sql(&dump);
        holders.iter().for_each(Worker::mint_a_while);
        lease_at(&mysql.url()).unwrap();
    }
    drop_tables();
    holders.iter().for_each(Worker::mint_a_while);
    finish_with_no_duplicates(holders);
}

fn every_case(flavor: Flavor) {
    let mut primary = MySql::start_with(flavor, &MySql::replicating(flavor, "--server-id=1"));
    let mut replica = MySql::start_empty(flavor, &MySql::replicating(flavor, "--server-id=2"));
    replica.follow(&primary);
    for emptying in ["TRUNCATE ids.snowmint_records", "DROP TABLE ids.snowmint_records"] {
        an_emptied_table_repeats_nothing(&primary, emptying);
    }
    a_fail_over_to_a_replica_that_missed_commits_repeats_nothing(&mut primary, &replica);
    a_restart_lifts_only_if_commits_are_not_flushed(&mut replica);
}

/// Starts three holders and stops them, so that no holder can notice a loss before the newcomers come.
fn three_stopped_holders(job: &Job) -> Vec<Worker> {
    let holders = Vec::from([(); 3].map(|()| job.start()));
    holders.iter().for_each(|holder| holder.signal(libc::SIGSTOP));
    holders
}

/// The holders then go on with what they were granted, and claim again.
fn three_newcomers_repeat_nothing(job: &Job, mut workers: Vec<Worker>) {
    let newcomers = [(); 3].map(|()| job.start());
    workers.iter().for_each(|holder| holder.signal(libc::SIGCONT));
    wait_until("every holder has noticed", || workers.iter().all(|it| it.lost_nodes() > 0));
    workers.iter().for_each(Worker::mint_a_while);
    // A duplicate needs the right timing, so check the cause too.
    assert!(newcomers.iter().all(Worker::has_led), "{} was not lifted", job.namespace);
    workers.extend(newcomers);
    finish_with_no_duplicates(workers);
}

fn an_emptied_table_repeats_nothing(mysql: &MySql, emptying: &str) {
    let job = job(mysql.url(), emptying, 6, 10);
    let holders = three_stopped_holders(&job);
    mysql.sql(emptying);
    three_newcomers_repeat_nothing(&job, holders);
}

/// The replica has missed some claims of one namespace, the whole of another, and even the tables of a third.
fn a_fail_over_to_a_replica_that_missed_commits_repeats_nothing(
    primary: &mut MySql,
    replica: &MySql,
) {
    let proxy = Proxy::to(primary.server.port());
    let url = |database| format!("mysql://root@127.0.0.1:{}/{database}", proxy.port());
    let jobs = [("ids", "some"), ("ids", "all"), ("other", "tables")];
    let jobs = jobs.map(|(database, namespace)| job(url(database), namespace, 8, 20));
    primary.sql("CREATE DATABASE other");
    let mut survivor = jobs[0].start_with_full_term();
    replica.catch_up(primary);
    let records = "SELECT count(*) FROM ids.snowmint_records WHERE name = 'nodes/some/0'";
    assert_eq!(replica.sql(records), "1", "a swap was not replicated");
    assert_refused(lease_at(&replica.url()), Unavailable, "read-only");

    replica.sql("STOP REPLICA");
    let holders = jobs.each_ref().map(three_stopped_holders);
    primary.server.kill();
    // Servers can share an id, as when both were set up from one file.
    replica.sql("SET GLOBAL read_only = 0, GLOBAL server_id = 1");
    replica.sql("SET GLOBAL sql_safe_updates = 1");
    proxy.lead_to(replica.server.port());

    let node = survivor.node();
    for (job, holders) in jobs.iter().zip(holders) {
        three_newcomers_repeat_nothing(job, holders);
    }
    assert_eq!((survivor.node(), survivor.lost_nodes()), (node, 0));
    survivor.finish();
}

fn a_restart_lifts_only_if_commits_are_not_flushed(mysql: &mut MySql) {
    let lift_after_a_claim = |mysql: &MySql| lift_after_a_claim(mysql, &mysql.url());
    mysql.sql("RESET REPLICA ALL");
    for (setting, lifts) in [
        (["--sync-binlog=1", "--innodb-flush-log-at-trx-commit=2"], true),
        (["--sync-binlog=0", "--innodb-flush-log-at-trx-commit=1"], true),
        (["--sync-binlog=1", "--innodb-flush-log-at-trx-commit=1"], false),
    ] {
        mysql.server.restart_with(&setting);
        let before = lift_after_a_claim(mysql);
        // The time of a start is in whole seconds, and unflushed commits are written each second.
        sleep(Duration::from_millis(1500));
        assert_eq!(lift_after_a_claim(mysql), before, "{setting:?} lifts with no restart");
        mysql.server.restart_with(&[]);
        assert_eq!(lift_after_a_claim(mysql) > before, lifts, "{setting:?}");
    }
}
