//! Reports a lease's changes of state through `tracing`, and not each retry.

use std::time::{Duration, Instant};

use super::lease::{Cause, Renewal};
use crate::{
    layout::{Geometry, Node, Tick, UnixMs},
    store::{StoreError, StoreResult, protocol::Scope},
};

const FIRST_REMINDER: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);

pub(crate) struct Log {
    namespace: String,
    geometry: Geometry,
    /// The node of the last grant.
    node: Option<Node>,
    /// Whether that node is still held.
    is_held: bool,
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    /// Counted from `began`.
    next_reminder: Duration,
}

impl Log {
    pub(crate) fn new(scope: &Scope) -> Self {
        let (namespace, geometry) = (scope.namespace.as_str().into(), scope.layout.geometry);
        Self { namespace, geometry, node: None, is_held: false, outage: None }
    }

    pub(crate) fn note(&mut self, renewal: &Renewal, now: UnixMs) {
        let (namespace, geometry) = (self.namespace.as_str(), &self.geometry);
        match renewal {
            Renewal::Granted(grant) => {
                let node = grant.node.0;
                if !self.is_held {
                    let from =
                        geometry.end_of(grant.floor).max(geometry.start_of(geometry.tick_at(now)));
                    let until = geometry.end_of(grant.ceiling);
                    tracing::info!(node, namespace, %from, %until, "claimed a node");
                }
                (self.node, self.is_held) = (Some(grant.node), true);
                if let Some(outage) = self.outage.take() {
                    tracing::info!(node, namespace, after = ?outage.began.elapsed(), "renewing the grant again");
                }
            }
            Renewal::Lost(Node(node), cause) => {
                self.is_held = false;
                let cause = match cause {
                    Cause::Expired => "its lease ended",
                    Cause::Copied => "a copy of this holder has it; suspend before a snapshot",
                    Cause::Forgotten => "the store has lost data",
                };
                tracing::warn!(node, namespace, cause, "lost the node; claiming another");
            }
            Renewal::Returned(Node(node)) => {
                self.is_held = false;
                tracing::warn!(
                    node,
                    namespace,
                    "the clock was ahead; lowered the node's mark, and claiming again"
                );
            }
            Renewal::Stalled { error, .. } | Renewal::Failed(error) => self.note_failure(error),
            Renewal::Unfinished => {}
        }
    }

    /// No ID is later than the tick `highest`.
    pub(crate) fn note_release(&mut self, released: &StoreResult<Option<Node>>, highest: Tick) {
        let (namespace, last) = (self.namespace.as_str(), self.geometry.start_of(highest));
        let node = self.node.take().map(|node| node.0);
        (self.is_held, self.outage) = (false, None);
        match released {
            Ok(Some(Node(node))) => tracing::info!(node, namespace, %last, "released the node"),
            Ok(None) => {}
            Err(error) => {
                tracing::warn!(node, namespace, %last, %error, "could not release the node")
            }
        }
    }

    fn note_failure(&mut self, error: &StoreError) {
        let (node, namespace) = (self.node.map(|node| node.0), self.namespace.as_str());
        let Some(outage) = &mut self.outage else {
            self.outage = Some(Outage { began: Instant::now(), next_reminder: FIRST_REMINDER });
            return tracing::warn!(node, namespace, %error, "could not renew the grant");
        };
        let after = outage.began.elapsed();
        if after >= outage.next_reminder {
            outage.next_reminder = after + after.min(LONGEST_SILENCE);
            tracing::warn!(node, namespace, %error, ?after, "still cannot renew the grant");
        }
    }
}
