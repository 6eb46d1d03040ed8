//! `snowmint decode`.

mod find;
mod keep;
pub mod output;
pub mod plausible;
pub mod rounding;
mod scan;
mod warnings;

use std::{
    fmt::Display,
    io::{self, Read, Write},
    path::Path,
    process::ExitCode,
};

use snowmint::{Id, IdError, Layout, Parts};

use self::{
    keep::Sheet,
    output::{Output, Style},
    warnings::Warnings,
};
use crate::{
    Result,
    csv_file::{Column, CsvFile, Dialect},
    format::{self, Format},
    lines::{self, Line, Lines},
    refusals::{Place, Refusals, quoted},
    report,
};

/// Show the time, node and sequence of IDs
#[derive(clap::Args)]
#[command(after_help = "\
Text that is not an ID is reported on standard error, the rest is still decoded, and the exit
status is 1. A warning that the times look wrong leaves the exit status at 0.

Examples:
  snowmint decode --layout discord 175928847299117063
  snowmint decode --find --json < app.log
  snowmint decode --layout twitter --column 'tweet id' --csv tweets.csv
  snowmint decode --column order_id --keep-columns orders.csv > dated.csv")]
pub struct Args {
    /// Decode every decimal ID in any text, such as a log, JSON or a link
    #[arg(long, conflicts_with = "column")]
    find: bool,
    /// Read this column of a CSV or TSV file; the first is number 1
    #[arg(long, value_name = "NAME|NUMBER")]
    column: Option<Column>,
    /// How the file keeps a separator inside a cell [default: csv, stopping where that is in doubt]
    #[arg(long, value_name = "D", value_enum, ignore_case = true, requires = "column")]
    dialect: Option<Dialect>,
    /// Print the file's rows for a spreadsheet, with the decoded values as further columns
    #[arg(long, requires = "column", conflicts_with = "json")]
    keep_columns: bool,
    /// Print one JSON object a line instead of a table
    #[arg(long)]
    json: bool,
    /// Print CSV for a spreadsheet instead of a table
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// How the IDs given are written
    #[arg(long, value_name = "F", value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// The IDs; with --find, text to search; with --column, files [default: standard input]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    inputs: Vec<String>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result<ExitCode> {
    let style = match (args.json, args.csv) {
        (true, _) => Style::Json,
        (_, true) => Style::Csv,
        _ => Style::Table,
    };
    let mut decoder = Decoder {
        layout,
        format: args.format,
        output: Output::new(layout, style, out),
        warnings: Warnings::new(layout),
        refusals: Refusals::default(),
    };
    match (&args.column, &args.inputs[..]) {
        (None, texts) if args.find => find::run(texts, &mut decoder)?,
        (None, []) => decoder.decode_lines(Lines::new(io::stdin().lock()))?,
        (None, texts) => {
            for (number, text) in (1..).zip(texts) {
                decoder.decode(Place::Argument(number), text)?;
            }
        }
        (Some(_), [_, _, ..]) if args.keep_columns => {
            return Err("--keep-columns takes one file at a time".into());
        }
        (Some(column), []) => decoder.decode_column(None, column, &args)?,
        (Some(column), paths) => {
            for path in paths {
                decoder.decode_column(Some(path.as_ref()), column, &args)?;
            }
        }
    }
    decoder.warn(Warnings::at_the_end)?;
    decoder.output.flush()?;
    Ok(decoder.refusals.finish())
}

struct Decoder<'a, W> {
    layout: &'a Layout,
    format: Format,
    output: Output<W>,
    warnings: Warnings,
    refusals: Refusals,
}

