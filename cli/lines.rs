//! Lines of text from a stream of any size, in constant memory.

use std::io::{self, BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

/// The most bytes in a line, without its end.
pub const MAX_LEN: usize = 4096;

pub enum Line {
    /// Bytes that are not text have become U+FFFD.
    Text(String),
    /// Given as soon as the limit is passed. The rest of the line is skipped.
    TooLong,
}

/// Reads UTF-8, or UTF-16 after a byte-order mark. LF, CRLF and CR each end a line.
pub struct Lines<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    after_cr: bool,
    skipping: bool,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        let reader = BufReader::new(as_utf8(source));
        Self { reader, after_cr: false, skipping: false }
    }

    /// Whether the next line may have to be waited for.
    pub fn may_wait(&self) -> bool {
        // The first byte may only be the rest of a CRLF.
        !self.reader.buffer().iter().skip(1).any(is_line_end)
    }

    pub fn read(&mut self) -> io::Result<Option<Line>> {
        let mut line = Vec::new();
        let text = |line: &[u8]| Line::Text(String::from_utf8_lossy(line).into());
        loop {
            let bytes = self.reader.fill_buf()?;
            if bytes.is_empty() {
                return Ok((!line.is_empty()).then(|| text(&line)));
            }
            if std::mem::take(&mut self.after_cr) && bytes[0] == b'\n' {
                self.reader.consume(1);
                continue;
            }
            let len = bytes.iter().position(is_line_end).unwrap_or(bytes.len());
            if !self.skipping {
                if line.len() + len > MAX_LEN {
                    self.skipping = true;
                    return Ok(Some(Line::TooLong));
                }
                line.extend(&bytes[..len]);
            }
            let end = bytes.get(len).copied();
            self.reader.consume(len + usize::from(end.is_some()));
            self.after_cr = end == Some(b'\r');
            if end.is_some() && !std::mem::take(&mut self.skipping) {
                return Ok(Some(text(&line)));
            }
        }
    }
}

/// Drops a byte-order mark, and converts the text after it if it marks UTF-16. All other bytes pass
/// unchanged.
pub fn as_utf8<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

pub fn is_line_end(byte: &u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}
