//! A bounded queue of requests, of which only a few may be at the store at once.

use std::{
    collections::BTreeMap,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::tally::{Backlog, Denial};
use crate::serve::limits::{self, LaneSize};

pub struct Lane {
    pub name: &'static str,
    /// Tokio grants permits in the order of asking.
    turns: Arc<Semaphore>,
    queue: Arc<Queue>,
}

struct Queue {
    room: usize,
    /// When each waiting request came, by rising numbers.
    arrivals: Mutex<BTreeMap<u64, Instant>>,
    /// As of the end of the last turn.
    is_behind: AtomicBool,
}

/// A request's place in the queue, which it leaves when this is dropped.
struct Place<'a>(&'a Queue, u64);

/// Permission to make one call to the store.
pub struct Turn {
    queue: Arc<Queue>,
    _permit: OwnedSemaphorePermit,
}

impl Lane {
    pub fn new(name: &'static str, size: LaneSize) -> Self {
        let queue =
            Queue { room: size.waiting, arrivals: Mutex::default(), is_behind: false.into() };
        Self { name, turns: Arc::new(Semaphore::new(size.threads)), queue: Arc::new(queue) }
    }

    pub async fn turn(&self) -> Result<Turn, Denial> {
        let _place = self.queue.join().ok_or(Denial::QueueFull)?;
        let permit = self.turns.clone().acquire_owned().await.expect("nothing closes it");
        Ok(Turn { queue: self.queue.clone(), _permit: permit })
    }

    pub fn backlog(&self) -> Backlog {
        self.queue.backlog()
    }

    /// Whether the last call succeeded, and left a long or an old queue behind it.
    pub fn is_behind(&self) -> bool {
        self.queue.is_behind.load(Relaxed) && self.backlog().length > 0
    }
}

impl Turn {
    pub fn end(self, has_succeeded: bool) {
        let Backlog { length, wait } = self.queue.backlog();
        let is_long = wait > limits::BEHIND_AFTER || length > self.queue.room / 2;
        self.queue.is_behind.store(has_succeeded && is_long, Relaxed);
    }
}

impl Queue {
    fn join(&self) -> Option<Place<'_>> {
        let mut arrivals = self.arrivals();
        let number = arrivals.last_key_value().map_or(0, |(last, _)| last + 1);
        (arrivals.len() < self.room).then(|| {
            arrivals.insert(number, Instant::now());
            Place(self, number)
        })
    }

    fn backlog(&self) -> Backlog {
        let arrivals = self.arrivals();
        let wait = arrivals.values().next().map_or(Duration::ZERO, Instant::elapsed);
        Backlog { length: arrivals.len(), wait }
    }

    fn arrivals(&self) -> MutexGuard<'_, BTreeMap<u64, Instant>> {
        self.arrivals.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.arrivals().remove(&self.1);
    }
}
