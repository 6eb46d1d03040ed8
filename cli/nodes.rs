//! `snowmint nodes`.

use std::{io::Write, ops::Range};

use serde_json::json;
use snowmint::{Config, Layout, store::NodeRecord};

use crate::{Result, report, settings, store, table, time};

/// List who holds which node of a store, and which nodes are reserved
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  snowmint nodes --store postgres://db.internal/shop --namespace orders
  snowmint nodes --store ./ids --nodes 0..8 --json | jq .free")]
pub struct Args {
    #[command(flatten)]
    store: store::Args,
    /// List and count only the nodes from A up to B, but not B itself [default: all]
    #[arg(long, value_name = "A..B", value_parser = settings::node_or_range)]
    nodes: Option<Range<u64>>,
    /// Print one JSON object, with the counts of held, free and reserved nodes
    #[arg(long)]
    json: bool,
}

/// A namespace's nodes within a range.
struct Listing {
    /// Those that have a record, and are not reserved.
    records: Vec<NodeRecord>,
    reservations: Vec<(Range<u64>, String)>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let config = args.store.add_to(Config::new().with_layout(*layout))?;
    let (store, namespace) = (store::open(&config)?, config.namespace());
    let asked = args.nodes.unwrap_or(0..u64::MAX);
    if let Some(schema) = store.__schema()? {
        report(format_args!("reading the schema {schema:?}"));
    }
    let listing = Listing::new(store.list(namespace)?, &asked);
    if listing.records.is_empty() && listing.reservations.is_empty() {
        report(format_args!("no node has been claimed in this store's namespace {namespace:?}"));
    }
    if args.json {
        let count = store.layout_of(namespace)?.unwrap_or(*layout).node_count();
        listing.print_json(asked.end.min(count).saturating_sub(asked.start), out)
    } else {
        listing.print_tables(out)
    }
}

impl Listing {
    fn new(all: Vec<NodeRecord>, asked: &Range<u64>) -> Self {
        let mut listing = Self { records: Vec::new(), reservations: Vec::new() };
        for record in all.into_iter().filter(|record| asked.contains(&record.node())) {
            let node = record.node();
            match (record.reservation(), listing.reservations.last_mut()) {
                (None, _) => listing.records.push(record),
                (Some(reason), Some((run, same))) if run.end == node && reason == same => {
                    run.end += 1
                }
                (Some(reason), _) => listing.reservations.push((node..node + 1, reason.into())),
            }
        }
        listing
    }

    fn print_tables(&self, out: &mut impl Write) -> Result {
        let rows = self.records.iter().map(|record| {
            [
                record.node().to_string(),
                record.holder().unwrap_or("-").escape_debug().to_string(),
                time::show(record.mark_unix_ms()),
                record.expiry_unix_ms().map_or("-".into(), time::show),
            ]
        });
        if !self.records.is_empty() {
            table::print(["node", "holder", "mark", "expires"], &[0], rows, out)?;
        }
        if !self.reservations.is_empty() {
            write!(out, "{}", if self.records.is_empty() { "" } else { "\n" })?;
            let rows = self.reservations.iter().map(|(nodes, reason)| {
                [format!("{nodes:?}"), reason.replace(char::is_control, " ")]
            });
            table::print(["reserved", "reason"], &[], rows, out)?;
        }
        Ok(())
    }

    fn print_json(&self, count: u64, out: &mut impl Write) -> Result {
        let held = self.records.iter().filter_map(NodeRecord::holder).count() as u64;
        let reserved: u64 =
            self.reservations.iter().map(|(nodes, _)| nodes.end - nodes.start).sum();
        let nodes = self.records.iter().map(|record| {
            let (mark, expires) = (time::show(record.mark_unix_ms()), record.expiry_unix_ms().map(time::show));
            json!({ "node": record.node(), "holder": record.holder(), "mark": mark, "expires": expires })
        });
        let reservations = self.reservations.iter().map(
            |(nodes, reason)| json!({ "start": nodes.start, "end": nodes.end, "reason": reason }),
        );
        let listing = json!({
            "held": held,
            "free": count.saturating_sub(held + reserved),
            "reserved": reserved,
            "nodes": Vec::from_iter(nodes),
            "reservations": Vec::from_iter(reservations),
        });
        Ok(writeln!(out, "{listing}")?)
    }
}
