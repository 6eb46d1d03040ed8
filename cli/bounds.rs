//! `snowmint bounds`.

use std::io::Write;

use clap::error::ErrorKind;
use jiff::{Span, Timestamp, tz::TimeZone};
use snowmint::{Id, Layout};

use crate::{
    Result, report,
    settings::unwrapped,
    time::{self, Edge, Reader},
};

/// Print the first and the last ID of a time range, a line each
#[derive(clap::Args)]
#[command(after_help = "\
A time has an offset (2026-03-01T12:00:00Z), a zone (2026-03-01T12:00[Asia/Shanghai]) or a unit
(1772366400s, 1772366400000ms), or is `now` or `14 days ago`. A date is that whole day, in UTC
unless you give a zone. `today` and `yesterday` need one. Standard error says which times the IDs cover.

Examples:
  snowmint bounds --from 2026-03-01 --to 2026-03-31
  snowmint bounds --from yesterday --to yesterday --zone Europe/Berlin
  snowmint bounds --layout twitter --from '2019-08-04 09:00:00 UTC' --to now")]
pub struct Args {
    /// The start of the range [default: the layout's epoch]
    #[arg(long, value_name = "T", required_unless_present = "to")]
    from: Option<String>,
    /// The end of the range, which is included [default: the layout's last tick]
    #[arg(long, value_name = "T")]
    to: Option<String>,
    /// The zone of dates and times that name none, such as UTC, Asia/Shanghai or +08:00
    #[arg(long, value_name = "ZONE", value_parser = time::zone, allow_hyphen_values = true)]
    zone: Option<TimeZone>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    // Read once, so that a range from `now` to `now` is in order.
    let now = Timestamp::now();
    let read = |flag: &str, text: Option<&str>, edge| {
        text.map(|text| read(text, edge, args.zone.as_ref(), now)).transpose().map_err(|cause| {
            clap::Error::raw(
                ErrorKind::ValueValidation,
                format!("invalid value for {flag}: {cause}\n"),
            )
        })
    };
    let from = read("--from", args.from.as_deref(), Edge::Start)?.unwrap_or(i64::MIN);
    let to = read("--to", args.to.as_deref(), Edge::End)?.unwrap_or(i64::MAX);
    if from > to {
        return Err("--from is after --to; swap them".into());
    }
    let range = u64::try_from(to).ok().map(|to| from.try_into().unwrap_or(0)..=to);
    let ids = range.and_then(|range| layout.bounds_unix_ms(range)).ok_or_else(|| {
        let [epoch, expiry] = [layout.epoch_unix_ms(), layout.expiry_unix_ms()].map(time::show);
        format!("no ID is in that range, as the layout runs from {epoch} until {expiry}; check the times and --layout")
    })?;
    writeln!(out, "{}\n{}", ids.start(), ids.end())?;
    out.flush()?;
    // Scripts read exactly two lines of output.
    let tick_start = |id: &Id| layout.decode(*id).map(|parts| parts.unix_ms());
    let [first, last] =
        [tick_start(ids.start())?, tick_start(ids.end())? + layout.tick_ms() - 1].map(time::show);
    report(format_args!("these IDs cover {first} to {last}, both included"));
    Ok(())
}

/// Milliseconds since 1970.
fn read(text: &str, edge: Edge, zone: Option<&TimeZone>, now: Timestamp) -> Result<i64> {
    let words = unwrapped(text).to_lowercase();
    if words == "now" {
        return Ok(now.as_millisecond());
    }
    for (word, days_back) in [("today", 0), ("yesterday", 1)] {
        let Some(rest) = words.strip_prefix(word) else { continue };
        // A zone can follow the word, as it can a date.
        let zone = match rest.trim().trim_matches(['[', ']']) {
            "" => {
                zone.cloned().ok_or("the day depends on the zone; add --zone, as in --zone UTC")?
            }
            own => time::zone(own)?,
        };
        let day = zone.to_datetime(now).date().checked_sub(Span::new().days(days_back))?;
        return read(&day.to_string(), edge, Some(&zone), now);
    }
    // A zone's name can end in the same way, as America/Chicago does.
    if words.ends_with("ago") && !words.contains('/') {
        let now = now.to_zoned_datetime(zone.cloned().unwrap_or(TimeZone::UTC));
        let then = words.parse().and_then(|span: Span| now.checked_add(span));
        let advice = |error| format!("write a number and a unit, as in `14 days ago`: {error}");
        return Ok(then.map_err(advice)?.timestamp().as_millisecond());
    }
    Ok(Reader::in_zone(zone.cloned()).read(text, edge).map_err(|error| error.to_string())?)
}
