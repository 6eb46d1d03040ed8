//! `snowmint_next_id()` beside the usual function of the time and `nextval`, in a real PostgreSQL.
//!
//! `cargo bench --bench in_database --features cli`

#[path = "../tests/support/servers.rs"]
mod servers;

use std::{process::Command, thread, time::Instant};

use servers::{Postgres, find, run};

/// In its fastest form: one expression, and no `numeric`.
const USUAL: &str = "CREATE SEQUENCE numbers;
    CREATE FUNCTION usual() RETURNS bigint LANGUAGE plpgsql AS $$ BEGIN
      RETURN (floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - 1767225600000) << 22 | nextval('numbers') % 4096;
    END $$";
const FUNCTIONS: [&str; 2] = ["snowmint_next_id", "usual"];
const ROUNDS: usize = 7;
const ROWS: u32 = 300_000;

fn main() {
    let postgres = Postgres::start_with(&["synchronous_commit=off", "jit=off"]);
    let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
    postgres.psql(&run(command.args(["sql", "--mint", "--node", "1", "--store", &postgres.url()])));
    postgres.psql(&format!("{USUAL}; CREATE TABLE orders (id bigint)"));
    let distinct =
        format!("SELECT count(DISTINCT snowmint_next_id()) FROM generate_series(1, {ROWS})");
    assert_eq!(postgres.psql(&distinct), ROWS.to_string());

    let calls = |function: &str| {
        let began = Instant::now();
        postgres.psql(&format!(
            "SELECT count({function}()) FROM (SELECT generate_series(1, {ROWS})) AS rows"
        ));
        began.elapsed().as_secs_f64() * 1e6 / f64::from(ROWS)
    };
    compare("a call, of many in one statement", || FUNCTIONS.map(calls));
    compare("an INSERT of one row", || insert_us(&postgres, 5000, ""));
    compare("the same, each in a new tick", || insert_us(&postgres, 300, "\\sleep 1 ms"));

    let sleeper = "FROM pg_stat_activity WHERE wait_event = 'PgSleep'";
    thread::scope(|threads| {
        let long = "SELECT snowmint_next_id(); SELECT pg_sleep(600)";
        threads.spawn(|| postgres.client("psql", "postgres").args(["--command", long]).output());
        while postgres.psql(&format!("SELECT 1 {sleeper}")).is_empty() {}
        compare("an INSERT, beside a long transaction", || insert_us(&postgres, 5000, ""));
        postgres.psql(&format!("SELECT pg_cancel_backend(pid) {sleeper}"));
    });
}

/// The mean time of one statement with each function, as pgbench measures it. The two take turns
/// in one session, so that a change in the machine's speed falls on both.
fn insert_us(postgres: &Postgres, turns: u32, between: &str) -> [f64; 2] {
    let inserts =
        FUNCTIONS.map(|function| format!("INSERT INTO orders VALUES ({function}());\n{between}\n"));
    postgres.server.write("insert.sql", &inserts.concat());
    let mut pgbench = postgres.server.command(&find("pgbench", "postgresql"));
    pgbench.args([
        "--no-vacuum",
        "--protocol=prepared",
        "--report-per-command",
        "--file=insert.sql",
    ]);
    let report = run(pgbench.arg(format!("--transactions={turns}")).arg(postgres.url()));
    FUNCTIONS.map(|function| {
        let line = report.lines().find(|line| line.contains(function)).unwrap();
        line.split_whitespace().next().unwrap().parse::<f64>().unwrap() * 1000.0
    })
}

/// Prints the round whose ratio is the median.
fn compare(work: &str, microseconds: impl Fn() -> [f64; 2]) {
    let mut rounds = [(); ROUNDS].map(|()| microseconds());
    rounds.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    let [ours, usual] = rounds[ROUNDS / 2];
    println!("{work}: {ours:.2} µs, against {usual:.2} µs ({:.2}×)", ours / usual);
}
