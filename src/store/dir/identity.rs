//! Tells a file from another that has taken its name.

use std::{fs::File, io, path::Path};

/// A volume, and a file's number on it. No other file has both while this one is open.
#[derive(PartialEq, Eq)]
pub(super) struct Identity(u64, u64);

#[cfg(unix)]
impl From<std::fs::Metadata> for Identity {
    fn from(metadata: std::fs::Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;
        Self(metadata.dev(), metadata.ino())
    }
}

#[cfg(unix)]
pub(super) fn of_path(path: &Path) -> io::Result<Identity> {
    path.metadata().map(Identity::from)
}

#[cfg(not(unix))]
pub(super) fn of_path(path: &Path) -> io::Result<Identity> {
    of_file(&File::open(path)?)
}

#[cfg(unix)]
pub(super) fn of_file(file: &File) -> io::Result<Identity> {
    file.metadata().map(Identity::from)
}

#[cfg(windows)]
#[allow(unsafe_code, reason = "std's `file_index` is not stable")]
pub(super) fn of_file(file: &File) -> io::Result<Identity> {
    use std::os::windows::io::AsRawHandle;

    use windows_sys::Win32::Storage::FileSystem::{
        BY_HANDLE_FILE_INFORMATION, GetFileInformationByHandle,
    };

    let mut found = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and `found` is valid to write.
    if unsafe { GetFileInformationByHandle(file.as_raw_handle(), &raw mut found) } == 0 {
        return Err(io::Error::last_os_error());
    }
    let index = u64::from(found.nFileIndexHigh) << 32 | u64::from(found.nFileIndexLow);
    Ok(Identity(found.dwVolumeSerialNumber.into(), index))
}

#[cfg(not(any(unix, windows)))]
pub(super) fn of_file(_: &File) -> io::Result<Identity> {
    Err(io::ErrorKind::Unsupported.into())
}
