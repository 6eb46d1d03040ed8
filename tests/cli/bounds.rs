use std::time::SystemTime;

use snowmint::{
    Id, Layout,
    clock::{Clock, SystemClock},
};

use crate::{Ran, Run, User};

fn bounds(zone: &str, from: &str, to: &str) -> Ran {
    let ran =
        User::new().command("bounds").args(["--from", from, "--to", to]).env("TZ", zone).ran();
    without_remark(ran)
}

fn run(flags: &str) -> Ran {
    without_remark(User::new().run(&format!("bounds {flags}")))
}

/// Takes out the line that says which times are covered, which every good run must have.
fn without_remark(mut ran: Ran) -> Ran {
    if ran.status == Some(0) {
        let (remark, rest) = ran.err.split_once('\n').expect("a remark");
        assert!(remark.starts_with("snowmint: these IDs cover "), "{ran:?}");
        ran.err = rest.into();
    }
    ran
}

/// The classic IDs of these milliseconds since the epoch.
fn expected(first_ms: u64, last_ms: u64) -> String {
    format!("{}\n{}\n", first_ms << 22, ((last_ms + 1) << 22) - 1)
}

#[test]
fn every_form_of_a_time_reads_the_same_in_every_zone() {
    for zone in ["UTC", "Asia/Kolkata", "PST8PDT"] {
        for (from, to) in [
            ("2026-01-02T00:00:00Z", "2026-01-02T23:59:59.999Z"),
            ("2026-01-02T05:30+05:30", "2026-01-02T15:59:59.999999-08:00"),
            ("2026-01-02 00:00:00+00", " \"2026-01-02t23:59:59.999z\"\r"),
            ("2026-01-02", "2026-01-02"),
            ("2026-01-02 00:00:00 UTC", "2026-01-02 23:59:59.999 gmt"),
            ("2026-01-02 08:00:00 +0800", "2026-01-02 18:59:59.999 -05:00"),
            ("Fri, 02 Jan 2026 00:00:00 GMT", "2026-01-02 UTC"),
            ("2 Jan 2026 01:00 +0100 (CET)", "2026-01-02[Europe/London]"),
            ("Thu, 1 Jan 2026 19:00:00 EST", "2026-01-02 23:59:59.999 +0000 UTC"),
            ("Fri Jan 02 00:00:00 +0000 2026", "2026-01-03 07:59:59.999 Asia/Shanghai"),
            ("2026-01-02T08:00[Asia/Shanghai]", "2026-01-03 07:59:59.999 [asia/shanghai]"),
            ("1767312000s", "1767398399999ms"),
        ] {
            assert_eq!(bounds(zone, from, to).ok(), expected(86_400_000, 172_799_999), "{from}");
        }
    }
}

#[test]
fn an_ambiguous_time_is_refused() {
    for time in ["2026-03-01T12:00:00", "2026-03-01 12:00", "01/02/2026", "1772366400", "1h", ""] {
        bounds("UTC", time, "2030-01-01").assert_refused("write a time with its offset");
    }
    for time in ["30s", "1772366400ms", "1772366400000s"] {
        bounds("UTC", "2026-01-01", time).assert_refused("check the unit");
    }
}

#[test]
fn a_range_is_clamped_to_the_layout_and_refused_outside_it() {
    assert_eq!(bounds("UTC", "1900-01-01", "9000-01-01").ids(), [Id::default(), Id::MAX]);
    for (from, to) in
        [("1900-01-01", "1901-01-01"), ("2020-01-01", "2025-12-31"), ("2100-01-01", "2101-01-01")]
    {
        bounds("UTC", from, to).assert_refused("runs from 2026-01-01T00:00:00.000Z until 2095");
    }
    bounds("UTC", "2026-03-02", "2026-03-01").assert_refused("--from is after --to");
}

#[test]
fn a_day_in_a_zone_is_that_whole_day_however_long() {
    for (day, first, last) in [
        ("2026-03-01[Asia/Shanghai]", "2026-02-28T16:00Z", "2026-03-01T15:59:59.999Z"),
        // Summer time makes these days 23 and 25 hours long.
        ("2026-03-29[Europe/Berlin]", "2026-03-28T23:00Z", "2026-03-29T21:59:59.999Z"),
        ("2026-10-25[Europe/Berlin]", "2026-10-24T22:00Z", "2026-10-25T22:59:59.999Z"),
    ] {
        assert_eq!(bounds("UTC", day, day).ok(), bounds("UTC", first, last).ok(), "{day}");
    }
}

