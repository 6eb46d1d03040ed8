//! Reads a time as people write it, and refuses one that could mean two moments.

use std::fmt;

use jiff::{
    Timestamp,
    civil::Date,
    fmt::{rfc2822, temporal::Pieces},
    tz::TimeZone,
};

use crate::settings::bare;

const UTC_NAMES: [&str; 4] = ["UTC", "GMT", "UT", "Z"];

/// Which millisecond a date stands for: its first or its last.
#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

pub enum TimeError {
    UnknownForm,
    NoZone,
    WrongUnit,
    NoSuchDay(String),
    /// A zone that is unknown, or a time that its zone has twice or not at all.
    Calendar(jiff::Error),
}

impl From<jiff::Error> for TimeError {
    fn from(error: jiff::Error) -> Self {
        Self::Calendar(error)
    }
}

impl fmt::Display for TimeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const FORMS: &str = "write a time with its offset (2026-03-01T12:00:00Z, \
            2026-03-01 13:00 +01:00) or its zone (2026-03-01T20:00[Asia/Shanghai]), a UTC date \
            (2026-03-01) or a Unix time with its unit (1772366400s, 1772366400000ms)";
        match self {
            Self::UnknownForm => f.write_str(FORMS),
            Self::NoZone => write!(f, "the time has no zone; {FORMS}"),
            Self::WrongUnit => f.write_str(
                "a Unix time has 9 to 11 digits in s, and more in ms; check the unit, or write a date",
            ),
            Self::NoSuchDay(day) => write!(f, "the calendar has no day {day}; write YYYY-MM-DD"),
            Self::Calendar(error) => error.fmt(f),
        }
    }
}

/// Milliseconds since 1970. `zone` is for a date or a time that names none. Without it, such a date
/// is in UTC, and such a time is an error.
pub fn read(text: &str, edge: Edge, zone: Option<&TimeZone>) -> Result<i64, TimeError> {
    let text = bare(text);
    if let Ok(time) = text.parse::<Timestamp>() {
        return Ok(time.as_millisecond());
    }
    if let Ok(pieces) = Pieces::parse(text) {
        return from_pieces(&pieces, edge, zone);
    }
    if let Some(unix_ms) = unix_time(text) {
        return unix_ms;
    }
    if let Ok(pieces) = Pieces::parse(&with_zone_attached(text)) {
        return from_pieces(&pieces, edge, zone);
    }
    with_month_name(text).map(Timestamp::as_millisecond).ok_or_else(|| why_unread(text))
}

fn why_unread(text: &str) -> TimeError {
    let looks_like_a_day = |start: &&str| start.split('-').map(str::len).eq([4, 2, 2]);
    match text.get(..10).filter(looks_like_a_day) {
        Some(day) if day.parse::<Date>().is_err() => TimeError::NoSuchDay(day.into()),
        _ => TimeError::UnknownForm,
    }
}

fn from_pieces(pieces: &Pieces, edge: Edge, zone: Option<&TimeZone>) -> Result<i64, TimeError> {
    let zone = match pieces.to_numeric_offset() {
        Some(offset) => Some(TimeZone::fixed(offset)),
        None => pieces.to_time_zone()?.or_else(|| zone.cloned()),
    };
    let date = pieces.date();
    if let Some(time) = pieces.time() {
        let moments = zone.ok_or(TimeError::NoZone)?.to_ambiguous_timestamp(date.to_datetime(time));
        return Ok(moments.unambiguous()?.as_millisecond());
    }
    let zone = zone.unwrap_or(TimeZone::UTC);
    let (day, step) = match edge {
        Edge::Start => (date, 0),
        Edge::End => (date.tomorrow()?, -1),
    };
    Ok(day.to_zoned_datetime(zone)?.timestamp().as_millisecond() + step)
}

/// `None` unless the text is a number and a unit.
fn unix_time(text: &str) -> Option<Result<i64, TimeError>> {
    let count = |unit| text.strip_suffix(unit)?.trim_end().parse().ok();
    // From 1973 on, the two units' numbers lie apart. Clamping would hide a mix-up, or a `30s`
    // that was meant as a length of time.
    match (count("s"), count("ms")) {
        (Some(seconds @ 100_000_000..100_000_000_000), _) => Some(Ok(seconds * 1000)),
        (_, Some(ms @ 100_000_000_000..)) => Some(Ok(ms)),
        (None, None) => None,
        _ => Some(Err(TimeError::WrongUnit)),
    }
}

/// Rewrites an offset or a zone that stands apart, as in `09:00 +02:00`, `09:00 UTC` and
/// `09:00 Asia/Shanghai`, in the way that jiff reads it.
fn with_zone_attached(text: &str) -> String {
    let words = text.split_whitespace().map(|word| match word.as_bytes()[0] {
        b'+' | b'-' | b'[' => word.into(),
        _ if is_utc(word) => "[UTC]".into(),
        first if first.is_ascii_alphabetic() && word.contains('/') => format!("[{word}]"),
        _ => format!(" {word}"),
    });
    words.collect::<String>().trim_start().into()
}

/// RFC 2822, as in mail and HTTP, or the form of Twitter's archives.
fn with_month_name(text: &str) -> Option<Timestamp> {
    let Ok(time) = rfc2822::parse(text) else {
        return Timestamp::strptime("%a %b %d %H:%M:%S %z %Y", text).ok();
    };
    // The RFC reads a zone that it does not know, such as CEST, as UTC.
    let zone = text.split('(').next()?.split_whitespace().next_back()?;
    let is_known = !time.offset().is_zero() || zone.starts_with(['+', '-']) || is_utc(zone);
    is_known.then(|| time.timestamp())
}

fn is_utc(word: &str) -> bool {
    UTC_NAMES.iter().any(|name| name.eq_ignore_ascii_case(word))
}
