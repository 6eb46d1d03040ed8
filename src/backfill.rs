//! IDs for rows that were made in the past.

use std::{
    collections::{HashMap, HashSet},
    fmt,
    ops::{RangeBounds, RangeInclusive},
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
/// The same calls in the same order give the same IDs. It keeps a counter for each tick that it has
/// met, which takes up to 60 bytes, unless it is [`sorted`](Self::sorted).
///
/// It reads no clock, so it accepts a time in the future. Leave out rows whose time is a stand-in
/// for "never", such as 2038-01-19.
pub struct Backfill {
    layout: Layout,
    nodes: RangeInclusive<u64>,
    /// For each tick, by the time that it starts: how many of its IDs are used up. A tick's IDs are
    /// counted through the first node's sequence, then through the next node's.
    used: HashMap<UnixMs, u64>,
    /// Excluded IDs that their tick's count has not reached yet.
    excluded: HashSet<Id>,
    is_sorted: bool,
    /// If it is sorted: the ticks met so far, and the last one, which alone still has its counter.
    met: Option<(RangeInclusive<u64>, u64)>,
    /// An excluded ID could not be recorded, so no ID is safe to give.
    has_lost_exclusion: bool,
}

impl Backfill {
    /// Starts a backfill on these nodes of the layout.
    ///
    /// # Errors
    ///
    /// If the range is empty, or has a node that the layout lacks.
    pub fn new(layout: Layout, nodes: impl RangeBounds<u64>) -> Result<Self, BackfillError> {
        let nodes = layout.check_nodes(nodes)?.ok_or(BackfillError::NoNode)?;
        // The default ID, 0, stands for "no ID" in many programs.
        let excluded = HashSet::from([Id::default()]);
        let (nodes, used) = (nodes.start.0..=nodes.end.0 - 1, HashMap::new());
        Ok(Self {
            layout,
            nodes,
            used,
            excluded,
            is_sorted: false,
            met: None,
            has_lost_exclusion: false,
        })
    }

    /// Says that the times come in order, rising or falling, so that any number of rows needs only
    /// one counter. The IDs are the same. A time out of order gets an error, never a repeated ID.
    ///
    /// ```
    /// use snowmint::{Backfill, Layout};
    ///
    /// let mut past = Backfill::new(Layout::TWITTER, 1008..1024)?.sorted();
    /// past.id_at_unix_ms(1_500_000_000_000)?;
    /// past.id_at_unix_ms(1_600_000_000_000)?;
    /// assert!(past.id_at_unix_ms(1_500_000_000_000).is_err());
    /// # Ok::<(), snowmint::BackfillError>(())
    /// ```
    #[must_use]
    pub fn sorted(self) -> Self {
        Self { is_sorted: true, ..self }
    }

    /// A new ID in the tick that holds this time, in milliseconds since 1970. Once a node has no ID
    /// left in that tick, the next node is used.
    ///
    /// # Errors
    ///
    /// If the time is outside the layout, or its tick is full on every node. The time is never
    /// shifted to make room. Also if memory runs out, or a sorted backfill gets a time out of order.
    pub fn id_at_unix_ms(&mut self, unix_ms: u64) -> Result<Id, BackfillError> {
        let (first_node, per_node) = (*self.nodes.start(), self.ids_per_node());
        let tick = self.layout.decode(self.layout.compose(unix_ms, first_node, 0)?)?.unix_ms();
        self.move_to(tick)?;
        if self.has_lost_exclusion || self.used.try_reserve(1).is_err() {
            return Err(BackfillError::OutOfMemory);
        }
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
    /// As for `id_at_unix_ms`, and if the time is before 1970.
    pub fn id_at(&mut self, time: SystemTime) -> Result<Id, BackfillError> {
        let since_1970 = time.duration_since(UNIX_EPOCH).or(Err(BackfillError::Before1970))?;
        self.id_at_unix_ms(millis(since_1970))
    }

    /// Names IDs that exist already, in any order, so that none of them is given out from now on.
    /// Those of other nodes cost no memory, so you can pass a whole table's. If memory runs out,
    /// every later request for an ID fails.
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
            self.has_lost_exclusion = self.has_lost_exclusion
                || self.used.try_reserve(1).and(self.excluded.try_reserve(1)).is_err();
            if self.has_lost_exclusion {
                return;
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

    /// In a sorted backfill, forgets the tick that is left, and refuses any that may be forgotten.
    fn move_to(&mut self, tick: u64) -> Result<(), BackfillError> {
        let met = match &self.met {
            _ if !self.is_sorted => return Ok(()),
            None => tick..=tick,
            Some((_, last)) if *last == tick => return Ok(()),
            Some((met, _)) if met.contains(&tick) => {
                return Err(BackfillError::OutOfOrder { unix_ms: tick });
            }
            Some((met, last)) => {
                self.used.remove(&UnixMs(*last));
                tick.min(*met.start())..=tick.max(*met.end())
            }
        };
        self.met = Some((met, tick));
        Ok(())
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
    /// A [`sorted`](Backfill::sorted) backfill has already gone past the time.
    #[non_exhaustive]
    OutOfOrder {
        /// The start of the time's tick, in milliseconds since 1970.
        unix_ms: u64,
    },
    /// The system refused the memory for another counter or excluded ID.
    OutOfMemory,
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
            Self::OutOfOrder { unix_ms } => {
                write!(f, "{} is out of order, and the backfill is sorted", UnixMs(unix_ms))
            }
            Self::OutOfMemory => f.write_str("the backfill has run out of memory"),
        }
    }
}

impl core::error::Error for BackfillError {}
