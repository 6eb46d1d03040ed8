//! The protocol, for a store that can only swap one entry at a time.
//!
//! A grant is one swap of the node's record, from the version that its floor was read from. So two
//! grants of a node never overlap, however stale the reads and however late or often a swap
//! arrives. The namespace's record matters only after a loss. It is brought up to date first, and
//! under the same identity, so no grant is made on a server whose lift has not been recorded.

use std::{ops::Range, time::Instant};

use super::{
    KeyValue,
    attempt::Try,
    choice::Claimer,
    entries::Entries,
    records::{Head, Owner, Paths, Slot, Stored, WriteId},
};
use crate::{
    layout::{Node, Tick, UnixMs},
    store::{
        StoreResult,
        protocol::{
            Caller, Extension, Found, Grant, GrantRequest, History, Loss, Scope, Session, Token,
            skew,
        },
        remote::{Halt, Link, warn_of_a_copy},
    },
};

pub(super) struct KeyValueSession<K: KeyValue> {
    link: Link<Entries<K>>,
    holder: Holder,
}

impl<K: KeyValue> KeyValueSession<K> {
    pub(super) fn new(link: Link<Entries<K>>, scope: &Scope) -> Self {
        let (paths, layout) = (Paths::of(&scope.namespace), scope.layout.to_string());
        Self { link, holder: Holder { scope: scope.clone(), paths, layout, granted: None } }
    }
}

impl<K: KeyValue> Session for KeyValueSession<K> {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        let (began, mut attempts) = (Instant::now(), 0);
        self.link.tries(|store| self.holder.claim(store, &nodes, &request, began, &mut attempts))
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        let began = Instant::now();
        self.link.tries(|store| self.holder.extend(store, node, owner, &request, began))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.link.tries(|store| self.holder.release(store, node, token, last))
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        let (began, holder) = (Instant::now(), &self.holder);
        // It only keeps this write's text apart from other holders'.
        let (caller, token) = (Caller { now, loss: Some(loss) }, Token(loss.ceiling.0));
        self.link.tries(|store| {
            let head = holder.read_head(store)?;
            let now = holder.check_clock(store, now, began)?;
            holder.update_head(store, head, caller, token, now, true).map(drop)
        })
    }

    fn set_holder(&mut self, name: &str) {
        name.clone_into(&mut self.holder.scope.holder);
    }
}

/// Each method is one try of a call.
struct Holder {
    scope: Scope,
    paths: Paths,
    /// The scope's, as text.
    layout: String,
    /// The node and the serial of the last grant, until it is released.
    granted: Option<(Node, u64)>,
}

impl Holder {
    /// `attempts` counts the nodes that this call has tried to take.
    fn claim<K: KeyValue>(
        &mut self,
        store: &mut Try<'_, K>,
        nodes: &Range<Node>,
        request: &GrantRequest,
        began: Instant,
        attempts: &mut u32,
    ) -> Result<Option<Grant>, Halt> {
        let head = self.read_head(store)?;
        let (mut slots, was_used) = store.slots(&self.paths, nodes)?;
        let now = self.check_clock(store, request.now, began)?;
        let head = self.update_head(store, head, request.into(), request.token, now, was_used)?;
        slots.iter_mut().for_each(|(_, slot)| slot.record.apply_drops(&head));

        let geometry = &self.scope.layout.geometry;
        let lift = head.history.least_floor(geometry);
        let passed = Tick(geometry.tick_at(request.now).0.saturating_sub(1));
        let (token, good_enough) = (request.token, self.time_of(passed.max(lift)));
        let claimer = Claimer { nodes, geometry, token, now, good_enough, failures: *attempts };
        let Some(node) = claimer.choose(&slots) else { return Ok(None) };
        *attempts += 1;

        let found = slots.into_iter().find(|(other, _)| *other == node);
        let mut slot = found.map_or_else(Stored::default, |(_, slot)| slot);
        let record = &mut slot.record;
        // An earlier try with this token may have taken the node, though nobody has minted under it.
        let floor = if record.owned_by(token).is_some() { record.floor } else { record.mark };
        record.floor = floor.max(self.time_of(lift));
        record.mark = record.mark.max(record.floor);
        self.grant(store, node, slot, request, &head, now).map(Some)
    }

    fn extend<K: KeyValue>(
        &mut self,
        store: &mut Try<'_, K>,
        node: Node,
        owner: Token,
        request: &GrantRequest,
        began: Instant,
    ) -> Result<Extension, Halt> {
        let head = self.read_head(store)?;
        let mut slot = store.slot(&self.paths, node)?;
        let now = self.check_clock(store, request.now, began)?;
        let is_dropped = head.as_ref().is_some_and(|head| head.record.layout.is_none());
        let was_never_made = head.is_none() && self.granted.is_none() && !self.scope.is_for_clients;
        if is_dropped || was_never_made {
            return Ok(Err(Found::default()));
        }
        let head = self.update_head(store, head, request.into(), request.token, now, true)?;
        slot.record.apply_drops(&head);

        let (geometry, record) = (&self.scope.layout.geometry, &slot.record);
        let [floor, mark] = [record.floor, record.mark].map(|time| geometry.tick_at(time));
        let own = record.owned_by(owner).or(record.owned_by(request.token));
        if own.is_some_and(|own| head.history.spares(geometry, own.expiry, floor)) {
            return self.grant(store, node, slot, request, &head, now).map(Ok);
        }
        let found = Found { owner: record.owner.as_ref().map(|it| it.token), floor, mark };
        self.rule_out_a_stale_read(store, node, request.token, slot)?;
        Ok(Err(found))
    }

