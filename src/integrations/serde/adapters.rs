//! The adapters for `#[serde(with = "…")]`.

use core::marker::PhantomData;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use self::sealed::{Adapter, Field};
use super::reader::Reader;
use crate::{Id, TypedId};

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
        from.deserialize_u64(Reader::numbers())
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

pub(super) mod sealed {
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
