//! The text forms that `--format` chooses among.

use std::io::{self, Write};

use snowmint::{Id, IdError};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Decimal,
    Base32,
    Base62,
    Hex,
}

impl Format {
    pub fn read(self, text: &str) -> Result<Id, IdError> {
        match self {
            Self::Decimal => text.parse(),
            Self::Base32 => Id::from_base32(text),
            Self::Base62 => Id::from_base62(text),
            Self::Hex => Id::from_hex(text),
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
