//! Limits how many grants one receipt can get.
//!
//! The sender of an outdated receipt looks like a clone, and so gets a new node. A client that sent
//! one in a loop would soon hold every node.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use super::tally::Denial;
use crate::serve::limits;

pub struct Repeats(Mutex<Period>);

struct Period {
    start: Instant,
    /// For each receipt, the requests that have got a grant or still may.
    uses: HashMap<String, usize>,
}

impl Default for Repeats {
    fn default() -> Self {
        Self(Mutex::new(Period { start: Instant::now(), uses: HashMap::new() }))
    }
}

impl Repeats {
    /// Counts one use of the receipt, if it has any left.
    pub fn admit(&self, receipt: &str) -> Result<(), Denial> {
        let mut period = self.period();
        let uses = period.uses.entry(receipt.into()).or_default();
        if *uses == limits::RECEIPT_USES {
            return Err(Denial::RepeatedReceipt);
        }
        *uses += 1;
        Ok(())
    }

    /// Takes back a use that got no grant.
    pub fn refund(&self, receipt: &str) {
        let mut period = self.period();
        if let Some(uses @ 2..) = period.uses.remove(receipt) {
            period.uses.insert(receipt.into(), uses - 1);
        }
    }

    fn period(&self) -> MutexGuard<'_, Period> {
        let mut period = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if period.start.elapsed() > limits::RECEIPT_PERIOD {
            period.start = Instant::now();
            period.uses.clear();
        }
        period
    }
}
