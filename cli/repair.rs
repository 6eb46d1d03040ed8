//! `snowmint repair`.

use std::io::Write;

use snowmint::store::Repair;

use crate::{Result, plan::Target};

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
        target: Target,
    },
    /// Bring back marks that a wrong clock put in the future
    #[command(after_help = "Example:
  snowmint repair reset --store /var/lib/orders/ids --yes")]
    Reset {
        /// Only this node's mark [default: every mark that is more than a term ahead]
        #[arg(long, value_name = "N")]
        node: Option<u64>,
        #[command(flatten)]
        target: Target,
    },
    /// Delete a namespace, with its layout and its marks
    #[command(after_help = "Example:
  snowmint repair drop --store redis://cache.internal --namespace trial --yes")]
    Drop(Target),
}

pub fn run(args: Args, out: &mut impl Write) -> Result {
    let (repair, target) = match args.action {
        Action::Free { node, target } => (Repair::FreeNode(node), target),
        Action::Reset { node, target } => (Repair::ResetMarks(node), target),
        Action::Drop(target) => (Repair::DropNamespace, target),
    };
    let (config, store) = target.open()?;
    target.carry_out(store.plan_repair(config.namespace(), repair)?, out)
}
