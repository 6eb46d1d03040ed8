//! `snowmint mint`.

use std::{io::Write, iter};

use snowmint::{Generator, Layout, clock::AnyClock};

use crate::{Result, format::Format, generator, report};

/// The most IDs held at a time. At up to 20 million a second, a millisecond's IDs fit, so the time
/// taken to print them costs none of that tick.
const BATCH: u64 = 1 << 15;

/// Print new IDs, one a line
#[derive(clap::Args)]
#[command(after_help = "\
It needs a store, or a --node that no other process has. A directory covers one host; for IDs that
are unique across hosts, give them all the URL of one server.

Examples:
  snowmint mint --store ./ids -n 3 --format base32
  snowmint mint --store postgres://ids@db.internal/shop --namespace orders")]
pub struct Args {
    /// How many
    #[arg(short = 'n', value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    count: u64,
    /// How to write the IDs
    #[arg(long, value_name = "F", value_enum, default_value_t, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    generator: generator::Args,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let ids = generator::build(args.generator.config(layout)?)?;
    let printed = print(&ids, args.count, args.format, out);
    if let Err(error) = ids.close() {
        report(format_args!("the IDs are good, but the node was not given back: {error}"));
    }
    printed
}

/// Writes whole lines only, so that runs that append to one file do not tear each other's.
fn print(ids: &Generator<AnyClock>, mut left: u64, format: Format, out: &mut impl Write) -> Result {
    let mut text = Vec::new();
    while left > 0 {
        let first = ids.next_id()?;
        // A refusal is met again by the next `next_id`, which waits or reports it.
        let rest = ids.try_reserve_up_to((left.min(BATCH) - 1) as usize).into_iter().flatten();
        text.clear();
        for id in iter::once(first).chain(rest) {
            format.write_line(id, &mut text)?;
            left -= 1;
        }
        out.write_all(&text)?;
        out.flush()?;
    }
    Ok(())
}
