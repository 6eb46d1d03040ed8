//! A directory store's file gives the mark that was written, or an error; never another mark.
//!
//! Each input is tried as a whole file, as a record's lines under a good checksum, and as damage
//! to a file that the store wrote.

#![no_main]

use std::{env, fs, path::PathBuf, process, sync::LazyLock};

use arbitrary::{Arbitrary, Unstructured};
use libfuzzer_sys::fuzz_target;
use snowmint::{
    Generator, Layout,
    clock::ManualClock,
    store::{DirStore, Store, StoreErrorKind},
};

/// A file holds two copies of its record.
const COPY_LEN: usize = 4096;
const OLD_MARK: u64 = 1_800_000_000_000;
const NEW_MARK: u64 = 1_900_000_000_000;

struct Bench {
    store: DirStore,
    path: PathBuf,
    /// The file as the store left it at each mark.
    old: Vec<u8>,
    new: Vec<u8>,
}

static BENCH: LazyLock<Bench> = LazyLock::new(|| {
    let root = env::temp_dir().join(format!("snowmint-fuzz-{}", process::id()));
    let (store, path) = (DirStore::new(&root), root.join("ns-default/node-7"));
    let [old, new] = [OLD_MARK, NEW_MARK].map(|mark| {
        let builder = Generator::builder(Layout::CLASSIC).node(7).store(store.clone());
        let ids = builder.clock(ManualClock::at_unix_ms(mark)).build().unwrap();
        ids.try_next_id().unwrap();
        ids.close().unwrap();
        fs::read(&path).unwrap()
    });
    Bench { store, path, old, new }
});

fn mark_in(file: &[u8]) -> Option<u64> {
    fs::write(&BENCH.path, file).unwrap();
    match BENCH.store.list("default") {
        Ok(records) => {
            assert_eq!((records.len(), records[0].node()), (1, 7));
            Some(records[0].mark_unix_ms())
        }
        Err(error) => {
            assert!(matches!(error.kind(), StoreErrorKind::Damaged | StoreErrorKind::NewerFormat));
            None
        }
    }
}

fn seal(lines: &[u8]) -> Vec<u8> {
    [lines, format!("crc32 {:08x}\n", crc32fast::hash(lines)).as_bytes()].concat()
}

/// The mark that a copy states, if its checksum holds.
fn stated_mark(copy: &[u8]) -> Option<u64> {
    let text = String::from_utf8_lossy(copy);
    let (lines, rest) = text.split_once("\ncrc32 ")?;
    let checksum = u32::from_str_radix(rest.get(..8)?, 16).ok()?;
    let value = |key| lines.lines().find_map(|line| line.strip_prefix(key));
    let layout: Layout = value("layout ")?.trim_end().parse().ok()?;
    let tick: u64 = value("mark ")?.trim_end().parse().ok()?;
    let mark = tick.saturating_mul(layout.tick_ms()).saturating_add(layout.epoch_unix_ms());
    (checksum == crc32fast::hash(format!("{lines}\n").as_bytes()))
        .then_some(mark.min(layout.expiry_unix_ms() - layout.tick_ms()))
}

fn check_foreign(file: &[u8]) {
    if let Some(mark) = mark_in(file) {
        assert!(file.chunks(COPY_LEN).take(2).any(|copy| stated_mark(copy) == Some(mark)));
    }
}

#[derive(Arbitrary, Debug)]
struct Damage {
    /// How many bytes of a write reached the disk, and whether it began with the second copy.
    torn_at: u16,
    second_copy_first: bool,
    cut_at: Option<u16>,
    /// A copy, a place among the bytes that are not padding, and the bits to flip there.
    flips: Vec<(bool, u8, u8)>,
}

fn check_torn(damage: &Damage) {
    let written = usize::from(damage.torn_at) % (2 * COPY_LEN + 1);
    let start = usize::from(damage.second_copy_first) * COPY_LEN;
    let mut file = BENCH.old.clone();
    for at in (start..start + written).map(|at| at % (2 * COPY_LEN)) {
        file[at] = BENCH.new[at];
    }
    let mark = mark_in(&file);
    assert!(mark == Some(NEW_MARK) || mark == Some(OLD_MARK) && written < COPY_LEN, "{mark:?}");
}

fn check_spoiled(damage: &Damage) {
    let mut file = BENCH.new.clone();
    for &(second, at, bits) in &damage.flips {
        file[usize::from(second) * COPY_LEN + usize::from(at)] ^= bits;
    }
    file.truncate(damage.cut_at.map_or(usize::MAX, usize::from));
    let a_copy_is_whole = file.chunks(COPY_LEN).any(|copy| copy == &BENCH.new[..COPY_LEN]);
    let mark = mark_in(&file);
    assert!(mark == Some(NEW_MARK) || mark.is_none() && !a_copy_is_whole, "{mark:?}");
}

fuzz_target!(|bytes: &[u8]| {
    check_foreign(bytes);
    check_foreign(&seal(bytes));
    if let Ok(damage) = Damage::arbitrary_take_rest(Unstructured::new(bytes)) {
        check_torn(&damage);
        check_spoiled(&damage);
    }
});
