//! The calls that the store makes on a connection to Redis.

use std::time::Duration;

use redis::{Script, ScriptInvocation};

use super::{address::Address, connection::Connection};
use crate::{
    layout::{Layout, Tick, UnixMs, millis},
    store::{
        StoreError, StoreResult,
        protocol::{Change, GrantRequest, IMPOSSIBLE_EXPIRY, Namespace, Relabel, Scope, Token},
        remote::{Call, Failure, Server, store_times, token_text},
    },
};

/// No ceiling is further than this past the server's time, so after a loss a floor this far ahead
/// is above them all. Every release that shares a key must agree on it: it is part of the format.
const REACH: Duration = Duration::from_secs(30);

/// Lua's numbers are doubles, which count exactly up to here.
const MAX_NODES: u64 = 1 << f64::MANTISSA_DIGITS;

const KEY_PREFIX: &str = "snowmint:";
const PROGRAM: &str = include_str!("store.lua");

impl Server for Address {
    const FORMAT: u64 = 1;
    const IS_FORGETFUL: bool = true;
    type Connection = Connection;

    async fn connect(&self) -> Result<Connection, Failure> {
        Connection::open(self).await
    }

    fn check(scope: &Scope) -> StoreResult<()> {
        let (term, nodes) = (scope.term, scope.layout.node_count());
        let message = if term > REACH {
            format!(
                "a term of {term:?} is too long for Redis; give at most {REACH:?} (and ticks of at most half that), or use PostgreSQL"
            )
        } else if nodes > MAX_NODES {
            format!("the layout has {nodes} nodes, and Redis can count {MAX_NODES}; use fewer bits")
        } else {
            return Ok(());
        };
        Err(StoreError::config(message))
    }

    async fn send(
        connection: &mut Connection,
        scope: &Scope,
        call: &Call,
    ) -> Result<Vec<String>, Failure> {
        let geometry = &scope.layout.geometry;
        let program = Script::new(PROGRAM);
        let mut script = invocation(&program, &scope.namespace);
        script.arg(("layout", scope.layout.to_string(), "last_tick", geometry.last_tick().0));
        script.arg(("epoch", geometry.epoch.0, "tick_ms", geometry.tick_ms));
        match call {
            Call::Claim { nodes, request, .. } => asking(&mut script, scope, request)
                .arg(("action", "claim", "start", nodes.start.0, "stop", nodes.end.0))
                .arg(("holder", &scope.holder, "host_tick", geometry.tick_at(request.now).0)),
            Call::Extend(node, owner, request) => asking(&mut script, scope, request).arg((
                "action",
                "extend",
                "node",
                node.0,
                "owner",
                token_text(*owner),
            )),
            Call::Release(node, token, last) => script
                .arg(("action", "release", "node", node.0))
                .arg(("token", token_text(*token), "last", last.0)),
            // The greatest term is always `REACH` here.
            Call::ReportLoss(loss, now) => checking_clock(&mut script, scope, *now).arg((
                "action",
                "report",
                "forgotten",
                loss.ceiling.0,
            )),
        };
        connection.run(&script).await
    }

    async fn names(connection: &mut Connection) -> Result<Vec<String>, Failure> {
        let keys = connection.keys(&format!("{KEY_PREFIX}*")).await?;
        Ok(keys.iter().filter_map(|key| key.strip_prefix(KEY_PREFIX)).map(String::from).collect())
    }

    async fn read(
        connection: &mut Connection,
        namespace: &Namespace,
    ) -> Result<Vec<String>, Failure> {
        let program = Script::new(PROGRAM);
        let mut reply =
            connection.run(invocation(&program, namespace).arg(("action", "list"))).await?;
        // The script knows the lift as a tick.
        if let [_, _, layout, lift, ..] = &mut reply[..]
            && let (Ok(layout), Ok(tick)) = (layout.parse::<Layout>(), lift.parse())
        {
            let geometry = layout.geometry;
            *lift = geometry.start_of(Tick(tick).min(geometry.last_tick())).0.to_string();
        }
        Ok(reply)
    }

    async fn change(
        connection: &mut Connection,
        namespace: &Namespace,
        change: &Change,
    ) -> Result<bool, Failure> {
        let program = Script::new(PROGRAM);
        let mut script = invocation(&program, namespace);
        match *change {
            Change::Free { node, expiry } => {
                script.arg(("action", "free", "node", node.0, "expiry", expiry.0))
            }
            Change::Reset { only, to, .. } => {
                let only = only.map_or(String::new(), |node| node.0.to_string());
                script.arg(("action", "reset", "node", only, "mark", to.0))
            }
            Change::Drop => script.arg(("action", "drop")),
        };
        Ok(connection.run(&script).await?.last().is_some_and(|last| last == "done"))
    }

    async fn relabel(
        connection: &mut Connection,
        namespace: &Namespace,
        last_tick: Tick,
        steps: &[Relabel],
    ) -> Result<(), Failure> {
        let program = Script::new(PROGRAM);
        let mut script = invocation(&program, namespace);
        script.arg(("action", "relabel", "last_tick", last_tick.0));
        for (number, Relabel { node, from, to, mark }) in (1..).zip(steps) {
            let [from, to] = [from, to].map(|reason| reason.as_deref().unwrap_or_default());
            script.arg((number, format!("{} {}\n{from}\n{to}", node.0, mark.0)));
        }
        connection.run(&script).await.map(drop)
    }
}

fn invocation<'a>(script: &'a Script, namespace: &Namespace) -> ScriptInvocation<'a> {
    let mut script = script.key(format!("{KEY_PREFIX}{}", namespace.as_str()));
    script.arg(("format", Address::FORMAT, "reach", millis(REACH)));
    script.arg(("impossible", millis(IMPOSSIBLE_EXPIRY), "reserved", token_text(Token::RESERVED)));
    script
}

fn asking<'a, 'b>(
    script: &'a mut ScriptInvocation<'b>,
    scope: &Scope,
    request: &GrantRequest,
) -> &'a mut ScriptInvocation<'b> {
    checking_clock(script, scope, request.now)
        .arg(("token", token_text(request.token), "ceiling", request.until.0))
        .arg(("term", request.term_ms))
}

fn checking_clock<'a, 'b>(
    script: &'a mut ScriptInvocation<'b>,
    scope: &Scope,
    host_now: UnixMs,
) -> &'a mut ScriptInvocation<'b> {
    let (earliest, latest) = store_times(scope, host_now).into_inner();
    script.arg(("earliest", earliest, "latest", latest))
}
