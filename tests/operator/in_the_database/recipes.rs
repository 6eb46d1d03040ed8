//! The SQL in `docs/databases.md`, run as it is written.

use snowmint::Layout;

use super::{false_clock, now_ms, set_up};
use crate::{Place, servers::Postgres};

/// The page's block of SQL that has these words.
fn recipe(words: &str) -> &'static str {
    let blocks = include_str!("../../../docs/databases.md").split("```sql\n").skip(1);
    let mut blocks = blocks.map(|block| block.split_once("```").unwrap().0);
    blocks.find(|block| block.contains(words)).unwrap()
}

#[test]
fn yesterdays_rows_come_from_the_key_of_one_partition() {
    const NOON_ON_2027_02_01: i64 = 1_801_483_200;
    let postgres = false_clock::start(NOON_ON_2027_02_01 - (now_ms() / 1000).cast_signed(), 1);
    let directory = tempfile::tempdir().unwrap();
    let place = Place { layout: Layout::CLASSIC, ..Place::directory(directory.path()) };
    postgres.psql(&place.ok("sql --mint --node 45"));
    postgres.psql(recipe("PARTITION BY"));
    // The first and the last ID of the 31st of January, each with its neighbour, and a new one.
    let edges = "SELECT snowmint_first_id(day) + step
        FROM unnest('{2027-01-31 00:00Z, 2027-02-01 00:00Z}'::timestamptz[]) AS day, generate_series(-1, 0) AS step";
    postgres.psql(&format!("INSERT INTO orders (id) {edges}; INSERT INTO orders DEFAULT VALUES"));
    assert_eq!(postgres.psql("SELECT count(*) FROM orders_2027_02"), "2");

    let (yesterday, settings) =
        (recipe("current_date"), "SET timezone = 'UTC'; SET enable_seqscan = off");
    let rows = postgres.psql(&format!("{settings}; {yesterday}"));
    let mut times = Vec::from_iter(rows.lines().map(|row| row.split_once('|').unwrap().1));
    times.sort_unstable();
    assert_eq!(times, ["2027-01-31 00:00:00+00", "2027-01-31 23:59:59.999+00"]);
    let plan = postgres.psql(&format!("{settings}; EXPLAIN {yesterday}"));
    assert!(plan.contains("orders_2027_01_pkey") && !plan.contains("orders_2027_02"), "{plan}");
}

#[test]
fn lastval_is_the_key_unless_a_later_default_has_a_sequence() {
    let postgres = Postgres::start();
    set_up(&postgres, "classic");
    for (other_column, is_the_key) in [("bigint", "t"), ("bigserial", "f")] {
        let answer = postgres.psql(&format!(
            "CREATE TEMP TABLE orders (id bigint DEFAULT snowmint_next_id(), other {other_column});
             INSERT INTO orders DEFAULT VALUES; SELECT id = lastval() FROM orders"
        ));
        assert_eq!(answer, is_the_key);
    }
}
