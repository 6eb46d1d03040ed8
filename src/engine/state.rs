//! The atomics that all callers of one node share.

// For values on which no ID depends. loom does not model these.
use core::sync::atomic::AtomicU64 as UnmodelledU64;

use super::{PackedGrant, Run, View, Word};
use crate::{
    layout::{Geometry, Tick, UnixMs},
    sync::{
        AtomicU64,
        Ordering::{AcqRel, Acquire, Relaxed},
    },
};

/// The fields up to `checked_key` are all that the usual call reads here, and lie on one cache line. After a
/// pause the caches are cold, and each further line would be another wait for memory.
///
/// Processors fetch lines in pairs, so the alignment keeps other data off both.
#[derive(Debug)]
#[repr(C, align(128))]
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
    pub(super) word: AtomicU64,
    /// A [`PackedGrant`].
    pub(super) grant: AtomicU64,
    /// Only ticks above this one may be opened.
    pub(super) floor: AtomicU64,
    /// Sets the pace while the word is ahead of the clock. Uniqueness does not depend on it.
    pub(super) slack_ms: AtomicU64,
    /// The first ID of the word's tick. It only picks the quicker path, so it may be wrong.
    tick_start: UnmodelledU64,
    /// See [`Engine::checked_key`](super::Engine::checked_key).
    pub(super) checked_key: AtomicU64,
    /// The highest tick that the word has been moved down from.
    pub(super) high_water: AtomicU64,
    pub(super) rollbacks: Tally,
    pub(super) full_ticks: Tally,
}

impl State {
    pub(super) fn new(geometry: &Geometry) -> Self {
        Self {
            word: AtomicU64::new(Word::initial(geometry).0),
            grant: AtomicU64::new(0),
            floor: AtomicU64::new(0),
            slack_ms: AtomicU64::new(0),
            tick_start: UnmodelledU64::new(0),
            checked_key: AtomicU64::new(0),
            high_water: AtomicU64::new(0),
            rollbacks: Tally::default(),
            full_ticks: Tally::default(),
        }
    }

    #[inline(always)]
    pub(super) fn word(&self) -> Word {
        Word(self.word.load(Acquire))
    }

    /// How far the word has risen since its tick was opened.
    #[inline(always)]
    pub(super) fn gained_in_tick(&self) -> u64 {
        self.word.load(Relaxed).wrapping_sub(self.tick_start.load(Relaxed))
    }

    #[inline(always)]
    pub(super) fn note_tick_start(&self, first: u64) {
        self.tick_start.store(first, Relaxed);
    }

    /// Goes on from a reading of the word: reads the other atomics, and then asks for the time.
    #[inline(always)]
    pub(super) fn view(&self, word: Word, time: impl FnOnce() -> UnixMs) -> View {
        let grant = PackedGrant(self.grant.load(Acquire));
        let floor = Tick(self.floor.load(Relaxed));
        let slack_ms = self.slack_ms.load(Relaxed);
        View { word, grant, floor, slack_ms, now: time() }
    }

    /// The CAS: it makes `run` the caller's, if the word is still the one that was read.
    #[inline(always)]
    pub(super) fn commit(&self, Word(word): Word, run: Run) -> Option<Run> {
        self.word.compare_exchange(word, run.last, AcqRel, Relaxed).is_ok().then_some(run)
    }
}

/// Counts an event once, however many calls meet it at the same word.
#[derive(Debug, Default)]
pub(super) struct Tally {
    at_word: UnmodelledU64,
    count: UnmodelledU64,
}

impl Tally {
    pub(super) fn note(&self, Word(word): Word) {
        if self.at_word.swap(word, Relaxed) != word {
            self.count.fetch_add(1, Relaxed);
        }
    }

    pub(super) fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }
}
