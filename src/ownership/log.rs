//! Reports the renewal thread's changes of state through `tracing`, and not each retry.

use std::{
    string::String,
    time::{Duration, Instant},
};

use super::lease::Renewal;
use crate::{layout::Node, store::StoreError};

const FIRST_REMINDER: Duration = Duration::from_secs(10);
const LONGEST_SILENCE: Duration = Duration::from_secs(3600);

pub(super) struct Log {
    namespace: String,
    /// The node of the last grant.
    node: Option<Node>,
    outage: Option<Outage>,
}

struct Outage {
    began: Instant,
    /// Counted from `began`.
    next_reminder: Duration,
}

impl Log {
    pub(super) fn new(namespace: &str) -> Self {
        Self { namespace: namespace.into(), node: None, outage: None }
    }

    pub(super) fn note(&mut self, renewal: &Renewal) {
        let namespace = self.namespace.as_str();
        match renewal {
            Renewal::Granted(grant) => {
                let node = grant.node.0;
                if self.node.replace(grant.node) != Some(grant.node) {
                    tracing::info!(node, namespace, "claimed a node");
                }
                if let Some(outage) = self.outage.take() {
                    tracing::info!(node, namespace, after = ?outage.began.elapsed(), "renewing the grant again");
                }
            }
            Renewal::Lost(Node(node)) => {
                tracing::warn!(node, namespace, "lost the node; claiming another")
            }
            Renewal::Returned(Node(node)) => {
                tracing::warn!(
                    node,
                    namespace,
                    "the clock was ahead; lowered the node's mark, and claiming again"
                );
            }
            Renewal::Stalled { error, .. } | Renewal::Failed(error) => self.note_failure(error),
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
