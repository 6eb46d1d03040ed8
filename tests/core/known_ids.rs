//! IDs that other systems have published decode to the values published with them.
//!
//! The list is not part of this repository. It is tab-separated, with a header and the columns
//! below, of which `unix_ms`, `unix_s`, `sequence` and `text` (as `base32:…`) may be empty:
//!
//! ```sh
//! KNOWN_IDS=known-ids.tsv cargo test --test core known_ids -- --ignored
//! ```

use std::env;

use snowmint::{Id, Layout};

#[derive(Debug, serde::Deserialize)]
struct Row {
    layout: String,
    id: String,
    unix_ms: Option<u64>,
    unix_s: Option<u64>,
    sequence: Option<u64>,
    text: Option<String>,
}

#[test]
#[ignore = "needs the list that the variable KNOWN_IDS names"]
fn published_ids_decode_to_their_published_values() {
    let path = env::var_os("KNOWN_IDS").expect("KNOWN_IDS names the list");
    let mut list = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path).unwrap();
    let rows: Vec<Row> = list.deserialize().collect::<Result<_, _>>().unwrap();
    assert!(!rows.is_empty(), "the list has no rows");
    for row in rows {
        let id: Id = row.id.parse().unwrap();
        let parts = row.layout.parse::<Layout>().unwrap().decode(id).unwrap();
        let numbers = [
            (row.unix_ms, parts.unix_ms()),
            (row.unix_s, parts.unix_ms() / 1000),
            (row.sequence, parts.sequence()),
        ];
        let has_number = numbers.iter().any(|(published, _)| published.is_some());
        assert!(has_number || row.text.is_some(), "nothing to check in {row:?}");
        for (published, decoded) in numbers {
            assert!(published.is_none_or(|value| value == decoded), "{decoded} for {row:?}");
        }
        if let Some(text) = &row.text {
            let (published, written, read) = match text.split_once(':') {
                Some(("base32", text)) => (text, id.to_base32(), Id::from_base32(text)),
                Some(("base62", text)) => (text, id.to_base62(), Id::from_base62(text)),
                _ => panic!("unknown text form in {row:?}"),
            };
            assert_eq!((&*written, read), (published, Ok(id)), "{row:?}");
        }
    }
}
