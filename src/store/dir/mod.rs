//! The store for one host: a locked file per node.

mod file;
mod record;

use std::{
    boxed::Box,
    format, fs,
    io::{self, ErrorKind},
    ops::Range,
    path::{self, Path, PathBuf},
    string::ToString,
    time::Duration,
    vec::Vec,
};

use file::{RecordFile, failed, sync_directory};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use record::Record;

use super::{
    NodeRecord, Store, StoreError, StoreErrorKind,
    protocol::{Backend, Grant, GrantRequest, Namespace, Scope, Sealed, Session, Token},
};
use crate::layout::{Node, Tick};

/// The bytes of a namespace that its directory's name has as `%XX`. Capitals are among them,
/// because some file systems ignore case.
const ESCAPED: &AsciiSet = &{
    let (mut escaped, mut capital) = (NON_ALPHANUMERIC.remove(b'-').remove(b'_'), b'A');
    while capital <= b'Z' {
        escaped = escaped.add(capital);
        capital += 1;
    }
    escaped
};

/// Leases nodes to the processes of one host, from a directory on a local disk.
///
/// A process owns a node while it holds the OS's lock on the node's file, so a crash frees the
/// node at once. The default term is 5 seconds, which is how far a crash can put the next
/// holder's timestamps ahead. Do not use a network file system, which can lose a lock silently.
///
/// See [the module](super) for an example.
#[derive(Clone, Debug)]
pub struct DirStore {
    root: PathBuf,
}

impl DirStore {
    /// A store in `directory`, which is made when first needed.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { root: directory.into() }
    }

    /// Absolute, so that a later change of the working directory does not move the store.
    fn directory_of(&self, namespace: &Namespace) -> Result<PathBuf, StoreError> {
        let root = path::absolute(&self.root).map_err(|error| {
            let message = format!("the store's directory {:?} cannot be used: {error}", self.root);
            StoreError::new(StoreErrorKind::Config, message)
        })?;
        Ok(root.join(format!("ns-{}", utf8_percent_encode(namespace.as_str(), ESCAPED))))
    }
}

impl Store for DirStore {
    fn list(&self, namespace: &str) -> Result<Vec<NodeRecord>, StoreError> {
        let namespace = Namespace::new(namespace)?;
        let directory = self.directory_of(&namespace)?;
        let mut records = Vec::new();
        for node in nodes_in(&directory).map_err(|error| failed("list", &directory, &error))? {
            let Some(mut file) = RecordFile::open(node_path(&directory, node), false)? else {
                continue;
            };
            let record = file.read(&namespace, Some(node))?;
            let holder = file.is_held()?.then_some(record.holder);
            records.push(NodeRecord::new(
                &namespace.stored_layout(&record.layout)?,
                node,
                record.mark,
                holder,
                None,
            ));
        }
        Ok(records)
    }
}

impl Backend for DirStore {
    fn default_term(&self, _: Sealed) -> Duration {
        Duration::from_secs(5)
    }

    fn open(&self, scope: &Scope) -> Result<Box<dyn Session>, StoreError> {
        let directory = self.directory_of(&scope.namespace)?;
        Ok(Box::new(DirSession { directory, scope: scope.clone(), held: None }))
    }
}

fn node_path(directory: &Path, node: Node) -> PathBuf {
    directory.join(format!("node-{}", node.0))
}

/// The nodes that have a file, in order.
fn nodes_in(directory: &Path) -> io::Result<Vec<Node>> {
    let entries = match fs::read_dir(directory) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        entries => entries?,
    };
    let mut nodes = Vec::new();
    for entry in entries {
        let name = entry?.file_name();
        nodes.extend(
            name.to_str().and_then(|name| name.strip_prefix("node-")?.parse().ok()).map(Node),
        );
    }
    nodes.sort();
    Ok(nodes)
}

struct DirSession {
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
    fn record(&self, node: Option<Node>, mark: Tick) -> Record {
        Record {
            layout: self.scope.layout.to_string(),
            node,
            mark,
            holder: self.scope.holder.clone(),
        }
    }

    /// Makes the namespace if it is missing, and checks its layout. Each claim does, since the
    /// directory may have been deleted since the last.
    fn enter_namespace(&self) -> Result<(), StoreError> {
        let directory = &self.directory;
        let missing = directory.ancestors().take_while(|path| !path.exists()).count();
        fs::create_dir_all(directory)
            .and_then(|()| directory.ancestors().skip(1).take(missing).try_for_each(sync_directory))
            .map_err(|error| failed("create", directory, &error))?;
        let mut file =
            RecordFile::open_or_create(directory.join("namespace"), &self.record(None, Tick(0)))?;
        self.scope.check_layout(&file.read(&self.scope.namespace, None)?.layout)
    }

    /// Locks and reads a node's file. `None` if the node is held.
    fn lock(&self, node: Node, token: Token) -> Result<Option<Held>, StoreError> {
        let unused = self.record(Some(node), Tick(0));
        let mut file = RecordFile::open_or_create(node_path(&self.directory, node), &unused)?;
        if !file.try_lock()? {
            return Ok(None);
        }
        let Record { layout, mark, .. } = file.read(&self.scope.namespace, Some(node))?;
        self.scope.check_layout(&layout)?;
        Ok(Some(Held { file, token, grant: Grant { node, floor: mark, ceiling: mark } }))
    }

    /// Gives up the held node to the caller, if it is this one.
    fn take_held(&mut self, node: Node, token: Token) -> Option<Held> {
        self.held.take_if(|held| held.grant.node == node && held.token == token)
    }

    fn set_mark(&self, held: &mut Held, mark: Tick) -> Result<Grant, StoreError> {
        held.file.write(&self.record(Some(held.grant.node), mark))?;
        held.grant.ceiling = mark;
        Ok(held.grant)
    }
}

impl Session for DirSession {
    fn claim(
        &mut self,
        nodes: Range<Node>,
        request: GrantRequest,
    ) -> Result<Option<Grant>, StoreError> {
        self.enter_namespace()?;
        // An unused node will do even in tick 0.
        let now = self.scope.layout.geometry.tick_at(request.now).max(Tick(1));
        let mut best: Option<Held> = None;
        for node in (nodes.start.0..nodes.end.0).map(Node) {
            best = best
                .into_iter()
                .chain(self.lock(node, request.token)?)
                .min_by_key(|held| held.grant.floor);
            if best.as_ref().is_some_and(|held| held.grant.floor < now) {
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

    fn extend(&mut self, node: Node, request: GrantRequest) -> Result<Option<Grant>, StoreError> {
        let Some(mut held) =
            self.take_held(node, request.token).filter(|held| !held.file.is_unlinked())
        else {
            return Ok(None);
        };
        let grant = if request.until > held.grant.ceiling {
            self.set_mark(&mut held, request.until)
        } else {
            Ok(held.grant)
        };
        self.held = Some(held);
        grant.map(Some)
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> Result<(), StoreError> {
        let Some(mut held) = self.take_held(node, token) else {
            return Ok(());
        };
        let mark = last.clamp(held.grant.floor, held.grant.ceiling);
        self.set_mark(&mut held, mark).map(drop)
    }
}
