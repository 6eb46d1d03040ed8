//! What the code that [`typed_id!`](crate::typed_id) writes needs from this crate. It is not part
//! of the API.

use core::fmt;
#[cfg(feature = "std")]
pub use std::time::SystemTime;

#[cfg(not(feature = "std"))]
pub use crate::__snowmint_nothing as impl_time;
#[cfg(feature = "std")]
pub use crate::__snowmint_time as impl_time;
pub use crate::{__snowmint_nothing as nothing, id::Prefix};
use crate::{Id, IdError, Layout, TypedId, id::strict};

/// Stands in for a macro whose feature is off, or that a type has opted out of.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_nothing {
    ($name:ident) => {};
}

/// The greatest ID of `layout`.
pub const fn greatest(layout: &Layout) -> Id {
    Id::from_bits(u64::MAX >> layout.geometry.time.mask.leading_zeros())
}

/// Returns `id`, or an error if it is above `greatest`, the greatest ID of a layout.
#[inline]
pub fn at_most(greatest: Id, id: Id) -> Result<Id, IdError> {
    let bits = greatest.get().count_ones() as u8;
    if id <= greatest { Ok(id) } else { Err(IdError::TooWide { bits }) }
}

/// Writes a typed ID with its prefix, or in decimal if it has none.
#[inline]
pub fn display<T: TypedId>(id: T, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match T::__PREFIX {
        Some(_) => strict::write(T::__PREFIX, id.into(), f),
        None => fmt::Display::fmt(&id.into(), f),
    }
}

/// Reads what [`display`] writes.
#[inline]
pub fn parse<T: TypedId>(text: &str) -> Result<T, IdError> {
    match T::__PREFIX {
        Some(_) => strict::read(T::__PREFIX, text)?.try_into(),
        None => text.parse::<Id>()?.try_into(),
    }
}
