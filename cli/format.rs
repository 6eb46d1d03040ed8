//! The text forms that `--format` chooses among.

use std::io::{self, Write};

use snowmint::{Id, IdError};

use crate::settings::{unpadded, unwrapped};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Decimal,
    Base32,
    Base62,
    Hex,
}

impl Format {
    /// Also takes a spreadsheet's guard around the ID. Hex may be unpadded, and after `0x` it
    /// needs no `--format`.
    pub fn read(self, text: &str) -> Result<Id, IdError> {
        let text = unguarded(text);
        let after_0x =
            || ["0x", "0X"].iter().find_map(|prefix| unwrapped(text).strip_prefix(prefix));
        match self {
            Self::Decimal => text.parse().or_else(|error| after_0x().map_or(Err(error), short_hex)),
            Self::Base32 => Id::from_base32(text),
            Self::Base62 => Id::from_base62(text),
            Self::Hex => after_0x().map_or_else(|| short_hex(text), short_hex),
        }
    }

    /// As [`read`](Self::read), and also an ID with a type's prefix or with thousands separators.
    pub fn read_cell(self, text: &str) -> Result<Id, IdError> {
        self.read(text).or_else(|error| {
            let text = unwrapped(unguarded(text));
            let id = match self {
                // A name and 13 decimal digits is far more likely to be something else.
                Self::Decimal => after_prefix(text)
                    .filter(|id| id.to_base32().parse::<u64>().is_err())
                    .or_else(|| ungrouped(text)),
                Self::Base32 => after_prefix(text),
                Self::Base62 | Self::Hex => None,
            };
            id.ok_or(error)
        })
    }

    pub fn write_line(self, id: Id, out: &mut impl Write) -> io::Result<()> {
        match self {
            // The same digits as `write!` gives, which is too slow for `mint`'s rate.
            Self::Decimal => out.write_all(itoa::Buffer::new().format(id.get()).as_bytes()),
            Self::Base32 => out.write_all(id.to_base32().as_bytes()),
            Self::Base62 => out.write_all(id.to_base62().as_bytes()),
            Self::Hex => out.write_all(id.to_hex().as_bytes()),
        }?;
        out.write_all(b"\n")
    }
}

/// Whether a line or a cell holds no text.
pub fn is_blank(text: &str) -> bool {
    unwrapped(unguarded(text)).is_empty()
}

/// Whether a line or a cell is blank, or has what a database writes for a missing value.
pub fn is_missing(text: &str) -> bool {
    let text = unwrapped(unguarded(text));
    text.is_empty() || text == "\\N" || text.eq_ignore_ascii_case("NULL")
}

/// Reads what a typed ID with a prefix writes, such as `ord_0AWE5HZP3SKTK`.
fn after_prefix(text: &str) -> Option<Id> {
    let (prefix, digits) = text.rsplit_once('_')?;
    let is_prefix = prefix.starts_with(|c: char| c.is_ascii_lowercase())
        && prefix.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
    Id::from_base32(digits).ok().filter(|id| is_prefix && id.to_base32() == digits)
}

/// Reads digits in groups of three. Fewer than five groups are more likely a list or a fraction.
fn ungrouped(text: &str) -> Option<Id> {
    let separator = text.chars().find(|&c| ",.'’_ \u{a0}\u{202f}".contains(c))?;
    let groups: Vec<_> = text.split(separator).collect();
    let is_grouped = groups.len() >= 5
        && (1..=3).contains(&groups[0].len())
        && groups[1..].iter().all(|group| group.len() == 3);
    groups.concat().parse().ok().filter(|_| is_grouped)
}

/// `text` without the `="…"` or the leading apostrophe that keeps it text in a spreadsheet. In a
/// CSV file, either may be quoted once more.
pub fn unguarded(text: &str) -> &str {
    const GUARDS: [(&str, &str); 5] =
        [("=\"", "\""), ("\"=\"\"", "\"\"\""), ("\"'", "\""), ("'", "'"), ("'", "")];
    let inside = |(open, close)| unpadded(text).strip_prefix(open)?.strip_suffix(close);
    GUARDS.into_iter().find_map(inside).unwrap_or(text)
}

/// Reads hex that may lack its leading zeros.
fn short_hex(text: &str) -> Result<Id, IdError> {
    match Id::from_hex(text) {
        Err(IdError::Length { found, expected, .. }) if found < expected.into() => {
            Id::from_hex(&format!("{:0>1$}", unwrapped(text), expected.into()))
        }
        read => read,
    }
}
