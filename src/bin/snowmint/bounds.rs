//! `snowmint bounds`.

use std::io::Write;

use snowmint::Layout;

use crate::{Result, time};

/// Print the first and the last ID of a time range, a line each
#[derive(clap::Args)]
#[command(after_help = "\
A time has an offset (2026-03-01T12:00:00Z) or a unit (1772366400s, 1772366400000ms).
A date (2026-03-01) is that whole day in UTC.")]
pub struct Args {
    /// The start of the range
    #[arg(long, value_name = "T", value_parser = time::start)]
    from: i64,
    /// The end of the range, which is included
    #[arg(long, value_name = "T", value_parser = time::end)]
    to: i64,
}

pub fn run(Args { from, to }: Args, layout: &Layout, out: &mut impl Write) -> Result {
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
