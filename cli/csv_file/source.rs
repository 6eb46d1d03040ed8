//! What the CSV parser does not tell: a row's line, its exact bytes, and whether it ever ended.

use std::io::{self, BufRead, Read};

use super::Dialect;

/// The most bytes in a row. Without a limit, one stray quote would pull a whole file into memory.
pub const MAX_ROW_LEN: usize = 16 << 20;

/// Hands the parser at most a line at a time. The parser asks for more only when it needs it, so
/// what it has been given since [`start_row`](Self::start_row) is exactly the row that it returns.
pub struct Source {
    input: Box<dyn BufRead>,
    dialect: Dialect,
    separator: u8,
    is_escaped: bool,
    /// The number of the line being read.
    line: u64,
    after_cr: bool,
    row: Vec<u8>,
    /// The line on which the row starts.
    pub row_line: u64,
    /// Whether the parser met the end of the input, or the limit on a row.
    pub is_cut_short: bool,
}

impl Source {
    pub fn new(input: impl BufRead + 'static, dialect: Dialect, separator: u8) -> Self {
        // With this line end, only a row with an open quote can reach the end of the input.
        let input = Box::new(input.chain(&b"\n"[..]));
        Self {
            input,
            dialect,
            separator,
            is_escaped: false,
            line: 1,
            after_cr: false,
            row: Vec::new(),
            row_line: 1,
            is_cut_short: false,
        }
    }

    pub fn start_row(&mut self) {
        self.row.clear();
    }

    /// The row as it stands in the file, without its line end.
    pub fn row(&self) -> &[u8] {
        self.row.split_last().map_or(&[], |(_, row)| row)
    }
}

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let is_line_end = |byte: &u8| self.dialect.is_line_end(*byte);
        let bytes = self.input.fill_buf()?;
        let room = buffer.len().min(MAX_ROW_LEN + 1 - self.row.len());
        let bytes = &bytes[..bytes.len().min(room)];
        let len = bytes.iter().position(is_line_end).map_or(bytes.len(), |end| end + 1);
        let piece = &bytes[..len];
        buffer[..len].copy_from_slice(piece);
        self.dialect.hide_escapes(self.separator, &mut buffer[..len], &mut self.is_escaped);

        self.is_cut_short |= piece.is_empty();
        if self.row.is_empty() {
            self.row_line = self.line;
        }
        // Line ends before a row are not part of it.
        if !self.row.is_empty() || !piece.iter().all(is_line_end) {
            self.row.extend(piece);
        }
        let ends_crlf = self.after_cr && piece == b"\n";
        self.line += u64::from(piece.last().is_some_and(is_line_end) && !ends_crlf);
        self.after_cr = piece.ends_with(b"\r") && is_line_end(&b'\r');
        self.input.consume(len);
        Ok(len)
    }
}
