//! The server's identity: a text that changes when commits may have been lost.
//!
//! It is a list of `name=value` parts. A managed server may refuse some of the functions, so each
//! connection finds out which parts it can read.

use tokio_postgres::Error;

use super::{connection::Connection, sql::unix_ms};
use crate::layout::UnixMs;

const TIMELINE: &str = "substr(pg_walfile_name(pg_current_wal_lsn()), 1, 8)";

/// The part that holds the server's start time if it has replayed its log since, and otherwise 0.
const RECOVERED: &str = "recovered";

/// Each part's name, and the expressions for it, of which the first that works is used.
const PARTS: [&[(&str, &str)]; 5] = [
    // Another cluster, as after a dump and restore or a move by logical replication.
    &[("system", "(pg_control_system()).system_identifier")],
    // A promotion, or a restore to a point in time. The second also changes at a plain restart.
    &[("timeline", TIMELINE), ("started", "extract(epoch FROM pg_postmaster_start_time())")],
    // A crash, or a base backup or a standby that was simply started.
    &[(
        RECOVERED,
        "CASE WHEN pg_last_wal_replay_lsn() IS NULL THEN 0 ELSE ceil(extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint END",
    )],
    // A copy that was made with TEMPLATE.
    &[("database", "(SELECT oid FROM pg_database WHERE datname = current_database())")],
    // A truncated or recreated table.
    &[
        ("table", "pg_relation_filenode('snowmint_nodes')"),
        ("oid", "'snowmint_nodes'::regclass::oid"),
    ],
];

/// An SQL expression for the identity. The tables must exist, and the server must be a primary.
pub(super) async fn expression(connection: &Connection) -> Result<String, Error> {
    let part = |&(name, value): &(&str, &str)| format!("'{name}=' || {value}");
    let joined = |parts: Vec<String>| format!("concat_ws(',', '', {})", parts.join(", "));
    let usual = joined(PARTS.iter().map(|choices| part(&choices[0])).collect());
    if select(connection, &usual).await?.is_some() {
        return Ok(usual);
    }
    let mut parts = Vec::from([String::from("NULL")]);
    for choices in PARTS {
        for choice in choices.iter().map(part) {
            if select(connection, &choice).await?.is_some() {
                parts.push(choice);
                break;
            }
        }
    }
    Ok(joined(parts))
}

/// What a server's identity says, beside the one that was recorded.
pub(super) struct Change {
    /// Commits may have been lost at any time until now.
    pub(super) is_loss: bool,
    /// Commits from before this time may have been lost. Nothing that was lost came after the
    /// server's start, so a claim that is made a term later has no lead.
    pub(super) recovered_at: Option<UnixMs>,
    /// The text to record.
    pub(super) identity: String,
}

/// Two roles or two releases may read different parts, so only those that both have are compared.
pub(super) fn compare(recorded: &str, seen: &str) -> Change {
    let mut all = Vec::from_iter(parts(recorded));
    let (mut is_loss, mut recovered_at) = (false, None);
    for (name, value) in parts(seen).filter(|part| parts(recorded).all(|other| other != *part)) {
        let old = all.extract_if(.., |(other, _)| *other == name).next();
        match name {
            RECOVERED => recovered_at = value.parse().ok().filter(|ms| *ms > 0).map(UnixMs),
            _ => is_loss |= old.is_some(),
        }
        all.push((name, value));
    }
    let merged = || all.iter().map(|(name, value)| format!(",{name}={value}")).collect();
    Change { is_loss, recovered_at, identity: if is_loss { seen.into() } else { merged() } }
}

fn parts(identity: &str) -> impl Iterator<Item = (&str, &str)> {
    identity.split(',').filter_map(|part| part.split_once('='))
}

/// For a namespace with no history, which may itself have been lost: a time by which the server's
/// last promotion was over. `None` unless that was since it started, and recent.
///
/// A promotion asks for a checkpoint, so any checkpoint of the present timeline began after it.
/// One that began far along the log is a later, routine one, and the promotion is then long past.
pub(super) async fn promoted_by(connection: &Connection) -> Result<Option<UnixMs>, Error> {
    let timeline = format!("('x' || {TIMELINE})::bit(32)::bigint");
    let time = unix_ms(&format!(
        "CASE WHEN timeline_id = {timeline} THEN least(checkpoint_time + interval '1 second', now()) ELSE now() END"
    ));
    let query = format!(
        "{time} FROM pg_control_checkpoint() WHERE {timeline} > 1 AND redo_lsn - pg_last_wal_replay_lsn() < 1024 * 1024"
    );
    Ok(select(connection, &query).await?.and_then(|time| time.parse().ok()).map(UnixMs))
}

/// The first value of a query. `None` if it has none, or the server does not allow it.
async fn select(connection: &Connection, query: &str) -> Result<Option<String>, Error> {
    // No right, no such function, not supported, and not with the server's settings.
    const REFUSALS: [&str; 4] = ["42501", "42883", "0A000", "55000"];
    match connection.query(&format!("SELECT {query}")).await {
        Err(error) if error.code().is_some_and(|code| REFUSALS.contains(&code.code())) => Ok(None),
        values => Ok(values?.into_iter().next()),
    }
}
