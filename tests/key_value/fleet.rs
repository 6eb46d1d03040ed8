//! What every store must bear: crowds, kills, pauses, outages, restarts and repairs.

use std::time::Duration;

use snowmint::{
    Generator, Layout,
    store::{Repair, StoreErrorKind},
};

use crate::{
    assert_refused, cases, job,
    on_key_value::OnKeyValue,
    proxy::Proxy,
    rolling_deploy,
    samples::a_stored_sample_of_format_1_opens,
    scenarios::on_every_server,
    wait_until,
    worker::{Job, Worker, assert_no_duplicates, finish_with_no_duplicates},
};

on_every_server! {
    alone: a_wrong_clock_is_refused_and_changes_nothing,
    alone: thirty_two_processes_claim_at_once,
    beside_others: the_default_term_rides_out_twenty_silent_seconds,
    beside_others: a_longer_silence_gives_errors_and_then_recovery,
    beside_others: killed_holders_are_replaced,
    beside_others: a_holder_stopped_past_its_term_resumes_without_its_node,
    beside_others: a_dead_holders_node_is_freed_and_its_namespace_dropped,
    alone: a_crash_of_the_server_repeats_nothing_and_costs_no_lead,
    alone: holders_notice_that_every_record_has_gone,
    alone: a_newcomer_who_came_before_a_loss_was_noticed_is_lifted_too,
    alone: a_holder_notices_an_older_record,
    alone: the_last_release_shares_the_store,
    alone: a_stored_sample_of_format_1_opens,
}

fn a_wrong_clock_is_refused_and_changes_nothing(server: &OnKeyValue) {
    let wrong = Job { clock_ahead_ms: 3_600_000, ..Job::new(server.url(), 1) }.try_start();
    let failure = wrong.failure().unwrap();
    assert!(failure.contains("ClockSkew"), "{failure}");
    assert_eq!(server.store().namespaces(), Ok(Vec::new()));
    if let OnKeyValue::MySql(mysql) = server {
        assert_eq!(mysql.sql("SHOW TABLES FROM ids"), "");
    }
}

/// The server is empty, so they also race to make the tables and the namespace.
fn thirty_two_processes_claim_at_once(server: &OnKeyValue) {
    let job = Job::new(server.url(), 32);
    let workers = cases::fill_the_pool_at_once(&job);
    assert!(!workers.iter().any(Worker::has_led), "a first start cost a lead");
    let late = Job { claim_timeout: Duration::from_secs(2), ..job }.try_start();
    assert!(late.failure().unwrap().contains("PoolFull"), "{:?}", late.failure());
    finish_with_no_duplicates(workers);
    let records = server.store().list("default").unwrap();
    assert!(records.len() == 32 && records.iter().all(|record| record.holder().is_none()));
}

fn the_default_term_rides_out_twenty_silent_seconds(server: &OnKeyValue) {
    let proxy = Proxy::to(server.server().port());
    let job = job(server.url(), "silence", 2, 30);
    cases::ride_out_twenty_silent_seconds(&job, &proxy, server.url_through(proxy.port()));
}

fn a_longer_silence_gives_errors_and_then_recovery(server: &OnKeyValue) {
    let proxy = Proxy::to(server.server().port());
    let job = job(server.url(), "outage", 1, 3);
    cases::outlast_a_silence(&job, &proxy, server.url_through(proxy.port()));
}

/// A lease ends when the store's clock has reached its mark. So only a successor whose own clock is
/// slow depends on the floor.
fn killed_holders_are_replaced(server: &OnKeyValue) {
    let job = job(server.url(), "kills", 2, 8);
    let mut workers = Vec::from([job.start(), job.start()]);
    for clock_ahead_ms in [-3500, 0] {
        workers.iter().rev().take(2).for_each(|holder| holder.signal(libc::SIGKILL));
        let left_behind = server.store().list("kills").unwrap();
        for successor in cases::fill_the_pool_at_once(&Job { clock_ahead_ms, ..job.clone() }) {
            let (node, first_time) = successor.minted()[0];
            let mark = left_behind[node as usize].mark_unix_ms();
            assert!(first_time > mark, "node {node} starts at {first_time}, under its mark {mark}");
            workers.push(successor);
        }
    }
    assert_no_duplicates(&workers);
}

