//! Which ticks of which node a client gets.
//!
//! Each range comes from a claim that is released at once, with the mark left at its ceiling. So
//! the range is the client's alone, and nobody has to remember anything. As in the lease, nothing
//! here reads a clock or does I/O of its own, so the model check can drive it.

use std::ops::Range;

use crate::{
    layout::{Geometry, Node, Tick, UnixMs},
    ownership::lease::errors,
    store::{
        StoreError, StoreErrorKind, StoreResult,
        protocol::{Found, Grant, GrantRequest, Session, Token},
    },
};

/// A client must be able to ask again before it has used up a new range, even at the layout's cap.
const SHORTEST_RANGE_MS: u64 = 250;

/// Where a client's last grant ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Receipt {
    pub(crate) node: Node,
    pub(crate) ceiling: Tick,
}

/// The nodes that clients are served from.
#[derive(Clone, Debug)]
pub(crate) struct Pool {
    pub(crate) nodes: Range<Node>,
    pub(crate) geometry: Geometry,
    pub(crate) term_ms: u64,
    /// Only later ticks are given out.
    pub(crate) above: Tick,
}

/// What became of a wish for the ticks that follow a receipt's.
enum Sequel {
    Granted(Grant),
    /// Someone else has the node, or has had it since.
    Taken,
    /// The store does not know of the receipt's grant, so it has lost data.
    Forgotten,
}

impl Pool {
    /// The ticks that follow `last` if they are free, and otherwise the best that there are. Only in
    /// the first case can the range be empty.
    ///
    /// Each token from `draw` must be new. If two claims shared one, a late copy of the first one's
    /// release could lower the mark under the second one's range.
    pub(crate) fn grant(
        &self,
        session: &mut dyn Session,
        last: Option<Receipt>,
        now: UnixMs,
        mut draw: impl FnMut() -> StoreResult<Token>,
    ) -> StoreResult<Grant> {
        let is_running = |last: &Receipt| last.ceiling >= self.geometry.tick_at(now);
        let mut forgotten = None;
        if let Some(last) = last.filter(|last| self.nodes.contains(&last.node)).filter(is_running) {
            match self.follow(session, last, now, draw()?)? {
                Sequel::Granted(grant) => return Ok(grant),
                Sequel::Taken => {}
                Sequel::Forgotten => {
                    #[cfg(feature = "tracing")]
                    tracing::warn!(node = last.node.0, "the store has lost a client's grant");
                    forgotten = Some(last.ceiling);
                }
            }
        }
        self.start(session, forgotten, now, draw()?)
    }

    /// Whether a grant can have reached `ceiling` by `now`. The store's clock caps each grant at a
    /// term, and may be half a term ahead of this one.
    pub(crate) fn can_have_granted(&self, ceiling: Tick, now: UnixMs) -> bool {
        ceiling <= self.tick_after(now, self.term_ms + self.term_ms / 2)
    }

    fn follow(
        &self,
        session: &mut dyn Session,
        Receipt { node, ceiling }: Receipt,
        now: UnixMs,
        token: Token,
    ) -> StoreResult<Sequel> {
        let (own, until) = (node..node.next(), self.tick_after(now, self.term_ms));
        let request = GrantRequest { token, until, now, forgotten: None };
        let Some(grant) = session.claim(own.clone(), request)? else {
            // No record has this token, so the store only says what it found. A directory says nothing.
            let found = session.extend(node, token, request)?.err().unwrap_or_default();
            let is_forgotten = found != Found::default() && !found.is_above(ceiling);
            return Ok(if is_forgotten { Sequel::Forgotten } else { Sequel::Taken });
        };
        errors::check(&grant, &own, &self.geometry)?;
        if grant.floor == ceiling && ceiling >= self.above {
            session.release(node, token, grant.ceiling)?;
            return Ok(Sequel::Granted(grant));
        }
        session.release(node, token, grant.floor)?;
        Ok(if grant.floor < ceiling { Sequel::Forgotten } else { Sequel::Taken })
    }

    /// A range on whichever node the store finds best.
    ///
    /// A client in a crash loop gets here again and again. If each start took a whole term, every
    /// mark would soon be a term ahead, and so would the IDs of whoever claimed next. So in the upper
    /// half of the pool, which claims reach only when the lower half is busy, a first range is short.
    fn start(
        &self,
        session: &mut dyn Session,
        forgotten: Option<Tick>,
        now: UnixMs,
        token: Token,
    ) -> StoreResult<Grant> {
        let short_ms = (self.term_ms / 10).max(2 * SHORTEST_RANGE_MS);
        // After a loss, a directory lifts only as far as it is asked to grant.
        let until = self.tick_after(now, if forgotten.is_some() { self.term_ms } else { short_ms });
        let request = GrantRequest { token, until, now, forgotten };
        let (first, end) = (self.nodes.start.0, self.nodes.end.0);
        let Some(mut grant) = session.claim(self.nodes.clone(), request)? else {
            let message = format!(
                "the pool is full: all of the nodes {first}..{end} are held or reserved, and each copy of the service holds one"
            );
            return Err(StoreError::new(StoreErrorKind::PoolFull, message));
        };
        errors::check(&grant, &self.nodes, &self.geometry)?;

        let node = grant.node;
        let is_in_lower_half = node.0 - first < (end - first).div_ceil(2);
        // As after a loss. Short ranges alone never get this far, even if the copies' clocks differ.
        let is_far_ahead = grant.floor.max(self.above) > self.tick_after(now, 2 * short_ms);
        if is_in_lower_half || is_far_ahead {
            let until = self.tick_after(now, self.term_ms);
            let request = GrantRequest { until, forgotten: None, ..request };
            grant = session.extend(node, token, request)?.map_err(|_| lost_meanwhile(node))?;
            errors::check(&grant, &(node..node.next()), &self.geometry)?;
        }

        let floor = grant.floor.max(self.above);
        if grant.ceiling.0 < floor.0 + SHORTEST_RANGE_MS.div_ceil(self.geometry.tick_ms) {
            session.release(node, token, grant.floor)?;
            return Err(self.no_ticks(floor));
        }
        session.release(node, token, grant.ceiling)?;
        Ok(Grant { floor, ..grant })
    }

    fn tick_after(&self, now: UnixMs, ms: u64) -> Tick {
        self.geometry.nearest_tick(now.plus(ms))
    }

    fn no_ticks(&self, floor: Tick) -> StoreError {
        let message = format!(
            "no free node has ticks to give, since the best is used until {}; \
             unless this passes in a moment, widen the range of nodes or check the clocks",
            self.geometry.end_of(floor)
        );
        StoreError::new(StoreErrorKind::PoolFull, message)
    }
}

fn lost_meanwhile(Node(node): Node) -> StoreError {
    let message = format!("the store lost the claim of node {node} as it was made; ask again");
    StoreError::unavailable(message)
}
