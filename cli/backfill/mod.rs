//! `snowmint backfill`.

mod existing;

use std::{
    error::Error,
    io::{self, Write},
    mem,
    ops::Range,
    path::PathBuf,
    process::ExitCode,
};

use snowmint::{Backfill, BackfillError, Config, Layout};

use crate::{
    Result,
    csv_file::{Column, CsvFile, Dialect},
    decode::plausible::DAY_MS,
    format,
    refusals::{Place, Refusals, quoted},
    report,
    settings::{self, unwrapped},
    time::{self, Edge, Reader, TimeError},
};

/// How far the database's clock may be ahead of this one without a warning.
const CLOCK_SKEW_MS: u64 = 60_000;

/// Add a column of IDs to a CSV file, each with the time of its row
#[derive(clap::Args)]
#[command(after_help = "\
The IDs become the first column, and the rest of each row is copied unchanged. A row that can have
no ID is reported and gets an empty cell, and the exit status is 1.

Examples:
  snowmint backfill --layout twitter --nodes 1008..1024 --column created_at orders.csv > new.csv
  mysql --batch -e 'SELECT * FROM shop.orders ORDER BY created_at' |
    snowmint backfill --nodes 1008..1024 --column created_at --zone UTC --dialect escaped --sorted")]
pub struct Args {
    /// The column of times; the first is number 1
    #[arg(long, value_name = "NAME|NUMBER")]
    column: Column,
    /// The nodes set aside for old rows, leaving out B; no generator may ever use them
    #[arg(long, value_name = "A..B", value_parser = nodes)]
    nodes: Range<u64>,
    /// A file with IDs that must not be repeated, in any column: an earlier run's output, or an
    /// export of the table
    #[arg(long, value_name = "FILE")]
    existing: Vec<PathBuf>,
    /// The name of the new column
    #[arg(long, value_name = "NAME", default_value = "snowflake_id", value_parser = name)]
    name: String,
    /// How the files keep a separator inside a cell [default: csv, stopping where that is in doubt]
    #[arg(long, value_name = "D", value_enum, ignore_case = true)]
    dialect: Option<Dialect>,
    /// The rows are in order of time, rising or falling, so any number of them needs little memory
    #[arg(long)]
    sorted: bool,
    #[command(flatten)]
    times: Reader,
    /// The CSV or TSV file [default: standard input]
    file: Option<PathBuf>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result<ExitCode> {
    let mut past = Backfill::new(*layout, args.nodes.clone())?;
    if args.sorted {
        past = past.sorted();
    }
    for path in &args.existing {
        existing::exclude(&mut past, path, layout, &args)?;
    }
    let is_time = |text: &str| args.times.read(format::unguarded(text), Edge::Start).is_ok();
    let mut file = CsvFile::open(args.file.as_deref(), Some(&args.column), args.dialect, &is_time)?;
    if file.column_named(&args.name).is_some() {
        let name = &args.name;
        return Err(format!("the file has a column {name:?} already; choose another --name").into());
    }

    let separator = [file.shape.separator];
    let (titles, header) = file.titles_and_header();
    for title in titles {
        write_line(out, &[title])?;
    }
    if let Some(header) = header {
        write_line(out, &[args.name.as_bytes(), &separator, header])?;
    }
    let mut refusals = Refusals::default();
    let mut future_times = FutureTimes::default();
    while let Some(row) = file.next_row()? {
        let id = match row.cell {
            Ok(text) => {
                let unix_ms = args.unix_ms(&text).and_then(|ms| future_times.check(ms, row.place));
                let id = match unix_ms.map(|unix_ms| past.id_at_unix_ms(unix_ms)) {
                    Ok(Err(error @ BackfillError::OutOfMemory)) => {
                        let advice = "sort the rows by time and give --sorted, with few or no --existing IDs";
                        return Err(format!("{}: {error}; {advice}", row.place).into());
                    }
                    id => id.and_then(|id| id.map_err(with_advice)),
                };
                id.map_err(|cause| format!("{}: {cause}", quoted(&text)))
            }
            Err(cause) => Err(cause),
        };
        let mut digits = itoa::Buffer::new();
        let cell = id.as_ref().map_or("", |id| digits.format(id.get()));
        write_line(out, &[cell.as_bytes(), &separator, row.bytes])?;
        if let Err(cause) = id {
            refusals.add(row.place, cause, || out.flush())?;
        }
    }
    out.flush()?;
    Ok(refusals.finish())
}

impl Args {
    fn unix_ms(&self, text: &str) -> Result<u64> {
        if format::is_missing(text) {
            return Err("the row has no time".into());
        }
        let unix_ms =
            self.times.read(format::unguarded(text), Edge::Start).map_err(|error| match error {
                TimeError::NoZone => "the time has no zone; name one, as in --zone UTC".into(),
                TimeError::NoUnit => "the number has no unit; give --unit s or --unit ms".into(),
                TimeError::Abbreviation(name) => format!(
                    "{name} can stand for several zones; give --zone a zone that had this \
                abbreviation at that time, as Europe/Berlin has CET in winter"
                ),
                TimeError::Repeated => {
                    format!("{error}, or choose with --ambiguous earlier or later")
                }
                TimeError::UnknownForm | TimeError::NoSuchDay(_) => {
                    format!("{error}, or give its pattern, as in --time-format '%m/%d/%Y %H:%M'")
                }
                _ => error.to_string(),
            })?;
        Ok(unix_ms.try_into().or(Err(BackfillError::Before1970))?)
    }
}

fn with_advice(error: BackfillError) -> Box<dyn Error> {
    match error {
        BackfillError::Field(_) => format!("{error}; check the time and --layout").into(),
        BackfillError::OutOfOrder { .. } => {
            format!("{error}; sort the rows, or leave out --sorted").into()
        }
        _ => error.into(),
    }
}

/// Watches for times in the future. An ID with one sorts after new rows, and a generator that is
/// started above it has to wait for that time.
#[derive(Default)]
struct FutureTimes {
    /// When the clock was last read.
    unix_ms: u64,
    has_warned: bool,
}

impl FutureTimes {
    fn check(&mut self, unix_ms: u64, place: Place) -> Result<u64> {
        if unix_ms > self.unix_ms {
            self.unix_ms = time::now();
        }
        let lead = unix_ms.saturating_sub(self.unix_ms);
        if lead > DAY_MS {
            return Err(
                "the time is in the future; if it stands for \"never\", give the row a real time"
                    .into(),
            );
        }
        if lead > CLOCK_SKEW_MS && !mem::replace(&mut self.has_warned, true) {
            let time = time::show(unix_ms);
            report(format_args!(
                "warning: {place}: {time} is in the future; check --zone and the clock"
            ));
        }
        Ok(unix_ms)
    }
}

fn write_line(out: &mut impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| out.write_all(piece))?;
    out.write_all(b"\n")
}

fn nodes(text: &str) -> std::result::Result<Range<u64>, String> {
    Ok(settings::set(Config::new(), "nodes", text)?.nodes().unwrap_or_default())
}

/// Such a name needs no quotes under any separator, and is no formula in a spreadsheet.
fn name(text: &str) -> std::result::Result<String, &'static str> {
    let name = unwrapped(text);
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    is_plain
        .then(|| name.into())
        .ok_or("start with a letter or _, and use only letters, digits, spaces, _, - and .")
}
