//! Support for other crates, with one file for each.

#[cfg(feature = "diesel")]
mod diesel;
pub mod expansion;
#[cfg(feature = "metrics")]
mod metrics;
#[cfg(feature = "postgres-types")]
mod postgres_types;
#[cfg(any(feature = "schemars", feature = "utoipa"))]
mod schema;
#[cfg(feature = "schemars")]
mod schemars;
#[cfg(feature = "sea-orm")]
mod sea_orm;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "tokio")]
pub(crate) mod tokio;
#[cfg(feature = "utoipa")]
mod utoipa;
