//! IDs through sqlx: on SQLite, and with the `postgres` feature on a real PostgreSQL server.

#[cfg(feature = "postgres")]
#[path = "../../../tests/support/servers.rs"]
mod servers;

use snowmint::{Id, Layout};
use sqlx::{Connection, query, query_as, query_scalar};

snowmint::typed_id! { struct BrowserId: Layout::JS_SAFE; }

/// A macro, since a function would need a bound for every type on every driver.
macro_rules! assert_ids_are_bigints {
    ($database:expr) => {
        let table = "CREATE TABLE ids (plain BIGINT PRIMARY KEY, typed BIGINT, absent BIGINT)";
        query(table).execute($database).await.unwrap();
        let row = (Id::MAX, BrowserId::MAX, None::<Id>);
        let insert = query("INSERT INTO ids VALUES ($1, $2, $3)");
        insert.bind(row.0).bind(row.1).bind(row.2).execute($database).await.unwrap();

        let numbers: (i64, i64, Option<i64>) =
            query_as("SELECT * FROM ids").fetch_one($database).await.unwrap();
        assert_eq!(numbers, (i64::MAX, (1 << 53) - 1, None));
        assert_eq!(row, query_as("SELECT * FROM ids").fetch_one($database).await.unwrap());

        for (select, cause) in [
            ("SELECT -typed FROM ids", "never negative"),
            ("SELECT plain FROM ids", "53 bits"),
            ("SELECT 1.5", "mismatched types"),
            ("SELECT absent FROM ids", "null"),
        ] {
            let read = query_scalar::<_, BrowserId>(select).fetch_one($database).await;
            let message = read.expect_err(select).to_string();
            assert!(message.to_lowercase().contains(cause), "{select}: {message}");
        }
    };
}

#[tokio::test]
async fn sqlite_holds_ids() {
    let mut database = sqlx::SqliteConnection::connect("sqlite::memory:").await.unwrap();
    assert_ids_are_bigints!(&mut database);
}

#[cfg(feature = "postgres")]
#[tokio::test]
async fn postgres_holds_ids_and_arrays_of_them() {
    let server = servers::Postgres::start();
    let mut database = sqlx::PgConnection::connect(&server.url()).await.unwrap();
    assert_ids_are_bigints!(&mut database);

    let select = query_as("SELECT array_agg(typed), $1::text FROM ids WHERE plain = ANY($1)");
    let select = select.bind(vec![Id::default(), Id::MAX]);
    let found: (Vec<BrowserId>, String) = select.fetch_one(&mut database).await.unwrap();
    assert_eq!(found, (vec![BrowserId::MAX], "{0,9223372036854775807}".into()));

    let negative = query_scalar::<_, Vec<Id>>("SELECT ARRAY[1, -1]::bigint[]");
    let message = negative.fetch_one(&mut database).await.unwrap_err().to_string();
    assert!(message.contains("never negative"), "{message}");
}
