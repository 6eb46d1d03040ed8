use alloc::vec::Vec;
use core::{iter::FusedIterator, mem, ops::Range};

use crate::{engine::Run, fork::Process, id::Id, layout::Span};

/// Rising IDs of one tick, from [`Generator::try_reserve_up_to`](crate::Generator::try_reserve_up_to).
///
/// They were minted when the block was reserved, and carry that time. A later rollback or
/// [`close`](crate::Generator::close) does not take them back, and they stay unique. In a forked
/// child the block is empty, because the parent has the same IDs.
#[derive(Debug)]
#[must_use = "a block's IDs are used up whether or not they are read"]
pub struct Block {
    ids: Cursor,
    process: Process,
}

impl Block {
    #[inline]
    pub(super) fn new(run: Option<Run>, sequence: Span, process: Process) -> Self {
        Self { ids: run.map_or(Cursor::EMPTY, |run| Cursor::new(run, sequence)), process }
    }

    /// Adds the IDs that are left to the end of `ids`. It is several times as fast as `extend`,
    /// which checks for room and for a fork at each ID.
    ///
    /// ```
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// let mut batch = Vec::new();
    /// ids.try_reserve_up_to(500)?.append_to(&mut batch);
    /// assert!(!batch.is_empty() && batch.is_sorted());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[inline]
    pub fn append_to(self, ids: &mut Vec<Id>) {
        ids.extend(self.all_at_once());
    }

    /// std trusts the length of a mapped range, and so writes it to a `Vec` with vector instructions.
    #[inline]
    fn all_at_once(self) -> impl Iterator<Item = Id> {
        let (len, mut cursor) = (self.len(), self.ids);
        (0..len).map(move |_| cursor.advance())
    }

    /// Writes a block that was just reserved to the start of `buffer`, and returns the rest.
    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn write_to<T: From<Id>>(self, buffer: &mut [T]) -> &mut [T] {
        let (head, rest) = buffer.split_at_mut(self.ids.len() as usize);
        write_ids(head, self.ids.next, self.ids.stride);
        rest
    }
}

/// Writes `first`, and then IDs `stride` apart, with the widest vectors that pay.
#[cfg(feature = "std")]
#[inline]
fn write_ids<T: From<Id>>(slots: &mut [T], first: u64, stride: u64) {
    #[inline(always)]
    fn write<T: From<Id>>(slots: &mut [T], mut bits: u64, stride: u64) {
        for slot in slots {
            *slot = Id::from_bits(bits).into();
            bits += stride;
        }
    }

    #[cfg(target_arch = "x86_64")]
    if std::is_x86_feature_detected!("avx2") {
        #[target_feature(enable = "avx2")]
        fn write_avx2<T: From<Id>>(slots: &mut [T], first: u64, stride: u64) {
            // A store across two cache lines costs double, so the vectors start at a boundary.
            let (head, rest) = slots.split_at_mut(slots.as_ptr().align_offset(32).min(slots.len()));
            write(head, first, stride);
            write(rest, first + head.len() as u64 * stride, stride);
        }
        // SAFETY: this processor has AVX2.
        #[allow(unsafe_code, reason = "std has no safe way to choose instructions at run time")]
        return unsafe { write_avx2(slots, first, stride) };
    }
    write(slots, first, stride);
}

impl Iterator for Block {
    type Item = Id;

    #[inline]
    fn next(&mut self) -> Option<Id> {
        (self.process.is_current() && !self.ids.is_empty()).then(|| self.ids.advance())
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        // No more were taken than a `usize` asked for.
        let len = if self.process.is_current() { self.ids.len() as usize } else { 0 };
        (len, Some(len))
    }

    /// Hands over all the IDs at once, and so checks for a fork only once.
    #[inline]
    fn collect<B: FromIterator<Id>>(self) -> B {
        self.all_at_once().collect()
    }
}

impl ExactSizeIterator for Block {}

impl FusedIterator for Block {}

/// The unread part of a run.
#[derive(Debug)]
pub(super) struct Cursor {
    next: u64,
    /// One stride past the last ID.
    end: u64,
    /// One, in the sequence's place.
    stride: u64,
}

impl Cursor {
    pub(super) const EMPTY: Self = Self { next: 0, end: 0, stride: 1 };

    #[inline]
    pub(super) fn new(run: Run, sequence: Span) -> Self {
        let stride = sequence.place(1);
        Self { next: run.first, end: run.last + stride, stride }
    }

    #[inline]
    pub(super) fn len(&self) -> u64 {
        (self.end - self.next) >> self.stride.trailing_zeros()
    }

    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.next == self.end
    }

    /// Takes the IDs that are consecutive numbers. That is all of them, unless the layout has a
    /// field below the sequence. It must not be empty.
    #[inline]
    pub(super) fn take_consecutive(&mut self) -> Range<u64> {
        if self.stride == 1 {
            return mem::replace(&mut self.next, self.end)..self.end;
        }
        let id = self.advance().get();
        id..id + 1
    }

    /// It must not be empty.
    #[inline]
    fn advance(&mut self) -> Id {
        let id = Id::from_bits(self.next);
        self.next += self.stride;
        id
    }
}
