//! Reserving nodes, and giving them back to the pool.

use std::ops::Range;

use super::{Pool, RepairPlan, handover::Label, node_set::NodeSet, plan::Work, repair::in_use};
use crate::{
    layout::{Node, Tick, millis},
    store::protocol::{Contents, DEFAULT_TERM, Relabel, StoreError, StoreErrorKind, StoreResult},
};

const LONGEST_REASON: usize = 200;

/// A step fails if a holder comes between the reading and the writing, and that holder may be gone again.
const ROUNDS: usize = 4;

pub(in crate::store) struct Reservation<'a> {
    pool: Pool<'a>,
    /// In order.
    nodes: Vec<Node>,
    /// `None` to unreserve.
    reason: Option<String>,
}

impl<'a> Reservation<'a> {
    pub(in crate::store) fn plan(
        pool: Pool<'a>,
        nodes: Range<u64>,
        reason: Option<&str>,
    ) -> StoreResult<RepairPlan<'a>> {
        let (nodes, reason) = (pool.nodes(nodes)?, reason.map(checked).transpose()?);
        let reservation = Self { pool, nodes, reason };
        let steps = reservation.steps()?;
        let description = reservation.describe(&steps);
        let work = (!steps.is_empty()).then(|| Work::Reservation(Box::new(reservation)));
        Ok(RepairPlan { work, description })
    }

    pub(super) fn apply(mut self) -> StoreResult<()> {
        self.pool.refresh()?;
        for _ in 0..ROUNDS {
            self.pool.relabel(&self.steps()?)?;
            if self.steps()?.is_empty() {
                return Ok(());
            }
        }
        let left = NodeSet::from_iter(self.steps()?.iter().map(|step| step.node));
        let message = format!("generators keep trying to claim {left}; stop them, and try again");
        Err(StoreError::new(StoreErrorKind::InUse, message))
    }

    /// Those that are still to take.
    fn steps(&self) -> StoreResult<Vec<Relabel>> {
        let mut steps = Vec::new();
        for &node in &self.nodes {
            let standing = self.pool.standing(node);
            let mark = match (&self.reason, &standing.reason) {
                (wanted, found) if wanted == found => continue,
                (None, _) => standing.mark.max(self.past_other_writers()),
                (Some(_), Some(other)) if Label::of(Some(other)) != Label::Unknown => {
                    let message = format!(
                        "node {} is reserved already, for {other:?}; unreserve it first, or choose another",
                        node.0
                    );
                    return Err(StoreError::new(StoreErrorKind::InUse, message));
                }
                (Some(_), _) => standing.mark,
            };
            if let Some(record) = self.pool.record(node).filter(|_| standing.is_held) {
                return Err(in_use(record));
            }
            steps.push(Relabel { node, from: standing.reason, to: self.reason.clone(), mark });
        }
        Ok(steps)
    }

    /// Whoever used a reserved node told the store nothing. This is above their IDs, even if their
    /// clocks were up to a term ahead, or the default term, by which `snowmint sql --mint` may lead.
    fn past_other_writers(&self) -> Tick {
        let Contents { layout, now, reach_ms, .. } = &self.pool.contents;
        layout.geometry.nearest_tick(now.plus(millis(DEFAULT_TERM).max(*reach_ms)))
    }

    fn describe(&self, steps: &[Relabel]) -> String {
        let Self { pool, nodes, reason } = self;
        let Some(mark) = steps.iter().map(|step| step.mark).max() else {
            let nodes = NodeSet::from_iter(nodes.iter().copied());
            return match reason {
                Some(reason) => {
                    format!("Nothing to do: the store reserves {nodes} for {reason:?} already.")
                }
                None => format!("Nothing to do: the store does not reserve {nodes}."),
            };
        };
        let (changed, name) =
            (NodeSet::from_iter(steps.iter().map(|step| step.node)), pool.namespace.as_str());
        let latest = pool.contents.layout.geometry.end_of(mark);
        let mut lines = Vec::from_iter(pool.note_if_new());
        if let Some(reason) = reason {
            lines.push(format!("Reserve {changed} of the namespace {name:?} for {reason:?}."));
            lines.extend((mark > Tick(0)).then(|| {
                format!("Generators may have minted there before {latest}, so another writer must use only later times.")
            }));
            let is_open =
                |node| nodes.binary_search(&node).is_err() && pool.standing(node).reason.is_none();
            lines.extend(pool.note_if_forgetful(is_open));
        } else {
            lines.push(format!("Unreserve {changed} of the namespace {name:?}. Generators will mint there from {latest}."));
            lines.push("IDs can repeat if another writer still uses such a node, or has used a later time.".into());
            let is_moving = |step: &Relabel| Label::of(step.from.as_deref()) != Label::Reserved;
            lines.extend(steps.iter().any(is_moving).then(|| {
                "Warning: some are part of a move. Go on only if the other store will never grant them.".into()
            }));
        }
        lines.join("\n")
    }
}

fn checked(reason: &str) -> StoreResult<String> {
    let reason = crate::id::trim::unpadded(reason);
    let fault = if !(1..=LONGEST_REASON).contains(&reason.len()) {
        format!("has {} bytes; give it 1 to {LONGEST_REASON}", reason.len())
    } else if reason.contains(char::is_control) {
        "has a line break or another control character; remove it".into()
    } else if Label::of(Some(reason)) != Label::Reserved {
        "is one that only a move may give; use other words".into()
    } else {
        return Ok(reason.into());
    };
    Err(StoreError::config(format!("the reason for the reservation {fault}")))
}
