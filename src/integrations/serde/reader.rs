//! Turning what a format hands over into an ID.

use alloc::string::String;
use core::fmt;

use serde::de::{self, IgnoredAny, MapAccess, Unexpected, Visitor};

use crate::{Id, IdError};

type Parse = fn(&str) -> Result<Id, IdError>;

/// A visitor that accepts strings, numbers or both. It has to check which one it got, because a
/// format may hand over a number when it was asked for a string, or the reverse.
pub(super) struct Reader {
    form: &'static str,
    text: Option<Parse>,
    numbers: bool,
}

impl Reader {
    pub(super) fn strings(form: &'static str, parse: Parse) -> Self {
        Self { form, text: Some(parse), numbers: false }
    }

    pub(super) fn numbers() -> Self {
        Self { form: "an integer", text: None, numbers: true }
    }

    pub(super) fn strings_and_numbers() -> Self {
        Self { form: "a decimal string or an integer", text: Some(str::parse), numbers: true }
    }

    fn number<E: de::Error>(self, id: Result<Id, IdError>) -> Result<Id, E> {
        if !self.numbers {
            return Err(E::invalid_type(Unexpected::Other("number"), &self));
        }
        id.map_err(E::custom)
    }
}

impl<'de> Visitor<'de> for Reader {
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

    /// quick-xml hands over an element such as `<id>7</id>` as a map. Its text is under the key
    /// `$text`, and each attribute under a key that starts with `@`.
    fn visit_map<A: MapAccess<'de>>(self, mut element: A) -> Result<Id, A::Error> {
        let refusal = || de::Error::invalid_type(Unexpected::Map, &self);
        // A reader of one form asks for that form by name, and quick-xml then gives it no map.
        if !(self.numbers && self.text.is_some()) {
            return Err(refusal());
        }
        let mut text = None;
        while let Some(key) = element.next_key::<String>()? {
            if key == "$text" && text.is_none() {
                text = Some(element.next_value::<String>()?);
            } else if key.starts_with('@') {
                element.next_value::<IgnoredAny>()?;
            } else {
                return Err(refusal());
            }
        }
        let text = text.ok_or_else(refusal)?;
        self.visit_str(&text)
    }
}
