//! The `snowmint` command.

mod backfill;
mod bounds;
mod change;
mod completions;
mod csv_file;
mod decode;
mod fields;
mod format;
mod generator;
mod layout;
mod lines;
mod mint;
mod moving;
mod namespaces;
mod nodes;
mod refusals;
mod repair;
mod reserve;
mod serve;
mod settings;
mod sql;
mod store;
mod table;
mod time;

use std::{
    error::Error,
    fmt::Display,
    io::{self, BufWriter, ErrorKind, Write},
    process::ExitCode,
};

use clap::{
    Parser, Subcommand,
    error::{ContextKind, ContextValue},
};
use snowmint::Layout;

/// An `io::Error` here is always one of writing the output.
type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Mint and decode 64-bit Snowflake IDs
#[derive(Parser)]
// An image or an alias has flags of its own, which the user must be able to replace.
#[command(version, args_override_self = true)]
struct Cli {
    /// A preset's name, or a list like time=41,node=10,sequence=12,epoch=2026-01-01
    /// [env: SNOWMINT_LAYOUT] [default: classic]
    #[arg(long, global = true, value_name = "L", display_order = 100)]
    layout: Option<Layout>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Mint(mint::Args),
    Serve(serve::Args),
    Decode(decode::Args),
    Bounds(bounds::Args),
    Backfill(backfill::Args),
    Layout(layout::Args),
    Sql(sql::Args),
    Nodes(nodes::Args),
    Namespaces(namespaces::Args),
    Repair(repair::Args),
    Reserve(reserve::Reserve),
    Unreserve(reserve::Unreserve),
    Move(moving::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(|error| without_urls(error).exit());
    run(cli).unwrap_or_else(|error| {
        if let Some(usage) = error.downcast_ref::<clap::Error>() {
            usage.exit();
        }
        match error.downcast_ref::<io::Error>() {
            Some(error) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
            Some(error) => report(format_args!("cannot write the output: {error}")),
            None => report(error),
        }
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let out = &mut BufWriter::new(io::stdout().lock());
    let layout = || settings::layout(cli.layout);
    let mut status = ExitCode::SUCCESS;
    match cli.command {
        Command::Mint(args) => mint::run(args, &layout()?, out)?,
        Command::Serve(args) => serve::run(args, &layout()?)?,
        Command::Decode(args) => status = decode::run(args, &layout()?, out)?,
        Command::Bounds(args) => bounds::run(args, &layout()?, out)?,
        Command::Backfill(args) => status = backfill::run(args, &layout()?, out)?,
        Command::Layout(args) => layout::run(args, cli.layout, out)?,
        Command::Sql(args) => sql::run(args, &layout()?, out)?,
        Command::Nodes(args) => nodes::run(args, &layout()?, out)?,
        Command::Namespaces(args) => namespaces::run(args, out)?,
        Command::Repair(args) => repair::run(args, out)?,
        Command::Reserve(args) => reserve::reserve(args, &layout()?, out)?,
        Command::Unreserve(args) => reserve::unreserve(args, out)?,
        Command::Move(args) => moving::run(args, &layout()?, out)?,
        Command::Completions(args) => completions::run(args, out)?,
    }
    out.flush()?;
    Ok(status)
}

/// Writes a line to standard error. Unlike `eprintln!` it does not panic if that is closed.
fn report(message: impl Display) {
    let _ = io::stderr().write_all(format!("snowmint: {message}\n").as_bytes());
}

/// clap quotes an argument that it did not expect, and a URL that lacks its `--store` may hold a
/// password.
fn without_urls(mut error: clap::Error) -> clap::Error {
    for kind in [ContextKind::InvalidArg, ContextKind::InvalidSubcommand, ContextKind::InvalidValue]
    {
        if error.get(kind).is_some_and(|quoted| quoted.to_string().contains("://")) {
            error.insert(kind, ContextValue::String("<URL>".into()));
        }
    }
    error
}
