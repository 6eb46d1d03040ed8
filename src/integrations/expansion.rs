//! Everything that the code written by [`typed_id!`](crate::typed_id) refers to, and the few
//! helpers that the command shares with the library. It is not part of the API.
//!
//! A `cfg` inside that code would test the features of the user's crate, not ours. So each optional
//! part is a macro that is chosen here. When our feature is off, the macro writes nothing, or an
//! error if the type asked for that part by name.

#[cfg(feature = "schemars")]
pub use {
    super::schemars::json_schema, crate::__snowmint_schemars as impl_schemars, alloc::borrow::Cow,
    schemars,
};
#[cfg(feature = "sea-orm")]
pub use {
    super::sea_orm::id_from_column, crate::__snowmint_sea_orm as impl_sea_orm,
    alloc::string::String, sea_orm,
};
#[cfg(feature = "serde")]
pub use {
    super::serde::typed::{deserialize_typed, serialize_typed},
    crate::__snowmint_serde as impl_serde,
    serde,
};
#[cfg(feature = "utoipa")]
pub use {super::utoipa::openapi_schema, crate::__snowmint_utoipa as impl_utoipa, utoipa};
#[cfg(feature = "diesel")]
pub use {crate::__snowmint_diesel as impl_diesel, diesel};
#[cfg(feature = "postgres-types")]
pub use {
    crate::__snowmint_postgres_types as impl_postgres_types, alloc::boxed::Box, bytes::BytesMut,
    postgres_types,
};
#[cfg(feature = "sqlx")]
pub use {crate::__snowmint_sqlx as impl_sqlx, sqlx};

#[cfg(any(feature = "schemars", feature = "utoipa"))]
pub use super::schema::Form;
#[cfg(not(feature = "diesel"))]
pub use crate::__snowmint_feature_is_off as impl_diesel;
#[cfg(not(feature = "postgres-types"))]
pub use crate::__snowmint_feature_is_off as impl_postgres_types;
#[cfg(not(feature = "sea-orm"))]
pub use crate::__snowmint_feature_is_off as impl_sea_orm;
#[cfg(not(feature = "utoipa"))]
pub use crate::__snowmint_feature_is_off as impl_utoipa;
#[cfg(not(feature = "schemars"))]
pub use crate::__snowmint_nothing as impl_schemars;
#[cfg(not(feature = "serde"))]
pub use crate::__snowmint_nothing as impl_serde;
#[cfg(not(feature = "sqlx"))]
pub use crate::__snowmint_nothing as impl_sqlx;
pub use crate::typed::expansion::*;
#[cfg(feature = "cli")]
pub use crate::{
    config::check_spelling_of,
    id::trim::{unpadded, unwrapped},
};
