//! IDs for rows that were made in the past.

use core::{
    fmt,
    ops::{Bound, RangeBounds, RangeInclusive},
};
use std::{
    collections::{HashMap, HashSet},
    time::{SystemTime, UNIX_EPOCH},
};

use crate::{
    id::Id,
    layout::{FieldError, Layout, UnixMs, millis},
};

/// Gives old rows IDs that carry their true times, in any order.
///
/// It works on nodes that you set aside for it. No generator and no other `Backfill` may use them,
/// and nothing checks that. It records nothing, so tell a second run the IDs of the first with
/// [`exclude`](Self::exclude).
///
/// ```
/// use snowmint::{Backfill, Layout};
///
/// let mut past = Backfill::new(Layout::TWITTER, 1008..1024)?;
/// let id = past.id_at_unix_ms(1_500_000_000_000)?;
/// assert_eq!(Layout::TWITTER.decode(id)?.unix_ms(), 1_500_000_000_000);
/// assert_ne!(past.id_at_unix_ms(1_500_000_000_000)?, id);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// The same calls in the same order give the same IDs. It keeps one counter in memory for each tick
/// that it has met.
pub struct Backfill {
    layout: Layout,
    nodes: RangeInclusive<u64>,
    /// For each tick, by the time that it starts: how many of its IDs are used up. A tick's IDs are
    /// counted through the first node's sequence, then through the next node's.
    used: HashMap<UnixMs, u64>,
    /// Excluded IDs that their tick's count has not reached yet.
    excluded: HashSet<Id>,
}

impl Backfill {
    /// Starts a backfill on these nodes of the layout.
    ///
    /// # Errors
    ///
    /// If the range is empty, or has a node that the layout lacks.
    pub fn new(layout: Layout, nodes: impl RangeBounds<u64>) -> Result<Self, BackfillError> {
        let inclusive = |bound: Bound<&u64>, inward, open| match bound {
            Bound::Included(&node) => Some(node),
            Bound::Excluded(node) => node.checked_add_signed(inward),
            Bound::Unbounded => Some(open),
        };
        let first = inclusive(nodes.start_bound(), 1, 0).ok_or(BackfillError::NoNode)?;
        layout.check_node(first)?;
        let last = inclusive(nodes.end_bound(), -1, layout.node_count() - 1);
        let last = last.filter(|&last| last >= first).ok_or(BackfillError::NoNode)?;
        layout.check_node(last)?;
        // The default ID, 0, stands for "no ID" in many programs.
        let excluded = HashSet::from([Id::default()]);
        Ok(Self { layout, nodes: first..=last, used: HashMap::new(), excluded })
    }

    /// A new ID in the tick that holds this time, in milliseconds since 1970. Once a node has no ID
    /// left in that tick, the next node is used.
    ///
    /// # Errors
    ///
    /// If the time is outside the layout, or its tick is full on every node. The time is never
    /// shifted to make room.
    pub fn id_at_unix_ms(&mut self, unix_ms: u64) -> Result<Id, BackfillError> {
        let (first_node, per_node) = (*self.nodes.start(), self.ids_per_node());
        let tick = self.layout.decode(self.layout.compose(unix_ms, first_node, 0)?)?.unix_ms();
        let used = self.used.entry(UnixMs(tick)).or_default();
        loop {
            let node = first_node + *used / per_node;
            if !self.nodes.contains(&node) {
                return Err(BackfillError::TickFull { unix_ms });
            }
            let id = self.layout.compose(tick, node, *used % per_node)?;
            *used += 1;
            if !self.excluded.remove(&id) {
                return Ok(id);
            }
        }
    }

    /// As [`id_at_unix_ms`](Self::id_at_unix_ms), for a `SystemTime`.
    ///
    /// # Errors
    ///
    /// If the time is outside the layout, or its tick is full on every node.
    pub fn id_at(&mut self, time: SystemTime) -> Result<Id, BackfillError> {
        let since_1970 = time.duration_since(UNIX_EPOCH).or(Err(BackfillError::Before1970))?;
        self.id_at_unix_ms(millis(since_1970))
    }

    /// Names IDs that exist already, in any order, so that none of them is given out from now on.
    /// Those of other nodes cost no memory, so you can pass a whole table's.
    ///
    /// ```
    /// use snowmint::{Backfill, Layout};
    ///
    /// let start = || Backfill::new(Layout::TWITTER, 1008..1024);
    /// let existing = start()?.id_at_unix_ms(1_500_000_000_000)?;
    ///
    /// let mut second_run = start()?;
    /// second_run.exclude([existing]);
    /// assert_ne!(second_run.id_at_unix_ms(1_500_000_000_000)?, existing);
    /// # Ok::<(), snowmint::BackfillError>(())
    /// ```
    pub fn exclude(&mut self, ids: impl IntoIterator<Item = Id>) {
        for id in ids {
            // An ID that this backfill cannot make needs no record.
            let Ok(parts) = self.layout.decode(id) else { continue };
            if !self.nodes.contains(&parts.node()) || parts.spare() != 0 {
                continue;
            }
            let place =
                (parts.node() - self.nodes.start()) * self.ids_per_node() + parts.sequence();
            let used = self.used.entry(UnixMs(parts.unix_ms())).or_default();
            if place == *used {
                *used += 1;
            } else if place > *used {
                self.excluded.insert(id);
            }
        }
    }

    /// How many IDs one node has in a tick.
    fn ids_per_node(&self) -> u64 {
        self.layout.geometry.sequence.max() + 1
    }
}

impl fmt::Debug for Backfill {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Backfill");
        fields.field("layout", &self.layout).field("nodes", &self.nodes).finish_non_exhaustive()
    }
}

/// A [`Backfill`] cannot start, or has no ID for a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BackfillError {
    /// The range of nodes is empty.
    NoNode,
    /// A node or a time is outside the layout.
    Field(FieldError),
    /// The time is before 1970, and so before the epoch of every layout.
    Before1970,
    /// Every ID of the time's tick is used, on every node.
    #[non_exhaustive]
    TickFull {
        /// The time that was asked for, in milliseconds since 1970.
        unix_ms: u64,
    },
}

impl From<FieldError> for BackfillError {
    fn from(error: FieldError) -> Self {
        Self::Field(error)
    }
}

impl fmt::Display for BackfillError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NoNode => {
                f.write_str("the range of nodes is empty; a backfill needs at least one")
            }
            Self::Field(error) => error.fmt(f),
            Self::Before1970 => f.write_str("the time is before 1970, which no layout can hold"),
            Self::TickFull { unix_ms } => write!(
                f,
                "the tick of {} is full on every node of the backfill; set more nodes aside",
                UnixMs(unix_ms)
            ),
        }
    }
}

impl core::error::Error for BackfillError {}