fn a_holder_stopped_past_its_term_resumes_without_its_node(server: &OnKeyValue) {
    let job = job(server.url(), "pause", 1, 3);
    let first = job.start();
    first.signal(libc::SIGSTOP);
    let mut second = job.start();
    first.signal(libc::SIGCONT);
    wait_until("the first learns that its node has gone", || {
        first.refusals().iter().any(|refusal| refusal.contains("PoolFull"))
    });
    assert!(first.time() < second.minted()[0].1);

    second.finish();
    first.mint_past(second.time());
    finish_with_no_duplicates([first, second]);
}

fn a_dead_holders_node_is_freed_and_its_namespace_dropped(server: &OnKeyValue) {
    let (store, name) = (server.store(), "Repair's");
    let dead = job(server.url(), name, 1, 600).start();
    let mark = || store.list(name).unwrap()[0].mark_unix_ms();
    wait_until("it has its full term", || mark() > dead.time() + 500_000);
    dead.signal(libc::SIGKILL);
    assert_refused(store.plan_repair(name, Repair::DropNamespace), StoreErrorKind::InUse, "node 0");
    store.plan_repair(name, Repair::FreeNode(0)).unwrap().apply().unwrap();
    assert!(store.plan_repair(name, Repair::ResetMarks(None)).unwrap().is_empty());
    assert!(mark() > dead.time() + 500_000);

    store.plan_repair(name, Repair::DropNamespace).unwrap().apply().unwrap();
    assert!(!store.namespaces().unwrap().contains(&name.into()));
    let ids = Generator::builder(Layout::TWITTER).node(0).store(store).namespace(name).build();
    assert_eq!(ids.unwrap().health().lead(), Duration::ZERO);
}

fn a_crash_of_the_server_repeats_nothing_and_costs_no_lead(server: &mut OnKeyValue) {
    let job = job(server.url(), "restart", 8, 4);
    let mut workers = Vec::from([(); 3].map(|()| job.start()));
    server.crash_and_restart();
    let newcomer = job.start();
    // Only a grant from the new server reaches so far.
    workers.iter().for_each(|worker| worker.mint_past(newcomer.minted()[0].1 + 4000));
    assert!(!newcomer.has_led());
    workers.push(newcomer);
    finish_with_no_duplicates(workers);
}

/// No identity shows this loss, so the newcomers must come after a holder's next renewal.
fn holders_notice_that_every_record_has_gone(server: &OnKeyValue) {
    let job = job(server.url(), "gone", 6, 6);
    let mut workers = Vec::from([(); 3].map(|()| job.start()));
    server.wipe();
    wait_until("every holder has noticed", || workers.iter().all(|it| it.lost_nodes() > 0));
    workers.extend([(); 3].map(|()| job.start()));
    workers[5].mint_a_while();
    assert!(workers[5].has_led());
    finish_with_no_duplicates(workers);
}

/// The first holder's IDs lead the clock, so the newcomer's would reach them seconds after it is
/// known that the records are gone.
fn a_newcomer_who_came_before_a_loss_was_noticed_is_lifted_too(server: &OnKeyValue) {
    let job = job(server.url(), "lead", 2, 18);
    let leader = job.start_with_full_term();
    server.wipe();
    let after_jump =
        || leader.minted().windows(2).find(|it| it[1].1 > it[0].1 + 9000).map(|it| it[1].1);
    wait_until("a first loss has given it a lead", || after_jump().is_some());
    // It reports the second loss only if its lease outlasts the pause.
    job.wait_for_full_term(&leader);
    leader.signal(libc::SIGSTOP);
    let first_ahead = after_jump().unwrap();

    server.wipe();
    let newcomer = job.start();
    assert!(newcomer.node() == leader.node() && !newcomer.has_led());
    leader.signal(libc::SIGCONT);
    newcomer.mint_past(first_ahead + 500);
    wait_until("it leads the clock", || newcomer.has_led());
    finish_with_no_duplicates([leader, newcomer]);
}

/// Rows that are put back leave the identity as it is. A Lease cannot be put back in that way.
fn a_holder_notices_an_older_record(server: &OnKeyValue) {
    let OnKeyValue::MySql(mysql) = server else { return };
    let rows = "ids.snowmint_records WHERE name LIKE 'nodes/older/%'";
    let back_up = format!("CREATE TABLE ids.copy AS SELECT * FROM {rows}");
    let restore = format!(
        "BEGIN; DELETE FROM {rows}; INSERT INTO ids.snowmint_records SELECT * FROM ids.copy; COMMIT"
    );
    let job = job(server.url(), "older", 8, 9);
    cases::notice_an_older_record(&job, || mysql.sql(&back_up), || mysql.sql(&restore));
}

fn the_last_release_shares_the_store(server: &OnKeyValue) {
    rolling_deploy::run_on(&server.url());
}