    fn release<K: KeyValue>(
        &mut self,
        store: &mut Try<'_, K>,
        node: Node,
        token: Token,
        last: Tick,
    ) -> Result<(), Halt> {
        let mut slot = store.slot(&self.paths, node)?;
        let record = &mut slot.record;
        if record.owned_by(token).is_some() {
            record.mark = self.time_of(last).max(record.floor).min(record.mark);
            record.owner = None;
            self.write(store, node, token, slot)?;
        } else {
            self.rule_out_a_stale_read(store, node, token, slot)?;
        }
        self.granted = None;
        Ok(())
    }

    /// Refuses a namespace of another layout.
    fn read_head<K: KeyValue>(&self, store: &mut Try<'_, K>) -> Result<Option<Stored<Head>>, Halt> {
        let head = store.head(&self.paths)?;
        let layout = head.as_ref().and_then(|head| head.record.layout.as_ref());
        if let Some(other) = layout.filter(|layout| **layout != self.layout) {
            self.scope.check_layout(other)?;
        }
        Ok(head)
    }

    /// The time that expiries go by. Nothing may be written before this has passed.
    fn check_clock<K: KeyValue>(
        &self,
        store: &Try<'_, K>,
        host_now: UnixMs,
        began: Instant,
    ) -> StoreResult<UnixMs> {
        let Some(now) = store.time() else { return Ok(host_now) };
        skew::check(&"the store", &self.scope, host_now, now, began.elapsed())?;
        Ok(now)
    }

    /// Makes the namespace if need be, and records any loss. `was_used` is whether the namespace is
    /// known to have had a record, so that its absence is a loss and not a first start.
    fn update_head<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        stored: Option<Stored<Head>>,
        caller: Caller,
        token: Token,
        now: UnixMs,
        was_used: bool,
    ) -> Result<Head, Halt> {
        let identity = store.identity();
        let (old, version) = stored.map_or((None, None), |it| (Some(it.record), it.version));
        let is_new = old.is_none();
        let old = old.unwrap_or_else(|| {
            let history = History::new(identity.into());
            Head { write_id: WriteId::default(), drops: 0, layout: None, history }
        });
        let has_lost_its_record = is_new && was_used;
        let lost = old.history.identity != identity || has_lost_its_record;
        let mut history = old.history.updated(&self.scope, caller, now, lost);
        history.identity = identity.into();
        if let Some(time) = store.last_loss().filter(|_| is_new) {
            history.note_loss(time.min(now));
        }
        if old.layout.is_some() && history == old.history {
            return Ok(old);
        }
        let (write_id, layout) = (old.write_id.next(token), Some(self.layout.clone()));
        let head = Head { write_id, drops: old.drops, layout, history };
        store.swap(&self.paths.head, version.as_deref(), &head)?;
        if old.history.identity != head.history.identity {
            warn_of_a_copy(&self.scope.namespace);
        }
        Ok(head)
    }

    /// Raises the mark and the expiry of a node whose floor is settled.
    fn grant<K: KeyValue>(
        &mut self,
        store: &mut Try<'_, K>,
        node: Node,
        mut slot: Stored<Slot>,
        request: &GrantRequest,
        head: &Head,
        now: UnixMs,
    ) -> Result<Grant, Halt> {
        let (geometry, token) = (&self.scope.layout.geometry, request.token);
        let greatest_term_ms = head.history.greatest_term_ms;
        let limit = geometry.tick_at(now.plus(greatest_term_ms));
        let (expiry, holder) = (now.plus(request.term_ms), self.scope.holder.clone());
        let record = &mut slot.record;
        let cap = geometry.tick_at(now.plus(head.history.reach_ms(now)));
        record.mark = record.mark.max(self.time_of(request.until.min(cap)));
        // This takes the record out of any drop that is under way.
        (record.owner, record.void_after) = (Some(Owner { token, expiry, holder }), 0);
        let [floor, ceiling] = [record.floor, record.mark].map(|time| geometry.nearest_tick(time));
        self.granted = Some((node, self.write(store, node, token, slot)?));
        Ok(Grant { node, floor, ceiling, limit: Some(limit), greatest_term_ms })
    }

    /// A record that is no newer than this holder's own last write shows a loss, or only a stale
    /// read. Writing it back unchanged tells which. To take a stale read for a loss would lift the
    /// whole namespace, or leave the node held after a release.
    fn rule_out_a_stale_read<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        node: Node,
        token: Token,
        slot: Stored<Slot>,
    ) -> Result<(), Halt> {
        // A client's last write may have gone through any session.
        let is_behind = self.scope.is_for_clients
            || self
                .granted
                .is_some_and(|(own, serial)| own == node && slot.record.write_id.serial <= serial);
        if is_behind { self.write(store, node, token, slot).map(drop) } else { Ok(()) }
    }

    /// Returns the record's new serial.
    fn write<K: KeyValue>(
        &self,
        store: &mut Try<'_, K>,
        node: Node,
        token: Token,
        Stored { mut record, version }: Stored<Slot>,
    ) -> Result<u64, Halt> {
        record.write_id = record.write_id.next(token);
        store.swap(&self.paths.node(node), version.as_deref(), &record)?;
        Ok(record.write_id.serial)
    }

    fn time_of(&self, tick: Tick) -> UnixMs {
        let geometry = &self.scope.layout.geometry;
        geometry.start_of(tick.min(geometry.last_tick()))
    }
}
