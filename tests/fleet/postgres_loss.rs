//! The ways in which PostgreSQL forgets a grant that it acknowledged.

use std::{thread::sleep, time::Duration};

use snowmint::{Layout, Rollback, store::StoreErrorKind::Unavailable};

use crate::{
    SECRET, assert_refused, assert_works, connect,
    proxy::Proxy,
    servers::Postgres,
    shared, wait_until,
    worker::{Job, Worker, assert_no_duplicates, finish_with_no_duplicates, layout},
};

const TERM: Duration = Duration::from_secs(12);

/// A primary that clients reach through a proxy, as through a cloud's one address, and as a role
/// that has only the documented rights.
struct Cluster {
    primary: Postgres,
    address: Proxy,
}

/// An asynchronous standby, and its link to the primary.
struct Standby(Postgres, Proxy);

impl Cluster {
    fn start() -> Self {
        let primary = Postgres::start_with(&["fsync=off"]);
        primary.psql(&format!(
            "{} CREATE USER ids PASSWORD '{SECRET}';
             GRANT SELECT, INSERT, UPDATE ON snowmint_namespaces, snowmint_nodes TO ids",
            include_str!("../../src/store/postgres/schema.sql")
        ));
        Self { address: Proxy::to(primary.server.port()), primary }
    }

    fn url(&self) -> String {
        format!("postgres://ids:{SECRET}@127.0.0.1:{}/postgres", self.address.port())
    }

    fn job(&self) -> Job {
        Job { term: Some(TERM), ..Job::new(self.url(), 32) }
    }

    /// A standby that has every commit so far, and will get no more.
    fn lagging_standby(&self) -> Standby {
        let link = Proxy::to(self.primary.server.port());
        let standby = self.primary.back_up().follow(link.port());
        let end = self.primary.psql("SELECT pg_current_wal_flush_lsn()");
        wait_until("the standby is in step", || {
            standby.psql(&format!("SELECT pg_last_wal_replay_lsn() >= '{end}'")) == "t"
        });
        link.set_silent(true);
        Standby(standby, link)
    }

    fn fail_over_to(&mut self, Standby(standby, _link): Standby) {
        self.primary.server.stop();
        standby.promote();
        self.replace_with(standby);
    }

    fn replace_with(&mut self, primary: Postgres) {
        self.address.lead_to(primary.server.port());
        self.primary = primary;
    }

    /// Three holders start, and are cut off, so they mint on while `lose` makes the store forget
    /// them. Three newcomers then take the same nodes.
    fn survives(&mut self, lose: impl FnOnce(&mut Self)) {
        let network = Proxy::to(self.address.port());
        let url = self
            .url()
            .replace(&format!(":{}/", self.address.port()), &format!(":{}/", network.port()));
        let forgotten = [(); 3].map(|()| Job { url: url.clone(), ..self.job() }.start());
        network.set_silent(true);
        let nodes = forgotten.each_ref().map(Worker::node);
        lose(self);

        let newcomers = [(); 3].map(|()| self.job().start());
        assert_eq!(newcomers.each_ref().map(Worker::node), nodes, "nothing was lost");
        newcomers[2].mint_a_while();
        assert_no_duplicates(forgotten.iter().chain(&newcomers));
        let first_new = newcomers.iter().map(|worker| worker.minted()[0].1).min().unwrap();
        assert!(forgotten.iter().all(|worker| worker.time() < first_new));

        network.set_silent(false);
        for (worker, node) in forgotten.iter().zip(nodes) {
            wait_until("a forgotten holder has another node", || worker.node() != node);
            wait_until("it has counted the lost one", || worker.lost_nodes() == 1);
        }
        finish_with_no_duplicates(forgotten.into_iter().chain(newcomers));
    }
}

/// A cluster whose namespace has been used.
fn established() -> Cluster {
    let cluster = Cluster::start();
    cluster.job().start().finish();
    cluster
}

#[test]
fn a_standby_that_missed_the_claims_is_promoted() {
    let mut cluster = established();
    let standby = cluster.lagging_standby();
    cluster.survives(|cluster| cluster.fail_over_to(standby));
}

#[test]
fn a_standby_that_missed_even_the_namespace_is_promoted() {
    let mut cluster = Cluster::start();
    let standby = cluster.lagging_standby();
    // Until then, the standby's own start would count as a recovery.
    sleep(TERM);
    cluster.survives(|cluster| cluster.fail_over_to(standby));
}

