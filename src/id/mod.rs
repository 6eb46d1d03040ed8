//! The ID and its conversions.

mod error;
mod forms;
mod parse;
pub(crate) mod strict;
mod text;
pub(crate) mod trim;

use core::fmt;

pub use error::IdError;
pub use strict::Prefix;
pub use text::IdText;
pub(crate) use trim::unwrapped;

/// A Snowflake ID: a number from 0 to `i64::MAX`, so it fits a signed or an unsigned column.
///
/// The default ID is 0, which no generator mints.
///
/// ```
/// use snowmint::Id;
///
/// let id = Id::try_from(175928847299117063_u64)?;
/// assert_eq!(i64::from(id), 175928847299117063);
/// assert!(Id::try_from(-1_i64).is_err());
/// # Ok::<(), snowmint::IdError>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Id(pub(crate) u64);

impl Id {
    /// The greatest ID, 2<sup>63</sup> − 1.
    pub const MAX: Self = Self(i64::MAX as u64);

    /// The ID as a number.
    #[inline]
    pub const fn get(self) -> u64 {
        self.0
    }

    /// Wraps a number with no check. The caller knows that its top bit is clear.
    #[inline]
    pub(crate) const fn from_bits(bits: u64) -> Self {
        debug_assert!(bits <= Self::MAX.0);
        Self(bits)
    }
}

impl From<Id> for u64 {
    #[inline]
    fn from(id: Id) -> Self {
        id.0
    }
}

impl From<Id> for i64 {
    #[inline]
    fn from(id: Id) -> Self {
        id.0.cast_signed()
    }
}

impl TryFrom<u64> for Id {
    type Error = IdError;

    #[inline]
    fn try_from(number: u64) -> Result<Self, IdError> {
        if number <= Self::MAX.0 { Ok(Self(number)) } else { Err(IdError::TooLarge) }
    }
}

impl TryFrom<i64> for Id {
    type Error = IdError;

    #[inline]
    fn try_from(number: i64) -> Result<Self, IdError> {
        u64::try_from(number).map(Self).or(Err(IdError::Negative))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
