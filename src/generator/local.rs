use core::{fmt, ops::Range};

use super::{DefaultClock, Generator, OnRefusal, block::Cursor};
use crate::{
    clock::{Clock, Sealed},
    engine::MintError,
    fork::LifecycleVersion,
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
    /// The IDs from `next` up to `end` need no further check while [`key`] gives this.
    checked_key: u64,
    next: u64,
    end: u64,
    generator: Generator<C>,
    /// What is left of the block after those IDs.
    rest: Cursor,
    /// The readings of the clock at which the block is current.
    window: Range<UnixMs>,
    tick: Tick,
    taken_in_tick: u64,
    /// [`Shared::toggles`](super::Shared::toggles) when the block was taken.
    toggles: u64,
}

/// One comparison of this covers the clock, a fork, `close` and `suspend`.
#[inline(always)]
fn key(now: UnixMs, version: LifecycleVersion) -> u64 {
    now.0.wrapping_add(version.0)
}

impl<C: Clock> Local<C> {
    #[inline]
    pub(super) fn new(generator: Generator<C>) -> Self {
        let (rest, window) = (Cursor::EMPTY, UnixMs(0)..UnixMs(0));
        Self {
            checked_key: 0,
            next: 0,
            end: 0,
            generator,
            rest,
            window,
            tick: Tick(0),
            taken_in_tick: 0,
            toggles: 0,
        }
    }

    /// Mints an ID without waiting.
    ///
    /// # Errors
    ///
    /// As [`Generator::try_next_id`].
    #[inline(always)]
    pub fn try_next_id(&mut self) -> Result<Id, MintError> {
        self.mint(Generator::give_up)
    }

    /// The generator that this handle draws on.
    pub fn generator(&self) -> &Generator<C> {
        &self.generator
    }

    #[inline(always)]
    pub(super) fn mint(&mut self, on_refusal: impl OnRefusal<C>) -> Result<Id, MintError> {
        let ready = UnixMs(self.generator.clock.ready_unix_ms(Sealed));
        if key(ready, LifecycleVersion::current()) != self.checked_key || self.next == self.end {
            return self.restock(ready, on_refusal);
        }
        Ok(self.advance())
    }

    #[inline(always)]
    fn advance(&mut self) -> Id {
        let id = self.next;
        self.next = id + 1;
        Id::from_bits(id)
    }

    /// Checks everything, takes a new block if need be, and returns the next ID.
    #[cold]
    #[inline(never)]
    fn restock(&mut self, ready: UnixMs, on_refusal: impl OnRefusal<C>) -> Result<Id, MintError> {
        let Generator { engine, clock, shared } = &self.generator;
        let now = if ready == UnixMs(0) { UnixMs(clock.unix_ms()) } else { ready };
        // The version is read first, so a `close` that this check misses changes it afterwards.
        let key = key(now, LifecycleVersion::current());
        let toggles = shared.toggles();
        shared.check()?;
        if toggles != self.toggles {
            (self.toggles, self.rest, self.next) = (toggles, Cursor::EMPTY, self.end);
        }
        // The cached time may only be stale, which is no reason to drop a block.
        let has_ids = self.next != self.end || !self.rest.is_empty();
        let is_current = self.window.contains(&now)
            || has_ids && self.window.contains(&UnixMs(clock.fresh_unix_ms()));
        if !is_current || !has_ids {
            let want = if is_current { self.taken_in_tick / GROWTH_DIVISOR } else { 0 };
            let run = self.generator.mint(want.max(1), on_refusal)?;
            let geometry = &engine.rules.geometry;
            let tick = geometry.tick_in(run.first);
            (self.rest, self.next) = (Cursor::new(run, geometry.sequence), self.end);
            self.taken_in_tick =
                self.rest.len() + if tick == self.tick { self.taken_in_tick } else { 0 };
            (self.tick, self.window) = (tick, engine.window(tick));
        }
        if self.next == self.end {
            Range { start: self.next, end: self.end } = self.rest.take_consecutive();
        }
        // A reading that was stale, or came before a wait, must not vouch for later calls.
        self.checked_key = if self.window.contains(&now) { key } else { !key };
        Ok(self.advance())
    }
}

impl<C> fmt::Debug for Local<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local").field("generator", &self.generator).finish_non_exhaustive()
    }
}
