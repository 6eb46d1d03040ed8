//! An operator's change to a store is planned and shown before it is made.

use std::fmt;

use super::{Fix, Move, Reservation};
use crate::store::StoreError;

/// A repair, a reservation or a move that has been checked but not made. It prints as what it would
/// do, and what could repeat if it is misused.
///
/// ```
/// use snowmint::{Generator, Layout, store::{DirStore, Repair, Store}};
///
/// # let directory = tempfile::tempdir()?;
/// let store = DirStore::new(directory.path());
/// let ids = Generator::builder(Layout::TSID).node(0).store(store.clone()).namespace("trial").build()?;
/// assert!(store.plan_repair("trial", Repair::DropNamespace).is_err(), "it has a live holder");
/// ids.close()?;
///
/// let plan = store.plan_repair("trial", Repair::DropNamespace)?;
/// println!("{plan}");
/// plan.apply()?;
/// assert!(store.namespaces()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is changed until the plan is applied"]
pub struct RepairPlan<'a> {
    /// `None` if there is nothing to do.
    pub(super) work: Option<Work<'a>>,
    pub(super) description: String,
}

pub(super) enum Work<'a> {
    Fix(Fix<'a>),
    Reservation(Box<Reservation<'a>>),
    Move(Box<Move<'a>>),
}

impl RepairPlan<'_> {
    /// Whether there is nothing to do.
    pub fn is_empty(&self) -> bool {
        self.work.is_none()
    }

    /// Makes the change.
    ///
    /// # Errors
    ///
    /// [`InUse`](crate::store::StoreErrorKind::InUse) if a holder stands in the way. A repair then
    /// changes nothing. A reservation or a move keeps what it could do, and names the nodes that
    /// are left. Also if a store cannot be reached or written.
    pub fn apply(self) -> Result<(), StoreError> {
        match self.work {
            None => Ok(()),
            Some(Work::Fix(fix)) => fix.apply(),
            Some(Work::Reservation(reservation)) => reservation.apply(),
            Some(Work::Move(moving)) => moving.apply(),
        }
    }
}

impl fmt::Debug for RepairPlan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RepairPlan").field(&self.description).finish()
    }
}

impl fmt::Display for RepairPlan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}
