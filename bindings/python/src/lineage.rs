//! A value for this process, after those of the processes that it was forked from.

use std::sync::OnceLock;

/// The list only grows, so reading needs no lock.
pub struct Lineage<T>(OnceLock<Box<(T, Lineage<T>)>>);

impl<T> Lineage<T> {
    pub const fn new() -> Self {
        Self(OnceLock::new())
    }

    #[inline]
    pub fn newest(&self) -> Option<&T> {
        let mut entry = self.0.get()?;
        while let Some(next) = entry.1.0.get() {
            entry = next;
        }
        Some(&entry.0)
    }

    /// The caller must be attached to the interpreter, and the only one to push.
    pub fn push(&self, value: T) {
        match self.0.get() {
            Some(entry) => entry.1.push(value),
            None => _ = self.0.set(Box::new((value, Self::new()))),
        }
    }
}
