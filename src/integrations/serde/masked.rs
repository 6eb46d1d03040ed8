//! A masked ID is its text in every format.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::reader::Reader;
use crate::{Masked, id::strict, mask::Maskable};

impl<T: Maskable> Serialize for Masked<T> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de, T: Maskable> Deserialize<'de> for Masked<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let reader = Reader::strings("a string", |text| strict::read(T::PREFIX, text));
        from.deserialize_str(reader).map(Self::new)
    }
}
