//! An engine's atomics as plain values, for the checks that copy a process.

use super::Engine;
use crate::sync::{AtomicU64, Ordering::Relaxed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Saved([u64; 5]);

impl Engine {
    pub(crate) fn save(&self) -> Saved {
        Saved(self.atomics().map(|atomic| atomic.load(Relaxed)))
    }

    pub(crate) fn load(&self, Saved(values): Saved) {
        self.atomics()
            .into_iter()
            .zip(values)
            .for_each(|(atomic, value)| atomic.store(value, Relaxed));
    }

    fn atomics(&self) -> [&AtomicU64; 5] {
        let state = &*self.state;
        [&state.word, &state.grant, &state.floor, &state.slack_ms, &state.high_water]
    }
}
