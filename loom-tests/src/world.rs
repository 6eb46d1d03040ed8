//! What every model has: a tiny layout, a clock that loom can see, and a way to run.

use std::sync::Arc;

use loom::sync::atomic::{
    AtomicU64,
    Ordering::{Acquire, Relaxed, Release},
};

use crate::{
    clock::{Clock, Sealed},
    layout::Layout,
};

/// The time at which every model starts. A tick is a millisecond, and the epoch is 0.
pub const T: u64 = 100;

/// Two IDs a tick.
pub const LAYOUT: Layout = with_sequence_bits(1);

pub const fn with_sequence_bits(bits: u32) -> Layout {
    Layout::builder().time(10).spare(1).node(2).sequence(bits).epoch_unix_ms(0).build_or_panic()
}

#[derive(Clone)]
pub struct ModelClock {
    /// `Relaxed`: a thread may read an old time unless the engine's own orderings forbid it.
    now: Arc<AtomicU64>,
    /// As on `TickerClock::awake()`. Its orderings only say that a real clock, when it is read after
    /// the cache, is not behind it.
    cache: Option<Arc<AtomicU64>>,
}

impl ModelClock {
    pub fn at(unix_ms: u64) -> Self {
        Self { now: Arc::new(AtomicU64::new(unix_ms)), cache: None }
    }

    /// A clock on which every tick is busy, and whose time is stale until `refresh`.
    pub fn cached_at(unix_ms: u64) -> Self {
        Self { cache: Some(Arc::new(AtomicU64::new(unix_ms))), ..Self::at(unix_ms) }
    }

    pub fn set(&self, unix_ms: u64) {
        self.now.store(unix_ms, Relaxed);
    }

    pub fn refresh(&self) {
        self.cache.iter().for_each(|cache| cache.store(self.fresh_unix_ms(), Release));
    }
}

impl Clock for ModelClock {
    fn unix_ms(&self) -> u64 {
        self.cache.as_ref().map_or_else(|| self.fresh_unix_ms(), |cache| cache.load(Acquire))
    }

    fn fresh_unix_ms(&self) -> u64 {
        self.now.load(Relaxed)
    }

    fn trusted_unix_ms(&self, _is_busy: bool, _: Sealed) -> Option<u64> {
        Some(self.unix_ms())
    }

    fn busy_after(&self, _: Sealed) -> u64 {
        if self.cache.is_some() { 0 } else { 256 }
    }
}

/// Explores every schedule with up to three pre-emptions for two threads, or two for three.
pub fn explore(threads: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(if threads == 2 { 3 } else { 2 });
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.check(model);
}
