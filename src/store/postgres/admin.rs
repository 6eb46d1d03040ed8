//! Reading, repairing and reserving in a namespace in PostgreSQL.

use super::{
    connection::Connection,
    sql::{self, HAS_TABLES, held, history_row, text, unix_ms},
};
use crate::{
    layout::{Tick, millis},
    store::{
        protocol::{Change, History, Namespace, Relabel, Token},
        remote::{DEFAULT_TERM, Failure, token_text},
    },
};

/// Whether a row is that of a reserved node. It has an owner but no expiry, so every release takes
/// it for held. Its holder is the reason, and its floor is the true mark.
fn reserved() -> String {
    format!("(token IS NOT DISTINCT FROM '{}')", token_text(Token::RESERVED))
}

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
        let reserved = reserved();
        let nodes = format!(
            "SELECT node, CASE WHEN {reserved} THEN floor ELSE mark END, coalesce({expiry}::text, ''),
                 coalesce(holder, ''), CASE WHEN {reserved} THEN coalesce(holder, '?') ELSE '' END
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
            rows += &format!(" AND mark > {} AND NOT {}", to.0, reserved());
            rows.extend(only.map(|node| format!(" AND node = {}", node.0)));
            held
        }
        Change::Drop => format!("{held} AND NOT {}", reserved()),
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

/// It waits its turn among the claims. A renewal that comes first is seen when the row is written.
pub(super) async fn relabel(
    connection: &Connection,
    namespace: &Namespace,
    Tick(last_tick): Tick,
    steps: &[Relabel],
) -> Result<(), Failure> {
    let reason = |reason: &Option<String>| reason.as_deref().map_or("NULL::text".into(), text);
    let values = Vec::from_iter(steps.iter().map(|Relabel { node, from, to, mark }| {
        format!("({}, {}, {}, {}::bigint)", node.0, reason(from), reason(to), mark.0)
    }));
    let (name, values, held, reserved) =
        (text(namespace.as_str()), values.join(", "), held(), reserved());
    let steps = format!("(VALUES {values}) AS step (number, old, new, least_mark)");
    let true_mark = format!("greatest(CASE WHEN {reserved} THEN floor ELSE mark END, least_mark)");
    let token = token_text(Token::RESERVED);
    let statements = format!(
        "SELECT FROM snowmint_namespaces WHERE namespace = {name} FOR UPDATE;
         INSERT INTO snowmint_nodes (namespace, node, floor, mark)
         SELECT {name}, number, 0, 0 FROM {steps} ON CONFLICT (namespace, node) DO NOTHING;
         UPDATE snowmint_nodes
         SET floor = {true_mark}, mark = CASE WHEN new IS NULL THEN {true_mark} ELSE {last_tick} END,
             token = CASE WHEN new IS NOT NULL THEN '{token}' END, holder = new, expiry = NULL
         FROM {steps} WHERE namespace = {name} AND node = number
             AND CASE WHEN {reserved} THEN holder = old ELSE old IS NULL AND NOT {held} END"
    );
    connection.query(&sql::transaction(&statements)).await?;
    connection.check_replicated()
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
