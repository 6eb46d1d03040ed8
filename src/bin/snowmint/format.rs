//! The text forms that `--format` chooses among.

use std::io::{self, Write};

use snowmint::{Id, IdError};

use crate::settings::bare;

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
        let after_0x = || ["0x", "0X"].iter().find_map(|prefix| bare(text).strip_prefix(prefix));
        match self {
            Self::Decimal => text.parse().or_else(|error| after_0x().map_or(Err(error), short_hex)),
            Self::Base32 => Id::from_base32(text),
            Self::Base62 => Id::from_base62(text),
            Self::Hex => after_0x().map_or_else(|| short_hex(text), short_hex),
        }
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

/// Whether a line or a cell holds no value.
pub fn is_blank(text: &str) -> bool {
    bare(unguarded(text)).is_empty()
}

/// `text` without the `="…"` or the leading apostrophe that keeps it text in a spreadsheet. In a
/// CSV file, either may be quoted once more.
fn unguarded(text: &str) -> &str {
    const GUARDS: [(&str, &str); 5] =
        [("=\"", "\""), ("\"=\"\"", "\"\"\""), ("\"'", "\""), ("'", "'"), ("'", "")];
    let trimmed =
        text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'));
    let inside = |(open, close)| trimmed.strip_prefix(open)?.strip_suffix(close);
    GUARDS.into_iter().find_map(inside).unwrap_or(text)
}

/// Reads hex that may lack its leading zeros.
fn short_hex(text: &str) -> Result<Id, IdError> {
    match Id::from_hex(text) {
        Err(IdError::Length { found, expected, .. }) if found < expected.into() => {
            Id::from_hex(&format!("{:0>1$}", bare(text), expected.into()))
        }
        read => read,
    }
}
