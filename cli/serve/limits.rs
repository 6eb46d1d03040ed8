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

/// The requests for grants that may wait for the store.
pub const GRANT_QUEUE: usize = 128;

/// A client with no receipt is refused once this many are waiting.
pub const GRANT_QUEUE_FOR_NEW_CLIENTS: usize = 32;

/// How long a request for a grant may take. The clients wait a second longer, and so get the cause.
pub const GRANT_WAIT: Duration = Duration::from_secs(4);

/// Open connections. With the spare ones, it leaves the store some files under the common limit of
/// 1,024.
pub const CONNECTIONS: u32 = 1000;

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
