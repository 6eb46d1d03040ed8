//! `snowmint sql --mint`: reserves a node, and writes the function that mints on it.

use snowmint::{Config, Layout};

use crate::{Result, fields, report, store, time};

/// A full tick never puts the word further ahead than this, or than two ticks.
const LONGEST_WAIT_MS: u64 = 250;

#[derive(clap::Args)]
#[group(id = "minting", multiple = true, requires = "mint")]
pub struct Args {
    /// The node to reserve and mint on; each database needs its own
    #[arg(long, value_name = "N")]
    node: Option<u64>,
    /// The reason for the reservation, such as the database's name [default: snowmint_next_id()]
    #[arg(long = "for", value_name = "TEXT")]
    reason: Option<String>,
}

/// Returns the SQL, once the node is reserved.
pub fn reserve(args: &Args, named: &store::Args, layout: &Layout) -> Result<String> {
    let node = args.node.ok_or("--mint needs --node")?;
    let config = named.add_to(Config::new().with_layout(*layout))?;
    config.check_spelling()?;
    let store = config.open_store()?.ok_or("--mint needs --store, to reserve the node there")?;
    let (namespace, reason) =
        (config.namespace(), args.reason.as_deref().unwrap_or("snowmint_next_id()"));
    let plan = store.plan_reserve(namespace, *layout, node..node.saturating_add(1), reason)?;
    if plan.is_empty() {
        report(format_args!(
            "warning: node {node} was reserved already, so run this SQL only in the database that has that node"
        ));
    } else {
        plan.to_string().lines().for_each(report);
        plan.apply()?;
    }
    let record = store
        .list(namespace)?
        .into_iter()
        .find(|it| it.node() == node && it.reservation().is_some());
    Ok(function(layout, node, record.ok_or("the reservation is gone again")?.mark_unix_ms()))
}

/// Generators may have minted on the node up to the tick of `mark_unix_ms`.
fn function(layout: &Layout, node: u64, mark_unix_ms: u64) -> String {
    let (epoch, tick_ms) = (layout.epoch_unix_ms(), layout.tick_ms());
    let field =
        |name| fields::of(layout).find(|field| field.name == name).expect("every layout has it");
    let (time, sequence) = (field("time"), field("sequence"));
    let parts = Vec::from_iter(fields::of(layout).filter(fields::Field::is_node_part));
    let place = |(bits, left): (u64, u64), part: &fields::Field| {
        (bits | (left & part.max()) << part.shift, left >> part.bits)
    };
    let expiry = time::show(layout.expiry_unix_ms());
    format!(
        include_str!("next_id.sql"),
        layout = layout,
        node = node,
        node_bits = parts.iter().rev().fold((0, node), place).0,
        clock = format_args!(
            "(floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - {epoch}) / {tick_ms}"
        ),
        first_tick = (mark_unix_ms - epoch) / tick_ms + 1,
        last_tick = time.max(),
        expired = format_args!("the layout of snowmint_next_id() expired at {expiry}"),
        time_shift = time.shift,
        sequence_bits = sequence.bits,
        sequence_shift = sequence.shift,
        last_sequence = sequence.max(),
        longest_wait = (LONGEST_WAIT_MS / tick_ms).max(2),
        setup_lock = i64::from_be_bytes(*b"snowmint"),
        lock = i64::from_be_bytes(*b"snowword"),
    )
}
