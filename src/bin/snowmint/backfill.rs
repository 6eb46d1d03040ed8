//! `snowmint backfill`.

use std::{
    io::{self, Write},
    ops::Range,
    path::{Path, PathBuf},
    process::ExitCode,
};

use jiff::tz::TimeZone;
use snowmint::{Backfill, BackfillError, Id, Layout};

use crate::{
    Result,
    csv_file::{Column, CsvFile},
    decode::rounding::Rounding,
    format::{self, Format},
    refusals::{Refusals, quoted},
    report,
    settings::bare,
    time::{self, Edge, TimeError},
};

/// Add a column of IDs to a CSV file, each with the time of its row
#[derive(clap::Args)]
#[command(after_help = "\
The IDs become the first column, and the rest of each row is copied unchanged. A row that can have
no ID is reported and gets an empty cell, and the exit status is 1.

Example:
  snowmint backfill --layout twitter --nodes 1008..1024 --column created_at orders.csv > new.csv")]
pub struct Args {
    /// The column of times; the first is number 1
    #[arg(long, value_name = "NAME|NUMBER")]
    column: Column,
    /// The nodes set aside for old rows, leaving out B; no generator may ever use them
    #[arg(long, value_name = "A..B", value_parser = nodes)]
    nodes: Range<u64>,
    /// A file whose first column has IDs that must not be repeated, such as an earlier run's output
    #[arg(long, value_name = "FILE")]
    existing: Vec<PathBuf>,
    /// The name of the new column
    #[arg(long, value_name = "NAME", default_value = "snowflake_id", value_parser = name)]
    name: String,
    /// The zone of dates and times that name none, such as UTC or Asia/Shanghai
    #[arg(long, value_name = "ZONE", value_parser = |name: &str| TimeZone::get(bare(name)))]
    zone: Option<TimeZone>,
    /// The unit of times that are bare numbers since 1970
    #[arg(long, value_name = "UNIT", value_parser = ["s", "ms"])]
    unit: Option<String>,
    /// The CSV or TSV file [default: standard input]
    file: Option<PathBuf>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result<ExitCode> {
    let mut past = Backfill::new(*layout, args.nodes.clone())?;
    for path in &args.existing {
        exclude(&mut past, path, layout, &args.nodes)?;
    }
    let is_time = |text: &str| args.unix_ms(text).is_ok();
    let mut file = CsvFile::open(args.file.as_deref(), &args.column, is_time)?;
    if file.has_column(&args.name) {
        let name = &args.name;
        return Err(format!("the file has a column {name:?} already; choose another --name").into());
    }

    let separator = [file.separator()];
    let (titles, header) = file.titles_and_header();
    for title in titles {
        write_line(out, &[title])?;
    }
    if let Some(header) = header {
        write_line(out, &[args.name.as_bytes(), &separator, header])?;
    }
    let mut refusals = Refusals::default();
    while let Some(row) = file.next_row()? {
        let id = row.cell.and_then(|text| {
            args.id_at(&mut past, &text).map_err(|cause| format!("{}: {cause}", quoted(&text)))
        });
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
    fn id_at(&self, past: &mut Backfill, text: &str) -> Result<Id> {
        let unix_ms = self.unix_ms(text)?.try_into().or(Err(BackfillError::Before1970))?;
        past.id_at_unix_ms(unix_ms).map_err(|error| match error {
            BackfillError::Field(_) => format!("{error}; check the time and --layout").into(),
            _ => error.into(),
        })
    }

    fn unix_ms(&self, text: &str) -> Result<i64> {
        let text = bare(text);
        if text.is_empty() {
            return Err("the row has no time".into());
        }
        let is_number = text.bytes().all(|byte| byte.is_ascii_digit());
        let read = |text: &str| time::read(text, Edge::Start, self.zone.as_ref());
        let unix_ms = match &self.unit {
            Some(unit) if is_number => read(&format!("{text}{unit}")),
            _ => read(text),
        };
        unix_ms.map_err(|error| match error {
            TimeError::NoZone => "the time has no zone; name one, as in --zone UTC".into(),
            TimeError::UnknownForm if is_number => {
                "the number has no unit; give --unit s or --unit ms".into()
            }
            _ => error.to_string().into(),
        })
    }
}

/// Any fault in the file stops the run, because an ID that was not read could be given out again.
fn exclude(past: &mut Backfill, path: &Path, layout: &Layout, nodes: &Range<u64>) -> Result {
    let read = |text: &str| Format::Decimal.read(text);
    let mut file = CsvFile::open(Some(path), &Column::Index(0), |text| read(text).is_ok())?;
    let separator = file.separator();
    let mut has_own_id = false;
    let mut rounding = Rounding::new(layout);
    while let Some(row) = file.next_row()? {
        // An earlier run copied the rows that it refused, with all their faults, after an empty cell.
        if row.bytes.starts_with(&[separator]) {
            continue;
        }
        let text = row.cell.map_err(|cause| format!("{}: {cause}", row.place))?;
        if format::is_blank(&text) {
            continue;
        }
        let id =
            read(&text).map_err(|error| format!("{}: {}: {error}", row.place, quoted(&text)))?;
        has_own_id |= layout.decode(id).is_ok_and(|parts| nodes.contains(&parts.node()));
        rounding.add(id);
        past.exclude([id]);
    }
    if let Some(culprit) = rounding.culprit() {
        report(format_args!(
            "warning: every ID in {} looks rounded by {culprit}, so this run may repeat the real \
            ones; export the IDs again, as text",
            path.display()
        ));
    } else if !has_own_id {
        report(format_args!(
            "warning: no ID in the first column of {} is on the nodes {nodes:?}; check the file",
            path.display()
        ));
    }
    Ok(())
}

fn write_line(out: &mut impl Write, pieces: &[&[u8]]) -> io::Result<()> {
    pieces.iter().try_for_each(|piece| out.write_all(piece))?;
    out.write_all(b"\n")
}

fn nodes(text: &str) -> std::result::Result<Range<u64>, &'static str> {
    let number = |text| bare(text).parse().ok();
    let range = text.split_once("..").and_then(|(start, end)| Some(number(start)?..number(end)?));
    range.ok_or("write two whole numbers as A..B; 1008..1024 is the nodes 1008 to 1023")
}

/// Such a name needs no quotes under any separator, and is no formula in a spreadsheet.
fn name(text: &str) -> std::result::Result<String, &'static str> {
    let name = bare(text);
    let is_plain = name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || "_-. ".contains(c));
    is_plain
        .then(|| name.into())
        .ok_or("start with a letter or _, and use only letters, digits, spaces, _, - and .")
}
