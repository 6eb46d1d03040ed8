//! What a renewal came to, and when the next is due.

use std::time::Duration;

use crate::{
    layout::{Node, Tick},
    store::{StoreError, protocol::Grant},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Renewal {
    Granted(Grant),
    /// The store answered, and it takes one more call to get a grant.
    Unfinished,
    /// The node is this holder's no longer. The next renewal claims again.
    Lost(Node, Cause),
    /// The node was given back, to lower a mark that a wrong clock had raised.
    Returned(Node),
    /// The store answered, but by its clock it cannot grant anything above `reached` yet.
    Stalled {
        reached: Tick,
        error: StoreError,
    },
    Failed(StoreError),
}

/// Why a node was lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cause {
    /// The lease has ended, by this host's clock or by the store's.
    Expired,
    /// A copy of this process renewed first.
    Copied,
    /// The store has lost data.
    Forgotten,
}

impl Renewal {
    /// Keeps `error` at the reason why the grant is not being extended.
    pub(crate) fn update_error(&self, error: &mut Option<StoreError>) {
        match self {
            Self::Granted(_) => *error = None,
            Self::Unfinished | Self::Lost(..) | Self::Returned(_) => {}
            Self::Stalled { error: new, .. } | Self::Failed(new) => *error = Some(new.clone()),
        }
    }
}

/// The time until the next renewal: `at_most`, or `at_least` if a caller meets the ceiling.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pause {
    pub(crate) at_least: Duration,
    pub(crate) at_most: Duration,
}

impl Pause {
    pub(crate) const NONE: Self = Self::exactly(Duration::ZERO);
    /// After a failure. The renewal thread lengthens it while failures go on.
    pub(crate) const RETRY: Self = Self::exactly(Duration::from_millis(250));

    pub(crate) const fn exactly(pause: Duration) -> Self {
        Self { at_least: pause, at_most: pause }
    }
}
