//! The atomics that all callers of one node share.

use crossbeam_utils::CachePadded;

use super::Word;
use crate::sync::AtomicU64;

#[derive(Debug)]
pub(crate) struct State {
    /// A [`Word`]: the last ID issued.
    ///
    /// 1. Every write is a read-modify-write that raises (spare, tick, sequence), and a caller
    ///    owns the IDs between the value it replaced and the one it wrote. So no ID repeats, and
    ///    a later call gets a greater one, under any ordering (loom: `minting`).
    /// 2. Writes are `AcqRel` and loads `Acquire`. Whoever sees a word then reads a clock and a
    ///    slack no older than its writer's, so a word ahead of a fresh reading is a true rollback
    ///    (loom: `a_clock_that_only_ticks_is_never_behind`); and whoever closes the word sees
    ///    `high_water` (loom: `closing_reports_the_highest_tick_minted`).
    /// 3. A tick is opened only within a grant. `floor` is written before `grant` (`Release`) and
    ///    read after it (`Acquire`), so a new node is never paired with an old floor. An old node
    ///    with a new floor is safe, since floors only rise (loom: `a_change_of_node_...`).
    /// 4. To take a grant back, clear it first and then change the word. A CAS that was decided
    ///    under the old grant then fails, or is seen (loom: `a_revoked_grant_...`).
    pub(super) word: CachePadded<AtomicU64>,
    /// A [`PackedGrant`](super::PackedGrant).
    pub(super) grant: AtomicU64,
    /// Only ticks above this one may be opened.
    pub(super) floor: AtomicU64,
    /// Sets the pace while the word is ahead of the clock. Uniqueness does not depend on it.
    pub(super) slack_ms: AtomicU64,
    /// The highest tick that the word has been moved down from.
    pub(super) high_water: AtomicU64,
    pub(super) rollbacks: Tally,
    pub(super) full_ticks: Tally,
}

impl State {
    pub(super) fn new(Word(word): Word) -> Self {
        Self {
            word: CachePadded::new(AtomicU64::new(word)),
            grant: AtomicU64::new(0),
            floor: AtomicU64::new(0),
            slack_ms: AtomicU64::new(0),
            high_water: AtomicU64::new(0),
            rollbacks: Tally::default(),
            full_ticks: Tally::default(),
        }
    }
}

/// Counts an event once, however many calls meet it at the same word.
///
/// No decision depends on the count, so it uses atomics that loom does not model.
#[derive(Debug, Default)]
pub(super) struct Tally {
    at_word: core::sync::atomic::AtomicU64,
    count: core::sync::atomic::AtomicU64,
}

impl Tally {
    pub(super) fn note(&self, Word(word): Word) {
        use core::sync::atomic::Ordering::Relaxed;
        if self.at_word.swap(word, Relaxed) != word {
            self.count.fetch_add(1, Relaxed);
        }
    }

    pub(super) fn count(&self) -> u64 {
        self.count.load(core::sync::atomic::Ordering::Relaxed)
    }
}
