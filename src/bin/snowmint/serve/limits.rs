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

/// Open connections. It leaves the store some files under the common limit of 1,024.
pub const CONNECTIONS: u32 = 1000;

/// The bytes of a request's line and headers, and also of its body.
pub const REQUEST_BYTES: usize = 16 << 10;

/// How long a client has to send a request's headers, counted from when it connected or from its
/// last reply. So it is also how long a connection may be idle.
pub const READ_TIME: Duration = Duration::from_secs(10);

/// How long a client has to take the whole of a reply.
pub const WRITE_TIME: Duration = Duration::from_secs(10);

/// How long the requests in flight have after a signal. With the five seconds that giving the node
/// back may take, it fits the 30 seconds that Kubernetes allows by default.
pub const STOP_TIME: Duration = Duration::from_secs(15);
