//! `snowmint sql`.

mod mint;
mod word;

use std::io::Write;

use snowmint::{Id, Layout};

use crate::{Result, fields, store};

/// Print PostgreSQL functions that read and mint IDs, or the tables of a store
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  snowmint sql --layout classic | psql \"$DATABASE_URL\"
  snowmint sql --mint --node 1023 --store \"$DATABASE_URL\" | psql \"$DATABASE_URL\"
  snowmint sql --tables > migrations/snowmint.sql")]
pub struct Args {
    /// Reserve --node in the store, and add snowmint_next_id(), which mints on that node
    #[arg(long, requires = "node")]
    mint: bool,
    #[command(flatten)]
    minting: mint::Args,
    #[command(flatten)]
    store: store::Args,
    /// Print only the statements that make a store's tables, for a role that may not make them
    #[arg(long, value_name = "SERVER", num_args = 0..=1, default_missing_value = "postgres")]
    #[arg(ignore_case = true, conflicts_with_all = ["mint", "minting", "store"])]
    tables: Option<Server>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Server {
    #[value(alias = "postgresql")]
    Postgres,
    #[value(alias = "mariadb")]
    Mysql,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result {
    if let Some(server) = args.tables {
        return Ok(out.write_all(match server {
            Server::Postgres => include_bytes!("../../src/store/postgres/schema.sql"),
            Server::Mysql => include_bytes!("../../src/store/mysql/schema.sql"),
        })?);
    }
    let minting =
        args.mint.then(|| mint::reserve(&args.minting, &args.store, layout)).transpose()?;
    write_script(layout, &minting.unwrap_or_default(), out)
}

/// 294276-12-31T23:59:59.999Z, where PostgreSQL's timestamps end.
const LAST_POSTGRES_MS: u64 = 9_224_318_015_999_999;

/// Of the user's text only field names reach the SQL, and they are `[a-z0-9_]`.
///
/// Days and milliseconds are added apart, and the way back is in `numeric`, because a double
/// rounds late times. Both work on zoneless timestamps, so the session's zone plays no part.
fn write_script(layout: &Layout, minting: &str, out: &mut impl Write) -> Result {
    let (epoch, tick) = (layout.epoch_unix_ms(), layout.tick_ms());
    let shift = fields::named(layout, "time").shift;
    let last_id_by = |unix_ms| layout.bounds_unix_ms(..=unix_ms).map_or(0, |ids| ids.end().get());
    let last_id = last_id_by(u64::MAX);
    Ok(write!(
        out,
        include_str!("script.sql"),
        layout = layout,
        setup_lock = i64::from_be_bytes(*b"snowmint"),
        epoch = epoch,
        tick = tick,
        ids_per_tick = 1_u64 << shift,
        last_id = last_id,
        last_dated_id = last_id_by(LAST_POSTGRES_MS),
        past_the_end = (last_id + 1).min(Id::MAX.get()),
        unix_ms = format_args!("((id >> {shift}) * {tick} + {epoch})"),
        // Near the last timestamp, `extract` would round the microseconds up.
        moment_ms = "extract(epoch FROM date_trunc('ms', moment AT TIME ZONE 'UTC')) * 1000",
        node = node_expression(layout),
        minting = minting,
    )?)
}

fn node_expression(layout: &Layout) -> String {
    let parts = fields::of(layout).filter(fields::Field::is_node_part);
    let joined = parts.fold(None, |above: Option<String>, part| {
        let value = format!("((id >> {}) & {})", part.shift, part.max());
        Some(above.map_or(value.clone(), |above| format!("(({above} << {}) | {value})", part.bits)))
    });
    joined.unwrap_or("0".into())
}
