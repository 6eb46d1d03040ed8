//! What the implementer of a store supplies.

use std::time::Instant;

use crate::store::StoreError;

/// A store of text entries with an atomic compare-and-swap.
///
/// No ID repeats as long as [`swap`](Self::swap) is atomic and the store keeps what it
/// acknowledged. **Never delete an entry or let one expire:** it holds the time up to which a node
/// has been used.
///
/// Each method blocks, and should return by its `deadline`. It is called on a thread of snowmint's
/// own, outside any async runtime. A connection never leaves the thread that made it, and is dropped
/// after any error.
///
/// A key has at most 225 bytes of `a` to `z`, `0` to `9`, `-` and `/`. A value is UTF-8 text of at
/// most 1,000 bytes plus the store's [identity](Reading::identity).
pub trait KeyValue: Send + Sync + 'static {
    /// What one generator keeps between calls. It can be `()`.
    type Connection;

    /// Connects and logs in.
    ///
    /// # Errors
    ///
    /// If the store cannot be reached. Keep passwords out of the message.
    fn connect(&self, deadline: Instant) -> Result<Self::Connection, StoreError>;

    /// The entries that have these keys, in any order.
    ///
    /// An answer that is a little out of date costs another try, and never a duplicate.
    ///
    /// # Errors
    ///
    /// If the store cannot be read. That no entry has the key is not an error.
    fn read(
        &self,
        connection: &mut Self::Connection,
        keys: Keys<'_>,
        deadline: Instant,
    ) -> Result<Reading, StoreError>;

    /// Writes one entry if it still has the expected version, and returns whether it did.
    ///
    /// The comparison and the write must be one atomic step, and the write must be durable before
    /// this returns `true`.
    ///
    /// # Errors
    ///
    /// If the outcome is not known. It is harmless if the write has happened, or happens later.
    fn swap(
        &self,
        connection: &mut Self::Connection,
        swap: Swap<'_>,
        deadline: Instant,
    ) -> Result<bool, StoreError>;
}

/// Which entries to [read](KeyValue::read).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keys<'a> {
    /// The entry with exactly this key.
    One(&'a str),
    /// Every entry whose key starts with this text. It ends in `/`, and the rest of such a key has
    /// no `/`, so it can be treated as a folder.
    Prefix(&'a str),
}

impl Keys<'_> {
    /// Whether `key` is one of these.
    pub fn contains(&self, key: &str) -> bool {
        match *self {
            Self::One(only) => key == only,
            Self::Prefix(prefix) => key.starts_with(prefix),
        }
    }
}

/// One entry, as it was read.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Entry {
    /// Its key.
    pub key: String,
    /// Its value.
    pub value: String,
    /// Any text that changes with every write of this entry. No value is written twice, so a store
    /// that has no versions can give the value again here.
    pub version: String,
}

impl Entry {
    /// An entry with these fields.
    pub fn new(
        key: impl Into<String>,
        value: impl Into<String>,
        version: impl Into<String>,
    ) -> Self {
        Self { key: key.into(), value: value.into(), version: version.into() }
    }
}

/// The answer to a [read](KeyValue::read). Only the entries are required.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reading {
    /// The entries that were asked for.
    pub entries: Vec<Entry>,
    /// The store's clock, in milliseconds since 1970. With it, a host whose clock is wrong is
    /// refused. Without it, such a host can take nodes from others, or leave them unusable for a
    /// while, but cannot repeat an ID.
    pub unix_ms: Option<u64>,
    /// For a store that can lose writes, as in a fail-over: a text that changes whenever that may
    /// have happened, and only then. New claims then start above everything that can have been
    /// lost. It needs [`unix_ms`](Self::unix_ms), and must come from the server that gave the entries.
    pub identity: Option<String>,
    /// If the store knows that it may ever have lost writes: a time by which the last such loss was
    /// over. This tells a namespace that was lost whole from one that is new.
    pub last_loss_unix_ms: Option<u64>,
}

impl Reading {
    /// These entries, with no time and no identity.
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Self {
        let entries = entries.into_iter().collect();
        Self { entries, unix_ms: None, identity: None, last_loss_unix_ms: None }
    }
}

/// A write, and the conditions under which it may [happen](KeyValue::swap).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Swap<'a> {
    /// The entry's key.
    pub key: &'a str,
    /// Its new value.
    pub value: &'a str,
    /// The version that the entry must have. With `None` there must be no entry.
    pub expected: Option<&'a str>,
    /// The identity that was last read on this connection. If that can change while a connection
    /// stays open, as behind a proxy, write only if the store still has it.
    pub identity: Option<&'a str>,
}
