use core::fmt;

use super::{DefaultClock, Generator, block::Cursor};
use crate::{
    clock::Clock,
    engine::MintError,
    id::Id,
    layout::{Tick, UnixMs},
};

/// A block is this fraction of what the handle has minted in the current tick. Each tick starts
/// from one ID, so a handle wastes at most a fifth of what it takes, however busy it once was.
const GROWTH_DIVISOR: u64 = 4;

/// A handle for one thread or task, from [`Generator::local`]. It takes IDs from the generator a
/// block at a time, so most calls need no atomic write.
///
/// Its IDs rise, and carry the current tick like any others. They are not ordered against those
/// of other handles within a tick. It is `Send`, so a task can own one across an `await`.
///
/// ```
/// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
/// let mut local = ids.local();
/// let worker = std::thread::spawn(move || (local.next_id(), local.next_id()));
/// let (first, second) = worker.join().unwrap();
/// assert!(first? < second?);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Local<C = DefaultClock> {
    ids: Cursor,
    /// The block is current for `valid_ms` from `valid_from`.
    valid_from: UnixMs,
    valid_ms: u64,
    tick: Tick,
    taken_in_tick: u64,
    generator: Generator<C>,
}

impl<C: Clock> Local<C> {
    pub(super) fn new(generator: Generator<C>) -> Self {
        Self {
            ids: Cursor::EMPTY,
            valid_from: UnixMs(0),
            valid_ms: 0,
            tick: Tick(0),
            taken_in_tick: 0,
            generator,
        }
    }

    /// Mints an ID without waiting.
    ///
    /// # Errors
    ///
    /// As [`Generator::try_next_id`].
    #[inline]
    pub fn try_next_id(&mut self) -> Result<Id, MintError> {
        self.pop().map_or_else(|| self.refill(), Ok)
    }

    /// Mints an ID, sleeping through a full tick if it must.
    ///
    /// # Errors
    ///
    /// As [`Generator::next_id`].
    #[cfg(feature = "std")]
    #[inline]
    pub fn next_id(&mut self) -> Result<Id, MintError> {
        self.try_next_id().or_else(|refusal| {
            self.generator.patience().sleep_until(refusal, || self.try_next_id())
        })
    }

    /// The generator that this handle draws on.
    pub fn generator(&self) -> &Generator<C> {
        &self.generator
    }

    #[inline]
    fn pop(&mut self) -> Option<Id> {
        let now = UnixMs(self.generator.clock.unix_ms());
        if self.is_current(now) && self.generator.life.is_open() { self.ids.pop() } else { None }
    }

    #[inline]
    fn is_current(&self, now: UnixMs) -> bool {
        now.0.wrapping_sub(self.valid_from.0) < self.valid_ms
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self) -> Result<Id, MintError> {
        self.generator.life.check()?;
        // The cached time may only be stale, which is no reason to drop a block.
        if !self.is_current(UnixMs(self.generator.clock.fresh_unix_ms())) {
            self.taken_in_tick = 0;
        } else if let Some(id) = self.ids.pop() {
            return Ok(id);
        }
        let run = self.generator.take((self.taken_in_tick / GROWTH_DIVISOR).max(1))?;
        let engine = &self.generator.engine;
        let tick = engine.rules.geometry.tick_in(run.first);
        let window = engine.window(tick);
        self.ids = Cursor::new(run, engine.rules.geometry.sequence);
        (self.valid_from, self.valid_ms) = (window.start, window.end.since(window.start));
        self.taken_in_tick =
            self.ids.len() + if tick == self.tick { self.taken_in_tick } else { 0 };
        self.tick = tick;
        self.ids.pop();
        Ok(Id::from_bits(run.first))
    }
}

impl<C> fmt::Debug for Local<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("generator", &self.generator).finish_non_exhaustive()
    }
}
