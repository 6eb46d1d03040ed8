//! The connection to a server, which is made again when it breaks.
//!
//! A call is a series of tries within one deadline. After a call has failed, the lease decides
//! when to make the next.

use std::time::{Duration, Instant, SystemTime};

use crate::store::protocol::{CALL_LIMIT, LONGEST_PAUSE, StoreError, StoreResult};

/// Each further try follows another holder's write, and a crowd soon spreads over the nodes.
const TRIES: u32 = 40;

/// A server that can be connected to.
pub(in crate::store) trait Dial {
    type Connection;

    fn dial(&self, deadline: Instant) -> StoreResult<Self::Connection>;
}

/// Why a try ended early.
pub(in crate::store) enum Halt {
    /// The store has changed since it was read.
    Outdated,
    /// The store answered, and its answer rules the call out.
    Refused(StoreError),
    /// Nothing is known of the connection any more.
    Failed(StoreError),
}

impl From<StoreError> for Halt {
    fn from(error: StoreError) -> Self {
        Self::Refused(error)
    }
}

/// It must be used and dropped outside any async runtime.
pub(in crate::store) struct Link<D: Dial> {
    server: D,
    /// With the time of its last use. The wall clock goes on during a suspend, unlike `Instant`.
    open: Option<(D::Connection, SystemTime)>,
    /// A longer gap between two calls means that the process was frozen. A firewall may have dropped
    /// the connection meanwhile without telling either side, so it is not worth a try.
    longest_gap: Duration,
}

impl<D: Dial> Link<D> {
    pub(in crate::store) fn new(server: D, term: Duration) -> Self {
        Self { server, open: None, longest_gap: (term / 2).min(2 * LONGEST_PAUSE) }
    }

    /// Connects if need be, and repeats `attempt` until it ends without finding the store changed.
    pub(in crate::store) fn call<T>(
        &mut self,
        mut attempt: impl FnMut(&D, &mut D::Connection, Instant) -> Result<T, Halt>,
    ) -> StoreResult<T> {
        let (server, deadline) = (&self.server, Instant::now() + CALL_LIMIT);
        let is_recent = |used: &SystemTime| used.elapsed().unwrap_or_default() <= self.longest_gap;
        let old = self.open.take().filter(|(_, used)| is_recent(used));
        let mut is_old = old.is_some();
        let mut connection = old.map_or_else(|| server.dial(deadline), |(old, _)| Ok(old))?;
        let mut outcome = None;
        for _ in (0..TRIES).take_while(|number| *number == 0 || Instant::now() < deadline) {
            match attempt(server, &mut connection, deadline) {
                Ok(answer) => outcome = Some(Ok(answer)),
                Err(Halt::Outdated) => continue,
                Err(Halt::Refused(error)) => outcome = Some(Err(error)),
                // A server that asks for a pause would only be burdened by a new connection.
                Err(Halt::Failed(error)) if error.retry_after.is_some() => {
                    outcome = Some(Err(error))
                }
                // A connection that ended while it was idle should not cost a call.
                Err(Halt::Failed(_)) if is_old && Instant::now() < deadline => {
                    drop(connection);
                    (connection, is_old) = (server.dial(deadline)?, false);
                    continue;
                }
                Err(Halt::Failed(error)) => return Err(error),
            }
            break;
        }
        self.open = Some((connection, SystemTime::now()));
        outcome.unwrap_or_else(|| {
            let message = "the store's records keep changing; check its load, and that its address leads to one primary";
            Err(StoreError::unavailable(message).into_transient())
        })
    }
}
