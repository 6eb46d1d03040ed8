//! The serde impls of typed IDs.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::reader::Reader;
use crate::{Id, TypedId, id::strict};

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_serde {
    ($name:ident) => {
        const _: () = {
            use ::core::result::Result;
            use $crate::__private::serde;

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    $crate::__private::serialize_typed(*self, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    $crate::__private::deserialize_typed(from)
                }
            }
        };
    };
}

/// Writes a typed ID. A binary format gets the integer whether or not the type has a prefix.
pub fn serialize_typed<T, S>(id: T, to: S) -> Result<S::Ok, S::Error>
where
    T: TypedId + core::fmt::Display,
    S: Serializer,
{
    if T::__PREFIX.is_some() && to.is_human_readable() {
        return to.collect_str(&id);
    }
    id.into().serialize(to)
}

/// Reads what [`serialize_typed`] writes.
pub fn deserialize_typed<'de, T: TypedId, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let id = if T::__PREFIX.is_some() && from.is_human_readable() {
        let parse = |text: &str| strict::read(T::__PREFIX, text);
        from.deserialize_str(Reader::strings("a string with a prefix", parse))?
    } else {
        Id::deserialize(from)?
    };
    id.try_into().map_err(de::Error::custom)
}
