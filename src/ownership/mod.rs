//! How a generator holds its node: in this process's registry, or by a lease from a store.

pub(crate) mod lease;
#[cfg(feature = "tracing")]
mod log;
mod registry;
mod renewer;
mod retry;
mod settings;
mod status;
mod worker;

#[cfg(feature = "cli")]
pub(crate) use log::Log;
pub(crate) use registry::Registration;
pub(crate) use renewer::Renewer;
pub(crate) use settings::{Source, StoreSettings};
#[cfg(feature = "cli")]
pub(crate) use worker::{caught, draw_token};

/// What a generator must give back when it closes.
#[derive(Default)]
pub(crate) enum Ownership {
    /// Nothing. The generator shares its node with its clones alone.
    #[default]
    Isolated,
    /// The user vouches that no other process has the node. This one's generators share it.
    Registered(Registration),
    /// A store granted the node, and a thread renews the grant.
    Leased(Renewer),
}
