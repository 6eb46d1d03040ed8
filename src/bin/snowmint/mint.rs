//! `snowmint mint`.

use std::{io::Write, iter, ops::Range};

use snowmint::{Generator, Layout};

use crate::{Result, format::Format, report, settings, store};

/// The most IDs held at a time. At up to 20 million a second, a millisecond's IDs fit, so the time
/// taken to print them costs none of that tick.
const BATCH: u64 = 1 << 15;

/// Print new IDs, one a line
#[derive(clap::Args)]
#[command(after_help = "\
With no node and no store, a node is leased from a directory in your state folder. That covers
one user on one host: for IDs that are unique across hosts, give each a node, or share a store.

Example:
  snowmint mint -n 3 --format base32")]
pub struct Args {
    /// How many
    #[arg(short = 'n', value_name = "N", default_value_t = 1, allow_negative_numbers = true)]
    count: u64,
    /// Mint on this node; without a store, no other live process may have it [env: SNOWMINT_NODE]
    #[arg(long, value_name = "N", conflicts_with = "nodes", allow_negative_numbers = true)]
    node: Option<String>,
    /// Lease one of these nodes, leaving out B [default: all of the layout's]
    #[arg(long, value_name = "A..B", value_parser = range, allow_hyphen_values = true)]
    nodes: Option<Range<u64>>,
    #[command(flatten)]
    store: store::Args,
    /// How to write the IDs
    #[arg(long, value_name = "F", value_enum, default_value_t, ignore_case = true)]
    format: Format,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let ids = generator(&args, layout)?;
    let printed = print(&ids, args.count, args.format, out);
    if let Err(error) = ids.close() {
        report(format_args!("the IDs are good, but the node was not given back: {error}"));
    }
    printed
}

fn generator(args: &Args, layout: &Layout) -> Result<Generator> {
    let node = match args.nodes {
        Some(_) => None,
        None => settings::node(args.node.as_deref(), layout)?,
    };
    let mut builder = Generator::builder(*layout);
    if let Some(namespace) = &args.store.namespace {
        builder = builder.namespace(namespace);
    }
    let (builder, store) = match node {
        Some(node) => (builder.node(node), args.store.place.named()?),
        None => {
            let nodes = args.nodes.clone().unwrap_or(0..layout.node_count());
            (builder.nodes(nodes), Some(args.store.place.named_or_local(layout)?))
        }
    };
    let Some(store) = store else { return Ok(builder.build()?) };
    let warning = store::new_namespace_warning(&store, args.store.namespace());
    let ids = builder.store(store).build()?;
    warning.into_iter().for_each(report);
    Ok(ids)
}

/// Writes whole lines only, so that runs that append to one file do not tear each other's.
fn print(ids: &Generator, mut left: u64, format: Format, out: &mut impl Write) -> Result {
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

fn range(text: &str) -> std::result::Result<Range<u64>, &'static str> {
    let number = |text| settings::bare(text).parse().ok();
    match text.split_once("..").and_then(|(start, end)| Some(number(start)?..number(end)?)) {
        None => Err("write two whole numbers as A..B; 0..64 is the nodes 0 to 63"),
        Some(range) if range.is_empty() => Err("A..B leaves out B, so B must be greater than A"),
        Some(range) => Ok(range),
    }
}
