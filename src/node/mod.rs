//! Ways to work out a process's node from its surroundings, for
//! [`Builder::node`](crate::Builder::node) and [`Builder::nodes`](crate::Builder::nodes).
//!
//! Two processes with the same node mint the same IDs. So these functions never hash a value, cut
//! it down to fit, or fall back to a default. They return an error instead. If nothing in a
//! process's surroundings is unique to it, lease the node from a store.
//!
//! They ignore spaces, line ends, a byte-order mark and a pair of quotes around a text.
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
