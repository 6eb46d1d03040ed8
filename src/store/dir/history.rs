//! A namespace's [`History`] in a directory.
//!
//! Every release reads and writes the lift as the mark of the namespace's own file. The rest has a
//! second file, with the history's text in the holder's place.

use std::{fs, path::Path};

use super::{
    file::{RecordFile, failed, sync_directory},
    paths::{header_path, history_path},
    record::Record,
};
use crate::{
    layout::{Layout, Tick},
    store::{
        StoreResult,
        protocol::{Caller, History, Namespace, Scope},
    },
};

/// A second file that is missing or damaged costs only the greatest term, which the holders know too.
pub(super) fn read(
    directory: &Path,
    namespace: &Namespace,
    layout: &Layout,
    lift: Tick,
) -> History {
    let file = RecordFile::open(history_path(directory), false).ok().flatten();
    let stored = file.and_then(|mut file| History::parse(&file.read(namespace, None).ok()?.holder));
    let mut history = stored.unwrap_or_else(|| History::new("directory".into()));
    // The namespace's own file has the last word, since a repair lowers only that.
    history.lift = layout.geometry.start_of(lift.min(layout.geometry.last_tick()));
    history.lost_at = history.lift;
    history
}

/// Makes the namespace if it is missing, checks its layout, and brings its history up to date. Each
/// call does, because the directory may have been deleted since the last.
pub(super) fn update(directory: &Path, scope: &Scope, caller: Caller) -> StoreResult<History> {
    let missing = directory.ancestors().take_while(|path| !path.exists()).count();
    fs::create_dir_all(directory)
        .and_then(|()| directory.ancestors().skip(1).take(missing).try_for_each(sync_directory))
        .map_err(|error| failed("create", directory, &error))?;
    let Scope { namespace, layout, holder, .. } = scope;
    let record = |mark, text: &str| Record::new(layout, None, mark, text);
    let mut header = RecordFile::open_or_create(header_path(directory), &record(Tick(0), holder))?;
    let mut old_and_new = || {
        let Record { layout: stored, mark: lift, .. } = header.read(namespace, None)?;
        scope.check_layout(&stored)?;
        let old = read(directory, namespace, layout, lift);
        let mut new = old.updated(scope, caller, caller.now, false);
        // A directory grants more than a term to a holder whose IDs lead the clock.
        let forgotten = caller.loss.map_or(Tick(0), |loss| loss.ceiling);
        new.lift = new.lift.max(layout.geometry.start_of(forgotten));
        StoreResult::Ok((old, new))
    };
    let (old, new) = old_and_new()?;
    if new == old {
        return Ok(new);
    }

    // Writers take turns, so that none puts back a lower lift or a shorter term.
    let first = record(Tick(0), &old.to_string());
    let mut second = RecordFile::open_or_create(history_path(directory), &first)?;
    second.lock_soon(|_| Ok(true))?;
    let (old, new) = old_and_new()?;
    if new.lift > old.lift {
        header.write(&record(new.least_floor(&layout.geometry), holder))?;
    }
    second.write(&record(Tick(0), &new.to_string()))?;
    Ok(new)
}
