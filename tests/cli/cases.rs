//! Files in the shapes that people really have give the IDs that are listed for them.
//!
//! The files are not part of this repository. Each folder has an `expected.tsv`, with a header and
//! the columns of a struct below:
//!
//! ```sh
//! DECODE_CASES=decode-cases EXPORT_CASES=export-cases cargo test --features cli --test cli cases -- --ignored
//! ```

use std::{
    env,
    fs::{self, File},
    path::PathBuf,
};

use serde::de::DeserializeOwned;

use crate::{Run, User};

/// The folder that the variable names, and its list.
fn cases<T: DeserializeOwned>(variable: &str) -> (PathBuf, Vec<T>) {
    let folder = fs::canonicalize(env::var_os(variable).expect(variable)).unwrap();
    let list = csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("expected.tsv"));
    let cases: Vec<T> = list.unwrap().deserialize().collect::<Result<_, _>>().unwrap();
    assert!(!cases.is_empty(), "the list has no rows");
    (folder, cases)
}

/// Splits at spaces, except within double quotes.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split('"').enumerate().flat_map(|(number, text)| match number % 2 {
        0 => text.split_whitespace().collect(),
        _ => vec![text],
    })
}

#[derive(Debug, serde::Deserialize)]
struct DecodeCase {
    file: String,
    flags: String,
    /// Split at spaces.
    ids: String,
    /// Why a warning is due, or nothing if none is.
    warns: String,
}

#[test]
#[ignore = "needs the folder that the variable DECODE_CASES names"]
fn decode_cases_give_their_ids_and_warn_only_when_due() {
    let (folder, cases) = cases::<DecodeCase>("DECODE_CASES");
    for case in cases {
        let input = File::open(folder.join(&case.file)).unwrap();
        let ran = User::new().command("decode").args(words(&case.flags)).stdin(input).ran();
        assert_eq!(ran.table_ids().join(" "), case.ids, "{case:?}: {ran:?}");
        match case.warns.as_str() {
            "" => ran.ok(),
            _ => ran.warned(""),
        };
    }
}

#[derive(Debug, serde::Deserialize)]
struct ExportCase {
    /// It may end with `< FILE`.
    command: String,
    right: String,
    /// Split at spaces.
    ids: String,
}

#[test]
#[ignore = "needs the folder that the variable EXPORT_CASES names"]
fn export_cases_give_their_ids_or_a_refusal() {
    let (folder, cases) = cases::<ExportCase>("EXPORT_CASES");
    for case in cases {
        let (line, input) = case.command.split_once(" < ").unwrap_or((&case.command, "/dev/null"));
        let run = |flags: &str| {
            let input = File::open(folder.join(input)).unwrap();
            let mut command = User::new().command("");
            let ran = command
                .args(words(line).chain(words(flags)))
                .current_dir(&folder)
                .stdin(input)
                .ran();
            let ids = match line.starts_with("decode") {
                true => ran.table_ids().join(" "),
                false => {
                    Vec::from_iter(ran.new_ids().iter().flatten().map(u64::to_string)).join(" ")
                }
            };
            (ran, ids)
        };
        let (ran, ids) = run("");
        if case.right == "these IDs, or a refusal" && ran.status == Some(1) {
            assert!(
                case.ids.starts_with(&ids) && ran.err.contains("--dialect"),
                "{case:?}: {ran:?}"
            );
            let named = ["--dialect escaped", "--dialect escaped-csv"].map(run);
            assert!(
                named.iter().any(|(ran, ids)| ran.status == Some(0) && *ids == case.ids),
                "{named:?}"
            );
        } else {
            let status = i32::from(case.right == "a report of a row");
            assert_eq!((ran.status, &ids), (Some(status), &case.ids), "{case:?}: {ran:?}");
        }
    }
}
