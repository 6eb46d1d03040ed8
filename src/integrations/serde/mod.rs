//! IDs in serde's formats, and adapters that fix a field's form.
//!
//! | `#[serde(with = "…")]` | Writes | Reads |
//! |---|---|---|
//! | none, in a readable format such as JSON | a decimal string | a decimal string or an integer |
//! | none, in a readable format, on a type with a prefix | a string such as `ord_0AWE5HZP3SKTK` | only that |
//! | none, in a binary format such as postcard | an integer | an integer |
//! | [`AsString`] | a decimal string | only that |
//! | [`AsNumber`] | an integer | only that |
//! | [`AsBase32`] | a base32 string | only that |
//!
//! Floats and negative numbers are always refused. An adapter takes an [`Id`], a
//! [typed ID](crate::typed_id), or an `Option` of either. It never writes or reads a prefix.
//!
//! Use [`AsNumber`] with BSON. The `bson` crate counts as a binary format when it writes bytes, and
//! as a readable one when it builds a filter, so without the adapter the two would not match.
//!
//! Use a prefix or [`AsString`] in a public API. JavaScript rounds integers above 2<sup>53</sup>,
//! and a client that sends one back as a number sends a different ID, often one that exists.
//!
//! ```
//! use snowmint::Id;
//!
//! #[derive(Debug, serde::Serialize, serde::Deserialize)]
//! struct Order {
//!     #[serde(with = "snowmint::serde::AsString")]
//!     id: Id,
//!     #[serde(default, with = "snowmint::serde::AsBase32")]
//!     parent: Option<Id>,
//! }
//!
//! let order: Order = serde_json::from_str(r#"{"id":"9007199254740993"}"#)?;
//! assert_eq!(serde_json::to_string(&order)?, r#"{"id":"9007199254740993","parent":null}"#);
//! assert!(serde_json::from_str::<Order>(r#"{"id":9007199254740992}"#).is_err());
//! # Ok::<(), serde_json::Error>(())
//! ```

mod adapters;
#[cfg(feature = "std")]
mod config;
mod health;
#[cfg(feature = "mask")]
mod masked;
mod reader;
pub(super) mod typed;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub use self::adapters::{AsBase32, AsNumber, AsString};
use self::{adapters::sealed::Adapter, reader::Reader};
use crate::Id;

/// A decimal string in a readable format, and an integer in a binary one.
impl Serialize for Id {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            AsString::write(*self, serializer)
        } else {
            AsNumber::write(*self, serializer)
        }
    }
}

/// From a decimal string or an integer.
impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let reader = Reader::strings_and_numbers();
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(reader)
        } else {
            deserializer.deserialize_u64(reader)
        }
    }
}
