use core::fmt;

use super::{IdText, parse::MAX_TEXT_BYTES};

/// Why a number or a text is not an ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdError {
    /// The number is below zero.
    Negative,
    /// The number is above [`Id::MAX`](crate::Id::MAX).
    TooLarge,
    /// The number has more bits than the layout of a typed ID.
    #[non_exhaustive]
    TooWide {
        /// How many bits the layout has.
        bits: u8,
    },
    /// The number has a fraction or an exponent, such as a spreadsheet's `1.59357E+18`.
    Float,
    /// The text is empty, or only spaces and quotes.
    Empty,
    /// The text is far longer than any ID, and was not read.
    TooLong,
    /// A fixed-width form has too few characters, or too many.
    #[non_exhaustive]
    Length {
        /// How many characters the text has.
        found: u16,
        /// How many characters the form has.
        expected: u8,
    },
    /// A character is not in the form's alphabet.
    #[non_exhaustive]
    Character {
        /// The first such character.
        found: char,
        /// Its place among the text's characters, counted from 1.
        position: u16,
        /// The form's base: 10, 16, 32 or 62.
        radix: u8,
    },
    /// A prefixed or masked ID has the prefix of another type, or lacks its own.
    #[non_exhaustive]
    Prefix {
        /// The type's prefix, if it has one.
        expected: Option<IdText>,
        /// The text's prefix, if it has one of at most 16 printable ASCII characters.
        found: Option<IdText>,
    },
    /// A prefixed or masked ID has quotes or spaces, or a digit that is not in its usual spelling.
    Spelling,
}

impl fmt::Display for IdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Negative => f.write_str("an ID is never negative"),
            Self::TooLarge => write!(f, "the number is too large: an ID is at most {}", i64::MAX),
            Self::TooWide { bits } => {
                write!(f, "the ID does not fit its layout's {bits} bits, so it comes from another")
            }
            Self::Float => f.write_str(
                "a floating-point number is no ID, as its last digits may be lost; keep IDs as text in spreadsheets and JSON",
            ),
            Self::Empty => f.write_str("the text is empty, where an ID should be"),
            Self::TooLong => {
                write!(f, "the text is too long for an ID: over {MAX_TEXT_BYTES} bytes")
            }
            Self::Length { found, expected } => {
                write!(f, "an ID in this form has {expected} characters, not {found}")
            }
            Self::Character { found, position, radix } => {
                write!(f, "{found:?} at position {position} is not a ")?;
                match radix {
                    10 => f.write_str("decimal digit"),
                    16 => f.write_str("hex digit"),
                    _ => write!(f, "base{radix} digit"),
                }
            }
            Self::Prefix { expected, found } => {
                match expected {
                    Some(expected) => write!(f, "the ID must start with \"{expected}_\"")?,
                    None => f.write_str("the ID must have no prefix")?,
                }
                found.map_or(Ok(()), |found| write!(f, ", but it starts with \"{found}_\""))
            }
            Self::Spelling => f.write_str(
                "give the ID exactly as it was written: no quotes or spaces, and its last 13 characters in upper case, with no I, L or O",
            ),
        }
    }
}

impl core::error::Error for IdError {}
