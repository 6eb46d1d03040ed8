//! The names of a directory store's folders and files.

use std::{
    fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::file::failed;
use crate::{
    layout::Node,
    store::{StoreResult, protocol::Namespace},
};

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

pub(super) fn namespace_path(root: &Path, namespace: &Namespace) -> PathBuf {
    root.join(format!("ns-{}", utf8_percent_encode(namespace.as_str(), ESCAPED)))
}

/// The file that holds a namespace's layout and lift.
pub(super) fn header_path(directory: &Path) -> PathBuf {
    directory.join("namespace")
}

/// The file that holds the rest of a namespace's history.
pub(super) fn history_path(directory: &Path) -> PathBuf {
    directory.join("history")
}

pub(super) fn node_path(directory: &Path, node: Node) -> PathBuf {
    directory.join(format!("node-{}", node.0))
}

pub(super) fn reservation_path(directory: &Path, node: Node) -> PathBuf {
    directory.join(format!("reserved-{}", node.0))
}

pub(super) fn namespaces_in(root: &Path) -> StoreResult<Vec<String>> {
    let escaped = names_after("ns-", root)?.into_iter();
    Ok(escaped.map(|name| percent_decode_str(&name).decode_utf8_lossy().into()).collect())
}

/// The nodes that have a file, in order.
pub(super) fn nodes_in(directory: &Path) -> StoreResult<Vec<Node>> {
    let numbers = names_after("node-", directory)?.into_iter();
    let mut nodes: Vec<_> = numbers.filter_map(|number| number.parse().ok()).map(Node).collect();
    nodes.sort();
    Ok(nodes)
}

/// The rest of each name in `directory` that starts with `prefix`. None if it does not exist.
fn names_after(prefix: &str, directory: &Path) -> StoreResult<Vec<String>> {
    let entries = match fs::read_dir(directory).and_then(Iterator::collect) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries.map_err(|error| failed("list", directory, &error))?,
    };
    let rest = |entry: fs::DirEntry| Some(entry.file_name().to_str()?.strip_prefix(prefix)?.into());
    Ok(entries.into_iter().filter_map(rest).collect())
}
