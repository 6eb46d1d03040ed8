//! IDs in serde's formats, and adapters that fix a field's form.
//!
//! | `#[serde(with = "…")]` | Writes | Reads |
//! |---|---|---|
//! | none, in a readable format such as JSON | a decimal string | a decimal string or an integer |
//! | none, in a binary format such as postcard | an integer | an integer |
//! | [`AsString`] | a decimal string | only that |
//! | [`AsNumber`] | an integer | only that |
//! | [`AsBase32`] | a base32 string | only that |
//!
//! Floats and negative numbers are always refused. An adapter takes an [`Id`], a
//! [typed ID](crate::typed_id), or an `Option` of either.
//!
//! Use [`AsString`] in a public API. JavaScript rounds integers above 2<sup>53</sup>, and a client
//! that sends one back as a number sends a different ID, often one that exists.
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

use core::{fmt, marker::PhantomData};

use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, Unexpected, Visitor},
};

use self::sealed::{Adapter, Field};
use crate::{Id, IdError, TypedId};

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
        let reader = Reader {
            form: "a decimal string or an integer",
            text: Some(str::parse),
            numbers: true,
        };
        if deserializer.is_human_readable() {
            deserializer.deserialize_any(reader)
        } else {
            deserializer.deserialize_u64(reader)
        }
    }
}

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_serde {
    ($name:ident) => {
        const _: () = {
            use ::core::result::Result;
            use $crate::__private::serde;

            impl serde::Serialize for $name {
                fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                    serde::Serialize::serialize(&self.0, to)
                }
            }

            impl<'de> serde::Deserialize<'de> for $name {
                fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                    let id: $crate::Id = serde::Deserialize::deserialize(from)?;
                    id.try_into().map_err(serde::de::Error::custom)
                }
            }
        };
    };
}

/// Adapters are types, not modules, because schemars reads serde's `with` as a type.
macro_rules! adapters {
    ($($(#[$doc:meta])* $name:ident;)+) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub enum $name {}

        impl $name {
            /// Writes an ID, a typed ID, or an `Option` of either.
            pub fn serialize<T: Field, S: Serializer>(id: &T, to: S) -> Result<S::Ok, S::Error> {
                id.write::<Self, S>(to)
            }

            /// Reads an ID, a typed ID, or an `Option` of either.
            pub fn deserialize<'de, T: Field, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
                T::read::<Self, D>(from)
            }
        }
    )+};
}

adapters! {
    /// A decimal string in every format. A number is refused, since it may have been rounded.
    AsString;
    /// An integer in every format. JavaScript rounds it, unless the layout has at most 53 bits.
    AsNumber;
    /// A string as [`Id::to_base32`] writes it, in every format.
    AsBase32;
}

impl Adapter for AsString {
    fn write<S: Serializer>(id: Id, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&id)
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
        from.deserialize_str(Reader::strings("a decimal string", str::parse))
    }
}

impl Adapter for AsNumber {
    fn write<S: Serializer>(id: Id, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_u64(id.get())
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
        from.deserialize_u64(Reader { form: "an integer", text: None, numbers: true })
    }
}

impl Adapter for AsBase32 {
    fn write<S: Serializer>(id: Id, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&id.to_base32())
    }

    fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error> {
        from.deserialize_str(Reader::strings("a base32 string", Id::from_base32))
    }
}

mod sealed {
    use super::{Deserializer, Id, Serializer};

    /// One form of an ID.
    pub trait Adapter {
        fn write<S: Serializer>(id: Id, to: S) -> Result<S::Ok, S::Error>;
        fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Id, D::Error>;
    }

    /// The types of field that an adapter works on.
    #[diagnostic::on_unimplemented(
        message = "a snowmint adapter takes an `Id`, a typed ID or an `Option` of either, not `{Self}`"
    )]
    pub trait Field: Copy {
        fn write<A: Adapter, S: Serializer>(self, to: S) -> Result<S::Ok, S::Error>;
        fn read<'de, A: Adapter, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error>;
    }
}

impl Field for Id {
    fn write<A: Adapter, S: Serializer>(self, to: S) -> Result<S::Ok, S::Error> {
        A::write(self, to)
    }

    fn read<'de, A: Adapter, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        A::read(from)
    }
}

impl<T: TypedId> Field for T {
    fn write<A: Adapter, S: Serializer>(self, to: S) -> Result<S::Ok, S::Error> {
        A::write(self.into(), to)
    }

    fn read<'de, A: Adapter, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        A::read(from)?.try_into().map_err(de::Error::custom)
    }
}

impl<T: Field> Field for Option<T> {
    fn write<A: Adapter, S: Serializer>(self, to: S) -> Result<S::Ok, S::Error> {
        self.map(|id| With::<A, T>(id, PhantomData)).serialize(to)
    }

    fn read<'de, A: Adapter, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Option::<With<A, T>>::deserialize(from)?.map(|with| with.0))
    }
}

/// A field that serde sees through the adapter `A`.
struct With<A, T>(T, PhantomData<A>);

impl<A: Adapter, T: Field> Serialize for With<A, T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        self.0.write::<A, S>(to)
    }
}

impl<'de, A: Adapter, T: Field> Deserialize<'de> for With<A, T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        T::read::<A, D>(from).map(|id| Self(id, PhantomData))
    }
}

type Parse = fn(&str) -> Result<Id, IdError>;

/// A visitor that accepts strings, numbers or both. It has to check which one it got, because a
/// format may hand over a number when it was asked for a string, or the reverse.
struct Reader {
    form: &'static str,
    text: Option<Parse>,
    numbers: bool,
}

impl Reader {
    fn strings(form: &'static str, parse: Parse) -> Self {
        Self { form, text: Some(parse), numbers: false }
    }

    fn number<E: de::Error>(self, id: Result<Id, IdError>) -> Result<Id, E> {
        if !self.numbers {
            return Err(E::invalid_type(Unexpected::Other("number"), &self));
        }
        id.map_err(E::custom)
    }
}

impl Visitor<'_> for Reader {
    type Value = Id;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an ID as {}", self.form)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Id, E> {
        let parse = self.text.ok_or_else(|| E::invalid_type(Unexpected::Str(text), &self))?;
        parse(text).map_err(E::custom)
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<Id, E> {
        self.number(number.try_into())
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<Id, E> {
        self.number(number.try_into())
    }

    fn visit_u128<E: de::Error>(self, number: u128) -> Result<Id, E> {
        self.visit_u64(number.try_into().unwrap_or(u64::MAX))
    }

    fn visit_i128<E: de::Error>(self, number: i128) -> Result<Id, E> {
        match u128::try_from(number) {
            Ok(number) => self.visit_u128(number),
            Err(_) => self.number(Err(IdError::Negative)),
        }
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Id, E> {
        // JSON hands over an integer of more than 64 bits as a float.
        self.number(Err(if number >= u64::MAX as f64 { IdError::TooLarge } else { IdError::Float }))
    }
}
