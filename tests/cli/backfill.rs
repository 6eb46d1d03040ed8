use std::fs;

use crate::User;

const BACKFILL: &str = "backfill --layout twitter --nodes 1008..1024";

/// 2017-07-14T02:40:00Z.
const TIME: u64 = 1_500_000_000_000;

fn id(unix_ms: u64, sequence: u64) -> u64 {
    (unix_ms - 1_288_834_974_657) << 22 | 1008 << 12 | sequence
}

#[test]
fn each_row_gets_an_id_of_its_time_and_is_otherwise_unchanged() {
    let input = "\u{feff}Orders\r\n\r\nid;Created At;note\r\n\
        1;2017-07-14 02:40:00.005 UTC;\"\"\r\n\
        2;\"Fri, 14 Jul 2017 04:40:00 +0200\";\"a;\r\nb\"\r\n;;\r\n\
        3;1500000000005ms;-1,5";
    let expected = format!(
        "Orders\nsnowflake_id;id;Created At;note\n\
        {};1;2017-07-14 02:40:00.005 UTC;\"\"\n\
        {};2;\"Fri, 14 Jul 2017 04:40:00 +0200\";\"a;\r\nb\"\n\
        {};3;1500000000005ms;-1,5\n",
        id(TIME + 5, 0),
        id(TIME, 0),
        id(TIME + 5, 1),
    );
    assert_eq!(User::new().run_on(&format!("{BACKFILL} --column 2"), input).ok(), expected);
}

#[test]
fn a_zone_or_a_unit_must_be_named() {
    for (time, flags, advice) in [
        ("2017-07-14 10:40:00", "--zone Asia/Shanghai", "--zone UTC"),
        ("1500000000", "--unit s", "--unit s"),
        ("1500000000000", "--unit ms", "--unit ms"),
    ] {
        let run = |flags| User::new().run_on(&format!("{BACKFILL} --column 1 {flags}"), time);
        assert_eq!(run(flags).ok(), format!("{},{time}\n", id(TIME, 0)));
        let ran = run("");
        assert!(ran.status == Some(1) && ran.err.contains(advice), "{ran:?}");
    }
}

#[test]
fn a_row_that_can_have_no_id_is_reported_and_kept() {
    let line =
        "backfill --layout time=41,node=2,sequence=1,epoch=2020-01-01 --nodes 3..4 --column at";
    let rows = ["2020-01-01", "2019-12-31", "1969-01-01", "", "now", "2020-01-01", "2020-01-01"];
    let input: String = rows.iter().map(|time| format!("{time},x\n")).collect();
    let ran = User::new().run_on(line, format!("at,note\n{input}"));
    let ids = ["6", "", "", "", "", "7", ""];
    let expected: String =
        ids.iter().zip(rows).map(|(id, time)| format!("{id},{time},x\n")).collect();
    assert_eq!((ran.status, ran.out), (Some(1), format!("snowflake_id,at,note\n{expected}")));
    let causes = [
        ("line 3", "outside the layout"),
        ("line 4", "before 1970"),
        ("line 5", "no time"),
        ("line 6", "write a time"),
        ("line 8", "full on every node"),
    ];
    assert_eq!(ran.err.lines().count(), causes.len(), "{}", ran.err);
    for (report, (place, cause)) in ran.err.lines().zip(causes) {
        assert!(report.contains(place) && report.contains(cause), "{report}");
    }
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

    run("--existing in.csv").warned("no ID in the first column of in.csv");
    save(
        "sheet.txt",
        &[0, 1, 2].map(|n| id(TIME + n, 0).next_multiple_of(1000).to_string()).join("\n"),
    );
    run("--existing sheet.txt").warned("sheet.txt looks rounded by a spreadsheet");
    save("rounded.txt", "8.85690E+17\n");
    run("--existing rounded.txt").assert_refused("rounded.txt, line 1");
}

#[test]
fn bad_settings_are_refused_before_any_output() {
    for (flags, cause) in [
        ("--column at", "--nodes"),
        ("--column at --nodes 1008..1025", "node 1024 does not fit"),
        ("--column at --nodes 8..8", "empty"),
        ("--column when --nodes 0..1", "1 \"id\", 2 \"at\""),
        ("--column at --nodes 0..1 --name ID", "another --name"),
        ("--column at --nodes 0..1 --name =1+1", "start with a letter"),
        ("--column at --nodes 0..1 --zone Mars/Gale", "Mars/Gale"),
    ] {
        User::new()
            .run_on(&format!("backfill {flags}"), "id,at\n1,2026-03-01\n")
            .assert_refused(cause);
    }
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
fn decimal_commas_do_not_split_a_file_that_has_no_header() {
    for separator in [';', '\t'] {
        let row = format!("2017-07-14 02:40:00,123{separator}1,5\n");
        let out = User::new().run_on(&format!("{BACKFILL} --column 1 --zone UTC"), &row).ok();
        assert_eq!(out, format!("{}{separator}{row}", id(TIME + 123, 0)));
    }
}
