//! The stored sample of format 1, whole and damaged. Its node 7 has the mark `T` + 60 s.

use std::{fs, path::PathBuf};

use snowmint::{
    clock::ManualClock,
    store::{DirStore, Store, StoreErrorKind},
};
use tempfile::TempDir;

use crate::{T, builder, grants::store_error, next_ms};

const NAMESPACE: &[u8] = include_bytes!("sample/ns-orders/namespace");
const NODE_7: &[u8] = include_bytes!("sample/ns-orders/node-7");
const MARK: u64 = T + 60_000;

struct Sample(TempDir);

impl Sample {
    fn new() -> Self {
        let sample = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sample.path("")).unwrap();
        fs::write(sample.path("namespace"), NAMESPACE).unwrap();
        fs::write(sample.path("node-7"), NODE_7).unwrap();
        sample
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("ns-orders").join(name)
    }

    /// The mark that node 7 reads as when its file has these bytes.
    fn mark_with(&self, bytes: &[u8]) -> Result<u64, StoreErrorKind> {
        fs::write(self.path("node-7"), bytes).unwrap();
        let listed = DirStore::new(self.0.path()).list("orders");
        listed.map(|nodes| nodes[0].mark_unix_ms()).map_err(|error| error.kind())
    }

    fn refusal(&self, kind: StoreErrorKind) -> String {
        store_error(builder(self.0.path(), &ManualClock::at_unix_ms(T)).build(), kind)
    }
}

/// One copy of node 7's record, with a part replaced and the checksum made good.
fn copy_with(from: &str, to: &str) -> Vec<u8> {
    let body = str::from_utf8(NODE_7).unwrap().split_once("crc32").unwrap().0.replace(from, to);
    let sealed = format!("{body}crc32 {:08x}\n", crc32fast::hash(body.as_bytes()));
    format!("{sealed:<4095}\n").into()
}

#[test]
fn the_sample_opens_and_is_rewritten_in_the_same_format() {
    let sample = Sample::new();
    let ids = builder(sample.0.path(), &ManualClock::at_unix_ms(T)).build().unwrap();
    assert_eq!(next_ms(&ids), 60_001);
    let holder =
        DirStore::new(sample.0.path()).list("orders").unwrap()[0].holder().unwrap().to_owned();
    ids.close().unwrap();
    let expected = copy_with("460000\nholder 4242@web-1", &format!("460001\nholder {holder}"));
    assert_eq!(fs::read(sample.path("node-7")).unwrap(), expected.repeat(2));
}

#[test]
fn a_write_torn_at_any_byte_leaves_the_last_good_mark_or_the_new() {
    let (sample, old, new) = (Sample::new(), &NODE_7[..4096], copy_with("460000", "470000"));
    for cut in 0..=200 {
        for torn in [[&new[..cut], &old[cut..]].concat(), [&new[..cut], &[0; 4096][cut..]].concat()]
        {
            // The first copy is torn while the old mark stands, the second once the new is whole.
            for file in [[&torn, old].concat(), [old, &torn].concat()] {
                assert!([Ok(MARK), Ok(MARK + 10_000)].contains(&sample.mark_with(&file)));
            }
            for file in [[&torn[..], &new].concat(), [&new[..], &torn].concat()] {
                assert_eq!(sample.mark_with(&file), Ok(MARK + 10_000));
            }
        }
    }
}

#[test]
#[ignore = "slow; .ci/run runs it"]
fn a_flipped_bit_never_changes_the_mark() {
    let sample = Sample::new();
    for bit in 0..200 * 8 {
        let mut file = NODE_7.to_vec();
        for (copy, allowed) in [(bit % 2, Ok(MARK)), (1 - bit % 2, Err(StoreErrorKind::Damaged))] {
            file[copy * 4096 + bit / 8] ^= 1 << (bit % 8);
            assert!([Ok(MARK), allowed].contains(&sample.mark_with(&file)), "bit {bit}");
        }
    }
}

#[test]
fn a_file_cut_short_has_its_mark_or_is_damaged() {
    let sample = Sample::new();
    let whole = NODE_7.windows(6).position(|word| word == b"crc32 ").unwrap() + 14;
    for len in (0..300).chain(4090..4300) {
        let expected = if len < whole { Err(StoreErrorKind::Damaged) } else { Ok(MARK) };
        assert_eq!(sample.mark_with(&NODE_7[..len]), expected);
    }
}

#[test]
fn a_damaged_record_says_how_to_recover_and_is_left_as_it_is() {
    for (name, bytes) in
        [("node-7", &b""[..]), ("node-7", &copy_with("node 7", "node 8")), ("namespace", b"x")]
    {
        let sample = Sample::new();
        fs::write(sample.path(name), bytes).unwrap();
        let message = sample.refusal(StoreErrorKind::Damaged);
        assert!(message.contains(name) && message.contains("delete the file"), "{message}");
        assert_eq!(fs::read(sample.path(name)).unwrap(), bytes);
        fs::remove_file(sample.path(name)).unwrap();
        builder(sample.0.path(), &ManualClock::at_unix_ms(T)).build().unwrap();
    }
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    for name in ["node-7", "namespace"] {
        let sample = Sample::new();
        let newer =
            [&NODE_7[..4096], &copy_with("snowmint 1\nlayout", "snowmint 2\nshape")].concat();
        fs::write(sample.path(name), &newer).unwrap();
        assert!(sample.refusal(StoreErrorKind::NewerFormat).contains("format 2"));
        assert_eq!(fs::read(sample.path(name)).unwrap(), newer);
    }
}

#[test]
fn a_node_keeps_its_layout_when_the_namespaces_file_is_lost() {
    let sample = Sample::new();
    fs::write(sample.path("node-7"), copy_with("tick=1ms", "tick=2ms")).unwrap();
    fs::remove_file(sample.path("namespace")).unwrap();
    sample.refusal(StoreErrorKind::LayoutMismatch);
}
