//! The service's log: the library's events, on standard error.

use std::io;

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

/// Other crates' events are left out, since some come with every request or hold a store's secrets.
pub fn start() {
    // A failed write must stay quiet, or it would panic on the renewal thread.
    let lines = fmt::layer()
        .with_writer(io::stderr)
        .log_internal_errors(false)
        .with_ansi(false)
        .with_target(false);
    let ours = Targets::new().with_target("snowmint", Level::INFO);
    tracing_subscriber::registry().with(lines).with(ours).init();
}
