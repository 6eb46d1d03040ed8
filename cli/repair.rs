//! `snowmint repair`.

use std::io::Write;

use snowmint::store::Repair;

use crate::{Result, change::Change};

/// Free a dead holder's node, reset marks that a wrong clock raised, or drop a namespace
#[derive(clap::Args)]
#[command(after_help = "\
Each repair shows what it would do and what could then repeat, and changes nothing without --yes.
Each is refused while a node that it would change has a live holder.

Example:
  snowmint repair reset --store /var/lib/orders/ids --namespace orders --yes")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Free the node of a holder that died, without waiting for its lease to expire
    #[command(
        after_help = "It first watches the holder for eight seconds, to be sure that it no longer renews.

Example:
  snowmint repair free --node 7 --store postgres://db.internal/shop --yes"
    )]
    Free {
        /// The node
        #[arg(long, value_name = "N")]
        node: u64,
        #[command(flatten)]
        change: Change,
    },
    /// Bring back marks that a wrong clock put in the future
    #[command(after_help = "Example:
  snowmint repair reset --store /var/lib/orders/ids --yes")]
    Reset {
        /// Only this node's mark [default: every mark that is more than a term ahead]
        #[arg(long, value_name = "N")]
        node: Option<u64>,
        #[command(flatten)]
        change: Change,
    },
    /// Delete a namespace, with its layout and its marks
    #[command(after_help = "Example:
  snowmint repair drop --store redis://cache.internal --namespace trial --yes")]
    Drop(Change),
}

pub fn run(args: Args, out: &mut impl Write) -> Result {
    let (repair, change) = match args.action {
        Action::Free { node, change } => (Repair::FreeNode(node), change),
        Action::Reset { node, change } => (Repair::ResetMarks(node), change),
        Action::Drop(change) => (Repair::DropNamespace, change),
    };
    let (config, store) = change.open()?;
    change.carry_out(store.plan_repair(config.namespace(), repair)?, out)
}
