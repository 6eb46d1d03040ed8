use core::{fmt, time::Duration};

use crate::{
    engine::MintError,
    layout::{FieldError, UnixMs},
};

/// Why a generator could not be built.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BuildError {
    /// No node was given, or an empty range of them. There is no default node.
    NoNode,
    /// A node, or the ID given to [`above`](crate::Builder::above), does not fit the layout.
    Field(FieldError),
    /// A setting makes sense only with a store, and there is none.
    #[non_exhaustive]
    NeedsStore {
        /// What was set.
        setting: &'static str,
    },
    /// [`Rollback::Spare`](crate::Rollback::Spare) was chosen for a layout with no `spare` field.
    NoSpareBits,
    /// The clock is before the layout's epoch.
    #[non_exhaustive]
    EpochInFuture {
        /// The epoch, in milliseconds since 1970.
        epoch_unix_ms: u64,
        /// The clock's reading.
        now_unix_ms: u64,
    },
    /// The layout has no ticks left above the clock and the floor.
    #[non_exhaustive]
    Expired {
        /// The layout's expiry, in milliseconds since 1970.
        at_unix_ms: u64,
    },
    /// [`max_lead`](crate::Builder::max_lead) reaches past the layout's expiry.
    LeadTooLong,
    /// Earlier IDs lie too far ahead of the clock to be waited for.
    #[non_exhaustive]
    FloorAhead {
        /// How far.
        by: Duration,
        /// Whether the cause is the ID that was given to [`above`](crate::Builder::above).
        from_above: bool,
    },
    /// A live generator of this process has the same layout and node, but other settings.
    #[non_exhaustive]
    Conflict {
        /// The node.
        node: u64,
        /// The setting that differs.
        setting: &'static str,
    },
    /// The node was in use when this process was forked, so it is the parent's.
    #[non_exhaustive]
    ParentsNode {
        /// The node.
        node: u64,
    },
    /// The store granted no node.
    #[cfg(feature = "std")]
    Store(crate::store::StoreError),
}

impl fmt::Display for BuildError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoNode => f.write_str("no node was given; give one, or a range that is not empty and a store"),
            Self::Field(error) => error.fmt(f),
            Self::NeedsStore { setting } => write!(f, "{setting} needs a store; give one, or use a single node alone"),
            Self::NoSpareBits => {
                f.write_str("Rollback::Spare needs a layout with a `spare` field; add one, or choose another policy")
            }
            Self::EpochInFuture { epoch_unix_ms, now_unix_ms } => write!(
                f,
                "the epoch {} is in the future, as the clock reads {}; correct the one or the other",
                UnixMs(epoch_unix_ms),
                UnixMs(now_unix_ms)
            ),
            Self::Expired { at_unix_ms } => MintError::Expired { at_unix_ms }.fmt(f),
            Self::LeadTooLong => f.write_str("max_lead reaches past the layout's expiry; shorten it"),
            Self::FloorAhead { by, from_above: true } => write!(
                f,
                "the ID given to `above` is {by:?} ahead of the clock; check that it has this layout, or raise claim_timeout to wait for its time"
            ),
            Self::FloorAhead { by, from_above: false } => write!(
                f,
                "earlier IDs of this node may be up to {by:?} ahead of the clock; check the clock, or raise claim_timeout to wait for them; if a wrong clock left them there, see `snowmint repair reset`"
            ),
            Self::Conflict { node, setting } => write!(
                f,
                "another generator of this process has node {node} with a different {setting}; clone that one, or match its settings"
            ),
            Self::ParentsNode { node } => {
                write!(f, "node {node} belongs to the parent of this forked process; use a store or another node")
            }
            #[cfg(feature = "std")]
            Self::Store(ref error) => error.fmt(f),
        }
    }
}

impl core::error::Error for BuildError {
    #[cfg(feature = "std")]
    fn source(&self) -> Option<&(dyn core::error::Error + 'static)> {
        if let Self::Store(error) = self { error.source() } else { None }
    }
}

impl From<FieldError> for BuildError {
    fn from(error: FieldError) -> Self {
        Self::Field(error)
    }
}

#[cfg(feature = "std")]
impl From<crate::store::StoreError> for BuildError {
    fn from(error: crate::store::StoreError) -> Self {
        Self::Store(error)
    }
}
