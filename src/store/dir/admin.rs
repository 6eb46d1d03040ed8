//! Reading and repairing a whole namespace in a directory.

use std::{fs, path::Path};

use super::{
    DEFAULT_TERM,
    file::{RecordFile, failed},
    history,
    paths::{header_path, node_path, nodes_in},
    record::Record,
    reservation,
};
use crate::{
    layout::{Node, Tick, millis},
    store::{
        NodeRecord, StoreResult, host_time,
        protocol::{Change, Contents, Namespace},
    },
};

pub(super) fn read(directory: &Path, namespace: &Namespace) -> StoreResult<Option<Contents>> {
    let (mut nodes, mut layout) = (Vec::new(), None);
    for node in nodes_in(directory)? {
        let Some((mut file, record)) = open(directory, namespace, Some(node), false)? else {
            continue;
        };
        let layout = layout.insert(namespace.stored_layout(&record.layout)?);
        if let Some(reservation) = reservation::read(directory, namespace, &record)? {
            nodes.push(NodeRecord::reserved(layout, node, reservation.mark, reservation.holder));
            continue;
        }
        let expiry = record.running_lease(host_time()).map(|lease| lease.expiry);
        let holder = (expiry.is_some() || file.is_held()?).then_some(record.holder);
        nodes.push(NodeRecord::new(layout, node, record.mark, holder, expiry));
    }
    // The nodes' files have the layout too, so they can be listed when this one is damaged.
    let header = open(directory, namespace, None, false);
    let (layout, lift) = match (header, layout) {
        (Ok(Some((_, header))), _) => (namespace.stored_layout(&header.layout)?, header.mark),
        (_, Some(layout)) => (layout, Tick(0)),
        (header, None) => return header.map(|_| None),
    };
    let history = history::read(directory, namespace, &layout, lift);
    let reach_ms = history.greatest_term_ms.max(millis(DEFAULT_TERM));
    Ok(Some(Contents {
        layout,
        now: host_time(),
        reach_ms,
        lift: history.least_floor(&layout.geometry),
        nodes,
    }))
}

pub(super) fn change(
    directory: &Path,
    namespace: &Namespace,
    change: &Change,
) -> StoreResult<bool> {
    match *change {
        // That is a client's lease. Only its end frees the node of a process.
        Change::Free { node, expiry } => {
            let Some((mut file, _)) = open(directory, namespace, Some(node), true)? else {
                return Ok(true);
            };
            let is_locked = file.try_lock()?;
            let record = file.read(namespace, Some(node))?;
            if !is_locked || record.lease.is_some_and(|lease| lease.expiry != expiry) {
                return Ok(false);
            }
            file.write(&Record { lease: None, ..record }).map(|()| true)
        }
        Change::Reset { only, to, .. } => {
            let too_far = |node, mark| mark > to && only.is_none_or(|only| only == node);
            let Some(nodes) = lock_nodes(directory, namespace, too_far)? else { return Ok(false) };
            let header = open(directory, namespace, None, true)?.filter(|(_, it)| it.mark > to);
            for (mut file, record) in header.into_iter().chain(nodes) {
                file.write(&Record { mark: to, lease: None, ..record })?;
            }
            Ok(true)
        }
        Change::Drop => {
            let Some(_locked) = lock_nodes(directory, namespace, |_, _| true)? else {
                return Ok(false);
            };
            fs::remove_dir_all(directory).map_err(|error| failed("delete", directory, &error))?;
            Ok(true)
        }
    }
}

/// Locks the files of the unreserved nodes whose marks are `wanted`. `None` if one of them is held.
fn lock_nodes(
    directory: &Path,
    namespace: &Namespace,
    wanted: impl Fn(Node, Tick) -> bool,
) -> StoreResult<Option<Vec<(RecordFile, Record)>>> {
    let mut locked = Vec::new();
    for node in nodes_in(directory)? {
        match open(directory, namespace, Some(node), true)? {
            Some((_, record)) if reservation::read(directory, namespace, &record)?.is_some() => {}
            Some((mut file, record)) if wanted(node, record.mark) => {
                // A client may have renewed between the reading and the lock.
                if !file.try_lock()?
                    || file.read(namespace, Some(node))?.running_lease(host_time()).is_some()
                {
                    return Ok(None);
                }
                locked.push((file, record));
            }
            _ => {}
        }
    }
    Ok(Some(locked))
}

/// A node's file and record, or with `None` the namespace's own.
fn open(
    directory: &Path,
    namespace: &Namespace,
    node: Option<Node>,
    write: bool,
) -> StoreResult<Option<(RecordFile, Record)>> {
    let path = node.map_or_else(|| header_path(directory), |node| node_path(directory, node));
    let Some(mut file) = RecordFile::open(path, write)? else { return Ok(None) };
    let record = file.read(namespace, node)?;
    Ok(Some((file, record)))
}
