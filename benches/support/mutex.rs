//! The baseline: the textbook algorithm behind a mutex.

use std::sync::Mutex;

use snowmint::{Layout, clock::Clock};

/// Mints `BULK` IDs for node 0.
pub struct Textbook<C> {
    clock: C,
    last: Mutex<Last>,
}

#[derive(Default)]
struct Last {
    unix_ms: u64,
    sequence: u64,
}

const SEQUENCE_MASK: u64 = (1 << 22) - 1;
const TIME_SHIFT: u32 = 24;

impl<C: Clock> Textbook<C> {
    pub fn new(clock: C) -> Self {
        Self { clock, last: Mutex::default() }
    }

    /// `None` if the clock went back.
    #[inline(always)]
    pub fn next_id(&self) -> Option<u64> {
        let mut last = self.last.lock().unwrap();
        let mut now = self.clock.unix_ms();
        if now < last.unix_ms {
            // On a cached clock the reading may only be stale.
            now = Some(self.clock.fresh_unix_ms()).filter(|fresh| *fresh >= last.unix_ms)?;
        }
        if now == last.unix_ms {
            last.sequence = (last.sequence + 1) & SEQUENCE_MASK;
            while last.sequence == 0 && now <= last.unix_ms {
                now = self.clock.fresh_unix_ms();
            }
        } else {
            last.sequence = 0;
        }
        last.unix_ms = now;
        Some((now - Layout::BULK.epoch_unix_ms()) << TIME_SHIFT | last.sequence)
    }
}
