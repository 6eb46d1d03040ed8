//! Files that can be split into cells in more than one way.

use crate::{
    Ran, User,
    backfill::{BACKFILL, TIME, id},
};

/// `$T` is the time in the column, and `$X` another one beside it.
fn run(flags: &str, text: &str) -> Ran {
    let text = text.replace("$T", "1500000000s").replace("$X", "1600000000s");
    User::new().run_on(&format!("{BACKFILL} {flags}"), text)
}

#[track_caller]
fn assert_all_right(ran: Ran, text: &str) {
    let expected = (0..text.matches("$T").count() as u64).map(|sequence| id(TIME, sequence));
    assert!(ran.new_ids().into_iter().flatten().eq(expected), "{text:?}: {ran:?}");
    ran.ok();
}

#[track_caller]
fn assert_in_doubt(ran: Ran, text: &str) {
    let is_right = ran.new_ids().iter().flatten().all(|new| new >> 22 == id(TIME, 0) >> 22);
    assert!(
        is_right && ran.status == Some(1) && ran.err.contains("--dialect"),
        "{text:?}: {ran:?}"
    );
}

#[test]
fn a_file_with_two_readings_needs_its_dialect_named() {
    let late = format!("{}\"Best\t$T\n27\"\t$T\n", "tea\t$T\n".repeat(300));
    for (dialect, column, text) in [
        ("escaped", "at", "title\tat\n\"Best\t$T\n27\"\t$T\n"),
        ("escaped", "at", "at\ttitle\n$T\t\"Best\n$T\t27\"\n"),
        ("escaped", "2", "\"Best\t$T\ntea\t$T\n"),
        ("escaped", "2", &late),
        ("escaped", "at", "a\tb\tat\tx\n\"Best\t27\"\t$T\t$X\n"),
        ("escaped", "3", "a\\\tb\t$X\t$T\nc\\\td\t$X\t$T\n"),
        ("escaped", "3", "a\\,b,$X,$T\n"),
        ("escaped", "at", "n\tat\tnote\tx\n1\t$T\ta\r\\nb\t$X\n"),
        ("escaped", "at", "n\tat\tnote\tx\n1\t$T\ta\\\nb\t$X\n"),
        ("escaped-csv", "3", r#""{\"a\":1,\"b\":2}","$X","$T""#),
        ("escaped-csv", "2", "\"27\\\"\",\"$T\"\n\"tea\",\"$T\"\n"),
        ("escaped", "at", "n,at,note,x\n1,$T,a\\,b\\\nc,$X\n"),
        ("escaped-csv", "at", "title,at,x,y\n\"27\\\"\",\"$T\",\"$X\",1\n"),
        ("escaped-csv", "1", "\"$T\",\"27\\\"\"\n\"$T\",\"a\\\nb\\\\\"\n"),
        ("plain", "2", "\"Best|$T\nC:\\|$T\n27\"|$T\n"),
        ("plain", "at", "title,at\n\"Best,$T\n27\",$T\n"),
        ("csv", "at", "at,log\n$T,\"a\n$X,b\"\n"),
    ] {
        assert_in_doubt(run(&format!("--column {column}"), text), text);
        assert_all_right(run(&format!("--column {column} --dialect {dialect}"), text), text);
    }
}

#[test]
fn a_row_whose_cells_have_moved_is_reported() {
    for (column, text) in [
        ("3", "a|b|$X|$T\nc|$X|$T\n"),
        ("3", "a\t$X\t$T\nb\tc\t$X\t$T\n"),
        ("at", "title|x|at|gone\na|b|$X|$T|\n"),
        ("at", "title,x,at,gone\na,$X,$T,\nb,c,$X,$T,\n"),
        ("at", "n\tat\tnote\tx\n1\t$T\ta\nb\t$X\n"),
    ] {
        for dialect in ["", "--dialect plain"] {
            assert_in_doubt(run(&format!("--column {column} {dialect}"), text), text);
        }
    }
}

#[test]
fn csv_with_awkward_text_needs_no_flag() {
    for (column, text) in [
        ("at", "path,at,x\n\"C:\\dir\\\",$T,$X\nC:\\,$T,$X\n"),
        ("3", r#""{""a"":""\""b\"", c"",""d"":1}",$X,$T"#),
        ("3", "\"Doe, Ann\",$X,$T\n\"Roe, Bob\",$X,$T\n"),
        ("at", "n,address,at\n1,\"Main St, 5\nTown, Land\",$T\n"),
        ("at", "n\tnote\tat\n1\t\"a\tb\nc\"\t$T\n"),
        ("at", "n\tat\tnote\n1\t$T\n2\t$T\n3\t$T\ttea\n"),
        ("at", "n,at,x\n1,$T,$X,\n2,$T,$X,\n"),
        ("at", "note,at\n\"Dear Ann,\nthanks\",$T\n"),
        ("2", "1,$T,a\n2,$T,b,c\n"),
        ("1", "$T,a\n$T,b,c\n$T\n"),
    ] {
        assert_all_right(run(&format!("--column {column}"), text), text);
    }
}
