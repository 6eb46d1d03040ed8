//! Reading and repairing a whole namespace in a directory.

use std::{fs, path::Path};

use super::{
    DEFAULT_TERM,
    file::{RecordFile, failed},
    paths::{header_path, node_path, nodes_in},
    record::Record,
    reservation,
};
use crate::{
    clock::{Clock, SystemClock},
    layout::{Node, Tick, UnixMs, millis},
    store::{
        NodeRecord, StoreResult,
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
        let holder = file.is_held()?.then_some(record.holder);
        nodes.push(NodeRecord::new(layout, node, record.mark, holder, None));
    }
    // The nodes' files have the layout too, so they can be listed when this one is damaged.
    let header = open(directory, namespace, None, false);
    let (layout, lift) = match (header, layout) {
        (Ok(Some((_, header))), _) => (namespace.stored_layout(&header.layout)?, header.mark),
        (_, Some(layout)) => (layout, Tick(0)),
        (header, None) => return header.map(|_| None),
    };
    let (now, lift) = (UnixMs(SystemClock::new().unix_ms()), lift.min(layout.geometry.last_tick()));
    Ok(Some(Contents { layout, now, reach_ms: millis(DEFAULT_TERM), lift, nodes }))
}

pub(super) fn change(
    directory: &Path,
    namespace: &Namespace,
    change: &Change,
) -> StoreResult<bool> {
    match *change {
        // Only the end of its process frees a node here.
        Change::Free { .. } => Ok(false),
        Change::Reset { only, to, .. } => {
            let too_far = |node, mark| mark > to && only.is_none_or(|only| only == node);
            let Some(nodes) = lock_nodes(directory, namespace, too_far)? else { return Ok(false) };
            let header = open(directory, namespace, None, true)?.filter(|(_, it)| it.mark > to);
            for (mut file, record) in header.into_iter().chain(nodes) {
                file.write(&Record { mark: to, ..record })?;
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
                if !file.try_lock()? {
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
