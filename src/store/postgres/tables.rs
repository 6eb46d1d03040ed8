//! Making the two tables.

use super::connection::Connection;
use crate::store::remote::Failure;

/// The statements that make the tables. `IF NOT EXISTS` alone fails when two run it at once.
pub(super) async fn creation(_: &Connection) -> Result<String, Failure> {
    let lock = i64::from_be_bytes(*b"snowmint");
    Ok(format!("SELECT pg_advisory_xact_lock({lock}); {}", include_str!("schema.sql")))
}
