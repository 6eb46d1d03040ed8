//! Node IDs from a process's surroundings, for [`Builder::node`](crate::Builder::node) and
//! [`Builder::nodes`](crate::Builder::nodes).
//!
//! Two holders of one node mint the same IDs. So a source here gives a node that is exactly as
//! unique as what it was read from, or an error: nothing is hashed, masked or defaulted. Where
//! nothing in the surroundings is unique, lease the node from a store.
//!
//! Spaces, line ends, a byte-order mark and a pair of quotes around a text are ignored.
//!
//! ```
//! use snowmint::{Generator, Layout, node};
//!
//! let layout = Layout::CLASSIC;
//! let ids = Generator::new(layout, node::from_host_name(&layout, "orders-3", 0)?)?;
//! assert_eq!(layout.decode(ids.next_id()?)?.node(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod address;
mod error;
mod host_name;
mod input;
mod number;
mod parts;

pub use address::from_address;
#[cfg(feature = "local-ip")]
pub use address::from_local_address;
pub use error::NodeError;
pub use host_name::from_host_name;
#[cfg(feature = "std")]
pub use host_name::from_host_name_env;
#[cfg(feature = "std")]
pub use number::from_env;
pub use number::from_text;
pub use parts::{from_parts, range_of};
