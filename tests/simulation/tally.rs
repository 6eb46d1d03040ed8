//! Counts the events of a simulation.

use std::ops::AddAssign;

/// How much happened, to show that the faults bite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub(super) ids: u64,
    pub(super) refusals: u64,
    pub(super) claims: u64,
    pub(super) losses_of_node: u64,
    pub(super) late_messages: u64,
    pub(super) losses_of_data: u64,
    pub(super) noticed_restores: u64,
    pub(super) parted_copies: u64,
    pub(super) lowered_marks: u64,
    /// Hosts that did not mint in the calm, and said why.
    pub(super) explained_stops: u64,
    /// Calls to the key-value store during which the rest of the fleet went on.
    pub(super) interrupted_calls: u64,
    pub(super) stale_reads: u64,
    pub(super) lost_swaps: u64,
    pub(super) late_swaps_that_landed: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.ids += other.ids;
        self.refusals += other.refusals;
        self.claims += other.claims;
        self.losses_of_node += other.losses_of_node;
        self.late_messages += other.late_messages;
        self.losses_of_data += other.losses_of_data;
        self.noticed_restores += other.noticed_restores;
        self.parted_copies += other.parted_copies;
        self.lowered_marks += other.lowered_marks;
        self.explained_stops += other.explained_stops;
        self.interrupted_calls += other.interrupted_calls;
        self.stale_reads += other.stale_reads;
        self.lost_swaps += other.lost_swaps;
        self.late_swaps_that_landed += other.late_swaps_that_landed;
    }
}