#[test]
fn a_zone_that_leaves_a_doubt_is_refused() {
    for (time, cause) in [
        ("2026-03-29T02:30[Europe/Berlin]", "ambiguous"),
        ("2026-10-25T02:30[Europe/Berlin]", "ambiguous"),
        ("2026-03-01[Asia/Shangai]", "Asia/Shangai"),
        ("2026-02-30", "the calendar has no day 2026-02-30"),
        ("2026-25-03 12:00 UTC", "the calendar has no day 2026-25-03"),
        ("Wed, 1 Jul 2026 12:00:00 CEST", "write a time with its offset"),
        ("1 Jul 2026 12:00:00", "write a time with its offset"),
        ("2026-07-01 12:00:00 CST", "write a time with its offset"),
    ] {
        bounds("UTC", time, "2030-01-01").assert_refused(cause);
    }
}

#[test]
fn now_is_the_time_of_the_run() {
    let before = SystemTime::now();
    let ids = run("--layout twitter --to now --from NOW").ids();
    let during = Layout::TWITTER.bounds(before..=SystemTime::now()).unwrap();
    assert!(during.contains(&ids[0]) && during.contains(&ids[1]));
    assert_eq!(ids[1].get() - ids[0].get(), (1 << 22) - 1);
}

#[test]
fn a_missing_end_is_the_layouts() {
    assert_eq!(run("--from 2026-01-02").ok(), expected(86_400_000, (1 << 41) - 1));
    assert_eq!(run("--to 2026-01-01").ok(), expected(0, 86_399_999));
    run("").assert_refused("--from");
}

#[test]
fn the_last_day_of_the_calendar_is_a_time() {
    for to in ["9999-12-31", "9999-12-31 23:59:59 UTC", "9999-12-31[America/Los_Angeles]"] {
        assert_eq!(bounds("UTC", "2026-01-01", to).ids(), [Id::default(), Id::MAX]);
    }
}

#[test]
fn a_relative_time_counts_back_from_now() {
    for (from, hours) in [("14 days ago", 336), ("1 Week, 2 hours AGO", 170), ("3h ago", 3)] {
        let mut command = User::new().command("bounds --layout twitter --to now --from");
        let ids = without_remark(command.arg(from).current_dir("/").ran()).ids();
        assert_eq!((ids[1].get() >> 22) - (ids[0].get() >> 22), hours * 3_600_000, "{from}");
    }
    bounds("UTC", "a while ago", "now").assert_refused("14 days ago");
}

#[test]
fn it_says_which_times_the_ids_cover() {
    for (flags, first, last) in [
        (
            "--from 2026-12-28 --to 2026-12-29",
            "2026-12-28T00:00:00.000Z",
            "2026-12-29T23:59:59.999Z",
        ),
        ("--to 2026-01-02 --zone +08:00", "2026-01-01T00:00:00.000Z", "2026-01-02T15:59:59.999Z"),
        // Its ticks are whole seconds.
        (
            "--layout tencent --from 2026-05-01T10:00:00.7Z --to 2026-05-01T10:00:01.2Z",
            "2026-05-01T10:00:00.000Z",
            "2026-05-01T10:00:01.999Z",
        ),
    ] {
        let ran = User::new().run(&format!("bounds {flags}"));
        assert_eq!(
            ran.err,
            format!("snowmint: these IDs cover {first} to {last}, both included\n")
        );
        assert_eq!(ran.out.lines().count(), 2);
    }
}

#[test]
fn today_and_yesterday_are_whole_days_of_a_zone_that_must_be_given() {
    const HOUR_MS: u64 = 3_600_000;
    let now = || SystemClock::new().unix_ms();
    // At any time, these two zones have different dates.
    for (zone, hours) in [("Pacific/Kiritimati", 14), ("-11:00", -11)] {
        for (word, days_back) in [("Today", 0), ("yesterday", 1)] {
            let (by_flag, attached) = (format!("{word} --zone {zone}"), format!("{word}[{zone}]"));
            for time in [by_flag, attached] {
                let before = now();
                let ids = run(&format!("--layout twitter --from {time} --to {time}")).ids();
                let [first, last] =
                    [0, 1].map(|end| Layout::TWITTER.decode(ids[end]).unwrap().unix_ms());
                assert_eq!(last + 1 - first, 24 * HOUR_MS);
                assert_eq!((first / HOUR_MS).saturating_add_signed(hours) % 24, 0, "{time}");
                let shift = days_back * 24 * HOUR_MS;
                assert!(first + shift <= now() && before <= last + shift, "{time}");
            }
        }
    }
    let ran = run("--from yesterday");
    ran.assert_refused("add --zone");
    assert_eq!(ran.status, Some(2));
}
