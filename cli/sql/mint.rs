//! `snowmint sql --mint`: reserves a node, and writes the function that mints on it.

use std::{thread, time::Duration};

use snowmint::{
    Config, Layout,
    clock::{Clock, SystemClock},
};

use super::word::{Word, tick_at};
use crate::{Result, fields, report, store, time};

/// `unreserve` starts generators at least this far ahead of the clock. The function's lead never
/// grows, so if it starts with no more than this, they start above all of its IDs.
const GREATEST_LEAD_MS: u64 = 30_000;

const LONGEST_WAIT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
#[group(id = "minting", multiple = true, requires = "mint")]
pub struct Args {
    /// The node to reserve and mint on; each database needs its own
    #[arg(long, value_name = "N")]
    node: Option<u64>,
    /// The reason for the reservation: the name of the one database that gets the node [default: snowmint_next_id()]
    #[arg(long = "for", value_name = "TEXT")]
    reason: Option<String>,
    /// Start each tick at a random sequence, so that `id % shards` is even
    #[arg(long)]
    spread: bool,
}

/// Returns the SQL, once the node is reserved.
pub fn reserve(args: &Args, named: &store::Args, layout: &Layout) -> Result<String> {
    let node = args.node.ok_or("--mint needs --node")?;
    if layout.expiry_unix_ms() <= SystemClock::new().unix_ms() {
        return Err(format!("the layout expired at {}", time::show(layout.expiry_unix_ms())).into());
    }
    let config = named.add_to(Config::new().with_layout(*layout))?;
    let store = store::open(&config)?;
    store::check_new_namespace(&config)?;
    let (namespace, reason) =
        (config.namespace(), args.reason.as_deref().unwrap_or("snowmint_next_id()"));
    let plan = store.plan_reserve(namespace, *layout, node..node.saturating_add(1), reason)?;
    // With the default reason, nothing tells which database an earlier reservation was made for.
    let is_ours = !plan.is_empty() || args.reason.is_some();
    if !plan.is_empty() {
        plan.to_string().lines().for_each(report);
        plan.apply()?;
    } else if is_ours {
        report(format_args!("node {node} is reserved already; this SQL is only for {reason:?}"));
    }
    let record = store
        .list(namespace)?
        .into_iter()
        .find(|it| it.node() == node && it.reservation().is_some());
    let mark_unix_ms = record.ok_or("the reservation is gone again")?.mark_unix_ms();
    wait_out_a_long_lead(layout, node, mark_unix_ms)?;
    Ok(functions(layout, node, tick_at(layout, mark_unix_ms), args.spread, is_ours))
}

fn wait_out_a_long_lead(layout: &Layout, node: u64, mark_unix_ms: u64) -> Result {
    let whole_ticks_ms = GREATEST_LEAD_MS - GREATEST_LEAD_MS % layout.tick_ms();
    let ready = mark_unix_ms.saturating_sub(whole_ticks_ms);
    let wait = Duration::from_millis(ready.saturating_sub(SystemClock::new().unix_ms()));
    if wait.is_zero() {
        return Ok(());
    }
    let cause = format!("IDs on node {node} must be later than {}", time::show(mark_unix_ms));
    if wait > LONGEST_WAIT {
        let ready = time::show(ready);
        return Err(format!(
            "{cause}, which is too far ahead; run this again after {ready}, or unreserve the node and choose another"
        )
        .into());
    }
    report(format_args!("{cause}; waiting {wait:.1?} for the clock"));
    thread::sleep(wait);
    Ok(())
}

/// Generators may have minted on the node up to `used_tick`. Unless the node `is_ours`, the SQL
/// works only in a schema that mints already.
fn functions(layout: &Layout, node: u64, used_tick: u64, spread: bool, is_ours: bool) -> String {
    let (word, tick_ms) = (Word::new(layout, node), layout.tick_ms());
    let Word { origin, shift, base_tick, last_tick, last_sequence, .. } = word;
    let used_tick = used_tick.max(base_tick);
    let base_ms = layout.epoch_unix_ms() + base_tick * tick_ms;
    // The end of a word's tick is `(word >> shift) * tick_ms` and this.
    let end_ms = i128::from(base_ms) + i128::from(1 - (origin >> shift)) * i128::from(tick_ms);
    // Only the lower half, so that every tick keeps room for at least half of its IDs.
    let random = format!("floor(random() * {})::bigint", last_sequence / 2 + 1);
    let (least_word, last_word) = word.limits();
    format!(
        include_str!("next_id.sql"),
        layout = layout,
        node = node,
        is_ours = is_ours,
        id = word.id,
        is_id = word.is_id(),
        origin = format_args!("({origin})"),
        shift = shift,
        tick_span = 1_u64 << shift,
        least_gap = 1_u64 << (shift - 1),
        least_word = least_word,
        last_word = last_word,
        start = word.full(used_tick - base_tick),
        full = word.full(0),
        first_sequence = if spread { &random } else { "0" },
        clock = format_args!(
            "(floor(date_part('epoch', clock_timestamp()) * 1000)::bigint - {base_ms}) / {tick_ms}"
        ),
        end_of_tick_ms = format_args!("(word >> {shift}) * {tick_ms} + {end_ms}"),
        used_tick = used_tick,
        base_tick = base_tick,
        last_tick = last_tick,
        expiry = time::show(base_ms + (last_tick + 1) * tick_ms),
        sequence_bits = fields::named(layout, "sequence").bits,
        last_sequence = last_sequence,
        lock = i32::from_be_bytes(*b"snow"),
    )
}
