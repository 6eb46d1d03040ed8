//! `snowmint nodes`.

use std::io::Write;

use snowmint::Layout;

use crate::{Result, report, store, time};

/// List who holds which node of a store
#[derive(clap::Args)]
#[command(
    after_help = "With no store, it lists the one that `mint` uses by default for the layout."
)]
pub struct Args {
    #[command(flatten)]
    store: store::Args,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    let namespace = args.store.namespace.as_deref().unwrap_or("default");
    let records = args.store.named_or_local(layout)?.list(namespace)?;
    if records.is_empty() {
        report(format_args!("no node has been claimed in this store's namespace {namespace:?}"));
        return Ok(());
    }
    let mut rows = vec![["node", "holder", "mark", "expires"].map(String::from)];
    rows.extend(records.iter().map(|record| {
        [
            record.node().to_string(),
            record.holder().unwrap_or("-").escape_debug().to_string(),
            time::show(record.mark_unix_ms()),
            record.expiry_unix_ms().map_or("-".into(), time::show),
        ]
    }));
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let [nodes, holders, marks] = [0, 1, 2].map(width);
    for [node, holder, mark, expires] in &rows {
        writeln!(out, "{node:>nodes$}  {holder:holders$}  {mark:marks$}  {expires}")?;
    }
    Ok(())
}
