//! `snowmint namespaces`.

use std::io::Write;

use snowmint::{Config, store::NodeRecord};

use crate::{Result, report, store, table, time};

/// List the namespaces of a store
#[derive(clap::Args)]
#[command(after_help = "Example:
  snowmint namespaces --store postgres://db.internal/shop")]
pub struct Args {
    #[command(flatten)]
    store: store::WithoutNamespace,
}

pub fn run(args: Args, out: &mut impl Write) -> Result {
    let config = args.store.add_to(Config::new())?;
    let store = store::open(&config)?;
    let names = store.namespaces()?;
    if names.is_empty() {
        report("this store has no namespace");
        return Ok(());
    }
    let rows = names.into_iter().map(|name| {
        // One namespace that cannot be read should not hide the others.
        let [nodes, held, mark] = match store.list(&name) {
            Ok(records) => [
                records.len().to_string(),
                records.iter().filter_map(NodeRecord::holder).count().to_string(),
                records.iter().map(NodeRecord::mark_unix_ms).max().map_or("-".into(), time::show),
            ],
            Err(error) => ["?".into(), "?".into(), error.to_string()],
        };
        [name, nodes, held, mark]
    });
    Ok(table::print(["namespace", "nodes", "held", "latest mark"], &[1, 2], rows, out)?)
}
