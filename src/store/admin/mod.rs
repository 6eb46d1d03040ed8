//! What an operator does, written once for all stores.

mod full_pool;
pub(crate) mod handover;
mod moving;
mod node_set;
mod plan;
mod pool;
mod record;
mod repair;
mod reserve;

pub(crate) use full_pool::explain_full_pool;
pub(super) use moving::Move;
pub use plan::RepairPlan;
pub(super) use pool::Pool;
pub use record::NodeRecord;
pub(super) use repair::Fix;
pub use repair::Repair;
pub(super) use reserve::Reservation;
