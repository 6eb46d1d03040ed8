//! Reads a time as people write it, and refuses one that could mean two moments.

use std::fmt;

use jiff::{
    SignedDuration, Timestamp,
    civil::{self, Date, DateTime, Time},
    fmt::{
        strtime,
        temporal::{DateTimeParser, Pieces},
    },
    tz::{AmbiguousOffset, Offset, TimeZone},
};

use super::forms;
use crate::settings::unwrapped;

/// Which millisecond a date stands for: its first or its last.
#[derive(Clone, Copy)]
pub enum Edge {
    Start,
    End,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Occurrence {
    Earlier,
    Later,
}

/// What the user has said about the times. The default knows nothing.
#[derive(Default, clap::Args)]
pub struct Reader {
    /// The zone of dates and times that name none, such as UTC, Asia/Shanghai or +08:00
    #[arg(long, value_name = "ZONE", value_parser = zone, allow_hyphen_values = true)]
    zone: Option<TimeZone>,
    /// Which moment a time means when the clocks go back and its hour comes twice [default: refuse it]
    #[arg(long, value_name = "WHICH", value_enum, ignore_case = true)]
    ambiguous: Option<Occurrence>,
    /// The unit of times that are bare numbers since 1970
    #[arg(long, value_name = "UNIT", value_parser = ["s", "ms"])]
    unit: Option<String>,
    /// A strftime pattern that every time follows, such as '%m/%d/%Y %I:%M %p'
    #[arg(long, value_name = "PATTERN", conflicts_with = "unit")]
    time_format: Option<String>,
}

pub enum TimeError {
    UnknownForm,
    NoZone,
    Abbreviation(String),
    Repeated,
    Skipped,
    NoUnit,
    WrongUnit,
    SerialDate,
    NoSuchDay(String),
    NotThePattern(jiff::Error),
    /// Such as a zone that is unknown.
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
            Self::UnknownForm | Self::NoUnit => f.write_str(FORMS),
            Self::NoZone => write!(f, "the time has no zone; {FORMS}"),
            Self::Abbreviation(name) => write!(f, "{name} can stand for several zones; {FORMS}"),
            Self::Repeated => f.write_str(
                "the time is ambiguous, as its hour comes twice when the clocks go back; write its offset",
            ),
            Self::Skipped => f.write_str(
                "the time is ambiguous, as its hour is skipped when the clocks go forward; check the zone",
            ),
            Self::WrongUnit => f.write_str(
                "a Unix time has 9 to 11 digits in s, and more in ms; check the unit, or write a date",
            ),
            Self::SerialDate => f.write_str(
                "the number looks like a serial date of a spreadsheet such as Excel; format the \
                cells as yyyy-mm-dd hh:mm:ss, and save the file again",
            ),
            Self::NoSuchDay(day) => write!(f, "the calendar has no day {day}; write YYYY-MM-DD"),
            Self::NotThePattern(error) => write!(f, "it does not fit --time-format: {error}"),
            Self::Calendar(error) => error.fmt(f),
        }
    }
}

type Result<T> = std::result::Result<T, TimeError>;

impl Reader {
    pub fn in_zone(zone: Option<TimeZone>) -> Self {
        Self { zone, ..Self::default() }
    }

    /// Milliseconds since 1970. With no zone, a date is in UTC, and a time is an error.
    pub fn read(&self, text: &str, edge: Edge) -> Result<i64> {
        let text = unwrapped(text);
        if let Some(pattern) = &self.time_format {
            return self.by_pattern(pattern, text, edge);
        }
        if let Some(unit) = self.unit.as_ref().filter(|_| whole_part(text).is_some()) {
            return unix_time(text, unit);
        }
        if let Ok(pieces) = Pieces::parse(text) {
            return self.by_pieces(&pieces, edge);
        }
        for unit in ["ms", "s"] {
            let number = text.strip_suffix(unit).map(str::trim_end);
            if let Some(number) = number.filter(|number| whole_part(number).is_some()) {
                return unix_time(number, unit);
            }
        }
        if let Ok(pieces) = Pieces::parse(&forms::with_zone_attached(text)) {
            return self.by_pieces(&pieces, edge);
        }
        self.in_other_form(text, edge)
            .or_else(|error| forms::from_mail(text).map(Timestamp::as_millisecond).ok_or(error))
    }

    fn in_other_form(&self, text: &str, edge: Edge) -> Result<i64> {
        let (iso, abbreviation) = forms::as_iso(text).ok_or_else(|| why_unread(text))?;
        let pieces = Pieces::parse(&iso).or(Err(TimeError::UnknownForm))?;
        let Some(name) = abbreviation else { return self.by_pieces(&pieces, edge) };
        // The abbreviation counts only if the user's zone had it at that time.
        let local = pieces.date().to_datetime(pieces.time().ok_or(TimeError::UnknownForm)?);
        let moment = self.zone.as_ref().and_then(|zone| {
            let moments = zone.to_ambiguous_timestamp(local);
            let mut moments = [moments.earlier(), moments.later()].into_iter().flatten();
            moments.find(|&moment| {
                zone.to_offset_info(moment).abbreviation() == name
                    && zone.to_datetime(moment) == local
            })
        });
        moment.map(Timestamp::as_millisecond).ok_or(TimeError::Abbreviation(name))
    }

