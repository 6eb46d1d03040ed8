//! The claims, extensions and releases in a directory.
//!
//! A process holds a node by keeping its file locked. For a client of the service, the file is locked
//! only during a call, and the record has a [`ClientLease`].

use std::{ops::Range, path::PathBuf};

use super::{
    file::{RecordFile, failed, sync_directory},
    history,
    paths::node_path,
    record::{ClientLease, Record},
    reservation,
};
use crate::{
    layout::{Node, Tick, UnixMs},
    store::{
        StoreErrorKind, StoreResult,
        protocol::{
            Caller, Extension, Found, Grant, GrantRequest, History, Loss, Scope, Session, Token,
        },
    },
};

pub(super) struct DirSession {
    directory: PathBuf,
    scope: Scope,
    /// A process's node, with the history that its last grant found.
    held: Option<(Locked, History)>,
}

/// A node whose file is locked.
struct Locked {
    file: RecordFile,
    node: Node,
    token: Token,
    floor: Tick,
    mark: Tick,
}

impl DirSession {
    pub(super) fn new(directory: PathBuf, scope: &Scope) -> Self {
        Self { directory, scope: scope.clone(), held: None }
    }

    fn record(&self, node: Node, mark: Tick) -> Record {
        Record::new(&self.scope.layout, Some(node), mark, &self.scope.holder)
    }

    /// Locks and reads a node's file for a claim. `None` if the node is held or reserved.
    fn lock_free(
        &self,
        node: Node,
        request: &GrantRequest,
        lift: Tick,
    ) -> StoreResult<Option<Locked>> {
        let unused = self.record(node, Tick(0));
        let mut file = RecordFile::open_or_create(node_path(&self.directory, node), &unused)?;
        if !file.try_lock()? {
            return Ok(None);
        }
        let record = file.read(&self.scope.namespace, Some(node))?;
        self.scope.check_layout(&record.layout)?;
        let own = record.lease.filter(|lease| lease.token == request.token);
        if own.is_none() && record.running_lease(request.now).is_some()
            || reservation::read(&self.directory, &self.scope.namespace, &record)?.is_some()
        {
            return Ok(None);
        }
        let floor = own.map_or(record.mark, |lease| lease.floor).max(lift);
        Ok(Some(Locked { file, node, token: request.token, floor, mark: record.mark.max(floor) }))
    }

    /// The node if it has one of these tokens, and otherwise its record.
    fn lock_own(&mut self, node: Node, tokens: [Token; 2]) -> StoreResult<Result<Locked, Found>> {
        if !self.scope.is_for_clients {
            let held = self.held.take_if(|(it, _)| it.node == node && tokens.contains(&it.token));
            let held = held.map(|(locked, _)| locked).filter(|locked| !locked.file.is_unlinked());
            return Ok(held.ok_or(Found::default()));
        }
        let Some(mut file) = RecordFile::open(node_path(&self.directory, node), true)? else {
            return Ok(Err(Found::default()));
        };
        let read = |file: &mut RecordFile| file.read(&self.scope.namespace, Some(node));
        let own = |record: &Record| record.lease.filter(|lease| tokens.contains(&lease.token));
        // While the record is this client's, whoever has the lock is only looking.
        let is_locked = file.lock_soon(|file| Ok(own(&read(file)?).is_some()))?;
        let record = read(&mut file)?;
        self.scope.check_layout(&record.layout)?;
        let reserved = reservation::read(&self.directory, &self.scope.namespace, &record)?;
        let mark = reserved.map_or(record.mark, |it| it.mark);
        Ok(match own(&record).filter(|_| is_locked) {
            Some(ClientLease { token, floor, .. }) => Ok(Locked { file, node, token, floor, mark }),
            None => Err(match record.lease {
                Some(ClientLease { token, floor, .. }) => Found { owner: Some(token), floor, mark },
                None => Found { owner: None, floor: mark, mark },
            }),
        })
    }

    /// Raises the mark of a node whose floor is settled. A process keeps the lock, even after an error.
    fn grant(
        &mut self,
        mut locked: Locked,
        request: &GrantRequest,
        history: History,
    ) -> StoreResult<Grant> {
        let GrantRequest { token, until, now, term_ms } = *request;
        let (is_client, geometry) = (self.scope.is_for_clients, &self.scope.layout.geometry);
        let tick_in = |ms| geometry.tick_at(now.plus(ms));
        // A process that asks for more than its term has IDs that lead the clock. There is no second
        // clock here to say which is right, so it gets all that it asks for.
        let is_capped = is_client || until <= tick_in(term_ms);
        let until = if is_capped { until.min(tick_in(history.reach_ms(now))) } else { until };
        let (node, floor, ceiling) = (locked.node, locked.floor, locked.mark.max(until));
        let greatest_term_ms = history.greatest_term_ms;
        let limit = is_client.then(|| tick_in(greatest_term_ms));

        let lease = is_client.then_some(ClientLease { token, floor, expiry: now.plus(term_ms) });
        let written = locked.file.write(&Record { lease, ..self.record(node, ceiling) });
        if !is_client {
            let mark = if written.is_ok() { ceiling } else { locked.mark };
            self.held = Some((Locked { token, mark, ..locked }, history));
        }
        written.map(|()| Grant { node, floor, ceiling, limit, greatest_term_ms })
    }
}

impl Session for DirSession {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        // An earlier claim may have locked a node, and then failed to write.
        self.held.take_if(|(locked, _)| locked.token == request.token);
        let history = history::update(&self.directory, &self.scope, (&request).into())?;
        let geometry = &self.scope.layout.geometry;
        let lift = history.least_floor(geometry);
        // No node has a floor under the lift, so there is no need to look for one.
        let good_enough = geometry.tick_at(request.now).max(lift.next());
        let mut best: Option<Locked> = None;
        for node in (nodes.start.0..nodes.end.0).map(Node) {
            let free = self.lock_free(node, &request, lift)?;
            best = best.into_iter().chain(free).min_by_key(|locked| locked.floor);
            if best.as_ref().is_some_and(|locked| locked.floor < good_enough) {
                break;
            }
        }
        let Some(locked) = best else { return Ok(None) };
        // The file's maker may have died before its name was durable.
        sync_directory(&self.directory).map_err(|error| failed("sync", &self.directory, &error))?;
        self.grant(locked, &request, history).map(Some)
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        let history =
            match (history::update(&self.directory, &self.scope, (&request).into()), &self.held) {
                // Damage to the namespace's file must not stop a process that has its node.
                (Err(error), Some((_, known))) if error.kind() == StoreErrorKind::Damaged => {
                    known.clone()
                }
                (history, _) => history?,
            };
        let locked = match self.lock_own(node, [owner, request.token])? {
            Ok(locked) => locked,
            Err(found) => return Ok(Err(found)),
        };
        // Only a holder can show a loss here, and such a loss spares no lease, however long.
        if !history.spares(&self.scope.layout.geometry, UnixMs(0), locked.floor) {
            let Locked { token, floor, mark, .. } = locked;
            return Ok(Err(Found { owner: Some(token), floor, mark }));
        }
        self.grant(locked, &request, history).map(Ok)
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        let Ok(mut locked) = self.lock_own(node, [token; 2])? else { return Ok(()) };
        locked.file.write(&self.record(node, last.clamp(locked.floor, locked.mark)))
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        history::update(&self.directory, &self.scope, Caller { now, loss: Some(loss) }).map(drop)
    }

    fn set_holder(&mut self, name: &str) {
        name.clone_into(&mut self.scope.holder);
    }
}
