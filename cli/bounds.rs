//! `snowmint bounds`.

use std::{io::Write, sync::LazyLock};

use jiff::{Span, Timestamp, tz::TimeZone};
use snowmint::Layout;

use crate::{
    Result,
    settings::bare,
    time::{self, Edge, Reader},
};

/// Print the first and the last ID of a time range, a line each
#[derive(clap::Args)]
#[group(required = true, multiple = true)]
#[command(after_help = "\
A time has an offset (2026-03-01T12:00:00Z), a zone (2026-03-01T12:00[Asia/Shanghai]) or a unit
(1772366400s, 1772366400000ms), or is `now` or `14 days ago`. A date is that whole day, in UTC
unless it has a zone.

Examples:
  snowmint bounds --from 2026-03-01 --to 2026-03-31
  snowmint bounds --from '14 days ago'
  snowmint bounds --layout twitter --from '2019-08-04 09:00:00 UTC' --to now")]
pub struct Args {
    /// The start of the range [default: the layout's epoch]
    #[arg(long, value_name = "T", value_parser = |text: &str| read(text, Edge::Start))]
    from: Option<i64>,
    /// The end of the range, which is included [default: the layout's last tick]
    #[arg(long, value_name = "T", value_parser = |text: &str| read(text, Edge::End))]
    to: Option<i64>,
}

fn read(text: &str, edge: Edge) -> std::result::Result<i64, String> {
    /// Read once, so that a range from `now` to `now` is in order.
    static NOW: LazyLock<Timestamp> = LazyLock::new(Timestamp::now);
    let words = bare(text).to_lowercase();
    if words == "now" {
        return Ok(NOW.as_millisecond());
    }
    if words.ends_with("ago") && !words.contains('/') {
        let then = words
            .parse()
            .and_then(|span: Span| NOW.to_zoned_datetime(TimeZone::UTC).checked_add(span));
        return then
            .map(|then| then.timestamp().as_millisecond())
            .map_err(|error| format!("write a number and a unit, as in `14 days ago`: {error}"));
    }
    Reader::default().read(text, edge).map_err(|error| error.to_string())
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let (from, to) = (args.from.unwrap_or(i64::MIN), args.to.unwrap_or(i64::MAX));
    if from > to {
        return Err("--from is after --to; swap them".into());
    }
    let range = u64::try_from(to).ok().map(|to| from.try_into().unwrap_or(0)..=to);
    let ids = range.and_then(|range| layout.bounds_unix_ms(range)).ok_or_else(|| {
        let [epoch, expiry] = [layout.epoch_unix_ms(), layout.expiry_unix_ms()].map(time::show);
        format!("no ID is in that range, as the layout runs from {epoch} until {expiry}; check the times and --layout")
    })?;
    Ok(writeln!(out, "{}\n{}", ids.start(), ids.end())?)
}
