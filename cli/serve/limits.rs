//! What a client may ask of the service. `docs/service.md` states each of these limits.

use std::time::Duration;

/// The IDs in one request.
pub const BATCH: usize = 100_000;

/// A batch of up to this many IDs does not count towards [`BATCH_MEMORY`], so it never waits for
/// the readers of large ones. [`CONNECTIONS`] bounds the memory of such batches.
pub const SMALL_BATCH: usize = 1000;

/// The bytes of all the large batches that are being minted or sent.
pub const BATCH_MEMORY: usize = 64 << 20;

/// How long a large batch may wait for its share of [`BATCH_MEMORY`].
pub const MEMORY_WAIT: Duration = Duration::from_secs(5);

/// The bounds of one queue of requests to `/grants`.
pub struct LaneSize {
    /// The requests that may be at the store at once, each on its own thread and connection.
    pub threads: usize,
    /// The requests that may wait for their turn.
    pub waiting: usize,
}

/// Clients that hold a lease. A thousand renew 200 times a second, which at 20 ms a write keeps four
/// threads busy. The others work off the backlog of an outage.
pub const HOLDERS: LaneSize = LaneSize { threads: 12, waiting: 256 };

/// Clients that need a node. A store takes claims one at a time, so more threads would only wait.
pub const NEWCOMERS: LaneSize = LaneSize { threads: 2, waiting: 200 };

/// How long a thread for grants keeps its connection to the store with nothing to do. It outlasts
/// the five seconds between one client's renewals.
pub const GRANT_THREAD_IDLE: Duration = Duration::from_secs(8);

/// How long a request to `/grants` may take. It is longer than a call to the store may take, and
/// shorter than the clients wait, so that they get the cause.
pub const GRANT_WAIT: Duration = Duration::from_millis(3500);

/// A copy is behind if a renewal has waited this long. A first grant has two seconds to spare.
pub const BEHIND_AFTER: Duration = Duration::from_secs(1);

/// The grants that one receipt can get in [`RECEIPT_PERIOD`]. Lost answers and clones need a few.
pub const RECEIPT_USES: usize = 5;

/// As long as a first grant lasts, so that one receipt never holds more than twice its uses in nodes.
pub const RECEIPT_PERIOD: Duration = Duration::from_secs(3);

/// Open connections.
pub const CONNECTIONS: u32 = 1000;

/// With more open connections than this, each reply of `/grants` closes its own. That leaves room
/// for both lanes to fill, however many clients would keep a connection between their renewals.
pub const CROWD: usize = 500;

/// The open files that the service asks the OS for: the connections, and plenty for the store.
#[cfg(unix)]
pub const FILES: u16 = 4096;

/// Connections past the limit, which can only probe the service or be refused.
pub const SPARE_CONNECTIONS: usize = 6;

/// How long a spare connection has to send its request.
pub const SPARE_TIME: Duration = Duration::from_secs(1);

/// The same, while another connection waits for its place.
pub const SPARE_TIME_IN_CROWD: Duration = Duration::from_millis(20);

/// The bytes of a request's line and headers, and also of its body.
pub const REQUEST_BYTES: usize = 16 << 10;

/// The greatest `--idle-timeout`.
pub const IDLE_TIME: Duration = Duration::from_secs(24 * 60 * 60);

/// How long a connection lasts once the client has shut its sending side. Such a client looks the
/// same as one that has gone, whose batch must not be minted to the end.
pub const HALF_CLOSED_TIME: Duration = Duration::from_secs(10);

/// How long a client has to take the whole of a reply.
pub const WRITE_TIME: Duration = Duration::from_secs(10);

/// How long the requests in flight have after a signal. With the five seconds that giving the node
/// back may take, it fits the 30 seconds that Kubernetes allows by default.
pub const STOP_TIME: Duration = Duration::from_secs(15);