#[test]
fn a_server_that_hides_its_timeline_is_protected_too() {
    let mut cluster = Cluster::start();
    cluster.primary.psql(
        "REVOKE EXECUTE ON FUNCTION pg_control_system, pg_control_checkpoint, pg_walfile_name, pg_relation_filenode FROM PUBLIC",
    );
    cluster.job().start().finish();
    let standby = cluster.lagging_standby();
    cluster.survives(|cluster| cluster.fail_over_to(standby));
}

#[test]
fn the_database_is_restored_to_a_point_in_time() {
    let mut cluster = established();
    let backup = cluster.primary.back_up();
    cluster.survives(|cluster| {
        cluster.primary.server.stop();
        cluster.replace_with(backup.restore());
    });
}

#[test]
fn a_base_backup_is_simply_started() {
    for mut cluster in [established(), Cluster::start()] {
        let backup = cluster.primary.back_up();
        cluster.survives(|cluster| {
            cluster.primary.server.stop();
            cluster.replace_with(backup.start());
        });
    }
}

#[test]
fn a_standby_is_started_without_its_signal_file() {
    let mut cluster = established();
    let Standby(mut standby, _link) = cluster.lagging_standby();
    cluster.survives(|cluster| {
        cluster.primary.server.stop();
        standby.restart_without_its_signal_file();
        cluster.replace_with(standby);
    });
}

#[test]
fn the_database_is_put_back_from_a_template_copy() {
    let mut cluster = established();
    cluster.primary.psql_in("template1", "CREATE DATABASE copy TEMPLATE postgres");
    cluster.survives(|cluster| {
        for sql in ["DROP DATABASE postgres WITH (FORCE)", "ALTER DATABASE copy RENAME TO postgres"]
        {
            cluster.primary.psql_in("template1", sql);
        }
    });
}

#[test]
fn a_crash_costs_new_claims_a_lead_only_for_a_term_from_the_servers_start() {
    let mut cluster = established();
    let survivor = cluster.job().start_with_full_term();
    cluster.primary.server.restart_with(&[]);
    let started = "SELECT ceil(extract(epoch FROM pg_postmaster_start_time()) * 1000)";
    let lift = cluster.primary.psql(started).parse::<u64>().unwrap() + TERM.as_millis() as u64;
    let early = cluster.job().start();
    assert!((lift..=lift + layout().tick_ms()).contains(&early.minted()[0].1));

    survivor.mint_past(lift + 100);
    let late = cluster.job().start();
    late.mint_a_while();
    assert_eq!((survivor.has_led(), survivor.lost_nodes(), late.has_led()), (false, 0, false));
    finish_with_no_duplicates([survivor, early, late]);
}

#[test]
fn the_nodes_are_truncated() {
    established().survives(|cluster| _ = cluster.primary.psql("TRUNCATE snowmint_nodes"));
}

#[test]
fn both_tables_are_truncated() {
    established().survives(|cluster| {
        cluster.primary.psql("TRUNCATE snowmint_namespaces CASCADE");
        // The first to come is in another namespace, and must not use up the sign of the loss.
        Job { namespace: "other".into(), ..cluster.job() }.start().finish();
    });
}

/// No identity shows this loss, so it is the holders who tell the store.
#[test]
fn both_tables_are_dropped() {
    let postgres = Postgres::start();
    let job = Job { term: Some(TERM), ..Job::new(postgres.url(), 8) };
    let (holder, paused) = (job.start(), job.start());
    paused.signal(libc::SIGSTOP);
    let mark = shared::list(&job.url, "default").unwrap()[1].mark_unix_ms();
    postgres.psql("DROP TABLE snowmint_nodes, snowmint_namespaces");
    wait_until("the holder has claimed again", || holder.has_led());

    let newcomer = job.start();
    assert!(newcomer.node() == 1 && newcomer.minted()[0].1 > mark);
    paused.signal(libc::SIGCONT);
    wait_until("the paused holder has claimed again", || paused.node() == 2);
    finish_with_no_duplicates([holder, paused, newcomer]);
}