impl<W: Write> Decoder<'_, W> {
    fn decode_lines(&mut self, mut lines: Lines<impl Read>) -> Result {
        for place in (1..).map(|number| Place::Line(None, number)) {
            if lines.may_wait() {
                self.output.flush()?;
            }
            match lines.read().map_err(|error| format!("cannot read standard input: {error}"))? {
                None => break,
                Some(Line::TooLong) => self.refuse(
                    place,
                    format_args!(
                        "it is longer than {} bytes; put one ID on a line, or use --find",
                        lines::MAX_LEN
                    ),
                )?,
                Some(Line::Text(text)) if format::is_missing(without_empty_cells(&text)) => {}
                Some(Line::Text(text)) => self.decode(place, &text)?,
            }
        }
        Ok(())
    }

    fn decode_column(&mut self, path: Option<&Path>, column: &Column, args: &Args) -> Result {
        let is_id = |text: &str| args.format.read_cell(text).is_ok();
        let mut file = CsvFile::open(path, Some(column), args.dialect, &is_id)?;
        let sheet = args.keep_columns.then(|| Sheet::start(&file, &mut self.output));
        let sheet = sheet.transpose()?;
        let (mut has_row, mut has_value) = (false, false);
        while let Some(row) = file.next_row()? {
            let decoded = match &row.cell {
                Ok(text) if format::is_missing(text) => None,
                Ok(text) => Some(self.read(text, |_, error| error.to_string())),
                Err(cause) => Some(Err(cause.clone())),
            };
            has_row = true;
            has_value |= decoded.is_some();
            if let Some(sheet) = &sheet {
                let decoded = decoded.as_ref().and_then(|decoded| decoded.as_ref().ok());
                sheet.print(&row, decoded, &mut self.output)?;
            }
            match decoded {
                Some(Ok((id, parts))) if sheet.is_some() => self.check(id, &parts)?,
                Some(Ok((id, parts))) => self.print(id, &parts)?,
                Some(Err(cause)) => self.refuse(row.place, cause)?,
                None => {}
            }
        }
        if has_row && !has_value {
            return Err(format!("column {column} is empty in every row").into());
        }
        Ok(())
    }

    /// Decodes a whole line or argument.
    fn decode(&mut self, place: Place, text: &str) -> io::Result<()> {
        match self.read(text, advice) {
            Ok((id, parts)) => self.print(id, &parts),
            Err(cause) => self.refuse(place, cause),
        }
    }

    /// `explain` words the reason why a text is not an ID.
    fn read(
        &self,
        text: &str,
        explain: fn(&str, IdError) -> String,
    ) -> std::result::Result<(Id, Parts), String> {
        let value = without_empty_cells(text);
        let id = self.format.read_cell(value);
        let id = id.map_err(|error| format!("{}: {}", quoted(text), explain(value, error)))?;
        Ok((id, self.layout.decode(id).map_err(|error| format!("{error}; check --layout"))?))
    }

    fn print(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        self.output.print(id, parts)?;
        self.check(id, parts)
    }

    fn check(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        self.warn(|warnings| warnings.check(id, parts.unix_ms()))
    }

    fn warn(&mut self, check: impl FnOnce(&mut Warnings) -> Option<String>) -> io::Result<()> {
        if let Some(warning) = check(&mut self.warnings) {
            self.output.flush()?;
            report(format_args!("warning: {warning}"));
        }
        Ok(())
    }

    fn refuse(&mut self, place: Place, cause: impl Display) -> io::Result<()> {
        self.refusals.add(place, cause, || self.output.flush())
    }
}

/// `text` without the separators that a list or a spreadsheet's empty columns leave after it.
fn without_empty_cells(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, ',' | ';'))
}

/// Why a whole line or argument is not an ID, and the flag that would read it.
fn advice(text: &str, error: IdError) -> String {
    const ROW: &str = "it looks like a row of a table, so use --column or --find";
    /// Fewer digits in a row are more likely a date or a count than an ID.
    const LONG_NUMBER: usize = 12;

    let has_cells = text.trim().contains([',', ';', '\t', '|']);
    let has_long_number = text.split(|c: char| !c.is_ascii_digit()).any(|n| n.len() >= LONG_NUMBER);
    match error {
        // Many languages write a comma for the decimal point, but a spreadsheet that rounds an ID
        // also writes an exponent.
        IdError::Float if has_cells && !text.contains(['e', 'E']) => ROW.into(),
        IdError::Float | IdError::Negative | IdError::TooLarge => error.to_string(),
        _ if has_cells => format!("{error}; {ROW}"),
        IdError::Character { radix: 10, .. } | IdError::TooLong if has_long_number => {
            format!("{error}; to decode the IDs within a link or other text, use --find")
        }
        _ if text.contains("://") => format!("{error}; it looks like a link, so use --find"),
        _ => error.to_string(),
    }
}
