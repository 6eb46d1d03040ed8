//! Which schema has the two tables, and making them.
//!
//! Two pairs of tables in one database are two stores, which hand out the same nodes. A URL that
//! names no schema goes by its role's `search_path`, and so can miss the pair that others use.
//! Such a URL never makes a second pair.

use std::time::Instant;

use tokio_postgres::Error;

use super::{address::Address, connection::Connection, sql::HAS_TABLES};
use crate::store::{
    StoreResult,
    remote::{CALL_LIMIT, Failure, Runtime, on_own_thread},
};

/// The code of the error for tables that are in another schema. PostgreSQL has no class `SM`.
pub(super) const IN_ANOTHER_SCHEMA: &str = "SM001";

/// The other schemas that have a table of the store, or null. The catalog shows them to any role,
/// even one with no right on them.
const OTHER_SCHEMAS: &str = "
    SELECT string_agg(DISTINCT '\"' || nspname || '\"', ' and ')
    FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
    WHERE relname IN ('snowmint_namespaces', 'snowmint_nodes') AND relkind = 'r'
        AND relpersistence <> 't' AND nspname IS DISTINCT FROM current_schema()";

/// The statements that make the tables.
///
/// First starts take turns on a lock of the whole database. So each sees the tables of the one
/// before, in whichever schema, and `IF NOT EXISTS` does not fail as it can when two run it at once.
pub(super) async fn creation(connection: &Connection) -> Result<String, Failure> {
    let lock = i64::from_be_bytes(*b"snowmint");
    let create = if_missing(connection, include_str!("schema.sql"));
    Ok(format!("SELECT pg_advisory_xact_lock({lock}); {create}"))
}

/// The schema in which this connection finds the tables, or else would make them.
pub(super) async fn schema(connection: &Connection) -> Result<Option<String>, Error> {
    let query = "SELECT coalesce(
        (SELECT nspname FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
         WHERE pg_class.oid = to_regclass('snowmint_nodes')),
        current_schema())";
    Ok(connection.query(query).await?.pop())
}

/// As [`schema`], on a connection of its own. It fails where a first claim would refuse to make tables.
pub(super) fn checked_schema(address: &Address) -> StoreResult<Option<String>> {
    on_own_thread(|| {
        let deadline = Instant::now() + CALL_LIMIT;
        Runtime::new(address)?.run(address, deadline, Failure::no_answer(false), async {
            let connection = Connection::open(address).await?;
            // A role with the least rights may not be allowed to run a block.
            if connection.query(&format!("SELECT {HAS_TABLES}")).await? != ["t"] {
                connection.query(&if_missing(&connection, "")).await?;
            }
            Ok(schema(&connection).await?)
        })
    })
}

/// A block that runs `statements` if the connection finds no tables, and may have a pair of its own.
fn if_missing(connection: &Connection, statements: &str) -> String {
    let names_its_schema = connection.names_its_schema();
    // The catalog is read first, because that also refreshes the cache behind `to_regclass`.
    format!(
        "DO $tables$ DECLARE elsewhere text := ({OTHER_SCHEMAS}); BEGIN
             IF {HAS_TABLES} THEN RETURN; END IF;
             IF elsewhere IS NOT NULL AND NOT {names_its_schema} THEN
                 RAISE 'the store''s tables are in the schema %, where this connection does not find them',
                     elsewhere USING ERRCODE = '{IN_ANOTHER_SCHEMA}';
             END IF;
             {statements}
         END $tables$"
    )
}
