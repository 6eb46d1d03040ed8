//! `DirStore` and the renewal thread: in this process, on its files, and across real processes.

mod grants;
mod processes;
mod records;
mod recovery;
mod suspend;

use std::{fs, path::Path, time::Duration};

use snowmint::{Builder, Generator, Layout, clock::ManualClock, store::DirStore};

/// 2027-01-15T08:00:00Z.
const T: u64 = 1_800_000_000_000;

/// Asks for node 7 of the namespace `orders`, and does not wait for it.
fn builder(directory: &Path, clock: &ManualClock) -> Builder<ManualClock> {
    let builder = Generator::builder(Layout::CLASSIC).node(7).store(DirStore::new(directory));
    builder.namespace("orders").claim_timeout(Duration::ZERO).clock(clock.clone())
}

/// Takes the files of the namespace `orders` from under its holders.
fn delete_namespace(directory: &Path) {
    let (namespace, gone) = (directory.join("ns-orders"), directory.join("gone"));
    if cfg!(windows) {
        // A folder with an open file cannot be renamed there, and older versions cannot delete it.
        fs::create_dir(&gone).unwrap();
        let files = fs::read_dir(&namespace).unwrap().map(|file| file.unwrap().file_name());
        for name in Vec::from_iter(files) {
            fs::rename(namespace.join(&name), gone.join(&name)).unwrap();
        }
    } else {
        // Renaming comes first, so that no holder writes in a folder that is half deleted.
        fs::rename(namespace, &gone).and_then(|()| fs::remove_dir_all(&gone)).unwrap();
    }
}

/// Mints an ID, and returns its time relative to `T`.
#[track_caller]
fn next_ms(ids: &Generator<ManualClock>) -> i64 {
    let parts = Layout::CLASSIC.decode(ids.next_id().unwrap()).unwrap();
    parts.unix_ms().cast_signed() - T.cast_signed()
}
