use snowmint::Id;

use crate::{Ran, Run, User};

fn bounds(zone: &str, from: &str, to: &str) -> Ran {
    User::new().command("bounds").args(["--from", from, "--to", to]).env("TZ", zone).ran()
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
