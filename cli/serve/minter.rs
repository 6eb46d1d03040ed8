//! Shares one generator fairly between single requests and batches.
//!
//! At the layout's cap, each tick's IDs go to whoever asks first. Left to race, a single request
//! could lose to the batches in every tick. So callers wait for the next tick in a queue, and only
//! one batch at a time may be in that queue, for one piece of its IDs. A single request is then
//! behind one piece at most, however many batches there are.

use std::{iter, time::Duration};

use snowmint::{Generator, Id, MintError, clock::AnyClock};
use tokio::sync::{Mutex, MutexGuard};

use super::refusal::Refusal;

/// The most IDs that a batch takes in one turn.
const PIECE: usize = 1024;

/// Tokio's mutexes are granted in the order of asking, which makes them queues.
pub struct Minter {
    ids: Generator<AnyClock>,
    queue: Mutex<()>,
    batch_queue: Mutex<()>,
}

impl Minter {
    pub fn new(ids: Generator<AnyClock>) -> Self {
        Self { ids, queue: Mutex::default(), batch_queue: Mutex::default() }
    }

    pub fn generator(&self) -> &Generator<AnyClock> {
        &self.ids
    }

    pub async fn one(&self) -> Result<Id, Refusal> {
        match self.ids.try_next_id() {
            Ok(id) => Ok(id),
            // Boxed, so that the usual request does not carry the state of a wait.
            Err(_) => Box::pin(self.in_turn(None)).await,
        }
    }

    /// At least one rising ID, and at most `wanted`, which must not be zero.
    pub async fn piece(&self, wanted: usize) -> Result<impl Iterator<Item = Id>, Refusal> {
        let first = self.in_turn(Some(self.batch_queue.lock().await)).await?;
        // A refusal is met again by the next piece, which waits or reports it.
        let rest = self.ids.try_reserve_up_to(wanted.min(PIECE) - 1);
        Ok(iter::once(first).chain(rest.into_iter().flatten()))
    }

    async fn in_turn(&self, batch_turn: Option<MutexGuard<'_, ()>>) -> Result<Id, Refusal> {
        let turns = (batch_turn, self.queue.lock().await);
        let health = self.ids.health();
        // The store is known to be down. Callers who waited for it would fill the connections.
        if let Some(cause) = health.store_error().and_then(|_| health.reason()) {
            return Err(Refusal::Unavailable { cause, retry_in: Duration::ZERO });
        }
        // Callers must wait for a slow renewal side by side. In the queue their waits would add up.
        if !health.is_ready() {
            drop(turns);
        }
        self.ids.next_id_async().await.map_err(|error| self.explain(error))
    }

    fn explain(&self, error: MintError) -> Refusal {
        Refusal::Unavailable {
            cause: self.ids.health().reason().unwrap_or_else(|| error.to_string()),
            retry_in: error.retry_after().unwrap_or_default(),
        }
    }
}
