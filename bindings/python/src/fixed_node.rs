//! Notices when two processes of one host mint on the same node with no store.
//!
//! That is what the workers of gunicorn or `multiprocessing` do when each imports a module that sets
//! `node`. So a process takes a name for its node, which Linux frees when the process ends.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    io::ErrorKind,
    os::{
        linux::net::SocketAddrExt,
        unix::net::{SocketAddr, UnixDatagram},
    },
    sync::{Arc, Mutex, PoisonError, Weak},
};

use pyo3::{exceptions::PyRuntimeWarning, prelude::*};
use snowmint::Config;

use crate::{error, python};

/// The name is taken for as long as this lives. It is a socket's, but nothing is sent or read.
pub struct NodeName {
    name: String,
    _socket: UnixDatagram,
}

/// Generators of one process may share a node, so they share its name.
static TAKEN: Mutex<Vec<Weak<NodeName>>> = Mutex::new(Vec::new());

/// Takes the name of a node that has no store. If another process has it, that is an error if
/// `is_strict`, and otherwise a warning.
pub fn take_name(
    py: Python<'_>,
    config: &Config,
    is_strict: bool,
) -> PyResult<Option<Arc<NodeName>>> {
    let Some(node) = config.node().filter(|_| !config.has_store()) else { return Ok(None) };
    // The layout's text can be longer than a socket's name.
    let mut layout = DefaultHasher::new();
    config.layout().to_string().hash(&mut layout);
    match take(format!("snowmint/{:x}/{node}", layout.finish())) {
        Ok(name) => Ok(Some(name)),
        Err(ErrorKind::AddrInUse) => {
            let message = format!(
                "another process on this host has node {node} too, so the two would mint the same \
                 IDs; set a store and no node, and each process will lease its own"
            );
            if is_strict {
                return Err(error::bad_setting(message));
            }
            let warning = (message, py.get_type::<PyRuntimeWarning>());
            python::call(py, "warnings", "warn", warning).map(|_| None)
        }
        // A sandbox may forbid sockets, and minting does not need one.
        Err(_) => Ok(None),
    }
}

fn take(name: String) -> Result<Arc<NodeName>, ErrorKind> {
    let mut taken = TAKEN.lock().unwrap_or_else(PoisonError::into_inner);
    taken.retain(|name| name.strong_count() > 0);
    if let Some(ours) = taken.iter().filter_map(Weak::upgrade).find(|ours| ours.name == name) {
        return Ok(ours);
    }
    let socket = SocketAddr::from_abstract_name(&name).and_then(|at| UnixDatagram::bind_addr(&at));
    let ours = Arc::new(NodeName { name, _socket: socket.map_err(|error| error.kind())? });
    taken.push(Arc::downgrade(&ours));
    Ok(ours)
}
