//! Files in the shapes that people really have give the IDs that are listed for them.
//!
//! The files are not part of this repository. Their folder has an `expected.tsv`, with a header and
//! the columns below:
//!
//! ```sh
//! DECODE_CASES=decode-cases cargo test --features cli --test cli decode_cases -- --ignored
//! ```

use std::{env, fs::File, path::PathBuf};

use crate::{Run, User};

#[derive(Debug, serde::Deserialize)]
struct Case {
    file: String,
    /// Split at spaces, except within double quotes.
    flags: String,
    /// Split at spaces.
    ids: String,
    /// Why a warning is due, or nothing if none is.
    warns: String,
}

#[test]
#[ignore = "needs the folder that the variable DECODE_CASES names"]
fn every_file_gives_its_ids_and_warns_only_when_due() {
    let folder = PathBuf::from(env::var_os("DECODE_CASES").expect("DECODE_CASES names the folder"));
    let list = csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("expected.tsv"));
    let cases: Vec<Case> = list.unwrap().deserialize().collect::<Result<_, _>>().unwrap();
    assert!(!cases.is_empty(), "the list has no rows");
    for case in cases {
        let flags = case.flags.split('"').enumerate().flat_map(|(number, text)| match number % 2 {
            0 => text.split_whitespace().collect(),
            _ => vec![text],
        });
        let input = File::open(folder.join(&case.file)).unwrap();
        let ran = User::new().command("decode").args(flags).stdin(input).ran();
        assert_eq!(ran.table_ids().join(" "), case.ids, "{case:?}: {ran:?}");
        match case.warns.as_str() {
            "" => ran.ok(),
            _ => ran.warned(""),
        };
    }
}
