//! Reading and repairing a whole namespace in PostgreSQL.

use std::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use super::{
    connection::Connection,
    sql::{self, HAS_TABLES, held, history_row, text, unix_ms},
};
use crate::{
    layout::millis,
    store::{
        protocol::{Change, History, Namespace},
        remote::{DEFAULT_TERM, Failure},
    },
};

pub(super) async fn names(connection: &Connection) -> Result<Vec<String>, Failure> {
    if !has_tables(connection).await? {
        return Ok(Vec::new());
    }
    let mut names = connection.query("SELECT namespace FROM snowmint_namespaces").await?;
    names.retain(|name| Namespace::new(name).is_ok());
    Ok(names)
}

pub(super) async fn read(
    connection: &Connection,
    namespace: &Namespace,
) -> Result<Vec<String>, Failure> {
    if !has_tables(connection).await? {
        return Ok(Vec::new());
    }
    let mut reply = connection.query(&sql::header(namespace)).await?;
    // Another format may have other columns.
    if reply.get(1) == Some(&sql::FORMAT.to_string()) {
        let history = history(connection, namespace).await?;
        let lift_and_reach =
            history.map_or([0, millis(DEFAULT_TERM)], |it| [it.lift.0, it.greatest_term_ms]);
        reply.extend(lift_and_reach.map(|number| number.to_string()));
        let (expiry, namespace) = (unix_ms("expiry"), text(namespace.as_str()));
        let nodes = format!(
            "SELECT node, mark, coalesce({expiry}::text, ''), coalesce(holder, '')
             FROM snowmint_nodes WHERE namespace = {namespace}"
        );
        reply.extend(connection.query(&nodes).await?);
    }
    Ok(reply)
}

pub(super) async fn change(
    connection: &Connection,
    namespace: &Namespace,
    change: &Change,
) -> Result<bool, Failure> {
    let (name, history_row, held) = (text(namespace.as_str()), history_row(namespace), held());
    let no_owner = "token = NULL, holder = NULL, expiry = NULL";
    // Each change has the rows that it is about, and the condition under which one is in the way.
    let mut rows = format!("namespace = {name}");
    let in_the_way = match change {
        Change::Free { node, expiry } => {
            rows += &format!(" AND node = {}", node.0);
            format!("{} <> {}", unix_ms("expiry"), expiry.0)
        }
        Change::Reset { only, to, .. } => {
            rows += &format!(" AND mark > {}", to.0);
            rows.extend(only.map(|node| format!(" AND node = {}", node.0)));
            held
        }
        Change::Drop => held,
    };
    let allowed = format!("NOT EXISTS (SELECT FROM snowmint_nodes WHERE {rows} AND {in_the_way})");
    let writes = match *change {
        Change::Free { .. } => {
            format!("UPDATE snowmint_nodes SET {no_owner} WHERE {rows} AND {allowed}")
        }
        Change::Reset { to, latest, now, .. } => {
            let mut writes = String::new();
            if let Some(mut history) = history(connection, namespace).await? {
                let old = text(&history.to_string());
                history.reset(now, latest);
                let new = text(&history.to_string());
                writes = format!(
                    "UPDATE snowmint_namespaces SET layout = {new}
                     WHERE namespace = {history_row} AND layout = {old} AND {allowed};"
                );
            }
            format!(
                "{writes} UPDATE snowmint_nodes SET floor = {0}, mark = {0}, {no_owner} WHERE {rows} AND {allowed}",
                to.0
            )
        }
        Change::Drop => format!(
            "DELETE FROM snowmint_nodes WHERE {rows} AND {allowed};
             DELETE FROM snowmint_namespaces WHERE namespace IN ({name}, {history_row})
               AND NOT EXISTS (SELECT FROM snowmint_nodes WHERE {rows})"
        ),
    };
    // The two locks hold back claims and renewals until the commit.
    let statements = format!(
        "SELECT FROM snowmint_namespaces WHERE namespace = {name} FOR UPDATE;
         SELECT FROM snowmint_nodes WHERE {rows} FOR UPDATE;
         {writes};
         SELECT {allowed}"
    );
    let done = connection.query(&sql::transaction(&statements)).await?;
    connection.check_replicated()?;
    Ok(done == ["t"])
}

async fn has_tables(connection: &Connection) -> Result<bool, Failure> {
    Ok(connection.query(&format!("SELECT {HAS_TABLES}")).await? == ["t"])
}

async fn history(
    connection: &Connection,
    namespace: &Namespace,
) -> Result<Option<History>, Failure> {
    let texts = connection.query(&sql::history(namespace)).await?;
    Ok(texts.first().and_then(|text| History::parse(text)))
}
