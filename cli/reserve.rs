//! `snowmint reserve` and `snowmint unreserve`.

use std::{io::Write, ops::Range};

use snowmint::Layout;

use crate::{Result, change::Change, settings, store};

/// Set nodes aside for another writer, so that the store grants them to no generator
#[derive(clap::Args)]
#[command(after_help = "\
It shows what it would do, and changes nothing without --yes. A node with a live holder is refused.
A namespace that does not exist yet is made with --layout.

Example:
  snowmint reserve --nodes 0..4 --for 'the old billing service' --store postgres://db.internal/shop --yes")]
pub struct Reserve {
    /// The nodes from A up to B, but not B itself, or one node
    #[arg(long, value_name = "A..B", value_parser = settings::node_or_range)]
    nodes: Range<u64>,
    /// What they are for, which `snowmint nodes` shows
    #[arg(long = "for", value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    change: Change,
}

/// Give reserved nodes back to the generators
#[derive(clap::Args)]
#[command(after_help = "\
It shows what it would do, and changes nothing without --yes. Stop the other writer first.

Example:
  snowmint unreserve --nodes 0..4 --store postgres://db.internal/shop --yes")]
pub struct Unreserve {
    /// The nodes from A up to B, but not B itself, or one node
    #[arg(long, value_name = "A..B", value_parser = settings::node_or_range)]
    nodes: Range<u64>,
    #[command(flatten)]
    change: Change,
}

pub fn reserve(args: Reserve, layout: &Layout, out: &mut impl Write) -> Result {
    let (config, store) = args.change.open()?;
    store::check_new_namespace(&config)?;
    let layout = store.layout_of(config.namespace())?.unwrap_or(*layout);
    args.change
        .carry_out(store.plan_reserve(config.namespace(), layout, args.nodes, &args.reason)?, out)
}

pub fn unreserve(args: Unreserve, out: &mut impl Write) -> Result {
    let (config, store) = args.change.open()?;
    args.change.carry_out(store.plan_unreserve(config.namespace(), args.nodes)?, out)
}
