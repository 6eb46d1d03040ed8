//! Rewrites the other ways of writing a time as ISO 8601, where they can mean only one thing.

use jiff::{
    Timestamp,
    fmt::{rfc2822, strtime::BrokenDownTime},
};

const UTC_NAMES: [&str; 4] = ["UTC", "GMT", "UT", "Z"];
/// Each starts with the year or names the month, so the day cannot be taken for the month.
const DATES: [&str; 10] = [
    "%Y/%m/%d",
    "%Y-%m-%d",
    "%Y.%m.%d",
    "%Y年%m月%d日",
    "%b %d %Y",
    "%d %b %Y",
    "%B %d %Y",
    "%d %B %Y",
    "%d-%b-%Y",
    "%d/%b/%Y",
];
const WEEKDAYS: [&str; 3] = ["", "%a ", "%A "];
/// The first that fits is taken, so none comes before a longer one that starts like it.
const TIMES: [&str; 4] = ["%I:%M:%S%.f %p", "%H:%M:%S%.f", "%I:%M %p", "%H:%M"];

/// Rewrites an offset or a zone that stands apart, as in `09:00 +02:00`, `09:00 UTC` and
/// `09:00 Asia/Shanghai`, in the way that jiff reads it.
pub fn with_zone_attached(text: &str) -> String {
    let words = text.split_whitespace().map(|word| match word.as_bytes()[0] {
        b'+' | b'-' | b'[' => word.into(),
        _ if is_utc(word) => "[UTC]".into(),
        first if first.is_ascii_alphabetic() && word.contains('/') => format!("[{word}]"),
        _ => format!(" {word}"),
    });
    words.collect::<String>().trim_start().into()
}

/// A date and perhaps a time of day, as people, JavaScript or Java write them. The second text is
/// a zone's abbreviation, if nothing else gives the zone.
pub fn as_iso(text: &str) -> Option<(String, Option<String>)> {
    // JavaScript adds the zone's name in brackets. A comma before a space is only punctuation.
    let text = text.split_once(" (").filter(|_| text.ends_with(')')).map_or(text, |(time, _)| time);
    let mut words: Vec<_> =
        text.split_whitespace().map(|word| word.trim_end_matches(',')).collect();
    // Java, C and Twitter put the year last.
    if let [_, _, _, time, .., year] = words[..]
        && time.contains(':')
        && year.len() == 4
        && year.starts_with(|c: char| c.is_ascii_digit())
    {
        words[3..].rotate_right(1);
    }
    let text = words.join(" ");

    let mut patterns =
        WEEKDAYS.iter().flat_map(|day| DATES.iter().map(move |date| [*day, date].concat()));
    let (date, rest) = patterns.find_map(|pattern| {
        let (fields, rest) = prefix(&pattern, &text)?;
        // `%Y` would also take the first number of 01/02/03.
        let is_whole = fields.year()? >= 1000 && !rest.starts_with(|c: char| c.is_ascii_digit());
        Some((fields.to_date().ok().filter(|_| is_whole)?, rest))
    })?;
    let clock = rest.trim_start_matches([' ', 'T', ':']).trim_start_matches("at ");
    let (start, zone) = match TIMES.iter().find_map(|pattern| prefix(pattern, clock)) {
        Some((time, zone)) => (date.to_datetime(time.to_time().ok()?).to_string(), zone.trim()),
        None => (date.to_string(), rest.trim()),
    };
    let is_abbreviation = (2..=5).contains(&zone.len())
        && zone.bytes().all(|byte| byte.is_ascii_uppercase())
        && !matches!(zone, "AM" | "PM");
    if is_abbreviation && !is_utc(zone) {
        return Some((start, Some(zone.into())));
    }
    let offset = zone.strip_prefix("GMT").or(zone.strip_prefix("UTC"));
    let zone = offset.filter(|offset| offset.starts_with(['+', '-'])).unwrap_or(zone);
    // What is left must be a zone. A number here could be taken for an hour.
    let is_zone = !zone.starts_with(|c: char| c.is_ascii_digit());
    is_zone.then(|| (with_zone_attached(&format!("{start} {zone}")), None))
}

fn prefix<'a>(pattern: &str, text: &'a str) -> Option<(BrokenDownTime, &'a str)> {
    let (fields, len) = BrokenDownTime::parse_prefix(pattern, text).ok()?;
    Some((fields, text.get(len..)?))
}

/// RFC 2822, as in mail, which defines the North American abbreviations.
pub fn from_mail(text: &str) -> Option<Timestamp> {
    let time = rfc2822::parse(text).ok()?;
    // The RFC reads a zone that it does not know, such as CEST, as UTC.
    let zone = text.split('(').next()?.split_whitespace().next_back()?;
    let is_known = !time.offset().is_zero() || zone.starts_with(['+', '-']) || is_utc(zone);
    is_known.then(|| time.timestamp())
}

fn is_utc(word: &str) -> bool {
    UTC_NAMES.iter().any(|name| name.eq_ignore_ascii_case(word))
}
