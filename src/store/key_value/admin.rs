//! Listing, repairing and reserving, with no delete and no transaction.
//!
//! A drop has two steps. It first notes in each node's record which drop will void it, which changes
//! nothing yet. Then one swap of the namespace's record counts the drop, and voids them all at once.
//! A grant removes the note. So a claim that races with a drop keeps its node and its mark, as if
//! it had come just afterwards, and a drop that is cut short has no effect.

use std::ops::Range;

use super::{
    KeyValue, Keys,
    attempt::Try,
    records::{Head, NAMESPACES, Owner, Paths, Record, Slot, Slots, Stored},
};
use crate::{
    layout::{Layout, Node, Tick, UnixMs},
    store::{
        NodeRecord, StoreError, StoreErrorKind, host_time,
        protocol::{Change, Contents, History, Relabel, Token},
        remote::Halt,
    },
};

/// Stands in a record's [`WriteId`](super::records::WriteId) where a holder's token would.
const OPERATOR: Token = Token(0);
const ALL_NODES: Range<Node> = Node(0)..Node(u64::MAX);
/// So many swaps fit into the time of one call, even on a distant store.
const BATCH: usize = 16;

pub(super) fn names<K: KeyValue>(store: &mut Try<'_, K>) -> Result<Vec<String>, Halt> {
    let mut names = Vec::new();
    for entry in store.read(Keys::Prefix(NAMESPACES))? {
        let Some(Paths { namespace, .. }) = Paths::with_head(&entry.key) else { continue };
        // One that is damaged or of a newer format is still there.
        if !Head::parse(entry, &namespace).is_ok_and(|head| head.record.layout.is_none()) {
            names.push(namespace.as_str().into());
        }
    }
    Ok(names)
}

pub(super) fn relabel<K: KeyValue>(
    store: &mut Try<'_, K>,
    paths: &Paths,
    layout: &Layout,
    Relabel { node, from, to, mark }: &Relabel,
) -> Result<(), Halt> {
    let Some(head) = store.head(paths)? else { return Ok(()) };
    let Stored { mut record, version } = store.slot(paths, *node)?;
    record.apply_drops(&head.record);
    let (geometry, now) = (&layout.geometry, time(store));
    let is_held = from.is_none() && record.held_at(now).is_some();
    if is_held || record.reservation(geometry) != from.as_deref() {
        return Ok(());
    }
    let floor = geometry.start_of(*mark).max(record.true_mark(geometry).unwrap_or(UnixMs(0)));
    let mark = if to.is_some() { geometry.start_of(geometry.last_tick()) } else { floor };
    let owner =
        to.clone().map(|holder| Owner { token: Token::RESERVED, expiry: UnixMs(0), holder });
    let record =
        Slot { write_id: record.write_id.next(OPERATOR), void_after: 0, floor, mark, owner };
    store.swap(&paths.node(*node), version.as_deref(), &record)
}

/// The store's time, or the host's if it has no clock.
fn time<K: KeyValue>(store: &Try<'_, K>) -> UnixMs {
    store.time().unwrap_or_else(host_time)
}

/// A namespace that exists, as one try read it.
pub(super) struct Survey<'a> {
    paths: &'a Paths,
    head: Stored<Head>,
    layout: Layout,
    /// Those that are not void.
    slots: Slots,
    now: UnixMs,
}

/// How far a repair has got.
pub(super) enum Step {
    Done,
    /// A live holder stands in the way.
    Blocked,
    /// Read the namespace again, and go on.
    Again,
}

impl<'a> Survey<'a> {
    pub(super) fn take<K: KeyValue>(
        store: &mut Try<'_, K>,
        paths: &'a Paths,
    ) -> Result<Option<Self>, Halt> {
        let Some(head) = store.head(paths)? else { return Ok(None) };
        let Some(layout) = &head.record.layout else { return Ok(None) };
        let layout = paths.namespace.stored_layout(layout)?;
        let (mut slots, _) = store.slots(paths, &ALL_NODES)?;
        slots.retain(|(_, slot)| !slot.record.is_void(&head.record));
        Ok(Some(Self { paths, head, layout, slots, now: time(store) }))
    }

    pub(super) fn contents(&self) -> Contents {
        let Self { layout, now, .. } = *self;
        let (geometry, history) = (&layout.geometry, &self.head.record.history);
        let listed = |(node, Stored { record, .. }): &(Node, Stored<Slot>)| {
            if let Some(reason) = record.reservation(geometry) {
                let mark = record.true_mark(geometry).unwrap_or(now.plus(history.greatest_term_ms));
                return NodeRecord::reserved(&layout, *node, geometry.tick_at(mark), reason.into());
            }
            let (holder, expiry) =
                record.held_at(now).map(|it| (it.holder.clone(), it.expiry)).unzip();
            NodeRecord::new(&layout, *node, geometry.tick_at(record.mark), holder, expiry)
        };
        let (reach_ms, lift) = (history.greatest_term_ms, history.least_floor(geometry));
        Contents { layout, now, reach_ms, lift, nodes: self.slots.iter().map(listed).collect() }
    }

