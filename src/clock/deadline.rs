use std::time::{Duration, Instant};

/// A time limit that does not run while the process is frozen, as by `SIGSTOP` or a paused VM.
///
/// Whoever waits must look at it after every nap. A much longer gap is taken for a freeze, and
/// costs one nap.
#[derive(Debug)]
pub(crate) struct Deadline {
    left: Duration,
    looked_at: Instant,
}

impl Deadline {
    /// The longest that a waiter sleeps before it looks again.
    pub(crate) const NAP: Duration = Duration::from_millis(20);
    const FREEZE: Duration = Duration::from_millis(250);

    pub(crate) fn after(limit: Duration) -> Self {
        Self { left: limit, looked_at: Instant::now() }
    }

    pub(crate) fn left(&mut self) -> Duration {
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut self.looked_at, now);
        self.left = self.left.saturating_sub(if gap < Self::FREEZE { gap } else { Self::NAP });
        self.left
    }
}