    fn by_pieces(&self, pieces: &Pieces, edge: Edge) -> Result<i64> {
        let zone = match pieces.to_numeric_offset() {
            Some(offset) => Some(TimeZone::fixed(offset)),
            None => pieces.to_time_zone()?,
        };
        self.moment(pieces.date(), pieces.time(), zone, edge)
    }

    fn by_pattern(&self, pattern: &str, text: &str, edge: Edge) -> Result<i64> {
        let fields = strtime::parse(pattern, text).map_err(TimeError::NotThePattern)?;
        if let Some(time) = fields.timestamp() {
            let fraction = fields.subsec_nanosecond().unwrap_or(0) / 1_000_000;
            return Ok(time.as_millisecond() + i64::from(fraction));
        }
        let zone = match fields.offset() {
            Some(offset) => Some(TimeZone::fixed(offset)),
            None => fields.iana_time_zone().map(TimeZone::get).transpose()?,
        };
        let local = fields.to_datetime().map_err(TimeError::NotThePattern)?;
        self.moment(local.date(), fields.hour().map(|_| local.time()), zone, edge)
    }

    fn moment(
        &self,
        date: Date,
        time: Option<Time>,
        zone: Option<TimeZone>,
        edge: Edge,
    ) -> Result<i64> {
        let zone = zone.as_ref().or(self.zone.as_ref());
        let (local, choice) = match (time, edge) {
            (Some(_), _) if zone.is_none() => return Err(TimeError::NoZone),
            (Some(time), _) => (time, self.ambiguous),
            (None, Edge::Start) => (Time::MIN, Some(Occurrence::Earlier)),
            (None, Edge::End) => (Time::MAX, Some(Occurrence::Later)),
        };
        let local = date.to_datetime(local);
        let offset = match zone.map(|zone| zone.to_ambiguous_timestamp(local).offset()) {
            None => Offset::UTC,
            Some(AmbiguousOffset::Unambiguous { offset }) => offset,
            Some(AmbiguousOffset::Gap { .. }) if time.is_some() => return Err(TimeError::Skipped),
            Some(
                AmbiguousOffset::Gap { before, after } | AmbiguousOffset::Fold { before, after },
            ) => match choice.ok_or(TimeError::Repeated)? {
                Occurrence::Earlier => before,
                Occurrence::Later => after,
            },
        };
        // A `Timestamp` ends a day before the calendar does, and 9999-12-31 is a usual "never".
        const START_OF_1970: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);
        let since_1970 = local.duration_since(START_OF_1970) - offset.duration_since(Offset::UTC);
        Ok(since_1970.as_millis() as i64)
    }
}

fn why_unread(text: &str) -> TimeError {
    let looks_like_a_day = |start: &&str| start.split('-').map(str::len).eq([4, 2, 2]);
    match (text.get(..10).filter(looks_like_a_day), whole_part(text)) {
        (Some(day), _) if day.parse::<Date>().is_err() => TimeError::NoSuchDay(day.into()),
        (_, Some(days)) if is_serial_date(days) => TimeError::SerialDate,
        (_, Some(_)) => TimeError::NoUnit,
        _ => TimeError::UnknownForm,
    }
}

/// A spreadsheet counts days from 1900. These are the years 1954 to 2064.
fn is_serial_date(days: i64) -> bool {
    (20_000..60_000).contains(&days)
}

/// `None` unless the text is a positive number, perhaps with a fraction.
fn whole_part(text: &str) -> Option<i64> {
    let (whole, fraction) = text.split_once(['.', ',']).unwrap_or((text, ""));
    let is_number = !whole.starts_with('-') && fraction.bytes().all(|byte| byte.is_ascii_digit());
    whole.parse().ok().filter(|_| is_number)
}

fn unix_time(number: &str, unit: &str) -> Result<i64> {
    // From 1973 on, the two units' numbers lie apart. Clamping would hide a mix-up, or a `30s`
    // that was meant as a length of time.
    match (whole_part(number), unit) {
        (Some(100_000_000..100_000_000_000), "s") => {
            Ok(format!("{number}s").parse::<SignedDuration>()?.as_millis() as i64)
        }
        (Some(ms @ 100_000_000_000..), "ms") => Ok(ms),
        (Some(days), _) if is_serial_date(days) => Err(TimeError::SerialDate),
        _ => Err(TimeError::WrongUnit),
    }
}

/// jiff's parser would also take `UTC+8`, as a POSIX rule that means eight hours behind UTC.
pub fn zone(text: &str) -> std::result::Result<TimeZone, String> {
    let zone = match unwrapped(text) {
        offset if offset.starts_with(['+', '-']) => DateTimeParser::new().parse_time_zone(offset),
        name => TimeZone::get(name),
    };
    zone.map_err(|error| {
        format!("write a name such as Asia/Shanghai, or an offset such as +08:00: {error}")
    })
}
