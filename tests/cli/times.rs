//! The times that `backfill` reads.

use std::time::{SystemTime, UNIX_EPOCH};

use crate::{
    Ran, Run, User,
    backfill::{BACKFILL, TIME, id},
};

/// `flags` are split at `|`.
fn run(time: &str, flags: &str) -> Ran {
    let user = User::new();
    std::fs::write(user.home().join("in.tsv"), format!("n\tat\n1\t{time}\n")).unwrap();
    let flags = flags.split('|').filter(|flag| !flag.is_empty());
    user.command(&format!("{BACKFILL} --column at in.tsv")).args(flags).ran()
}

#[track_caller]
fn assert_reads(time: &str, flags: &str, unix_ms: u64) {
    let ran = run(time, flags);
    assert_eq!(ran.new_ids(), [Some(id(unix_ms, 0))], "{time}: {ran:?}");
    ran.ok();
}

#[test]
fn a_time_that_has_one_reading_needs_no_pattern() {
    for (time, flags) in [
        ("2017/7/14 2:40", "--zone|UTC"),
        ("2017.07.14 10:40:00", "--zone|+08:00"),
        ("2017-7-13 9:40:00 PM", "--zone|-05:00"),
        ("2017年7月14日 10:40", "--zone|+0800"),
        ("14 Jul 2017 02:40", "--zone|UTC"),
        ("14-JUL-2017 02:40:00.000 UTC", ""),
        ("Friday, July 14, 2017 at 12:40\u{202f}AM", "--zone|-02"),
        ("14/Jul/2017:04:40:00 +0200", ""),
        ("Thu Jul 13 2017 23:40:00 GMT-0300 (Brasilia Standard Time)", "--zone|UTC"),
        ("Fri Jul 14 02:40:00 UTC 2017", ""),
        ("Fri Jul 14 10:40:00 GMT+08:00 2017", ""),
        ("Fri Jul 14 10:40:00 CST 2017", "--zone|Asia/Shanghai"),
        ("Fri, 14 Jul 2017 10:40:00 CST", "--zone|Asia/Shanghai"),
        ("2017-07-14 04:40:00 CEST", "--zone|Europe/Berlin"),
        ("'2017-07-14 02:40", "--zone|UTC"),
        ("+1500000000s", ""),
        ("1500000000.000999", "--unit|s"),
        ("1500000000000.9", "--unit|ms"),
    ] {
        assert_reads(time, flags, TIME);
    }
    assert_reads("14 July 2017", "", TIME - 160 * 60_000);
    assert_reads("1500000000,123", "--unit|s", TIME + 123);
}

#[test]
fn a_pattern_reads_any_other_time() {
    assert_reads(
        "7/13/2017 10:40 PM",
        "--time-format|%m/%d/%Y %I:%M %p|--zone|America/New_York",
        TIME,
    );
    assert_reads("14.07.17 04:40+0200", "--time-format|%d.%m.%y %H:%M%z|--zone|UTC", TIME);
    assert_reads("14/07/2017", "--time-format|%d/%m/%Y", TIME - 160 * 60_000);
    assert_reads("@1500000000.25", "--time-format|@%s%.f", TIME + 250);
}

#[test]
fn the_repeated_hour_is_read_as_told() {
    // 2017-10-29T00:30Z and an hour later.
    for (choice, name, unix_ms) in
        [("earlier", "CEST", 1_509_237_000_000), ("later", "CET", 1_509_240_600_000)]
    {
        assert_reads(
            "2017-10-29 02:30",
            &format!("--zone|Europe/Berlin|--ambiguous|{choice}"),
            unix_ms,
        );
        assert_reads(&format!("2017-10-29 02:30 {name}"), "--zone|Europe/Berlin", unix_ms);
    }
}

#[test]
fn a_time_that_gets_no_id_is_told_the_real_cause() {
    for (time, flags, cause) in [
        ("01/02/2017", "", "--time-format"),
        ("17/02/03", "", "--time-format"),
        ("Jul 2017", "", "--time-format"),
        ("2017/7/14 2", "--zone|UTC", "--time-format"),
        ("2017/7/14 14:40 AM", "--zone|UTC", "--time-format"),
        ("2017-07-14", "--time-format|%d/%m/%Y", "does not fit --time-format"),
        ("2017/7/14 2:40", "", "--zone"),
        ("Fri Jul 14 10:40:00 CST 2017", "--zone|UTC", "CST can stand for several zones"),
        ("2017-10-29 02:30", "--zone|Europe/Berlin", "--ambiguous"),
        ("2017-03-26 02:30", "--zone|Europe/Berlin|--ambiguous|later", "skipped"),
        ("1500000000.5", "", "--unit"),
        ("42930.11111", "", "serial date"),
        ("42930", "--unit|s", "serial date"),
        ("NULL", "", "no time"),
        ("\\N", "", "no time"),
        ("2079-06-06 23:59:00", "--zone|UTC", "in the future"),
        ("9999-12-31", "", "in the future"),
        ("9999-12-31 23:59:59.999999+00", "", "in the future"),
    ] {
        let ran = run(time, flags);
        assert_eq!((ran.status, ran.new_ids()), (Some(1), vec![None]), "{time}");
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
    run("2017-07-14", "--zone|UTC+8").assert_refused("+08:00");
}

#[test]
fn a_time_some_hours_ahead_gets_an_id_and_a_warning() {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_secs();
    assert_reads(&format!("{}s", now + 5), "", (now + 5) * 1000);
    let ran = run(&format!("{}s", now + 7200), "");
    assert_eq!(ran.new_ids(), [Some(id((now + 7200) * 1000, 0))]);
    ran.warned("in the future; check --zone");
}
