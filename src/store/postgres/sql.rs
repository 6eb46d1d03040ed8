//! The SQL of each call.
//!
//! A call is one simple query: several statements in one message, which the server runs as one
//! transaction without waiting for the client. So a client that is paused or cut off holds no lock,
//! and PgBouncer has no state to lose. Such a query takes no parameters; see [`text`].

use std::{
    format,
    ops::Range,
    string::{String, ToString},
};

use crate::{
    layout::{Node, Tick, millis},
    store::{
        protocol::{GrantRequest, Namespace, Scope, Token},
        remote::{Call, DEADLINE, store_times, token_text},
    },
};

pub(super) const FORMAT: u64 = 1;

/// Gives a row if both tables exist. Unlike `CREATE TABLE IF NOT EXISTS`, it needs no right.
pub(super) const FIND_TABLES: &str = "SELECT 1
    WHERE to_regclass('snowmint_namespaces') IS NOT NULL
      AND to_regclass('snowmint_nodes') IS NOT NULL";

/// `IF NOT EXISTS` alone fails when two run it at once.
pub(super) fn create_tables() -> String {
    let lock = i64::from_be_bytes(*b"snowmint");
    transaction(&format!("SELECT pg_advisory_xact_lock({lock}); {}", include_str!("schema.sql")))
}

pub(super) fn call(scope: &Scope, call: &Call) -> String {
    transaction(&match call {
        Call::Open => open(scope),
        Call::Claim(nodes, request) => claim(scope, nodes, request),
        Call::Extend(node, request) => extend(scope, *node, request),
        Call::Release(node, token, last) => release(scope, *node, *token, *last),
    })
}

/// The start of every reply. Its time is when the request arrived, before any wait for a lock.
pub(super) fn header(namespace: &Namespace) -> String {
    let (now, namespace) = (unix_ms("statement_timestamp()"), text(namespace.as_str()));
    format!(
        "SELECT {now} AS now, format, layout FROM snowmint_namespaces WHERE namespace = {namespace}"
    )
}

pub(super) fn nodes(namespace: &Namespace) -> String {
    let (expiry, namespace) = (unix_ms("expiry"), text(namespace.as_str()));
    format!(
        "SELECT node, mark, coalesce({expiry}::text, ''), coalesce(holder, '')
         FROM snowmint_nodes WHERE namespace = {namespace}"
    )
}

/// Overrides the server's defaults. Each statement must see what was committed while the one before
/// waited for a lock, and a request must not go on waiting after its client has given up.
fn transaction(statements: &str) -> String {
    let lock_timeout = millis(DEADLINE) - 250;
    format!(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
         SET LOCAL synchronous_commit = on;
         SET LOCAL lock_timeout = {lock_timeout};
         {statements}"
    )
}

fn open(scope: &Scope) -> String {
    let (namespace, layout) = (text(scope.namespace.as_str()), text(&scope.layout.to_string()));
    format!(
        "INSERT INTO snowmint_namespaces (namespace, format, layout)
         VALUES ({namespace}, {FORMAT}, {layout}) ON CONFLICT DO NOTHING;
         {}",
        header(&scope.namespace)
    )
}

