//! One try of a call, which reads records and then swaps some.
//!
//! All that one try reads and writes goes over one connection and belongs to one identity. What
//! was read from a server that has since been replaced must never decide a write to the new one.

use std::{ops::Range, time::Instant};

use super::{
    Entry, KeyValue, Keys, Swap,
    entries::Entries,
    records::{Head, Paths, Record, Slot, Slots, Stored},
};
use crate::{
    layout::{Node, UnixMs},
    store::{
        StoreError, StoreErrorKind, StoreResult,
        remote::{Halt, Link},
    },
};

impl<K: KeyValue> Link<Entries<K>> {
    /// As [`call`](Self::call), with a new [`Try`] each time.
    pub(super) fn tries<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Try<'_, K>) -> Result<T, Halt>,
    ) -> StoreResult<T> {
        self.call(|Entries(store), connection, deadline| {
            attempt(&mut Try { store, connection, deadline, seen: None })
        })
    }
}

/// What the store said of itself in a try's latest read.
struct Seen {
    time: Option<UnixMs>,
    identity: Option<String>,
    last_loss: Option<UnixMs>,
}

pub(super) struct Try<'a, K: KeyValue> {
    store: &'a K,
    connection: &'a mut K::Connection,
    deadline: Instant,
    seen: Option<Seen>,
}

impl<K: KeyValue> Try<'_, K> {
    /// `None` if the store has no clock.
    pub(super) fn time(&self) -> Option<UnixMs> {
        self.seen.as_ref()?.time
    }

    /// As a history records it.
    pub(super) fn identity(&self) -> &str {
        self.seen.as_ref().and_then(|seen| seen.identity.as_deref()).unwrap_or("none")
    }

    pub(super) fn last_loss(&self) -> Option<UnixMs> {
        self.seen.as_ref()?.last_loss
    }

    /// Any entry that was not asked for is left out.
    pub(super) fn read(&mut self, keys: Keys<'_>) -> Result<Vec<Entry>, Halt> {
        let reading = self.store.read(self.connection, keys, self.deadline);
        let mut reading = reading.map_err(|error| self.failed(error))?;
        if self.seen.as_ref().is_some_and(|seen| seen.identity != reading.identity) {
            return Err(Halt::Outdated);
        }
        self.seen = Some(Seen {
            time: reading.unix_ms.map(UnixMs),
            identity: reading.identity,
            last_loss: reading.last_loss_unix_ms.map(UnixMs),
        });
        reading.entries.retain(|entry| keys.contains(&entry.key));
        Ok(reading.entries)
    }

    pub(super) fn head(&mut self, paths: &Paths) -> Result<Option<Stored<Head>>, Halt> {
        let entry = self.read(Keys::One(&paths.head))?.pop();
        Ok(entry.map(|entry| Head::parse(entry, &paths.namespace)).transpose()?)
    }

    /// A node with no entry has the record of one that was never used.
    pub(super) fn slot(&mut self, paths: &Paths, node: Node) -> Result<Stored<Slot>, Halt> {
        let entry = self.read(Keys::One(&paths.node(node)))?.pop();
        Ok(entry.map_or(Ok(Stored::default()), |entry| Slot::parse(entry, &paths.namespace))?)
    }

    /// The records of those `nodes` that have one, and whether any node at all has.
    pub(super) fn slots(
        &mut self,
        paths: &Paths,
        nodes: &Range<Node>,
    ) -> Result<(Slots, bool), Halt> {
        let entries = self.read(Keys::Prefix(&paths.nodes))?;
        let (mut slots, any) = (Vec::new(), !entries.is_empty());
        for entry in entries {
            if let Some(node) = paths.node_in(&entry.key).filter(|node| nodes.contains(node)) {
                slots.push((node, Slot::parse(entry, &paths.namespace)?));
            }
        }
        slots.sort_by_key(|(node, _)| *node);
        Ok((slots, any))
    }

    /// Replaces the entry that had the version `expected`, or ends the try.
    pub(super) fn swap(
        &mut self,
        key: &str,
        expected: Option<&str>,
        record: &impl Record,
    ) -> Result<(), Halt> {
        let identity = self.seen.as_ref().and_then(|seen| seen.identity.as_deref());
        let swap = Swap { key, value: &record.to_string(), expected, identity };
        match self.store.swap(self.connection, swap, self.deadline) {
            Ok(true) => Ok(()),
            Ok(false) => Err(Halt::Outdated),
            Err(error) => Err(self.failed(error)),
        }
    }

    /// A store that has just answered is worth another call, which also finds a claim whose
    /// answer was lost.
    fn failed(&self, error: StoreError) -> Halt {
        let is_passing = self.seen.is_some() && error.kind() == StoreErrorKind::Unavailable;
        Halt::Failed(if is_passing { error.into_transient() } else { error })
    }
}
