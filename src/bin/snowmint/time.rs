//! Times as the command reads and prints them. The host's time zone plays no part.

use jiff::Timestamp;

use crate::settings::bare;

const FORMS: &str = "write a time with its offset (2026-03-01T12:00:00Z, 2026-03-01T13:00+01:00), \
    a UTC date (2026-03-01) or a Unix time with its unit (1772366400s, 1772366400000ms)";

/// RFC 3339 in UTC, of a fixed width. `None` after the year 9999.
pub fn rfc3339(unix_ms: u64) -> Option<String> {
    let time = Timestamp::from_millisecond(unix_ms.try_into().ok()?).ok()?;
    Some(format!("{time:.3}"))
}

/// Any time, in a form that [`start`] reads.
pub fn show(unix_ms: u64) -> String {
    rfc3339(unix_ms).unwrap_or_else(|| format!("{unix_ms}ms"))
}

/// Milliseconds since 1970, taking a date's first.
pub fn start(text: &str) -> Result<i64, &'static str> {
    unix_ms(text, "00:00")
}

/// Milliseconds since 1970, taking a date's last.
pub fn end(text: &str) -> Result<i64, &'static str> {
    unix_ms(text, "23:59:59.999")
}

fn unix_ms(text: &str, time_of_day: &str) -> Result<i64, &'static str> {
    let text = bare(text);
    if let Ok(time) = text.parse().or_else(|_| format!("{text}T{time_of_day}Z").parse()) {
        return Ok(Timestamp::as_millisecond(time));
    }
    let count = |unit| text.strip_suffix(unit)?.trim_end().parse().ok();
    // From 1973 on, the two units' numbers lie apart. Clamping would hide a mix-up, or a `30s`
    // that was meant as a length of time.
    match (count("s"), count("ms")) {
        (Some(seconds @ 100_000_000..100_000_000_000), _) => Ok(seconds * 1000),
        (_, Some(ms @ 100_000_000_000..)) => Ok(ms),
        (None, None) => Err(FORMS),
        _ => Err(
            "a Unix time has 9 to 11 digits in s, and more in ms; check the unit, or write a date",
        ),
    }
}