/// The owner had expired, and another's claim of its node is among the lost commits.
#[test]
fn an_expired_owner_does_not_survive_a_fail_over() {
    let mut cluster = Cluster::start();
    let job = Job { term: Some(Duration::from_secs(3)), pool: 1, ..cluster.job() };
    let expired = job.start();
    expired.signal(libc::SIGSTOP);
    let standby = cluster.lagging_standby();
    let forgotten = job.start();
    forgotten.signal(libc::SIGSTOP);
    let mark = shared::list(&job.url, "default").unwrap()[0].mark_unix_ms();
    let before = expired.minted().len();
    cluster.fail_over_to(standby);

    expired.signal(libc::SIGCONT);
    expired.mint_past(forgotten.time());
    wait_until("it has counted the lost node", || expired.lost_nodes() == 1);
    assert!(expired.minted()[before + 1..].iter().all(|(_, time)| *time > mark));
}

#[test]
fn twenty_lossy_fail_overs_repeat_no_id_and_survivors_show_no_lead() {
    let mut cluster = Cluster::start();
    let job = Job { term: Some(Duration::from_secs(30)), pool: 64, ..cluster.job() };
    let survivors = [job.start_with_full_term(), job.start_with_full_term()];
    let (mut running, mut ended) = (Vec::<Worker>::new(), Vec::new());
    for round in 0..20 {
        let standby = cluster.lagging_standby();
        let forgotten = [job.start(), job.start()];
        // One is paused, so that it goes on under its old grant when another has its node.
        forgotten[0].signal(libc::SIGSTOP);
        cluster.fail_over_to(standby);
        let newcomer = job.start();
        newcomer.mint_a_while();
        forgotten[0].signal(libc::SIGCONT);
        wait_until("the claims that were lost are made again", || {
            forgotten.iter().all(|worker| worker.lost_nodes() > 0)
        });

        // The last round's processes leave: most of them cleanly, and some by a crash.
        for (index, mut worker) in running.drain(..).enumerate() {
            if index == round % 6 {
                worker.signal(libc::SIGKILL)
            } else {
                worker.finish()
            }
            ended.push(worker);
        }
        running.extend(forgotten.into_iter().chain([newcomer]));
    }
    for (node, survivor) in (0..).zip(&survivors) {
        survivor.mint_a_while();
        assert!(survivor.minted().iter().all(|minted| minted.0 == node));
        assert_eq!((survivor.has_led(), survivor.lost_nodes()), (false, 0));
    }
    assert_no_duplicates(survivors.iter().chain(&running).chain(&ended));
}

#[test]
fn a_first_start_and_a_plain_restart_cost_no_lead() {
    let mut cluster = Cluster::start();
    let starts_on_time = |url: &str, namespace| {
        let builder = shared::builder(url, layout()).unwrap().nodes(..).namespace(namespace);
        let builder = builder.term(Duration::from_secs(4)).rollback(Rollback::Fail);
        let ids = builder.claim_timeout(Duration::from_secs(1)).build().unwrap();
        ids.next_id().unwrap();
        assert_eq!(ids.health().lead(), Duration::ZERO);
    };
    starts_on_time(&cluster.url(), "old");
    cluster.primary.restart_cleanly();
    starts_on_time(&cluster.url(), "old");
    starts_on_time(&cluster.url(), "new");

    // Nor does a first start on a server that started a term ago, and whose promotion was some
    // checkpoints ago.
    let standby = cluster.lagging_standby();
    cluster.fail_over_to(standby);
    sleep(Duration::from_secs(4));
    cluster.primary.psql("CREATE TABLE work AS SELECT generate_series(1, 100000)");
    cluster.primary.psql("CHECKPOINT");
    starts_on_time(&cluster.url(), "newer");
}

#[test]
fn a_cancelled_wait_for_a_synchronous_standby_fails_the_call() {
    let mut postgres = Postgres::start_with(&["client_min_messages=error"]);
    assert_works(&postgres.url());
    postgres.server.restart_with(&["--synchronous_standby_names=absent"]);
    let builder = shared::builder(&postgres.url(), Layout::CLASSIC).unwrap();
    let build = std::thread::spawn(|| builder.nodes(..).claim_timeout(Duration::ZERO).build());
    while !build.is_finished() {
        postgres.psql(
            "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'",
        );
        sleep(Duration::from_millis(50));
    }
    assert_refused(build.join().unwrap(), Unavailable, "synchronous standby was cancelled");
}

#[test]
fn a_standby_is_refused_at_once() {
    let cluster = established();
    assert_refused(connect(&cluster.lagging_standby().0.url()), Unavailable, "needs the primary");
}
