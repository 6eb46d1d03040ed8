//! Everything that the code written by [`typed_id!`](crate::typed_id) refers to. It is not part of
//! the API.
//!
//! A `cfg` inside that code would test the features of the user's crate, not ours. So each optional
//! part is a macro that is chosen here, and that writes nothing when our feature is off.

#[cfg(feature = "schemars")]
pub use {
    super::schemars::decimal_schema, crate::__snowmint_schemars as impl_schemars,
    alloc::borrow::Cow, schemars,
};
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
pub use crate::typed::expansion::*;