/// Claims take turns, on the namespace's row, so none loses a race and reports a full pool. An
/// expired owner may still extend meanwhile; `FOR UPDATE` then moves on to the next free row.
///
/// Of the nodes with no row only the lowest matters, so the width of the range costs nothing.
fn claim(scope: &Scope, nodes: &Range<Node>, request: &GrantRequest) -> String {
    let (namespace, holder) = (text(scope.namespace.as_str()), text(&scope.holder));
    let (start, end, token) = (nodes.start.0, nodes.end.0, token_text(request.token));
    let in_pool = format!("namespace = {namespace} AND node >= {start} AND node < {end}");
    // The marks that have passed all rank the same.
    let best = format!(
        "ORDER BY greatest(mark + 1, {}), node LIMIT 1",
        scope.layout.geometry.tick_at(request.now).0
    );
    let grant = granting(
        scope,
        request,
        &format!(
            "free AS (
                 SELECT node, mark FROM snowmint_nodes
                 WHERE {in_pool} AND (token IS NULL OR expiry <= clock_timestamp())
                 {best} FOR UPDATE),
             used AS (SELECT node FROM snowmint_nodes WHERE {in_pool}),
             unused AS (
                 SELECT {start} AS node UNION SELECT node + 1 FROM used
                 EXCEPT SELECT node FROM used),
             chosen AS (
                 SELECT * FROM (TABLE free UNION ALL SELECT node, 0 FROM unused) AS candidates
                 WHERE node < {end} {best}),
             granted AS (
                 INSERT INTO snowmint_nodes (namespace, node, floor, mark, token, holder, expiry)
                 SELECT {namespace}, node, mark, greatest(mark, ceiling), '{token}', {holder}, expiry
                 FROM chosen, offer
                 ON CONFLICT (namespace, node) DO UPDATE
                 SET floor = excluded.floor, mark = excluded.mark, token = excluded.token,
                     holder = excluded.holder, expiry = excluded.expiry
                 RETURNING node, floor, mark)"
        ),
    );
    format!("SELECT FROM snowmint_namespaces WHERE namespace = {namespace} FOR UPDATE; {grant}")
}

fn extend(scope: &Scope, node: Node, request: &GrantRequest) -> String {
    let owned = owned(scope, node, request.token);
    let granted = format!(
        "granted AS (
             UPDATE snowmint_nodes SET mark = greatest(mark, ceiling), expiry = offer.expiry
             FROM offer WHERE {owned} RETURNING node, floor, mark)"
    );
    granting(scope, request, &granted)
}

fn release(scope: &Scope, node: Node, token: Token, Tick(last): Tick) -> String {
    let (known, owned) = (known(scope), owned(scope, node, token));
    format!(
        "WITH {known},
         released AS (
             UPDATE snowmint_nodes
             SET mark = least(mark, greatest(floor, {last})), token = NULL, holder = NULL, expiry = NULL
             FROM known WHERE {owned})
         TABLE header"
    )
}

/// A statement whose `steps` end in `granted`. They can read `offer`: one row of an expiry and a
/// ceiling, or none if the request is refused.
fn granting(scope: &Scope, request: &GrantRequest, steps: &str) -> String {
    let (known, term, until) = (known(scope), millis(scope.term), request.until.0);
    let (earliest, latest) = store_times(scope, request).into_inner();
    let (epoch, tick_ms) = (scope.layout.geometry.epoch.0, scope.layout.geometry.tick_ms);
    let expiry_ms = unix_ms("expiry");
    format!(
        "WITH {known},
         term AS (
             SELECT clock_timestamp() + {term} * interval '1 millisecond' AS expiry
             FROM known WHERE now BETWEEN {earliest} AND {latest}),
         offer AS (
             SELECT expiry, least({until}, ({expiry_ms} - {epoch}) / {tick_ms}) AS ceiling FROM term),
         {steps}
         SELECT * FROM header LEFT JOIN granted ON true"
    )
}

/// Defines `header`, and `known`: its row, if the format and the layout are ours.
fn known(scope: &Scope) -> String {
    let (header, layout) = (header(&scope.namespace), text(&scope.layout.to_string()));
    format!(
        "header AS ({header}),
         known AS (SELECT now FROM header WHERE format = {FORMAT} AND layout = {layout})"
    )
}

fn owned(scope: &Scope, Node(node): Node, token: Token) -> String {
    let (namespace, token) = (text(scope.namespace.as_str()), token_text(token));
    format!("namespace = {namespace} AND node = {node} AND token = '{token}'")
}

fn unix_ms(time: &str) -> String {
    format!("floor(extract(epoch FROM {time}) * 1000)::bigint")
}

/// Text travels as hex digits, so no character of it and no setting of the server can make it SQL.
fn text(text: &str) -> String {
    let digits: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("convert_from(decode('{digits}', 'hex'), 'UTF8')")
}
