//! The SQL of each call.
//!
//! A call is one simple query: several statements in one message, which the server runs as one
//! transaction without waiting for the client. So a client that is paused or cut off holds no lock,
//! and PgBouncer has no state to lose. Such a query takes no parameters; see [`text`].

use std::ops::Range;

use crate::{
    layout::{Node, Tick, UnixMs, millis},
    store::{
        protocol::{CALL_LIMIT, GrantRequest, History, IMPOSSIBLE_EXPIRY, Namespace, Scope, Token},
        remote::{store_times, token_text},
    },
};

pub(super) const FORMAT: u64 = 1;

/// Unlike `CREATE TABLE IF NOT EXISTS`, this test needs no right.
pub(super) const HAS_TABLES: &str =
    "to_regclass('snowmint_namespaces') IS NOT NULL AND to_regclass('snowmint_nodes') IS NOT NULL";

/// A namespace's history is the `layout` of a second row, whose name ends in this. No namespace has
/// a tab in its name. So it needs no table or right of its own.
const HISTORY_SUFFIX: &str = "\thistory";

/// What a connection last saw. A claim or an extension gives no row if either has changed.
pub(super) struct Expected {
    /// The expression that gives `identity`.
    pub(super) identity_sql: String,
    pub(super) identity: String,
    pub(super) history: History,
    /// The server's time when they were read.
    pub(super) at: UnixMs,
}

/// Overrides the server's defaults. Each statement must see what was committed while the one before
/// waited for a lock, and a request must not go on waiting after its client has given up. The
/// warning that a wait for a standby was cancelled must reach the client.
pub(super) fn transaction(statements: &str) -> String {
    let lock_timeout = millis(CALL_LIMIT) - 250;
    format!(
        "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
         SET LOCAL synchronous_commit = on;
         SET LOCAL client_min_messages = warning;
         SET LOCAL lock_timeout = {lock_timeout};
         {statements}"
    )
}

/// The server's time, whether it is a standby, and whether it has the tables.
pub(super) fn server() -> String {
    format!("SELECT {}, pg_is_in_recovery(), {HAS_TABLES}", now())
}

