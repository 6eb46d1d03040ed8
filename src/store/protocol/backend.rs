//! All that a store must implement.

use std::{fmt, time::Duration};

use super::{DEFAULT_TERM, Namespace, Relabel, Scope, Session, StoreResult};
use crate::{
    layout::{Layout, Node, Tick, UnixMs},
    store::NodeRecord,
};

/// The hidden half of [`Store`](crate::store::Store).
pub trait HasBackend: fmt::Debug + Send + Sync + 'static {
    fn backend(&self, _: Sealed) -> &dyn Backend;

    /// Where the records are, for people to read. It has no password.
    fn place(&self, _: Sealed) -> String;
}

pub trait Backend: Send + Sync {
    fn default_term(&self) -> Duration {
        DEFAULT_TERM
    }

    /// Whether an ordinary restart can take the reservations with it.
    fn is_forgetful(&self) -> bool {
        false
    }

    /// It does not connect yet. It runs on the renewal thread, where the session then lives and is
    /// dropped.
    fn open(&self, scope: &Scope) -> StoreResult<Box<dyn Session>>;

    /// The names of the namespaces, in any order.
    fn read_names(&self) -> StoreResult<Vec<String>>;

    /// `None` if there is no such namespace.
    fn read_namespace(&self, namespace: &Namespace) -> StoreResult<Option<Contents>>;

    /// `false`, with nothing changed, if a live holder stands in the way.
    fn change_namespace(&self, namespace: &Namespace, change: &Change) -> StoreResult<bool>;

    /// Only reading the namespace again shows which of the steps took effect.
    fn relabel(&self, namespace: &Namespace, layout: &Layout, steps: &[Relabel])
    -> StoreResult<()>;
}

/// All that a store knows of a namespace.
#[derive(Clone, Debug)]
pub struct Contents {
    pub(crate) layout: Layout,
    /// The store's time, or the host's if the store has no clock.
    pub(crate) now: UnixMs,
    /// How far past `now` a grant can reach.
    pub(crate) reach_ms: u64,
    pub(crate) lift: Tick,
    /// In order.
    pub(crate) nodes: Vec<NodeRecord>,
}

/// A [`Repair`](crate::store::Repair), as a store carries it out.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// Ends the ownership of `node`, if it still has this expiry.
    Free {
        node: Node,
        expiry: UnixMs,
    },
    /// Lowers the lift to `to`, and with it every higher mark, or only one node's. Those nodes are
    /// left with no owner, and reserved ones alone. `latest` is when `to` starts, and `now` the store's time in the plan.
    Reset {
        only: Option<Node>,
        to: Tick,
        latest: UnixMs,
        now: UnixMs,
    },
    Drop,
}

/// No other crate can make one, and so none can call a method that takes it.
#[derive(Debug)]
pub struct Sealed;
