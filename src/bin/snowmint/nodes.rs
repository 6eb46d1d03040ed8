//! `snowmint nodes`.

use std::io::Write;

use snowmint::{Config, Layout};

use crate::{Result, report, settings, store, table, time};

/// List who holds which node of a store
#[derive(clap::Args)]
#[command(
    after_help = "With no store, it lists the one that `mint` uses by default for the layout.

Example:
  snowmint nodes --store postgres://db.internal/shop --namespace orders"
)]
pub struct Args {
    #[command(flatten)]
    store: store::Args,
}

pub fn run(mut args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    args.store.accept_doubtful_directory();
    let config = args.store.add_to(Config::new().with_layout(*layout))?;
    settings::warn_of_misspelling(&config);
    let namespace = config.namespace();
    let records = store::named_or_local(&config)?.list(namespace)?;
    if records.is_empty() {
        report(format_args!("no node has been claimed in this store's namespace {namespace:?}"));
        return Ok(());
    }
    let rows = records.iter().map(|record| {
        [
            record.node().to_string(),
            record.holder().unwrap_or("-").escape_debug().to_string(),
            time::show(record.mark_unix_ms()),
            record.expiry_unix_ms().map_or("-".into(), time::show),
        ]
    });
    Ok(table::print(["node", "holder", "mark", "expires"], &[0], rows, out)?)
}
