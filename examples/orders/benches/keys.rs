//! A million rows into SQLite, keyed by each kind of ID: `cargo bench -p orders --bench keys`.
//!
//! Each key gets its best table: IDs are the row ID, and UUIDs are 16 bytes in a table without
//! one. The keys are made before the clock starts.

use std::time::Instant;

use snowmint::{Generator, Id, Layout};
use sqlx::{
    ConnectOptions, Connection, Encode, QueryBuilder, Sqlite, Type,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use uuid::Uuid;

const ROWS: usize = 1_000_000;
const ROWS_PER_COMMIT: usize = 10_000;
const ITEM: &str = "twenty bytes of item";

const BY_INTEGER: &str = "CREATE TABLE orders (id INTEGER PRIMARY KEY, item TEXT)";
const BY_BLOB: &str = "CREATE TABLE orders (id BLOB PRIMARY KEY, item TEXT) WITHOUT ROWID";

async fn insert<K>(name: &str, table: &'static str, keys: &[K]) -> sqlx::Result<()>
where
    K: for<'q> Encode<'q, Sqlite> + Type<Sqlite>,
{
    // Not the system's temporary directory, which may be in memory.
    let directory = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let file = directory.path().join("orders.db");
    let options = SqliteConnectOptions::new().filename(&file).create_if_missing(true);
    let options = options.journal_mode(SqliteJournalMode::Wal);
    let mut database = options.synchronous(SqliteSynchronous::Normal).connect().await?;
    sqlx::query(table).execute(&mut database).await?;

    let start = Instant::now();
    for keys in keys.chunks(ROWS_PER_COMMIT) {
        let mut statement = QueryBuilder::new("INSERT INTO orders ");
        statement.push_values(keys, |mut row, key| {
            row.push_bind(key).push_bind(ITEM);
        });
        // A repeated key would fail here.
        let inserted = statement.build().execute(&mut database).await?;
        assert_eq!(inserted.rows_affected(), keys.len() as u64);
    }
    // Closing moves what is left in the log into the file.
    database.close().await?;
    let (seconds, bytes) = (start.elapsed().as_secs_f64(), file.metadata()?.len());
    println!("{name:<10} {seconds:>7.2} s {:>7.1} MB", bytes as f64 / 1e6);
    Ok(())
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("{ROWS} rows, {ROWS_PER_COMMIT} a commit; WAL, synchronous=NORMAL, the default cache");
    let mut ids = vec![Id::default(); ROWS];
    Generator::new(Layout::CLASSIC, 1)?.fill(&mut ids)?;
    insert("snowmint", BY_INTEGER, &ids).await?;

    for (name, make) in [("UUID v7", Uuid::now_v7 as fn() -> Uuid), ("UUID v4", Uuid::new_v4)] {
        let uuids: Vec<Vec<u8>> = (0..ROWS).map(|_| make().as_bytes().into()).collect();
        insert(name, BY_BLOB, &uuids).await?;
    }
    Ok(())
}
