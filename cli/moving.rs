//! `snowmint move`.

use std::{io::Write, ops::Range, path::PathBuf};

use snowmint::{Config, Layout};

use crate::{Result, change::Change, settings, store};

/// Move a namespace's nodes to another store, while generators run
#[derive(clap::Args)]
#[command(after_help = "\
It shows what it would do, and changes nothing without --yes. Nodes that have a holder stay. It exits
with 0 only when all that was asked for has moved, and is safe to stop and to run again.

Move some free nodes, deploy the new URL, and then move the rest.

Example:
  snowmint move --store redis://cache.internal --to postgres://db.internal/shop --nodes 512..1024 --yes")]
pub struct Args {
    /// The new store; name it in the same way each time
    #[arg(long, value_name = "DIR|URL")]
    to: PathBuf,
    /// A file that holds the new store's password
    #[arg(long, value_name = "FILE", allow_hyphen_values = true)]
    to_password_file: Option<String>,
    /// The nodes from A up to B, but not B itself, or one node [default: all]
    #[arg(long, value_name = "A..B", value_parser = settings::node_or_range)]
    nodes: Option<Range<u64>>,
    #[command(flatten)]
    change: Change,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let (config, old) = args.change.open()?;
    let mut to = args.change.with_tls(store::set(Config::new(), &args.to)?)?;
    if let Some(file) = &args.to_password_file {
        to = to.set("password_file", file)?;
    }
    let new = store::open(&to)?;
    let count = old.layout_of(config.namespace())?.unwrap_or(*layout).node_count();
    args.change
        .carry_out(old.plan_move(config.namespace(), &new, args.nodes.unwrap_or(0..count))?, out)
}
