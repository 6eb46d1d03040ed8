//! Reading what a server answered.

use std::ops::Range;

use crate::{
    layout::{Node, Tick, UnixMs},
    store::{
        NodeRecord, StoreError, StoreErrorKind, StoreResult,
        protocol::{Contents, Extension, Found, Grant, Namespace, Scope, Token, is_running},
    },
};

/// The texts that [`Server`](super::Server) describes, in a known format.
pub(super) struct Reply<'a> {
    namespace: &'a Namespace,
    pub(super) now: UnixMs,
    layout: &'a str,
    body: &'a [String],
}

impl<'a> Reply<'a> {
    /// `None` if there is no such namespace.
    pub(super) fn parse(
        texts: &'a [String],
        namespace: &'a Namespace,
        known_format: u64,
    ) -> StoreResult<Option<Self>> {
        let [now, format, layout, body @ ..] = texts else {
            return Ok(None);
        };
        namespace.check_format(number(format, namespace)?, known_format)?;
        Ok(Some(Self { namespace, now: UnixMs(number(now, namespace)?), layout, body }))
    }

    /// The server compared the layouts as text, so another spelling made it refuse too.
    pub(super) fn check_layout(&self, scope: &Scope) -> StoreResult<()> {
        if self.layout == scope.layout.to_string() {
            return Ok(());
        }
        scope.check_layout(self.layout)?;
        Err(damaged(self.namespace, self.layout, &scope.layout.to_string()))
    }

    pub(super) fn grant(&self) -> StoreResult<Extension> {
        let tick = |text| number(text, self.namespace).map(Tick);
        Ok(match self.body {
            [node, floor, ceiling, limit, greatest_term, ..] => Ok(Grant {
                node: Node(number(node, self.namespace)?),
                floor: tick(floor)?,
                ceiling: tick(ceiling)?,
                limit: Some(tick(limit)?),
                greatest_term_ms: number(greatest_term, self.namespace)?,
            }),
            [token, floor, mark] => {
                let owner = u64::from_str_radix(token, 16).ok().map(Token);
                Err(Found { owner, floor: tick(floor)?, mark: tick(mark)? })
            }
            _ => Err(Found::default()),
        })
    }

    /// Those that follow a grant.
    pub(super) fn reserved_runs(&self) -> StoreResult<Vec<Range<Node>>> {
        let node = |text| number(text, self.namespace).map(Node);
        let runs = self.body.get(5).into_iter().flat_map(|runs| runs.split(' '));
        runs.filter_map(|run| run.split_once(".."))
            .map(|(start, end)| Ok(node(start)?..node(end)?))
            .collect()
    }

    pub(super) fn contents(&self) -> StoreResult<Contents> {
        let layout = self.namespace.stored_layout(self.layout)?;
        let number = |text| number(text, self.namespace);
        let [lift, reach_ms, nodes @ ..] = self.body else {
            return Err(damaged(self.namespace, "", "a lift"));
        };
        let mut records = Vec::new();
        for [node, mark, expiry, holder, reason] in nodes.as_chunks().0 {
            let expiry = (!expiry.is_empty()).then(|| number(expiry)).transpose()?;
            let expiry = expiry.map(UnixMs).filter(|expiry| is_running(*expiry, self.now));
            let (node, mark) = (Node(number(node)?), Tick(number(mark)?));
            let holder = expiry.map(|_| holder.clone());
            records.push(if reason.is_empty() {
                NodeRecord::new(&layout, node, mark, holder, expiry)
            } else {
                NodeRecord::reserved(&layout, node, mark, reason.clone())
            });
        }
        records.sort_by_key(NodeRecord::node);
        let lift = layout.geometry.nearest_tick(UnixMs(number(lift)?));
        Ok(Contents { layout, now: self.now, reach_ms: number(reach_ms)?, lift, nodes: records })
    }
}

fn number(text: &str, namespace: &Namespace) -> StoreResult<u64> {
    text.parse().map_err(|_| damaged(namespace, text, "a number"))
}

fn damaged(namespace: &Namespace, found: &str, wanted: &str) -> StoreError {
    let name = namespace.as_str();
    let message =
        format!("the record of the namespace {name:?} has {found:?} for {wanted}; restore it");
    StoreError::new(StoreErrorKind::Damaged, message)
}
