use alloc::{boxed::Box, sync::Arc};
use core::fmt;

use super::{DefaultClock, Generator, block::Cursor, shared::Shared};
use crate::{
    clock::Clock,
    engine::{Attempt, MintError, Run},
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
    // What the hot path reads stands here, and the slow path is given only the box: that makes
    // a call a third cheaper than one struct does.
    ids: Cursor,
    window: Window,
    shared: Arc<Shared>,
    source: Box<Source<C>>,
}

/// The readings of the clock at which a block is current.
#[derive(Clone, Copy)]
struct Window {
    from: UnixMs,
    ms: u64,
}

struct Source<C> {
    generator: Generator<C>,
    tick: Tick,
    taken_in_tick: u64,
}

impl<C: Clock> Local<C> {
    #[inline]
    pub(super) fn new(generator: Generator<C>) -> Self {
        Self {
            ids: Cursor::EMPTY,
            window: Window { from: UnixMs(0), ms: 0 },
            shared: generator.shared.clone(),
            source: Box::new(Source { generator, tick: Tick(0), taken_in_tick: 0 }),
        }
    }

    /// Mints an ID without waiting.
    ///
    /// # Errors
    ///
    /// As [`Generator::try_next_id`].
    #[inline(always)]
    pub fn try_next_id(&mut self) -> Result<Id, MintError> {
        self.mint(Generator::take)
    }

    /// The generator that this handle draws on.
    pub fn generator(&self) -> &Generator<C> {
        &self.source.generator
    }

    #[inline(always)]
    pub(super) fn mint(&mut self, take: Take<C>) -> Result<Id, MintError> {
        let now = UnixMs(self.source.generator.clock.unix_ms());
        if !(self.window.contains(now) && self.shared.is_open() && !self.ids.is_empty())
            && let Some(block) = self.source.restock(self.window, self.ids.is_empty(), take)?
        {
            (self.ids, self.window) = block;
        }
        Ok(self.ids.advance())
    }
}

pub(super) type Take<C> = fn(&Generator<C>, Attempt, u64) -> Result<Run, MintError>;

impl Window {
    #[inline]
    fn contains(self, now: UnixMs) -> bool {
        now.0.wrapping_sub(self.from.0) < self.ms
    }
}

impl<C: Clock> Source<C> {
    /// A new block, or `None` if the old one will do after all.
    #[cold]
    #[inline(never)]
    fn restock(
        &mut self,
        old: Window,
        used_up: bool,
        take: Take<C>,
    ) -> Result<Option<(Cursor, Window)>, MintError> {
        let Generator { engine, clock, shared } = &self.generator;
        shared.check()?;
        // The cached time may only be stale, which is no reason to drop a block.
        if !old.contains(UnixMs(clock.unix_ms())) && !old.contains(UnixMs(clock.fresh_unix_ms())) {
            self.taken_in_tick = 0;
        } else if !used_up {
            return Ok(None);
        }
        let run = self.generator.mint((self.taken_in_tick / GROWTH_DIVISOR).max(1), take)?;
        let ids = Cursor::new(run, engine.rules.geometry.sequence);
        let tick = engine.rules.geometry.tick_in(run.first);
        self.taken_in_tick = ids.len() + if tick == self.tick { self.taken_in_tick } else { 0 };
        self.tick = tick;
        let window = engine.window(tick);
        Ok(Some((ids, Window { from: window.start, ms: window.end.since(window.start) })))
    }
}

impl<C> fmt::Debug for Local<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("generator", &self.source.generator).finish_non_exhaustive()
    }
}
