use crate::User;

pub const BACKFILL: &str = "backfill --layout twitter --nodes 1008..1024";

/// 2017-07-14T02:40:00Z.
pub const TIME: u64 = 1_500_000_000_000;

pub fn id(unix_ms: u64, sequence: u64) -> u64 {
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
fn bad_settings_are_refused_before_any_output() {
    for (flags, cause) in [
        ("--column at", "--nodes"),
        ("--column at --nodes 1008..1025", "node 1024 does not fit"),
        ("--column at --nodes 8..8", "B must be greater than A"),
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
fn decimal_commas_do_not_split_a_file_that_has_no_header() {
    for separator in [';', '\t'] {
        let row = format!("2017-07-14 02:40:00,123{separator}1,5\n");
        let out = User::new().run_on(&format!("{BACKFILL} --column 1 --zone UTC"), &row).ok();
        assert_eq!(out, format!("{}{separator}{row}", id(TIME + 123, 0)));
    }
}

#[test]
fn a_first_row_with_no_readable_time_is_not_taken_for_a_header() {
    let run = |top: &str, key: &str| {
        User::new().run_on(&format!("{BACKFILL} --column 2"), format!("{top}\n{key},1500000000s\n"))
    };
    for (first, key) in [
        ("1,pending", "2"),
        ("ann,infinity", "bob"),
        ("A-9,never", "A-10"),
        ("paid,soon", "paid"),
        ("c81d4e2e-bcf2-11e6-869b-7df92533d2db,Smarch 1", "ffffffff-bcf2-11e6-869b-7df92533d2db"),
    ] {
        let ran = run(first, key);
        assert_eq!(
            (ran.status, ran.new_ids()),
            (Some(1), vec![None, Some(id(TIME, 0))]),
            "{first}"
        );
    }
    for (header, key) in [("user,at", "user1"), ("c1,c2", "7"), ("#,at", "7"), (",at", "0")] {
        assert!(run(header, key).ok().starts_with("snowflake_id,"), "{header}");
    }
    assert_eq!(User::new().run_on(&format!("{BACKFILL} --column 2"), "1,never").status, Some(1));
}

#[test]
fn a_sorted_run_reports_a_row_out_of_order() {
    let times = "1500000000s\n1500000000s\n1500000001s\n1500000000s\n1500000001s\n";
    let ran = User::new().run_on(&format!("{BACKFILL} --column 1 --sorted"), times);
    let later = |sequence| Some(id(TIME + 1000, sequence));
    assert_eq!(ran.new_ids(), [Some(id(TIME, 0)), Some(id(TIME, 1)), later(0), None, later(1)]);
    assert!(ran.status == Some(1) && ran.err.contains("line 4") && ran.err.contains("--sorted"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_limit_on_memory_stops_a_large_run_clearly_unless_it_is_sorted() {
    use std::{fs, process::Command};

    use crate::Run;

    let user = User::new();
    let times: String = (0..250_000).map(|n| format!("{}ms\n", TIME + n)).collect();
    fs::write(user.home().join("in.csv"), times).unwrap();
    let run = |flags: &str| {
        let script = format!("ulimit -d 12000; exec \"$0\" {BACKFILL} --column 1 in.csv {flags}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_snowmint")]).current_dir(user.home()).ran()
    };
    assert_eq!(run("--sorted").ok().lines().count(), 250_000);
    let ran = run("");
    assert!(ran.status == Some(1) && ran.err.contains("out of memory; sort"), "{}", ran.err);
}
