//! A holder has found a restore that the server does not show. Its report meets a lock, and it is
//! told to stop.

use std::{
    fs::{self, File},
    process::{Child, Command},
    time::Duration,
};

use tempfile::NamedTempFile;

use crate::{
    servers::{OpenSession, Postgres, signal},
    shared, wait_until,
    worker::{Job, Worker, finish_with_no_duplicates, layout},
};

const TERM: Duration = Duration::from_secs(20);

struct Service {
    process: Child,
    log: NamedTempFile,
}

impl Service {
    fn start(url: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.env_clear().env("SNOWMINT_TERM", format!("{TERM:?}"));
        command.args(["serve", "--listen", "127.0.0.1:0", "--store", url]);
        command.args(["--layout", &layout().to_string()]);
        let log = NamedTempFile::new().unwrap();
        let process = command.stderr(File::create(&log).unwrap()).spawn().unwrap();
        let service = Self { process, log };
        wait_until("the service listens", || service.log().contains("listening"));
        service
    }

    fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

struct Scene {
    /// It is in the backup, and has just had its `SIGTERM`.
    witness: Service,
    /// It is not in the backup, and is paused, so only the witness can show the loss.
    forgotten: Worker,
    forgotten_mark: u64,
    /// It has the namespace's history locked, which stops a report and no other call.
    lock: OpenSession,
}

fn job(postgres: &Postgres) -> Job {
    Job { term: Some(TERM), ..Job::new(postgres.url(), 8) }
}

fn stop_a_witness_in_its_report(postgres: &Postgres) -> Scene {
    let mark = |node: usize| shared::list(&postgres.url(), "default").unwrap()[node].mark_unix_ms();
    let witness = Service::start(&postgres.url());
    postgres.psql("CREATE TABLE copy AS TABLE snowmint_nodes");
    let (saved, forgotten) = (mark(0), job(postgres).start());
    wait_until("it has its full term", || mark(1) > forgotten.time() + 10_000);
    forgotten.signal(libc::SIGSTOP);
    wait_until("the witness has renewed since the backup", || mark(0) > saved);

    let forgotten_mark = mark(1);
    let lock = postgres.open_session(
        "BEGIN; SELECT FROM snowmint_namespaces WHERE namespace LIKE '%history' FOR UPDATE",
    );
    postgres.psql("DELETE FROM snowmint_nodes; INSERT INTO snowmint_nodes TABLE copy");
    wait_until("the report meets the lock", || {
        postgres.psql("SELECT count(*) FROM pg_locks WHERE NOT granted") != "0"
    });
    signal(&witness.process, libc::SIGTERM);
    Scene { witness, forgotten, forgotten_mark, lock }
}

#[test]
fn a_holder_that_stops_reports_the_loss_once_more() {
    let postgres = Postgres::start();
    let Scene { mut witness, forgotten, forgotten_mark, lock } =
        stop_a_witness_in_its_report(&postgres);
    // A statement that went on waiting in the server would commit as soon as the lock is gone.
    wait_until("that report has failed", || {
        postgres.psql("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted");
        witness.log().contains("could not renew")
    });
    drop(lock);
    assert!(witness.process.wait().unwrap().success());

    // The witness's node may be free, so it takes two to be sure of the forgotten holder's.
    let newcomers = [(); 2].map(|()| job(&postgres).start());
    for newcomer in &newcomers {
        assert!(newcomer.minted()[0].1 > forgotten_mark, "no lift, after:\n{}", witness.log());
    }
    assert!(newcomers.iter().any(|newcomer| newcomer.node() == forgotten.node()));
    forgotten.signal(libc::SIGCONT);
    forgotten.mint_a_while();
    finish_with_no_duplicates(newcomers.into_iter().chain([forgotten]));
}

#[test]
fn a_holder_that_cannot_report_the_loss_says_so() {
    let postgres = Postgres::start();
    let mut scene = stop_a_witness_in_its_report(&postgres);
    scene.witness.process.wait().unwrap();
    let log = scene.witness.log();
    assert!(log.contains("the store has lost data, and could not be told"), "{log}");
}
