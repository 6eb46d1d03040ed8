//! What an operator does, written once for all stores.

mod record;
mod repair;

pub use record::NodeRecord;
pub use repair::{Repair, RepairPlan};
