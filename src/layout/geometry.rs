//! A layout without its names: where the bits are, and when each tick is.

use super::units::{Node, Tick, UnixMs};

/// A run of adjacent bits in an ID, possibly of none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Span {
    pub(crate) mask: u64,
    pub(crate) shift: u32,
}

impl Span {
    pub(crate) const NONE: Self = Self::new(0, 0);

    pub(crate) const fn new(shift: u32, bits: u32) -> Self {
        let mask = ((1 << bits) - 1) << shift;
        Self { mask, shift }
    }

    #[inline]
    pub(crate) const fn get(self, bits: u64) -> u64 {
        (bits & self.mask) >> self.shift
    }

    /// `value` must fit.
    #[inline]
    pub(crate) const fn place(self, value: u64) -> u64 {
        value << self.shift
    }

    #[inline]
    pub(crate) const fn max(self) -> u64 {
        self.mask >> self.shift
    }
}

/// Layouts of equal geometry mint the same IDs.
///
/// The end of the last tick is at most `i64::MAX` ms, so no tick's time overflows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Geometry {
    /// Leaves out the sign bit.
    pub(crate) time: Span,
    pub(crate) sequence: Span,
    pub(crate) spare: Span,
    /// The node's parts need not be adjacent.
    pub(crate) node_mask: u64,
    pub(crate) tick_ms: u64,
    pub(crate) epoch: UnixMs,
}

impl Geometry {
    #[inline]
    pub(crate) const fn tick_in(&self, bits: u64) -> Tick {
        Tick(self.time.get(bits))
    }

    #[inline]
    pub(crate) const fn last_tick(&self) -> Tick {
        Tick(self.time.max())
    }

    /// Tick 0 for a time before the epoch; past the last tick for one after the expiry.
    #[inline]
    pub(crate) const fn tick_at(&self, time: UnixMs) -> Tick {
        let ms = time.since(self.epoch);
        // Most layouts count milliseconds, and so need no division.
        Tick(if self.tick_ms > 1 { ms / self.tick_ms } else { ms })
    }

    /// As [`tick_at`](Self::tick_at), but never past the last tick.
    #[cfg(feature = "std")]
    pub(crate) fn nearest_tick(&self, time: UnixMs) -> Tick {
        self.tick_at(time).min(self.last_tick())
    }

    /// `tick` is at most one past the last.
    #[inline]
    pub(crate) const fn start_of(&self, tick: Tick) -> UnixMs {
        UnixMs(self.epoch.0 + tick.0 * self.tick_ms)
    }

    /// The first millisecond after `tick`.
    #[inline]
    pub(crate) const fn end_of(&self, tick: Tick) -> UnixMs {
        UnixMs(self.start_of(tick).0 + self.tick_ms)
    }

    #[inline]
    pub(crate) const fn expiry(&self) -> UnixMs {
        self.end_of(self.last_tick())
    }

    /// The ID with this tick and node, and zero elsewhere. Both must fit.
    pub(crate) fn place(&self, tick: Tick, node: Node) -> u64 {
        let node_bits = self.node_spans().map(|(in_id, in_node)| in_id.place(in_node.get(node.0)));
        self.time.place(tick.0) + node_bits.sum::<u64>()
    }

    pub(crate) fn node_in(&self, bits: u64) -> Node {
        Node(self.node_spans().map(|(in_id, in_node)| in_node.place(in_id.get(bits))).sum())
    }

    /// Each run of node bits, lowest first: its place in an ID, and in the node's number.
    fn node_spans(&self) -> impl Iterator<Item = (Span, Span)> {
        let (mut left, mut done) = (self.node_mask, 0);
        core::iter::from_fn(move || {
            let shift = left.trailing_zeros();
            let bits = left.checked_shr(shift)?.trailing_ones();
            let spans = (Span::new(shift, bits), Span::new(done, bits));
            left -= spans.0.mask;
            done += bits;
            Some(spans)
        })
    }
}
