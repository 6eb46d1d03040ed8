//! The ways in which a file keeps a separator or a line break inside a cell.

use std::{borrow::Cow, io::Read, mem};

use csv::Terminator;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Dialect {
    /// Quotes around a cell, and "" inside it: spreadsheets, and every database's CSV mode
    Csv,
    /// Quotes around a cell, and \" inside it: MySQL's INTO OUTFILE with ENCLOSED BY
    EscapedCsv,
    /// Backslashes and no quotes: PostgreSQL's text COPY, mysql --batch, and plain INTO OUTFILE
    Escaped,
    /// Neither quotes nor backslashes: sqlite3 and psql -A
    Plain,
}

/// What the parser sees in place of an escaped separator, quote and line feed. No database writes
/// one of these after a backslash.
const STAND_INS: [u8; 3] = [1, 2, 3];

impl Dialect {
    pub fn has_quotes(self) -> bool {
        matches!(self, Self::Csv | Self::EscapedCsv)
    }

    fn has_escapes(self) -> bool {
        matches!(self, Self::Escaped | Self::EscapedCsv)
    }

    /// Databases end a row with LF, and several leave a CR in a cell as it is.
    pub fn is_line_end(self, byte: u8) -> bool {
        byte == b'\n' || byte == b'\r' && self == Self::Csv
    }

    /// Its input must have been through [`hide_escapes`](Self::hide_escapes).
    pub fn parser<R: Read>(self, separator: u8, input: R) -> csv::Reader<R> {
        csv::ReaderBuilder::new()
            .delimiter(separator)
            .quoting(self.has_quotes())
            .terminator(if self == Self::Csv { Terminator::CRLF } else { Terminator::Any(b'\n') })
            .has_headers(false)
            .flexible(true)
            .from_reader(input)
    }

    /// Replaces the escaped bytes that the parser would act on, as it knows escapes only within
    /// quotes. `is_escaped` carries a last backslash over to the next piece of the same text.
    pub fn hide_escapes(self, separator: u8, piece: &mut [u8], is_escaped: &mut bool) {
        if !self.has_escapes() {
            return;
        }
        for byte in piece {
            if mem::take(is_escaped) {
                *byte = translate(*byte, [separator, b'"', b'\n'], STAND_INS);
            } else {
                *is_escaped = *byte == b'\\';
            }
        }
    }

    /// The text that a cell from the parser stands for. `\N`, a missing value, stays as it is.
    pub fn unescape(self, separator: u8, cell: &[u8]) -> Cow<'_, [u8]> {
        if !self.has_escapes() || !cell.contains(&b'\\') || cell == b"\\N" {
            return cell.into();
        }
        let (mut bytes, mut text) = (cell.iter().copied(), Vec::new());
        while let Some(byte) = bytes.next() {
            let escaped = if byte == b'\\' { bytes.next() } else { None };
            text.push(escaped.map_or(byte, |code| {
                let byte = translate(code, STAND_INS, [separator, b'"', b'\n']);
                translate(byte, *b"0bfnrtv", *b"\0\x08\x0c\n\r\t\x0b")
            }));
        }
        text.into()
    }
}

fn translate<const N: usize>(byte: u8, from: [u8; N], to: [u8; N]) -> u8 {
    from.iter().position(|&known| known == byte).map_or(byte, |place| to[place])
}
