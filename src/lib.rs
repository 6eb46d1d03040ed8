//! Lock-free 64-bit Snowflake IDs (time, node, sequence) that do not repeat.
//!
//! ```
//! use snowmint::{Generator, Layout};
//!
//! // A fixed node is for one process. Several need a store, or a node each.
//! let ids = Generator::new(Layout::CLASSIC, 7)?;
//! let id = ids.next_id()?;
//! assert_eq!(Layout::CLASSIC.decode(id)?.node(), 7);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A [`Layout`] says what the bits mean, and a [`Generator`] mints for one node. Two live
//! processes must never have the same node: lease nodes from a [`store`], or derive them with
//! [`node`]. [`Builder`] has every setting, and [`Config`] reads them from variables or a file.
//!
//! # Which call
//!
//! | Call | Use it for | Order |
//! |---|---|---|
//! | [`Generator::next_id`] | most things | a call that starts after another returned gets a greater ID |
//! | [`Generator::try_next_id`] | code that must never sleep | the same |
//! | [`Generator::fill`], [`Generator::try_reserve_up_to`] | many IDs at once | rising within the batch |
//! | [`Local::next_id`] | millions of IDs a second on each thread | rising within the handle |
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | `std` (default) | The real clocks, the calls that wait, the fork guard and [`store::DirStore`] |
//! | `postgres`, `redis` | `store::PostgresStore` and `store::RedisStore` |
//! | `mysql`, `kubernetes` | `store::MySqlStore` and `store::KubernetesStore` |
//! | `kubernetes-any-version` | `store::KubernetesStore`, for a program that chooses a version in `k8s-openapi` itself |
//! | `serde`, `schemars`, `sqlx` | Their traits, for [`Id`] and the types of [`typed_id!`] |
//! | `diesel`, `postgres-types`, `sea-orm`, `utoipa` | Their traits, for [`Id`] and the typed IDs that ask for them |
//! | `mask` | `Mask`, which hides an ID's time behind a key |
//! | `metrics` | `Health::record_metrics` |
//! | `tokio` | An async form of each call that waits, such as `next_id_async` and `build_async` |
//! | `tracing` | A log of claims, releases, lost nodes, outages and recoveries |
//! | `local-ip` | `node::from_local_address` |
//! | `cli` | The `snowmint` command |
//!
//! Without `std` the crate needs only `alloc` and 64-bit atomics. A generator then takes your
//! [`Clock`](clock::Clock), has only the calls that do not wait, and shares its node with its
//! clones alone.

#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![cfg_attr(
    all(windows, target_env = "gnu"),
    allow(clippy::missing_const_for_thread_local, reason = "there it takes none for `const`")
)]

extern crate alloc;

#[cfg(feature = "std")]
mod backfill;
mod build_error;
pub mod clock;
#[cfg(feature = "std")]
mod config;
mod engine;
#[cfg(feature = "std")]
mod for_tests;
mod fork;
mod generator;
#[cfg(any(feature = "cli", all(test, feature = "std")))]
#[doc(hidden)]
pub mod grants;
mod id;
mod integrations;
mod layout;
#[cfg(feature = "mask")]
mod mask;
pub mod node;
#[cfg(feature = "std")]
mod ownership;
#[cfg(all(test, feature = "std"))]
#[path = "../tests/simulation/mod.rs"]
mod simulation;
#[cfg(feature = "std")]
pub mod store;
mod sync;
mod typed;

#[cfg(feature = "std")]
pub use backfill::{Backfill, BackfillError};
pub use build_error::BuildError;
#[cfg(feature = "std")]
pub use config::{Config, ConfigError};
pub use engine::{MintError, Rollback};
pub use generator::{Block, Builder, Generator, Health, Local};
pub use id::{Id, IdError, IdText};
#[doc(hidden)]
pub use integrations::expansion as __private;
#[cfg(feature = "serde")]
pub use integrations::serde;
pub use layout::{FieldError, Layout, LayoutBuilder, LayoutError, ParseLayoutError, Parts};
#[cfg(feature = "mask")]
pub use mask::{Mask, Masked};
pub use typed::{LayoutMismatch, TypedGenerator, TypedId, TypedLocal};

#[cfg(all(doctest, feature = "std"))]
#[path = "../tests/unit/manual.rs"]
mod manual;
