//! The open connections: how many there are, and how many the process may have.

use tokio::sync::watch;

use super::limits;

/// Each connection holds one receiver, so the channel that stops them also counts them.
#[derive(Clone, Default)]
pub struct OpenConnections(watch::Sender<()>);

impl OpenConnections {
    /// Counts one more, until the receiver is dropped. It sees a change when the service stops.
    pub fn add(&self) -> watch::Receiver<()> {
        self.0.subscribe()
    }

    pub fn count(&self) -> usize {
        self.0.receiver_count()
    }

    pub fn is_full(&self) -> bool {
        self.count() >= limits::CONNECTIONS as usize
    }

    pub fn is_crowded(&self) -> bool {
        self.count() > limits::CROWD
    }

    /// Tells each to end after its present request, and waits until all have.
    pub async fn end(&self) {
        self.0.send_replace(());
        self.0.closed().await;
    }
}

/// Under the common soft limit of 1,024 files, a full service could not connect to its store.
#[cfg(unix)]
#[allow(unsafe_code, reason = "std cannot change a process's limits")]
pub fn allow_enough_files() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call uses only the struct that it is given.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 {
            limit.rlim_cur = limit.rlim_cur.max(limits::FILES.into()).min(limit.rlim_max);
            // If this fails, the log says so when a connection cannot be accepted.
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
