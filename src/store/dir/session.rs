//! One holder's claims, extensions and release in a directory.

use std::{fs, ops::Range, path::PathBuf};

use super::{
    file::{RecordFile, failed, sync_directory},
    paths::{header_path, node_path},
    record::Record,
    reservation,
};
use crate::{
    layout::{Node, Tick},
    store::{
        StoreResult,
        protocol::{Extension, Found, Grant, GrantRequest, Scope, Session, Token},
    },
};

pub(super) struct DirSession {
    directory: PathBuf,
    scope: Scope,
    held: Option<Held>,
}

/// A node whose file is locked.
struct Held {
    file: RecordFile,
    token: Token,
    grant: Grant,
}

impl DirSession {
    pub(super) fn new(directory: PathBuf, scope: &Scope) -> Self {
        Self { directory, scope: scope.clone(), held: None }
    }

    fn record(&self, node: Option<Node>, mark: Tick) -> Record {
        Record {
            layout: self.scope.layout.to_string(),
            node,
            mark,
            holder: self.scope.holder.clone(),
        }
    }

    /// Makes the namespace if it is missing, checks its layout, and returns its lift. Each claim
    /// does, because the directory may have been deleted since the last.
    fn enter_namespace(&self, request: &GrantRequest) -> StoreResult<Tick> {
        let directory = &self.directory;
        let missing = directory.ancestors().take_while(|path| !path.exists()).count();
        fs::create_dir_all(directory)
            .and_then(|()| directory.ancestors().skip(1).take(missing).try_for_each(sync_directory))
            .map_err(|error| failed("create", directory, &error))?;
        let mut file =
            RecordFile::open_or_create(header_path(directory), &self.record(None, Tick(0)))?;
        let Record { layout, mark: mut lift, .. } = file.read(&self.scope.namespace, None)?;
        self.scope.check_layout(&layout)?;
        if let Some(forgotten) = request.forgotten.filter(|ceiling| *ceiling > lift) {
            // This takes no lock. Holders who write at once have all seen the same loss.
            lift = forgotten.max(request.until);
            file.write(&self.record(None, lift))?;
        }
        Ok(lift)
    }

    /// Locks and reads a node's file. `None` if the node is held or reserved.
    fn lock(&self, node: Node, token: Token, lift: Tick) -> StoreResult<Option<Held>> {
        let unused = self.record(Some(node), Tick(0));
        let mut file = RecordFile::open_or_create(node_path(&self.directory, node), &unused)?;
        if !file.try_lock()? {
            return Ok(None);
        }
        let record = file.read(&self.scope.namespace, Some(node))?;
        self.scope.check_layout(&record.layout)?;
        if reservation::read(&self.directory, &self.scope.namespace, &record)?.is_some() {
            return Ok(None);
        }
        let floor = record.mark.max(lift);
        Ok(Some(Held { file, token, grant: Grant { node, floor, ceiling: floor, limit: None } }))
    }

    /// Gives up the held node to the caller, if it is this one.
    fn take_held(&mut self, node: Node, token: Token) -> Option<Held> {
        self.held.take_if(|held| held.grant.node == node && held.token == token)
    }

    fn set_mark(&self, held: &mut Held, mark: Tick) -> StoreResult<Grant> {
        held.file.write(&self.record(Some(held.grant.node), mark))?;
        held.grant.ceiling = mark;
        Ok(held.grant)
    }
}

impl Session for DirSession {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        let lift = self.enter_namespace(&request)?;
        // No node has a floor under the lift, so there is no need to look for one.
        let good_enough = self.scope.layout.geometry.tick_at(request.now).max(lift.next());
        let mut best: Option<Held> = None;
        for node in (nodes.start.0..nodes.end.0).map(Node) {
            best = best
                .into_iter()
                .chain(self.lock(node, request.token, lift)?)
                .min_by_key(|held| held.grant.floor);
            if best.as_ref().is_some_and(|held| held.grant.floor < good_enough) {
                break;
            }
        }
        let Some(mut held) = best else {
            return Ok(None);
        };
        // The file's maker may have died before its name was durable.
        sync_directory(&self.directory).map_err(|error| failed("sync", &self.directory, &error))?;
        let mark = request.until.max(held.grant.floor);
        let grant = self.set_mark(&mut held, mark)?;
        self.held = Some(held);
        Ok(Some(grant))
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        let held = self.take_held(node, owner).or_else(|| self.take_held(node, request.token));
        let Some(mut held) = held.filter(|held| !held.file.is_unlinked()) else {
            return Ok(Err(Found::default()));
        };
        held.token = request.token;
        let grant = if request.until > held.grant.ceiling {
            self.set_mark(&mut held, request.until)
        } else {
            Ok(held.grant)
        };
        self.held = Some(held);
        grant.map(Ok)
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        let Some(mut held) = self.take_held(node, token) else {
            return Ok(());
        };
        let mark = last.clamp(held.grant.floor, held.grant.ceiling);
        self.set_mark(&mut held, mark).map(drop)
    }
}
