//! `backfill --existing`.

use std::fs;

use snowmint::Layout;

use crate::{
    Ran, TWEETS, User,
    backfill::{BACKFILL, TIME, id},
};

/// One new row at `TIME`. In `existing`, `$ID` is the ID that it would get first.
fn run_beside(existing: &str) -> Ran {
    let user = User::new();
    let existing = existing.replace("$ID", &id(TIME, 0).to_string()).replace("$LIVE", TWEETS[1]);
    fs::write(user.home().join("old.csv"), existing).unwrap();
    user.run_on(&format!("{BACKFILL} --column 1 --existing old.csv"), "1500000000s")
}

#[test]
fn a_second_run_repeats_no_existing_id() {
    let user = User::new();
    let save = |name: &str, text: &str| fs::write(user.home().join(name), text).unwrap();
    let run = |flags: &str| user.run(&format!("{BACKFILL} --column at --name key in.csv {flags}"));
    save("in.csv", "n,at\n1,1500000000s\n");
    save("first.csv", &run("").ok());
    save("list.txt", &format!("{}\n", id(TIME, 1)));
    assert_eq!(
        run("--existing list.txt --existing first.csv").ok(),
        format!("key,n,at\n{},1,1500000000s\n", id(TIME, 2))
    );

    run("--existing in.csv").assert_refused("in.csv has no column of IDs");
    save(
        "sheet.txt",
        &[0, 1, 2].map(|n| id(TIME + n, 0).next_multiple_of(1000).to_string()).join("\n"),
    );
    run("--existing sheet.txt").assert_refused("sheet.txt were rounded by a spreadsheet");
    save("rounded.txt", "8.85690E+17\n");
    run("--existing rounded.txt").assert_refused("rounded.txt, line 1");
}

#[test]
fn the_output_of_a_run_that_refused_rows_serves_as_existing() {
    let user = User::new();
    let line = format!("{BACKFILL} --column at");
    let first = user.run_on(&line, "at,note\n1500000000s,tea\n1500000000s,tea, green\n");
    assert_eq!(first.status, Some(1));
    fs::write(user.home().join("first.csv"), first.out).unwrap();
    let mended = "1500000000s,\"tea, green\"";
    assert_eq!(
        user.run_on(&format!("{line} --existing first.csv"), format!("at,note\n{mended}")).ok(),
        format!("snowflake_id,at,note\n{},{mended}\n", id(TIME, 1))
    );
}

#[test]
fn the_ids_are_found_in_any_column() {
    let after_nulls = format!("n,key\n{}2,$ID\n", "1,NULL\n".repeat(500));
    for existing in [
        "n,at,snowflake_id\n1,2017-07-14,$ID\n",
        "note;key;parent\n;$ID;$LIVE\ntea;;\n",
        "1\t\\N\n2\t$ID\n",
        "parent|key\n$LIVE|$ID\n(1 row)\n",
        "key,note\n$ID,tea\n7,$LIVE\n8,milk\n",
        "note,key\ntea, green,$ID\n",
        &after_nulls,
    ] {
        let ran = run_beside(existing);
        assert_eq!(ran.new_ids(), [Some(id(TIME, 1))], "{existing:?}: {ran:?}");
        ran.ok();
    }
}

#[test]
fn a_file_whose_ids_cannot_all_be_read_is_refused() {
    for (existing, cause) in [
        ("n,key\n1,0RJMM0003Y000\n", "no column of IDs"),
        ("n,snowflake_id\n1,0RJMM0003Y000\n", "line 2"),
        ("parent,key\n$LIVE,8.8569E+17\n", "line 2"),
        ("n,key\n1,$ID\n2,lost\n", "line 3"),
        ("title\tkey\n\"Best\t$ID\n27\"\t$LIVE\n", "--dialect"),
    ] {
        run_beside(existing).assert_refused(cause);
    }
}

#[test]
fn a_table_with_no_backfilled_id_yet_gets_a_warning() {
    for existing in ["n,snowflake_id\n1,\n", "n,key\n1,$LIVE\n", "id\n1\n2\n", "n,key\n"] {
        run_beside(existing).warned("no ID in old.csv is on the nodes 1008..1024");
    }
}

fn lines(ids: impl IntoIterator<Item = impl ToString>) -> String {
    ids.into_iter().map(|id| id.to_string() + "\n").collect()
}

#[test]
fn rounded_ids_are_refused_even_alone_or_among_real_ones() {
    let real = Vec::from_iter((0..12).map(|n| id(TIME + n * 1237, 0)));
    let by_spreadsheet = lines(real.iter().map(|id| id - id % 1000));
    let by_javascript = lines(real.iter().map(|&id| id as f64));
    for (existing, culprit) in [
        (by_spreadsheet.lines().next().unwrap().into(), "a spreadsheet"),
        (format!("$LIVE\n{by_spreadsheet}$ID\n"), "a spreadsheet"),
        (format!("$LIVE\n{by_javascript}$ID\n"), "a double"),
        (by_javascript, "a double"),
        (by_spreadsheet, "a spreadsheet"),
    ] {
        run_beside(&existing).assert_refused(&format!("rounded by {culprit}"));
    }
}

#[test]
fn real_ids_that_end_in_many_zeros_are_not_refused() {
    const DAY_MS: u64 = 86_400_000;
    const MIDNIGHT: u64 = 1_700_006_400_000;
    let user = User::new();
    // `own` is the backfill's first node, and `live` is a quiet generator's.
    for (name, own, live) in [
        ("twitter", 1008, 0),
        ("discord", 1000, 512),
        ("instagram", 8000, 1),
        ("sonyflake", 65_000, 256),
        ("sonyflake", 65_280, 0),
        ("time=41,node=5,sequence=7,epoch=2010-01-01", 30, 0),
    ] {
        let layout: Layout = name.parse().unwrap();
        let on = |node, step_ms| {
            (0..200).map(move |n| layout.compose(MIDNIGHT + n * step_ms, node, 0).unwrap())
        };
        let existing = lines(on(own, DAY_MS).chain(on(live, 12_370)));
        fs::write(user.home().join("old.csv"), existing).unwrap();
        let line = format!("backfill --layout {name} --nodes {own}..{} --column 1", own + 2);
        let out = user.run_on(&format!("{line} --existing old.csv"), format!("{MIDNIGHT}ms")).ok();
        assert_eq!(out, format!("{},{MIDNIGHT}ms\n", layout.compose(MIDNIGHT, own, 1).unwrap()));
    }
}
