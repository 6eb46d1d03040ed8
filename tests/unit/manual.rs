//! Every Rust example in the README and the manual is a test.

#[doc = include_str!("../../README.md")]
mod readme {}
#[cfg(feature = "serde")]
#[doc = include_str!("../../docs/configuration.md")]
mod configuration {}
#[doc = include_str!("../../docs/directory.md")]
mod directory {}
#[cfg(feature = "kubernetes-any-version")]
#[doc = include_str!("../../docs/kubernetes.md")]
mod kubernetes {}
#[doc = include_str!("../../docs/layouts.md")]
mod layouts {}
#[doc = include_str!("../../docs/migrating.md")]
mod migrating {}
#[doc = include_str!("../../docs/minting.md")]
mod minting {}
#[cfg(feature = "mysql")]
#[doc = include_str!("../../docs/mysql.md")]
mod mysql {}
#[doc = include_str!("../../docs/nodes.md")]
mod nodes {}
#[cfg(all(feature = "metrics", feature = "serde"))]
#[doc = include_str!("../../docs/operations.md")]
mod operations {}
#[doc = include_str!("../../docs/own-store.md")]
mod own_store {}
#[cfg(feature = "postgres")]
#[doc = include_str!("../../docs/postgres.md")]
mod postgres {}
#[cfg(all(feature = "mask", feature = "serde"))]
#[doc = include_str!("../../docs/public-ids.md")]
mod public_ids {}
#[cfg(all(feature = "serde", feature = "tokio"))]
#[doc = include_str!("../../docs/recipes.md")]
mod recipes {}
#[cfg(feature = "redis")]
#[doc = include_str!("../../docs/redis.md")]
mod redis {}
#[doc = include_str!("../../docs/stores.md")]
mod stores {}
