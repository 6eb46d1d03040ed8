//! From an ID to its values, and back.

use core::ops::{Bound, Range, RangeBounds};

use super::{
    FieldError, Layout,
    geometry::Span,
    units::{Node, UnixMs},
};
use crate::id::Id;

/// An ID taken apart by [`Layout::decode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parts {
    layout: Layout,
    id: Id,
}

impl Layout {
    /// Takes an ID apart.
    ///
    /// # Errors
    ///
    /// If the ID has more bits than the layout, and so comes from another.
    pub fn decode(&self, id: Id) -> Result<Parts, FieldError> {
        let time = self.geometry.time;
        FieldError::check("ID", id.get(), time.mask + Span::new(0, time.shift).mask)?;
        Ok(Parts { layout: *self, id })
    }

    /// Puts an ID together, for tests and migrations: nothing makes it unique.
    /// The time is rounded down to its tick, and spare bits are zero.
    ///
    /// # Errors
    ///
    /// If a value does not fit its field.
    pub fn compose(&self, unix_ms: u64, node: u64, sequence: u64) -> Result<Id, FieldError> {
        let (geometry, time) = (&self.geometry, UnixMs(unix_ms));
        if !(geometry.epoch..geometry.expiry()).contains(&time) {
            return Err(FieldError::time(time, geometry.epoch, geometry.expiry()));
        }
        let tick_and_node = geometry.place(geometry.tick_at(time), self.check_node(node)?);
        let sequence = FieldError::check("sequence", sequence, geometry.sequence.max())?;
        Ok(Id::from_bits(tick_and_node + geometry.sequence.place(sequence)))
    }

    pub(crate) fn check_node(&self, node: u64) -> Result<Node, FieldError> {
        FieldError::check("node", node, self.node_count() - 1).map(Node)
    }

    /// `None` if the range is empty.
    pub(crate) fn check_nodes(
        &self,
        nodes: impl RangeBounds<u64>,
    ) -> Result<Option<Range<Node>>, FieldError> {
        let inclusive = |bound: Bound<&u64>, inward, open| match bound {
            Bound::Included(&node) => Some(node),
            Bound::Excluded(node) => node.checked_add_signed(inward),
            Bound::Unbounded => Some(open),
        };
        let Some(first) = inclusive(nodes.start_bound(), 1, 0) else { return Ok(None) };
        let first = self.check_node(first)?;
        let last = inclusive(nodes.end_bound(), -1, self.node_count() - 1);
        let last = last.filter(|&last| last >= first.0).map(|last| self.check_node(last));
        Ok(last.transpose()?.map(|last| first..Node(last.0 + 1)))
    }
}

impl Parts {
    /// The start of the ID's tick, in milliseconds since 1970.
    pub const fn unix_ms(&self) -> u64 {
        let geometry = &self.layout.geometry;
        geometry.start_of(geometry.tick_in(self.id.get())).0
    }

    /// All parts of the node, read together from the top bit down.
    pub fn node(&self) -> u64 {
        self.layout.geometry.node_in(self.id.get()).0
    }

    /// One part of the node, such as `"worker"`, or `None` if the layout has no such part.
    pub fn node_part(&self, name: &str) -> Option<u64> {
        let (_, span) = self.layout.node_parts().find(|(part, _)| *part == name)?;
        Some(span.get(self.node()))
    }

    /// The ID's number within its tick.
    pub const fn sequence(&self) -> u64 {
        self.layout.geometry.sequence.get(self.id.get())
    }

    /// The value of the spare bits, or zero if the layout has none.
    pub const fn spare(&self) -> u64 {
        self.layout.geometry.spare.get(self.id.get())
    }
}
