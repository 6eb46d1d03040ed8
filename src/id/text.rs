//! A string that needs no allocation.

use core::{
    borrow::Borrow,
    fmt,
    hash::{Hash, Hasher},
    ops::Deref,
};

/// The widest form is hex. A prefix may be as long.
pub(super) const CAPACITY: usize = 16;

/// An ID in a fixed-width form, such as [`Id::to_base32`](crate::Id::to_base32) gives: a short
/// string held inline, which derefs to `str`. Texts of one form sort as their IDs do.
/// [`IdError::Prefix`](crate::IdError::Prefix) also uses it, to hold prefixes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct IdText {
    /// ASCII, and zero from `len` on, so that the bytes sort as the text does.
    bytes: [u8; CAPACITY],
    len: u8,
}

impl IdText {
    /// `digits` must be ASCII: [`as_str`](Self::as_str) relies on it.
    #[inline]
    pub(super) fn new<const WIDTH: usize>(digits: [u8; WIDTH]) -> Self {
        let mut bytes = [0; CAPACITY];
        bytes[..WIDTH].copy_from_slice(&digits);
        Self { bytes, len: WIDTH as u8 }
    }

    /// A prefix to show in an error, or `None` if `text` is too long or is not printable ASCII.
    pub(super) fn copy_of(text: &str) -> Option<Self> {
        let mut bytes = [0; CAPACITY];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        let is_printable = text.bytes().all(|byte| byte.is_ascii_graphic());
        is_printable.then_some(Self { bytes, len: text.len() as u8 })
    }

    /// The text.
    #[inline]
    #[allow(unsafe_code, reason = "checking the text takes longer than writing it")]
    pub fn as_str(&self) -> &str {
        // SAFETY: every byte is ASCII. `Form::new` checks the alphabets, and `copy_of` its text.
        unsafe { str::from_utf8_unchecked(&self.bytes[..self.len.into()]) }
    }
}

impl Deref for IdText {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl AsRef<str> for IdText {
    #[inline]
    fn as_ref(&self) -> &str {
        self
    }
}

impl Borrow<str> for IdText {
    #[inline]
    fn borrow(&self) -> &str {
        self
    }
}

impl Hash for IdText {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl PartialEq<&str> for IdText {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl fmt::Display for IdText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

impl fmt::Debug for IdText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), f)
    }
}