/// One row, with an empty text for whatever is missing: the time, the identity, the namespace's
/// format, layout and history, the history with the latest loss of any namespace, and whether the
/// table of namespaces is empty after a `TRUNCATE`. It fails if a row is doubled.
pub(super) fn survey(scope: &Scope, identity_sql: &str) -> String {
    let (now, own_history) = (now(), history(&scope.namespace));
    let [format, layout] = ["format::text", "layout"].map(|name| column(&scope.namespace, name));
    let any_history = text(&format!("%{HISTORY_SUFFIX}"));
    format!(
        "SELECT {now}, {identity_sql}, coalesce({format}, ''), coalesce({layout}, ''),
             coalesce(({own_history}), ''),
             coalesce((SELECT max(layout COLLATE \"C\") FROM snowmint_namespaces WHERE namespace LIKE {any_history}), ''),
             NOT EXISTS (SELECT FROM snowmint_namespaces)
                 AND (SELECT relfilenode <> oid FROM pg_class WHERE oid = 'snowmint_namespaces'::regclass)"
    )
}

/// One value of the namespace's row. It is an error if there are two such rows.
fn column(namespace: &Namespace, name: &str) -> String {
    format!(
        "(SELECT {name} FROM snowmint_namespaces WHERE namespace = {})",
        text(namespace.as_str())
    )
}

/// Makes the namespace if it is missing, and replaces its history if that is still `old`.
///
/// A restore makes the tables' keys last. An insert that names its key fails until then, where any
/// other could double a row that the restore has yet to load.
pub(super) fn record(scope: &Scope, expected: &Expected, old: &str) -> String {
    let (namespace, layout) = (text(scope.namespace.as_str()), text(&scope.layout.to_string()));
    let (row, new, old) =
        (history_row(&scope.namespace), text(&expected.history.to_string()), text(old));
    let same_server = same_server(expected);
    format!(
        "INSERT INTO snowmint_namespaces (namespace, format, layout)
         SELECT {namespace}, {FORMAT}, {layout} WHERE {same_server} ON CONFLICT (namespace) DO NOTHING;
         INSERT INTO snowmint_namespaces (namespace, format, layout)
         SELECT {row}, {FORMAT}, {new} WHERE {same_server} ON CONFLICT (namespace) DO NOTHING;
         UPDATE snowmint_namespaces SET layout = {new}
         WHERE namespace = {row} AND layout = {old} AND {same_server}"
    )
}

/// The start of every reply.
pub(super) fn header(namespace: &Namespace) -> String {
    let (now, layout, namespace) = (now(), column(namespace, "layout"), text(namespace.as_str()));
    format!(
        "SELECT {now} AS now, format, {layout} AS layout FROM snowmint_namespaces WHERE namespace = {namespace}"
    )
}

pub(super) fn history(namespace: &Namespace) -> String {
    format!("SELECT layout FROM snowmint_namespaces WHERE namespace = {}", history_row(namespace))
}

pub(super) fn history_row(namespace: &Namespace) -> String {
    text(&format!("{}{HISTORY_SUFFIX}", namespace.as_str()))
}

/// Whether a row of the nodes has an owner whom no other may replace. It is never null.
pub(super) fn held() -> String {
    let latest = from_now(millis(IMPOSSIBLE_EXPIRY));
    format!(
        "(token IS NOT NULL AND (expiry <= clock_timestamp() OR expiry > {latest}) IS NOT TRUE)"
    )
}

/// Claims take turns, on the namespace's row, so none loses a race and reports a full pool. An
/// expired owner may still extend meanwhile; `FOR UPDATE` then moves on to the next free row.
///
/// Of the nodes with no row only the lowest matters, so the width of the range costs nothing.
pub(super) fn claim(
    scope: &Scope,
    expected: &Expected,
    nodes: &Range<Node>,
    request: &GrantRequest,
) -> String {
    let (namespace, holder, held) = (text(scope.namespace.as_str()), text(&scope.holder), held());
    let (start, end, token) = (nodes.start.0, nodes.end.0, token_text(request.token));
    let in_pool = format!("namespace = {namespace} AND node >= {start} AND node < {end}");
    let geometry = &scope.layout.geometry;
    let lift = expected.history.least_floor(geometry).0;
    // All marks that have passed, or are under the lift, rank the same.
    let good_enough = geometry.tick_at(request.now).0.max(lift + 1);
    let best = format!("ORDER BY is_own DESC, greatest(mark + 1, {good_enough}), node LIMIT 1");
    let steps = format!(
        "free AS (
             SELECT node, floor, mark, token IS NOT DISTINCT FROM '{token}' AS is_own
             FROM snowmint_nodes WHERE {in_pool} AND (token = '{token}' OR NOT {held})
             {best} FOR UPDATE),
         used AS (SELECT node FROM snowmint_nodes WHERE {in_pool}),
         unused AS (
             SELECT {start} AS node UNION SELECT node + 1 FROM used
             EXCEPT SELECT node FROM used),
         chosen AS (
             SELECT * FROM (TABLE free UNION ALL SELECT node, 0, 0, false FROM unused) AS candidates
             WHERE node < {end} {best}),
         granted AS (
             INSERT INTO snowmint_nodes (namespace, node, floor, mark, token, holder, expiry)
             SELECT {namespace}, node, greatest(CASE WHEN is_own THEN floor ELSE mark END, {lift}),
                 greatest(mark, {lift}, ceiling), '{token}', {holder}, expiry
             FROM chosen, offer
             ON CONFLICT (namespace, node) DO UPDATE
             SET floor = excluded.floor, mark = excluded.mark, token = excluded.token,
                 holder = excluded.holder, expiry = excluded.expiry
             RETURNING node, floor, mark)"
    );
    let grant = granting(scope, expected, request, &steps, "");
    format!("SELECT FROM snowmint_namespaces WHERE namespace = {namespace} FOR UPDATE; {grant}")
}

/// The test of the owner is that of [`History::spares`]. If a copy of the holder has just extended,
/// the statement's snapshot is older than that, so `found` locks the row to see its latest version.
pub(super) fn extend(
    scope: &Scope,
    expected: &Expected,
    node: Node,
    owner: Token,
    request: &GrantRequest,
) -> String {
    let (row, expiry) = (row(scope, node), unix_ms("snowmint_nodes.expiry"));
    let [owner, token] = [owner, request.token].map(token_text);
    let (lost_at, lift) =
        (expected.history.lost_at.0, expected.history.least_floor(&scope.layout.geometry).0);
    let steps = format!(
        "granted AS (
             UPDATE snowmint_nodes
             SET mark = greatest(mark, ceiling), expiry = offer.expiry, token = '{token}'
             FROM offer WHERE {row} AND token IN ('{owner}', '{token}')
                 AND ({expiry} > {lost_at} OR floor >= {lift})
             RETURNING node, floor, mark),
         found AS (
             SELECT coalesce(token, ''), floor, mark FROM snowmint_nodes
             WHERE {row} AND NOT EXISTS (TABLE granted) FOR SHARE)"
    );
    granting(scope, expected, request, &steps, "LEFT JOIN found ON true")
}

pub(super) fn release(scope: &Scope, node: Node, token: Token, Tick(last): Tick) -> String {
    let (known, row, token) = (known(scope, "true"), row(scope, node), token_text(token));
    format!(
        "WITH {known},
         released AS (
             UPDATE snowmint_nodes
             SET mark = least(mark, greatest(floor, {last})), token = NULL, holder = NULL, expiry = NULL
             FROM known WHERE {row} AND token = '{token}')
         TABLE header"
    )
}

/// Gives the header if the server and its history are still as expected.
pub(super) fn confirm(scope: &Scope, expected: &Expected) -> String {
    format!("WITH {} TABLE header", known_as_expected(scope, expected))
}

/// A statement whose `steps` end in `granted`. They can read `offer`: one row of an expiry and a
/// ceiling, or none if the request is refused. `joins` adds columns to the reply.
fn granting(
    scope: &Scope,
    expected: &Expected,
    request: &GrantRequest,
    steps: &str,
    joins: &str,
) -> String {
    let known = known_as_expected(scope, expected);
    let (earliest, latest) = store_times(scope, request.now).into_inner();
    let (epoch, tick_ms) = (scope.layout.geometry.epoch.0, scope.layout.geometry.tick_ms);
    let (expiry, until) = (from_now(request.term_ms), request.until.0);
    let tick_in = |ms| format!("greatest(({} - {epoch}) / {tick_ms}, 0)", unix_ms(&from_now(ms)));
    let (term_ms, new_until) =
        (expected.history.greatest_term_ms, expected.history.new_term_until(expected.at));
    let (cap, half, new_until) =
        (tick_in(term_ms), tick_in(term_ms / 2), new_until.unwrap_or(UnixMs(0)).0);
    format!(
        "WITH {known},
         term AS (
             SELECT {expiry} AS expiry, CASE WHEN now < {new_until} THEN {half} END AS cap_if_new, {cap} AS cap
             FROM known WHERE now BETWEEN {earliest} AND {latest}),
         offer AS (SELECT expiry, cap, least({until}, cap, cap_if_new) AS ceiling FROM term),
         {steps}
         SELECT * FROM header
         LEFT JOIN (SELECT granted.*, cap, {term_ms} AS greatest_term FROM granted, offer) AS answer ON true {joins}"
    )
}

/// Defines `header`, which has a row if the namespace exists and `condition` holds, and `known`,
/// which has that row's time if the format and the layout are ours.
fn known(scope: &Scope, condition: &str) -> String {
    let (header, layout) = (header(&scope.namespace), text(&scope.layout.to_string()));
    format!(
        "header AS ({header} AND {condition}),
         known AS (SELECT now FROM header WHERE format = {FORMAT} AND layout = {layout})"
    )
}

fn known_as_expected(scope: &Scope, expected: &Expected) -> String {
    let (stored, history) = (history(&scope.namespace), text(&expected.history.to_string()));
    known(scope, &format!("{} AND ({stored}) = {history}", same_server(expected)))
}

fn same_server(expected: &Expected) -> String {
    format!("{} = {}", expected.identity_sql, text(&expected.identity))
}

fn row(scope: &Scope, Node(node): Node) -> String {
    format!("namespace = {} AND node = {node}", text(scope.namespace.as_str()))
}

/// When the request arrived, before any wait for a lock.
fn now() -> String {
    unix_ms("statement_timestamp()")
}

fn from_now(ms: u64) -> String {
    format!("clock_timestamp() + {ms} * interval '1 millisecond'")
}

pub(super) fn unix_ms(time: &str) -> String {
    format!("floor(extract(epoch FROM {time}) * 1000)::bigint")
}

/// Text travels as hex digits, so no character of it and no setting of the server can make it SQL.
pub(super) fn text(text: &str) -> String {
    let digits: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("convert_from(decode('{digits}', 'hex'), 'UTF8')")
}
