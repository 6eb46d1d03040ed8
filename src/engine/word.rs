//! The two values that the engine packs into atomics. Both are laid out as an ID is.

use crate::layout::{Geometry, Node, Tick};

/// A copy of the state word: the last ID issued, or [`Word::CLOSED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Word(pub(crate) u64);

impl Word {
    /// No ID has the sign bit. Its sequence reads as full, so no call stays on the hot path.
    pub(super) const CLOSED: Self = Self(u64::MAX);

    /// The word before the first ID. Tick 0 reads as full, so the first call has to open a tick,
    /// which is where the grant is checked.
    pub(crate) const fn initial(geometry: &Geometry) -> Self {
        Self(geometry.sequence.mask)
    }

    #[inline]
    pub(super) fn is_closed(self) -> bool {
        self == Self::CLOSED
    }

    #[inline]
    pub(super) fn tick(self, geometry: &Geometry) -> Tick {
        geometry.tick_in(self.0)
    }

    #[inline]
    pub(super) fn spare(self, geometry: &Geometry) -> u64 {
        geometry.spare.get(self.0)
    }

    /// Whether its tick has no IDs left.
    #[inline]
    pub(super) fn is_full(self, geometry: &Geometry) -> bool {
        self.0 & geometry.sequence.mask == geometry.sequence.mask
    }

    /// The next ID of the same tick. The word must not be full.
    #[inline]
    pub(super) fn next_id(self, geometry: &Geometry) -> u64 {
        self.0 + geometry.sequence.place(1)
    }

    /// The word as it would be if every ID of `tick` had been issued.
    pub(super) fn filled_to(self, tick: Tick, geometry: &Geometry) -> Self {
        Self(geometry.time.place(tick.0) + geometry.sequence.mask + (self.0 & geometry.spare.mask))
    }
}

/// The node to mint on and the last tick allowed, in one value so that they change together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PackedGrant(pub(super) u64);

impl PackedGrant {
    pub(crate) fn new(node: Node, ceiling: Tick, geometry: &Geometry) -> Self {
        Self(geometry.place(ceiling.min(geometry.last_tick()), node))
    }

    pub(crate) fn node(self, geometry: &Geometry) -> Node {
        geometry.node_in(self.0)
    }

    #[inline]
    pub(crate) fn ceiling(self, geometry: &Geometry) -> Tick {
        geometry.tick_in(self.0)
    }

    /// The ID with this node, `tick` and `spare`, and the sequence 0.
    #[inline]
    pub(super) fn first_id(self, tick: Tick, spare: u64, geometry: &Geometry) -> u64 {
        geometry.time.place(tick.0) + (self.0 & geometry.node_mask) + geometry.spare.place(spare)
    }
}
