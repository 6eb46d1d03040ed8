//! One record on disk: making, locking, reading and rewriting its file.

use std::{
    fs::{self, File, TryLockError},
    io::{self, ErrorKind, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

use super::{
    identity,
    lock::{self, Access},
    record::{COPY_LEN, FORMAT, Record, Unreadable},
};
use crate::{
    layout::Node,
    store::{
        StoreError, StoreErrorKind, StoreResult,
        protocol::{CALL_LIMIT, Namespace},
    },
};

pub(super) struct RecordFile {
    path: PathBuf,
    file: File,
    /// The copy that the record was read from. It is overwritten last.
    trusted_copy: usize,
    locked: bool,
}

impl RecordFile {
    /// `None` if there is no such file.
    pub(super) fn open(path: PathBuf, write: bool) -> StoreResult<Option<Self>> {
        match File::options().read(true).write(write).open(&path) {
            Ok(file) => Ok(Some(Self { path, file, trusted_copy: 0, locked: false })),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            Err(error) => Err(failed("open", &path, &error)),
        }
    }

    /// Opens the file, first making it with `initial` if it is missing.
    pub(super) fn open_or_create(path: PathBuf, initial: &Record) -> StoreResult<Self> {
        if let Some(file) = Self::open(path.clone(), true)? {
            return Ok(file);
        }
        create(&path, initial).map_err(|error| failed("create", &path, &error))?;
        Self::open(path.clone(), true)?
            .ok_or_else(|| failed("open", &path, &ErrorKind::NotFound.into()))
    }

    /// Takes the file's lock until it is dropped. `false` if another has it.
    pub(super) fn try_lock(&mut self) -> StoreResult<bool> {
        self.lock_with(Access::Exclusive)
    }

    /// For a lock that others take only for a moment. It gives up at once if `is_wanted` says no.
    pub(super) fn lock_soon(
        &mut self,
        mut is_wanted: impl FnMut(&mut Self) -> StoreResult<bool>,
    ) -> StoreResult<bool> {
        let began = Instant::now();
        while !self.try_lock()? {
            if !is_wanted(self)? {
                return Ok(false);
            }
            if began.elapsed() > CALL_LIMIT {
                let message = format!("another process keeps {} locked", self.path.display());
                return Err(StoreError::unavailable(message).into_transient());
            }
            thread::sleep(Duration::from_millis(1));
        }
        Ok(true)
    }

    /// Whether a holder has the lock. Others who only look do not count.
    pub(super) fn is_held(&mut self) -> StoreResult<bool> {
        self.lock_with(Access::Shared).map(|locked| !locked)
    }

    fn lock_with(&mut self, access: Access) -> StoreResult<bool> {
        self.locked = match lock::try_lock(&self.file, access) {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => false,
            Err(TryLockError::Error(error)) => return Err(failed("lock", &self.path, &error)),
        };
        Ok(self.locked)
    }

    /// Whether the file was deleted or replaced, so that its lock keeps nobody out.
    pub(super) fn is_unlinked(&self) -> bool {
        match (identity::of_file(&self.file), identity::of_path(&self.path)) {
            (Ok(ours), Ok(named)) => ours != named,
            (_, Err(error)) => error.kind() == ErrorKind::NotFound,
            (Err(_), _) => false,
        }
    }

    /// Reads the record of `node`, or with `None` the namespace's own.
    pub(super) fn read(
        &mut self,
        namespace: &Namespace,
        node: Option<Node>,
    ) -> StoreResult<Record> {
        let mut bytes = Vec::new();
        let read = self.file.rewind();
        let read =
            read.and_then(|()| (&self.file).take(2 * COPY_LEN as u64).read_to_end(&mut bytes));
        read.map_err(|error| failed("read", &self.path, &error))?;
        match Record::decode(&bytes) {
            Ok((copy, record)) if record.node == node => {
                self.trusted_copy = copy;
                return Ok(record);
            }
            Err(Unreadable::Format(found)) => namespace.check_format(found, FORMAT)?,
            Ok(_) | Err(Unreadable::Damaged) => {}
        }
        let remedy = match node {
            Some(_) => {
                "check that the clock is past the newest ID of that node, then delete the file"
            }
            None => "delete the file, and start with the layout that the namespace had",
        };
        let message = format!("the record in {} is damaged; {remedy}", self.path.display());
        Err(StoreError::new(StoreErrorKind::Damaged, message))
    }

    /// Returns once both copies are on disk.
    pub(super) fn write(&mut self, record: &Record) -> StoreResult<()> {
        let bytes = record.encode();
        for _ in 0..2 {
            let copy = 1 - self.trusted_copy;
            let written = self.file.seek(SeekFrom::Start((copy * COPY_LEN) as u64));
            let written = written.and_then(|_| self.file.write_all(&bytes));
            written
                .and_then(|()| self.file.sync_data())
                .map_err(|error| failed("write", &self.path, &error))?;
            self.trusted_copy = copy;
        }
        Ok(())
    }
}

impl Drop for RecordFile {
    /// Closing alone would leave the lock with any forked child, which shares the descriptor.
    /// A child never gets here: the file lives on the renewal thread, which a fork leaves behind.
    fn drop(&mut self) {
        if self.locked {
            lock::unlock(&self.file);
        }
    }
}

/// Makes the file whole or not at all, so an empty one is always damage. A link, unlike a rename,
/// never replaces a file that another process has just made and locked.
fn create(path: &Path, record: &Record) -> io::Result<()> {
    let draft =
        path.with_extension(format!("{:x}.draft", getrandom::u64().map_err(io::Error::other)?));
    let linked = File::create_new(&draft).and_then(|mut file| {
        file.write_all(&record.encode().repeat(2))?;
        file.sync_all()?;
        fs::hard_link(&draft, path)
    });
    let _ = fs::remove_file(&draft);
    linked.or_else(
        |error| {
            if error.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(error) }
        },
    )
}

/// Makes the names in a directory durable. Only Unix can, and needs to.
pub(super) fn sync_directory(directory: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(directory)?.sync_all() } else { Ok(()) }
}

pub(super) fn failed(action: &str, path: &Path, error: &io::Error) -> StoreError {
    let (kind, remedy) = match error.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            (StoreErrorKind::Denied, "; the store needs a directory that this user can write")
        }
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            (StoreErrorKind::Unavailable, "; free some space")
        }
        ErrorKind::NotADirectory | ErrorKind::AlreadyExists => {
            (StoreErrorKind::Config, "; the store's path must be a directory")
        }
        _ => (StoreErrorKind::Unavailable, ""),
    };
    StoreError::new(kind, format!("cannot {action} {}: {error}{remedy}", path.display()))
}
