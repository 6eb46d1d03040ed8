//! A connection to PostgreSQL.

use std::{
    future::poll_fn,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use tokio_postgres::{AsyncMessage, Client, Error, SimpleQueryMessage};

use super::{address::Address, login};
use crate::store::remote::Failure;

pub(super) struct Connection {
    client: Client,
    /// As [`Address::preamble`].
    preamble: String,
    /// Whether the server gave up waiting for a synchronous standby. It only warns of that, and
    /// then reports the commit as a success.
    skipped_standby: Arc<AtomicBool>,
}

impl Connection {
    pub(super) async fn open(address: &Address) -> Result<Self, Failure> {
        let (client, mut driver) = login::log_in(address).await?;
        let skipped_standby = Arc::new(AtomicBool::new(false));
        let connection =
            Self { client, preamble: address.preamble(), skipped_standby: skipped_standby.clone() };
        // The driver hands over a notice before the answers that follow it.
        tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| driver.poll_message(context)).await {
                // Unlike the text, the name of the server's function is never translated.
                if matches!(message, AsyncMessage::Notice(notice) if notice.routine() == Some("SyncRepWaitForLSN"))
                {
                    skipped_standby.store(true, Relaxed);
                }
            }
        });
        #[cfg(feature = "tracing")]
        if tracing::enabled!(tracing::Level::INFO) {
            let schema = super::tables::schema(&connection).await?;
            tracing::info!(schema, "connected to {address:#}");
        }
        Ok(connection)
    }

    /// Whether the URL has `schema`.
    pub(super) fn names_its_schema(&self) -> bool {
        !self.preamble.is_empty()
    }

    /// Every value that is not null, of every row. It returns only after the commit.
    pub(super) async fn query(&self, sql: &str) -> Result<Vec<String>, Error> {
        let mut values = Vec::new();
        for message in self.client.simple_query(&format!("{}{sql}", self.preamble)).await? {
            if let SimpleQueryMessage::Row(row) = message {
                values
                    .extend((0..row.len()).filter_map(|column| row.get(column)).map(String::from));
            }
        }
        Ok(values)
    }

    /// Fails if a commit on this connection may be missing from a synchronous standby.
    pub(super) fn check_replicated(&self) -> Result<(), Failure> {
        if self.skipped_standby.load(Relaxed) {
            let cause = "the wait for its synchronous standby was cancelled, so a fail-over could lose the commit; check the standby";
            return Err(Failure::unavailable(cause).into_transient());
        }
        Ok(())
    }
}
