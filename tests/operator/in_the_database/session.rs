//! A connection that a test can hold in the middle of a transaction or of a call.

use std::{
    io::{BufRead, BufReader, Write},
    process::{Child, ChildStdout, Stdio},
};

use crate::{servers::Postgres, wait_until};

pub struct Session {
    psql: Child,
    output: BufReader<ChildStdout>,
}

impl Session {
    pub fn open(postgres: &Postgres) -> Self {
        let mut psql = postgres.client("psql", "postgres");
        psql.args(["-XqAt", "--set=ON_ERROR_STOP=1"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut psql = psql.spawn().unwrap();
        let output = BufReader::new(psql.stdout.take().unwrap());
        Self { psql, output }
    }

    /// Starts the statements, and does not wait for them.
    pub fn send(&mut self, sql: &str) {
        writeln!(self.psql.stdin.as_ref().unwrap(), "{sql};\n\\echo done").unwrap();
    }

    /// The rows of the statements that were sent, which must succeed.
    #[track_caller]
    pub fn rows(&mut self) -> String {
        let mut rows = String::new();
        while !rows.ends_with("done\n") {
            assert_ne!(self.output.read_line(&mut rows).unwrap(), 0, "a statement failed");
        }
        rows.trim_end_matches("done\n").trim().into()
    }

    #[track_caller]
    pub fn run(&mut self, sql: &str) -> String {
        self.send(sql);
        self.rows()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.psql.kill().unwrap();
        self.psql.wait().unwrap();
    }
}

/// Returns once this many sessions wait for a lock.
pub fn wait_for_blocked(postgres: &Postgres, sessions: usize) {
    let blocked = "SELECT count(*) FROM pg_locks WHERE NOT granted";
    wait_until("they wait for a lock", || postgres.psql(blocked) == sessions.to_string());
}
