//! Which node a claim asks for.

use std::ops::Range;

use super::records::{Slot, Slots};
use crate::{
    layout::{Geometry, Node, UnixMs},
    store::protocol::Token,
};

pub(super) struct Claimer<'a> {
    pub(super) nodes: &'a Range<Node>,
    pub(super) geometry: &'a Geometry,
    pub(super) token: Token,
    /// The store's time.
    pub(super) now: UnixMs,
    /// No mark up to this one delays the claimer, so all of those rank the same.
    pub(super) good_enough: UnixMs,
    /// How many nodes this call has failed to take.
    pub(super) failures: u32,
}

impl Claimer<'_> {
    /// The claimer's own node, or else the lowest of the free nodes with the best mark. `slots` are
    /// within the range.
    ///
    /// In a mass start every claimer wants that same node. So after a failure this picks among the
    /// equally good ones by the token, which is random, and looks further up each time.
    pub(super) fn choose(&self, slots: &Slots) -> Option<Node> {
        let records = || slots.iter().map(|(node, stored)| (*node, &stored.record));
        if let Some((own, _)) = records().find(|(_, slot)| slot.owned_by(self.token).is_some()) {
            return Some(own);
        }
        let width = 1 << (4 * self.failures).min(12);
        let is_unused = |node: &Node| slots.binary_search_by_key(node, |(used, _)| *used).is_err();
        let unused = (self.nodes.start.0..self.nodes.end.0).map(Node).filter(is_unused).take(width);
        let rank = |slot: &Slot| slot.mark.max(self.good_enough);
        let is_free = |slot: &Slot| {
            slot.held_at(self.now).is_none() && slot.reservation(self.geometry).is_none()
        };
        let free = records().filter(|(_, slot)| is_free(slot));
        let mut ranked: Vec<_> = free.map(|(node, slot)| (rank(slot), node)).collect();
        ranked.extend(unused.map(|node| (self.good_enough, node)));
        ranked.sort_unstable();

        let (best, _) = *ranked.first()?;
        let equals = ranked.partition_point(|(rank, _)| *rank == best).min(width);
        let dice = [self.token.0, self.failures.into()].map(u64::to_le_bytes);
        Some(ranked[crc32fast::hash(dice.as_flattened()) as usize % equals].1)
    }
}
