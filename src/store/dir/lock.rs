//! The lock on a node's file, which must leave the record readable for `list`.

#[cfg(not(windows))]
pub(super) use unix::{try_lock, unlock};
#[cfg(windows)]
pub(super) use windows::{try_lock, unlock};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// A holder's.
    Exclusive,
    /// For a moment, to see whether there is a holder.
    Shared,
}

/// Here a lock keeps out only other locks.
#[cfg(not(windows))]
mod unix {
    use std::fs::{File, TryLockError};

    use super::Access;

    pub(in crate::store::dir) fn try_lock(file: &File, access: Access) -> Result<(), TryLockError> {
        if access == Access::Shared { file.try_lock_shared() } else { file.try_lock() }
    }

    pub(in crate::store::dir) fn unlock(file: &File) {
        let _ = file.unlock();
    }
}

/// Here a lock also keeps other processes from reading the bytes that it covers. So this locks one
/// byte far past the record.
#[cfg(windows)]
#[allow(unsafe_code, reason = "std can lock only a whole file")]
mod windows {
    use std::{
        fs::{File, TryLockError},
        io,
        os::windows::io::AsRawHandle,
    };

    use windows_sys::Win32::{
        Foundation::ERROR_LOCK_VIOLATION,
        Storage::FileSystem::{
            LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx, UnlockFile,
        },
        System::IO::OVERLAPPED,
    };

    use super::Access;

    const OFFSET: u32 = 1 << 30;

    pub(in crate::store::dir) fn try_lock(file: &File, access: Access) -> Result<(), TryLockError> {
        let mode = if access == Access::Shared { 0 } else { LOCKFILE_EXCLUSIVE_LOCK };
        let (flags, mut place) = (mode | LOCKFILE_FAIL_IMMEDIATELY, OVERLAPPED::default());
        place.Anonymous.Anonymous.Offset = OFFSET;
        // SAFETY: the handle is open, and is not for overlapped I/O, so the call has finished with
        // `place` when it returns.
        if unsafe { LockFileEx(file.as_raw_handle(), flags, 0, 1, 0, &raw mut place) } != 0 {
            return Ok(());
        }
        Err(match io::Error::last_os_error() {
            error if error.raw_os_error() == Some(ERROR_LOCK_VIOLATION.cast_signed()) => {
                TryLockError::WouldBlock
            }
            error => TryLockError::Error(error),
        })
    }

    pub(in crate::store::dir) fn unlock(file: &File) {
        // SAFETY: the handle is open, and the rest are plain numbers.
        unsafe { UnlockFile(file.as_raw_handle(), OFFSET, 0, 1, 0) };
    }
}
