//! The scanner of `decode --find` sees the same numbers however the text is cut into pieces. Where
//! no letter, escape or hyphen can make a number part of something else, a plain split agrees.

#![no_main]

#[path = "../../cli/decode/scan.rs"]
mod scan;

use std::iter;

use libfuzzer_sys::fuzz_target;

/// A run of this many digits is a hash, even if zeros make its value small.
const HASH_LEN: usize = 24;

fn by_splitting(text: &[u8], least: u64) -> Vec<u64> {
    let runs = text.split(|byte| !byte.is_ascii_digit()).filter(|run| run.len() < HASH_LEN);
    let numbers = runs.filter_map(|run| str::from_utf8(run).unwrap().parse().ok());
    numbers.filter(|&number| number >= least && number != 0).collect()
}

fn by_scanning(text: &[u8], least: u64, piece_len: usize) -> Vec<u64> {
    let mut scanner = scan::Scanner::new(least);
    let mut numbers = Vec::new();
    for mut piece in text.chunks(piece_len).chain([&b"\n"[..]]) {
        while scanner.read_piece(&mut piece).unwrap() {
            numbers.extend(iter::from_fn(|| scanner.next_number()));
        }
    }
    numbers
}

fuzz_target!(|bytes: &[u8]| {
    let [leading, power, piece_len, text @ ..] = bytes else { return };
    let least = u64::from(*leading).saturating_mul(10_u64.pow(u32::from(power % 20)));
    let whole = by_scanning(text, least, usize::MAX);
    for piece_len in [1, usize::from(*piece_len) + 1] {
        assert_eq!(by_scanning(text, least, piece_len), whole);
    }
    let spaced = text.iter().map(|&byte| if byte.is_ascii_digit() { byte } else { b' ' });
    let spaced = Vec::from_iter(spaced);
    assert_eq!(by_scanning(&spaced, least, usize::MAX), by_splitting(&spaced, least));
});
