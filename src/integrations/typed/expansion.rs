//! What [`typed_id!`](crate::typed_id) expands to. It is not part of the API.
//!
//! A `cfg` in an expansion would test the calling crate's features. So each optional part is a
//! macro that is chosen here, and is `nothing` when snowmint's feature is off.

#[cfg(feature = "std")]
pub use std::time::SystemTime;

#[cfg(feature = "schemars")]
pub use {crate::__snowmint_schemars as impl_schemars, alloc::borrow::Cow, schemars};
#[cfg(feature = "serde")]
pub use {crate::__snowmint_serde as impl_serde, serde};
#[cfg(feature = "sqlx")]
pub use {crate::__snowmint_sqlx as impl_sqlx, sqlx};

#[cfg(not(feature = "schemars"))]
pub use crate::__snowmint_nothing as impl_schemars;
#[cfg(not(feature = "serde"))]
pub use crate::__snowmint_nothing as impl_serde;
#[cfg(not(feature = "sqlx"))]
pub use crate::__snowmint_nothing as impl_sqlx;
#[cfg(not(feature = "std"))]
pub use crate::__snowmint_nothing as impl_time;
#[cfg(feature = "std")]
pub use crate::__snowmint_time as impl_time;
#[cfg(feature = "schemars")]
pub use crate::integrations::schemars::decimal_schema;
use crate::{Id, IdError, Layout};

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_nothing {
    ($name:ident) => {};
}

/// The greatest ID of `layout`.
pub const fn greatest(layout: &Layout) -> Id {
    Id::from_bits(u64::MAX >> layout.geometry.time.mask.leading_zeros())
}

/// Passes `id` if it is at most a layout's `greatest`.
#[inline]
pub fn at_most(greatest: Id, id: Id) -> Result<Id, IdError> {
    let bits = greatest.get().count_ones() as u8;
    if id <= greatest { Ok(id) } else { Err(IdError::TooWide { bits }) }
}
