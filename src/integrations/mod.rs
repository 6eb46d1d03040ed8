//! What is built on the public API: typed IDs, and one file for each outside crate.

#[cfg(feature = "schemars")]
mod schemars;
#[cfg(feature = "serde")]
pub mod serde;
#[cfg(feature = "sqlx")]
mod sqlx;
#[cfg(feature = "tokio")]
mod tokio;
mod typed;

pub(crate) mod exports {
    #[cfg(feature = "serde")]
    pub use super::serde;
    #[doc(hidden)]
    pub use super::typed::expansion as __private;
    pub use super::typed::{LayoutMismatch, TypedGenerator, TypedId, TypedLocal};
}
