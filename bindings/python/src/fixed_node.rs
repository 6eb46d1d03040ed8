//! Notices when two processes of one host mint on the same node with no store.
//!
//! That is what the workers of gunicorn or `multiprocessing` do when each imports a module that sets
//! `node`. So a process takes a name for its node, which Linux frees when the process ends.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, ErrorKind},
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
    thread,
    time::{Duration, Instant},
};

use pyo3::prelude::*;
use snowmint::Config;

use crate::{error, job::SIGNAL_INTERVAL};

/// How long a child that was just forked may take to drop its copy of a name.
const CHILD_START_LIMIT: Duration = Duration::from_secs(2);

/// The name is taken for as long as its socket is open. Nothing is sent or read.
pub struct NodeName(Mutex<Option<UnixDatagram>>);

/// Every name that this process has had. Its generators may share a node, so they share the name.
static NAMES: Mutex<BTreeMap<String, Weak<NodeName>>> = Mutex::new(BTreeMap::new());

/// Takes the name of a node that has no store. It is an error if another process has it.
pub fn take_name(py: Python<'_>, config: &Config) -> PyResult<Option<Arc<NodeName>>> {
    let Some(node) = config.node().filter(|_| !config.has_store()) else { return Ok(None) };
    // The layout's text can be longer than a socket's name.
    let mut layout = DefaultHasher::new();
    config.layout().to_string().hash(&mut layout);
    let name = format!("snowmint/{:x}/{node}", layout.finish());
    let (was_ours, began) = (lock(&NAMES).contains_key(&name), Instant::now());
    loop {
        match bind(&name) {
            Ok(name) => return Ok(Some(name)),
            // A sandbox may forbid sockets, and minting does not need one.
            Err(error) if error.kind() != ErrorKind::AddrInUse => return Ok(None),
            Err(_) if was_ours && began.elapsed() < CHILD_START_LIMIT => {
                py.detach(|| thread::sleep(SIGNAL_INTERVAL));
            }
            Err(_) => {
                return Err(error::bad_setting(format_args!(
                    "another process on this host has node {node} too, so the two would mint the \
                     same IDs; set a store and no node, and each process will lease its own"
                )));
            }
        }
    }
}

/// For a forked child. It cannot mint on its parent's nodes, so it must not keep their names taken.
#[pyfunction]
pub fn drop_inherited_names() {
    for name in std::mem::take(&mut *lock(&NAMES)).values().filter_map(Weak::upgrade) {
        lock(&name.0).take();
    }
}

fn bind(name: &str) -> io::Result<Arc<NodeName>> {
    let mut names = lock(&NAMES);
    if let Some(ours) = names.get(name).and_then(Weak::upgrade) {
        return Ok(ours);
    }
    let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(name)?)?;
    let ours = Arc::new(NodeName(Mutex::new(Some(socket))));
    names.insert(name.into(), Arc::downgrade(&ours));
    Ok(ours)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
