//! The scanner of `decode --find` sees the same numbers as a plain split of the whole text, however
//! the text is cut into pieces.

#![no_main]

#[path = "../../src/bin/snowmint/decode/scan.rs"]
mod scan;

use libfuzzer_sys::fuzz_target;

fn by_splitting(text: &[u8], least: u64) -> Vec<u64> {
    let runs = text.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty());
    let numbers = runs.map(|run| str::from_utf8(run).unwrap().parse().unwrap_or(u64::MAX));
    numbers.filter(|&number| number >= least && number != 0).collect()
}

fn by_scanning(text: &[u8], least: u64, piece_len: usize) -> Vec<u64> {
    let mut scanner = scan::Scanner::new(least);
    let mut numbers = Vec::new();
    for mut piece in text.chunks(piece_len).chain([&b"\n"[..]]) {
        while let Some(number) = scanner.next_in(&mut piece) {
            numbers.push(number);
        }
        assert!(piece.is_empty());
    }
    numbers
}

fuzz_target!(|bytes: &[u8]| {
    let [leading, power, piece_len, text @ ..] = bytes else { return };
    let least = u64::from(*leading).saturating_mul(10_u64.pow(u32::from(power % 20)));
    let expected = by_splitting(text, least);
    for piece_len in [1, usize::from(*piece_len) + 1, usize::MAX] {
        assert_eq!(by_scanning(text, least, piece_len), expected);
    }
});
