//! What every model has: a tiny layout, a clock that loom can see, and a way to run.

use std::sync::Arc;

use loom::sync::atomic::{AtomicU64, Ordering::Relaxed};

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

/// A `Relaxed` atomic: a thread may read an old time unless the engine's own orderings forbid it.
#[derive(Clone)]
pub struct ModelClock(Arc<AtomicU64>);

impl ModelClock {
    pub fn at(unix_ms: u64) -> Self {
        Self(Arc::new(AtomicU64::new(unix_ms)))
    }

    pub fn set(&self, unix_ms: u64) {
        self.0.store(unix_ms, Relaxed);
    }
}

impl Clock for ModelClock {
    fn unix_ms(&self) -> u64 {
        self.0.load(Relaxed)
    }

    fn cheap_reading(&self, _: Sealed) -> Option<u64> {
        Some(self.unix_ms())
    }
}

/// Explores every schedule with up to three pre-emptions for two threads, or two for three.
pub fn explore(threads: usize, model: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(if threads == 2 { 3 } else { 2 });
    (builder.max_duration, builder.max_permutations) = (None, None);
    builder.check(model);
}
