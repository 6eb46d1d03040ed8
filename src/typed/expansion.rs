//! What the code that [`typed_id!`](crate::typed_id) writes needs from this crate. It is not part
//! of the API.

#[cfg(feature = "std")]
pub use std::time::SystemTime;

#[cfg(not(feature = "std"))]
pub use crate::__snowmint_nothing as impl_time;
#[cfg(feature = "std")]
pub use crate::__snowmint_time as impl_time;
use crate::{Id, IdError, Layout};

/// Stands in for a macro whose feature is off.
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
