//! A store in memory that follows the protocol, in each of the real stores' manners.

use std::{collections::BTreeMap, format, ops::Range};

use crate::{
    layout::{Geometry, Node, Tick, UnixMs},
    store::{
        StoreError, StoreErrorKind,
        protocol::{Grant, GrantRequest, Session, Token},
    },
};

/// The greatest term of a store that can lose data, as Redis's format fixes it.
pub(super) const GREATEST_TERM_MS: u64 = 30_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    /// As a directory: a node is held until its owner dies, and any ceiling is granted.
    Locking,
    /// As PostgreSQL: owners expire, and ceilings are capped, by the store's clock.
    Expiring,
    /// As Redis: `Expiring`, and acknowledged writes can be lost.
    Forgetful,
}

#[derive(Clone, Debug)]
pub(super) struct Memory {
    pub(super) manner: Manner,
    geometry: Geometry,
    pub(super) now: UnixMs,
    /// Changes whenever data may have been lost.
    identity: u64,
    pub(super) data: Data,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Data {
    written_by: Option<u64>,
    /// The mark of a node that has no row.
    least_mark: Tick,
    rows: BTreeMap<Node, Row>,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    owner: Option<(Token, UnixMs)>,
    floor: Tick,
    mark: Tick,
}

impl Memory {
    pub(super) fn new(manner: Manner, geometry: Geometry, now: UnixMs) -> Self {
        Self { manner, geometry, now, identity: 0, data: Data::default() }
    }

    /// The store as a holder with this term sees it.
    pub(super) fn session(&mut self, term_ms: u64) -> MemorySession<'_> {
        if self.manner == Manner::Forgetful && self.data.written_by != Some(self.identity) {
            let lifted = self.geometry.tick_at(self.now.plus(GREATEST_TERM_MS));
            self.data =
                Data { written_by: Some(self.identity), least_mark: lifted, ..Data::default() };
        }
        MemorySession { store: self, term_ms }
    }

    /// Restarts from an older state, or from none.
    pub(super) fn restore(&mut self, data: Data) {
        self.data = data;
        self.identity += 1;
    }

    /// What the OS does for a directory store when a process dies.
    pub(super) fn unlock(&mut self, token: Token) {
        for row in self.data.rows.values_mut() {
            row.owner.take_if(|(owner, _)| *owner == token);
        }
    }
}

pub(super) struct MemorySession<'a> {
    store: &'a mut Memory,
    term_ms: u64,
}

impl MemorySession<'_> {
    fn row(&self, node: Node) -> Row {
        let Data { least_mark, rows, .. } = &self.store.data;
        *rows.get(&node).unwrap_or(&Row { owner: None, floor: *least_mark, mark: *least_mark })
    }

    fn owned(&self, node: Node, token: Token) -> Option<Row> {
        Some(self.row(node)).filter(|row| row.owner.is_some_and(|(owner, _)| owner == token))
    }

    fn check_clock(&self, request: GrantRequest) -> Result<(), StoreError> {
        let now = self.store.now;
        if self.store.manner == Manner::Locking || now.0.abs_diff(request.now.0) <= self.term_ms / 2
        {
            return Ok(());
        }
        let message = format!("the host's clock reads {}, and the store's {now}", request.now);
        Err(StoreError::new(StoreErrorKind::ClockSkew, message))
    }

    fn raise(&mut self, node: Node, row: Row, request: GrantRequest) -> Grant {
        let expiry = match self.store.manner {
            Manner::Locking => UnixMs(u64::MAX),
            _ => self.store.now.plus(self.term_ms),
        };
        let cap = match self.store.manner {
            Manner::Forgetful => self.store.now.plus(GREATEST_TERM_MS),
            _ => expiry,
        };
        let mark = row.mark.max(request.until.min(self.store.geometry.tick_at(cap)));
        self.store
            .data
            .rows
            .insert(node, Row { owner: Some((request.token, expiry)), mark, ..row });
        Grant { node, floor: row.floor, ceiling: mark }
    }
}

impl Session for MemorySession<'_> {
    fn claim(
        &mut self,
        nodes: Range<Node>,
        request: GrantRequest,
    ) -> Result<Option<Grant>, StoreError> {
        self.check_clock(request)?;
        let passed = Tick(self.store.geometry.tick_at(request.now).0.saturating_sub(1));
        let mut best: Option<(Node, Row)> = None;
        for node in (nodes.start.0..nodes.end.0).map(Node) {
            let row = self.row(node);
            let free = row.owner.is_none_or(|(_, expiry)| expiry <= self.store.now);
            if free && best.is_none_or(|(_, best)| row.mark < best.mark) {
                best = Some((node, row));
                if row.mark <= passed {
                    break;
                }
            }
        }
        Ok(best.map(|(node, row)| self.raise(node, Row { floor: row.mark, ..row }, request)))
    }

    fn extend(&mut self, node: Node, request: GrantRequest) -> Result<Option<Grant>, StoreError> {
        self.check_clock(request)?;
        Ok(self.owned(node, request.token).map(|row| self.raise(node, row, request)))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> Result<(), StoreError> {
        if let Some(row) = self.owned(node, token) {
            let mark = last.clamp(row.floor, row.mark);
            self.store.data.rows.insert(node, Row { owner: None, mark, ..row });
        }
        Ok(())
    }
}