    /// Does a part of `change`. It sets `has_changed` once that may have had any effect.
    pub(super) fn change<K: KeyValue>(
        self,
        store: &mut Try<'_, K>,
        change: &Change,
        has_changed: &mut bool,
    ) -> Result<Step, Halt> {
        match *change {
            Change::Free { node, expiry } => self.free(store, node, expiry),
            Change::Reset { only, to, latest, now } => {
                let step = self.reset(store, only, to, (now, latest), has_changed)?;
                if matches!(step, Step::Blocked) && *has_changed {
                    let message = "a holder came while the marks were being reset, and only some of them were; stop it, and repair again";
                    return Err(StoreError::new(StoreErrorKind::InUse, message).into());
                }
                Ok(step)
            }
            Change::Drop => self.drop_namespace(store),
        }
    }

    fn free<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        node: Node,
        expiry: UnixMs,
    ) -> Result<Step, Halt> {
        let Some(found) = self.slots.iter().find(|(other, _)| *other == node) else {
            return Ok(Step::Done);
        };
        if found.1.record.owner.as_ref().is_some_and(|owner| owner.expiry != expiry) {
            return Ok(Step::Blocked);
        }
        self.rewrite(store, found, |slot| slot.owner = None).map(|()| Step::Done)
    }

    /// The lift goes first, so that no claim raises a mark to it again.
    fn reset<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        only: Option<Node>,
        to: Tick,
        (now, latest): (UnixMs, UnixMs),
        has_changed: &mut bool,
    ) -> Result<Step, Halt> {
        let is_ahead = |(node, slot): &&(Node, Stored<Slot>)| {
            let geometry = &self.layout.geometry;
            let is_chosen =
                only.is_none_or(|it| it == *node) && slot.record.reservation(geometry).is_none();
            is_chosen && geometry.tick_at(slot.record.mark) > to
        };
        let ahead: Vec<_> = self.slots.iter().filter(is_ahead).collect();
        if ahead.iter().any(|(_, slot)| slot.record.held_at(self.now).is_some()) {
            return Ok(Step::Blocked);
        }
        let mut head = self.head.record.clone();
        head.history.reset(now, latest);
        if head.history != self.head.record.history {
            self.replace_head(store, head)?;
            *has_changed = true;
        }
        for slot in ahead.iter().take(BATCH) {
            self.rewrite(store, slot, |it| (it.floor, it.mark, it.owner) = (latest, latest, None))?;
            *has_changed = true;
        }
        Ok(if ahead.len() > BATCH { Step::Again } else { Step::Done })
    }

    fn drop_namespace<K: KeyValue>(&self, store: &mut Try<'_, K>) -> Result<Step, Halt> {
        if self.slots.iter().any(|(_, slot)| slot.record.held_at(self.now).is_some()) {
            return Ok(Step::Blocked);
        }
        let Head { write_id, drops, history, .. } = &self.head.record;
        let drops = drops.saturating_add(1);
        let unnoted = self.slots.iter().filter(|(_, slot)| slot.record.void_after != drops);
        let unnoted: Vec<_> = unnoted.take(BATCH).collect();
        for slot in &unnoted {
            self.rewrite(store, slot, |slot| slot.void_after = drops)?;
        }
        if !unnoted.is_empty() {
            return Ok(Step::Again);
        }
        // The identity stays, to show a loss that takes the store back to this record.
        let history = History::new(history.identity.clone());
        self.replace_head(store, Head { write_id: *write_id, drops, layout: None, history })?;
        Ok(Step::Done)
    }

    fn rewrite<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        (node, Stored { record, version }): &(Node, Stored<Slot>),
        edit: impl Fn(&mut Slot),
    ) -> Result<(), Halt> {
        let mut record = Slot { write_id: record.write_id.next(OPERATOR), ..record.clone() };
        edit(&mut record);
        store.swap(&self.paths.node(*node), version.as_deref(), &record)
    }

    fn replace_head<K: KeyValue>(&self, store: &mut Try<'_, K>, head: Head) -> Result<(), Halt> {
        let head = Head { write_id: head.write_id.next(OPERATOR), ..head };
        store.swap(&self.paths.head, self.head.version.as_deref(), &head)
    }
}
