//! Finds the large numbers in a text that arrives in pieces.
//!
//! The fuzz target `find` compiles this file by itself, so it imports nothing from the command.

use std::mem;

pub struct Scanner {
    least: u64,
    /// How many digits `least` has. A shorter run of digits is skipped unread.
    least_digits: usize,
    /// The value so far of the run of digits that ended the last piece, or 0.
    run: u64,
}

impl Scanner {
    /// Looks for whole runs of ASCII digits that are at least `least`, and not 0.
    pub fn new(least: u64) -> Self {
        let least = least.max(1);
        Self { least, least_digits: least.ilog10() as usize + 1, run: 0 }
    }

    /// Takes bytes from the front of `piece`, up to the end of the next number, and returns that.
    /// A number too large for 64 bits is given as `u64::MAX`.
    ///
    /// `None` means that the piece is used up. End the text with a piece that is not a digit.
    pub fn next_in(&mut self, piece: &mut &[u8]) -> Option<u64> {
        loop {
            let digits = piece.iter().take_while(|byte| byte.is_ascii_digit()).count();
            self.run = piece[..digits].iter().fold(self.run, |run, digit| {
                run.saturating_mul(10).saturating_add((digit - b'0').into())
            });
            *piece = &piece[digits..];
            piece.split_off_first()?;
            let number = mem::take(&mut self.run);
            if number >= self.least {
                return Some(number);
            }
            // No run that is long enough can start at or before the last non-digit of this window.
            // Searching from the window's end leaves most bytes of ordinary text unread.
            while let Some(window) = piece.get(..self.least_digits)
                && let Some(last) = window.iter().rposition(|byte| !byte.is_ascii_digit())
            {
                *piece = &piece[last + 1..];
            }
        }
    }
}
