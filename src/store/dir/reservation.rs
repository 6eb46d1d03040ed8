//! A reserved node in a directory.
//!
//! Earlier releases rewrite a node's file, so the true mark and the reason have a second file, with
//! the reason in the holder's place. It counts only while the node's own mark is the last tick.

use std::{fs, path::Path};

use super::{
    file::{RecordFile, failed, sync_directory},
    paths::{node_path, reservation_path},
    record::Record,
};
use crate::{
    layout::{Layout, Tick, UnixMs},
    store::{
        StoreResult,
        protocol::{Namespace, Relabel},
    },
};

/// The reservation of the node that has this record, if there is one.
pub(super) fn read(
    directory: &Path,
    namespace: &Namespace,
    record: &Record,
) -> StoreResult<Option<Record>> {
    let last_tick = namespace.stored_layout(&record.layout)?.geometry.last_tick();
    let Some(node) = record.node.filter(|_| record.mark >= last_tick) else { return Ok(None) };
    let file = RecordFile::open(reservation_path(directory, node), false)?;
    file.map(|mut file| file.read(namespace, Some(node))).transpose()
}

pub(super) fn relabel(
    directory: &Path,
    namespace: &Namespace,
    layout: &Layout,
    now: UnixMs,
    Relabel { node, from, to, mark }: &Relabel,
) -> StoreResult<()> {
    let unused = Record::new(layout, Some(*node), Tick(0), "-");
    let mut file = RecordFile::open_or_create(node_path(directory, *node), &unused)?;
    if !file.try_lock()? {
        return Ok(());
    }
    let record = file.read(namespace, Some(*node))?;
    if record.running_lease(now).is_some() {
        return Ok(());
    }
    let record = Record { lease: None, ..record };
    let reservation = read(directory, namespace, &record)?;
    if reservation.as_ref().map(|it| &it.holder) != from.as_ref() {
        return Ok(());
    }
    let mark = reservation.map_or(record.mark, |it| it.mark).max(*mark);
    let path = reservation_path(directory, *node);
    let Some(reason) = to else {
        file.write(&Record { mark, ..record })?;
        return fs::remove_file(&path).map_err(|error| failed("delete", &path, &error));
    };
    let reservation = Record { mark, holder: reason.clone(), ..unused };
    let mut second = RecordFile::open_or_create(path, &reservation)?;
    if second.read(namespace, Some(*node))? != reservation {
        second.write(&reservation)?;
    }
    sync_directory(directory).map_err(|error| failed("sync", directory, &error))?;
    file.write(&Record { mark: layout.geometry.last_tick(), ..record })
}
