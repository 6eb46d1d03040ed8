//! The text of prefixed and masked IDs, such as `ord_0AWE5HZP3SKTK`.
//!
//! Each ID has exactly one spelling in this form. Clients compare such texts and use them as cache
//! keys, so a second spelling would pass for a second ID.

use core::fmt;

use super::{Id, IdError, IdText, parse::Pasted, text::CAPACITY};

const DIGITS: usize = 13;

/// The name of a type of ID, which is written before the underscore.
#[derive(Clone, Copy, Debug)]
pub struct Prefix(&'static str);

impl Prefix {
    /// Checks the name. The rules keep it safe to put in a URL or a regular expression unescaped.
    ///
    /// # Panics
    ///
    /// If the name breaks a rule. `typed_id!` calls this in a constant, so that is a compile error.
    pub const fn new(name: &'static str) -> Self {
        assert!(name.len() <= CAPACITY, "a prefix has at most 16 characters");
        let mut rest = name.as_bytes();
        assert!(matches!(rest, [b'a'..=b'z', ..]), "a prefix starts with a letter from a to z");
        assert!(
            !matches!(rest, [.., b'_']),
            "leave out the prefix's last `_`; it is added for you"
        );
        while let [byte, after @ ..] = rest {
            assert!(
                matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'),
                "a prefix has only the letters a to z, digits and `_`"
            );
            rest = after;
        }
        Self(name)
    }

    /// The name, without the underscore.
    pub const fn as_str(self) -> &'static str {
        self.0
    }
}

/// Writes the prefix and an underscore, if there is a prefix, and then the ID in base32.
pub(crate) fn write(prefix: Option<Prefix>, id: Id, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let Some(Prefix(name)) = prefix else { return f.pad(&id.to_base32()) };
    // A width such as `{:>20}` applies to the whole text, so the parts are joined first.
    let mut buffer = [b'_'; CAPACITY + 1 + DIGITS];
    let text = &mut buffer[..name.len() + 1 + DIGITS];
    text[..name.len()].copy_from_slice(name.as_bytes());
    text[name.len() + 1..].copy_from_slice(id.to_base32().as_bytes());
    f.pad(str::from_utf8(text).expect("prefixes and digits are ASCII"))
}

/// Reads exactly what [`write`] writes.
pub(crate) fn read(prefix: Option<Prefix>, text: &str) -> Result<Id, IdError> {
    if Pasted::new(text)?.value != text {
        return Err(IdError::Spelling);
    }
    let expected = prefix.map(Prefix::as_str);
    let (found, digits) = match text.rsplit_once('_') {
        Some((found, digits)) => (Some(found), digits),
        None => (None, text),
    };
    if found != expected {
        let [expected, found] = [expected, found].map(|name| name.and_then(IdText::copy_of));
        return Err(IdError::Prefix { expected, found });
    }
    match Id::from_base32(digits) {
        Ok(id) if id.to_base32() == digits => Ok(id),
        Ok(_) => Err(IdError::Spelling),
        Err(IdError::Empty) => Err(IdError::Length { found: 0, expected: DIGITS as u8 }),
        Err(IdError::Character { found, position, radix }) => {
            let position = position + (text.len() - digits.len()) as u16;
            Err(IdError::Character { found, position, radix })
        }
        Err(error) => Err(error),
    }
}
