//! Finds the large numbers in a text that arrives in pieces, apart from those within hashes.
//!
//! The fuzz target `find` compiles this file by itself, so it imports nothing from the command.

use std::io::{self, Read};

/// How many bytes are read at a time.
const PIECE_LEN: usize = 1 << 16;
/// This many hex digits in a row are a hash. An ID and the end of a word such as `feed` are fewer.
const HASH_LEN: usize = 24;
/// The length of a span's ID, a short trace ID or a 64-bit hash.
const SHORT_HASH_LEN: usize = 16;
/// How many bytes on each side of a number decide whether it is part of something else.
const CONTEXT_LEN: usize = 40;

pub struct Scanner {
    least: u64,
    /// How many digits `least` has. A shorter run of digits is skipped unread.
    least_digits: usize,
    /// The last piece, after as much of the earlier text as is still needed.
    buffer: Box<[u8]>,
    len: usize,
    /// Where the search goes on.
    at: usize,
}

impl Scanner {
    /// Looks for runs of ASCII digits that are at least `least`, and not 0.
    pub fn new(least: u64) -> Self {
        let least = least.max(1);
        let buffer = vec![0; 3 * CONTEXT_LEN + PIECE_LEN].into();
        Self { least, least_digits: least.ilog10() as usize + 1, buffer, len: 0, at: 0 }
    }

    /// Reads once, and says whether that gave any bytes. End the text with a line end.
    pub fn read_piece(&mut self, input: &mut impl Read) -> io::Result<bool> {
        let done = self.at.saturating_sub(CONTEXT_LEN);
        self.buffer.copy_within(done..self.len, 0);
        (self.at, self.len) = (self.at - done, self.len - done);
        let len = input.read(&mut self.buffer[self.len..][..PIECE_LEN])?;
        self.len += len;
        Ok(len > 0)
    }

    /// `None` means that the next piece is needed.
    // Inlined into the command, its loop is a tenth slower.
    #[inline(never)]
    pub fn next_number(&mut self) -> Option<u64> {
        let text = &self.buffer[..self.len];
        let mut rest = &text[self.at..];
        loop {
            // No run that is long enough can start at or before the last non-digit of this window.
            // Searching from the window's end leaves most bytes of ordinary text unread.
            while let Some(window) = rest.get(..self.least_digits)
                && let Some(last) = window.iter().rposition(|byte| !byte.is_ascii_digit())
            {
                rest = &rest[last + 1..];
            }
            let start = text.len() - rest.len();
            let (digits, after) = rest.split_at(count(rest, u8::is_ascii_digit));
            if after.len() < CONTEXT_LEN
                && after.iter().all(|&b| b.is_ascii_hexdigit() || b == b'%')
            {
                // The end of a very long run is enough to show that it is no ID.
                self.at = start + digits.len().saturating_sub(CONTEXT_LEN);
                return None;
            }
            rest = &after[1..];
            let before = &text[start.saturating_sub(CONTEXT_LEN)..start];
            let number =
                own_digits(before, digits, &after[..after.len().min(CONTEXT_LEN)]).and_then(value);
            if number.is_some_and(|number| number >= self.least) {
                self.at = text.len() - rest.len();
                return number;
            }
        }
    }
}

fn value(digits: &[u8]) -> Option<u64> {
    // Nineteen digits cannot overflow, and checking each step is slow.
    let (first, rest) = digits.split_at(digits.len().min(19));
    let sum = first.iter().fold(0, |sum, digit| sum * 10 + u64::from(digit - b'0'));
    rest.iter().try_fold(sum, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
}

/// The digits of a run, without those that end an escape such as `%20`. `None` if the run is part
/// of a hash, a UUID or a trace ID.
fn own_digits<'a>(before: &[u8], digits: &'a [u8], after: &[u8]) -> Option<&'a [u8]> {
    let (lead, hex_before) = before.split_at(before.len() - hex_at_end(before));
    let hex_after = count(after, u8::is_ascii_hexdigit);
    let escape = match lead.last() {
        Some(b'%' | b'u' | b'x') => escape_len(lead, &[hex_before, digits].concat(), after),
        _ => 0,
    };
    let own = digits.get(escape.saturating_sub(hex_before.len())..)?;
    let hex_len = hex_before.len() + digits.len() + hex_after - escape;
    let is_hash = match hex_len {
        HASH_LEN.. => true,
        SHORT_HASH_LEN if lead.ends_with(b"0x") => true,
        SHORT_HASH_LEN if own.len() == hex_len => is_span(lead),
        SHORT_HASH_LEN => {
            (escape > 0 || !lead.last().is_some_and(u8::is_ascii_alphabetic))
                && !after.get(hex_after).is_some_and(u8::is_ascii_alphabetic)
        }
        // The last part of a UUID.
        12 => {
            matches!(lead, [.., b'-', _, _, _, _, b'-']) && hex_at_end(&lead[..lead.len() - 1]) == 4
        }
        _ => false,
    };
    (!is_hash).then_some(own)
}

/// How many of the hex digits after `lead` belong to an escape: `%22`, `%2522`, `\x22` or `\u0022`.
fn escape_len(lead: &[u8], hex: &[u8], after: &[u8]) -> usize {
    let is_code = |code: &[u8]| match code {
        // Letters and digits are not escaped, and bytes above ASCII come in groups.
        [b'0' | b'2', ..] | b"40" | b"60" => true,
        [b'8' | b'9', _] if matches!(lead, [.., b'%', _, _, b'%']) => true,
        _ => code.iter().any(u8::is_ascii_alphabetic),
    };
    let len = match (lead, after) {
        // SQL's LIKE '%123%'.
        ([.., b'%'], [b'%', next, ..]) if !next.is_ascii_hexdigit() && next != &b'%' => 0,
        // `%25` is an escaped `%`. With 19 digits after it, those are an ID and no second escape.
        ([.., b'%'], _) if hex.starts_with(b"252") && hex.len() != 21 => 4,
        ([.., b'%'] | [.., b'\\', b'x'], _) => 2,
        ([.., b'\\', b'u'], _) => 4,
        _ => 0,
    };
    if hex.get(..len).is_some_and(is_code) { len } else { 0 }
}

/// Whether what follows `lead` is a span's ID or a short trace ID, which may have no letter by
/// chance. Only its label shows that, or the trace ID that a header such as `traceparent` joins it to.
fn is_span(lead: &[u8]) -> bool {
    let words = lead[lead.len().saturating_sub(SHORT_HASH_LEN)..].to_ascii_lowercase();
    let mut words = words.rsplit(|byte| !byte.is_ascii_alphabetic());
    let label = words.find(|word| !matches!(*word, b"" | b"id")).unwrap_or_default();
    let label = label.strip_suffix(b"id").unwrap_or(label);
    label.ends_with(b"span")
        || label.ends_with(b"trace")
        || matches!(lead, [trace @ .., b'-' | b':'] if hex_at_end(trace) == 32)
}

fn count(bytes: &[u8], test: impl Fn(&u8) -> bool) -> usize {
    bytes.iter().take_while(|byte| test(byte)).count()
}

fn hex_at_end(bytes: &[u8]) -> usize {
    bytes.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count()
}
