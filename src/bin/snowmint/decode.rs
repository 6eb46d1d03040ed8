//! `snowmint decode`.

use std::{
    fmt::Display,
    io::{self, Read, Write},
    mem,
    process::ExitCode,
};

use serde::ser::{SerializeMap, Serializer};
use snowmint::{Id, Layout, Parts};

use crate::{
    Result,
    fields::{self, Field},
    format::Format,
    lines::{self, Line, Lines},
    report, settings, time,
};

/// How many characters of a refused text are quoted.
const QUOTED_LEN: usize = 40;

/// Show the time, node and sequence of IDs
#[derive(clap::Args)]
#[command(after_help = "\
What is no ID is reported on standard error, the rest is still decoded, and the exit status is 1.")]
pub struct Args {
    /// Print one JSON object a line instead of a table
    #[arg(long)]
    json: bool,
    /// How the IDs given are written
    #[arg(long, value_name = "F", value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// The IDs [default: standard input, one a line]
    #[arg(value_name = "ID", allow_negative_numbers = true)]
    ids: Vec<String>,
}

pub fn run(args: Args, layout: &Layout, out: &mut impl Write) -> Result<ExitCode> {
    let mut decoder = Decoder {
        layout,
        format: args.format,
        json: args.json,
        columns: columns(layout),
        has_header: false,
        status: ExitCode::SUCCESS,
        out,
    };
    for (number, text) in (1..).zip(&args.ids) {
        decoder.decode(("argument", number), text)?;
    }
    if args.ids.is_empty() {
        decoder.decode_lines(Lines::new(io::stdin().lock()))?;
    }
    Ok(decoder.status)
}

/// Where a text came from, such as `("line", 3)`.
type Place = (&'static str, u64);

struct Decoder<'a, W> {
    layout: &'a Layout,
    format: Format,
    json: bool,
    columns: Vec<Column<'a>>,
    has_header: bool,
    status: ExitCode,
    out: W,
}

impl<W: Write> Decoder<'_, W> {
    fn decode_lines(&mut self, mut lines: Lines<impl Read>) -> Result {
        for place in (1..).map(|number| ("line", number)) {
            if lines.may_wait() {
                self.out.flush()?;
            }
            match lines.read().map_err(|error| format!("cannot read standard input: {error}"))? {
                None => break,
                Some(Line::TooLong) => self.refuse(
                    place,
                    format_args!(
                        "it is longer than {} bytes; put one ID on a line",
                        lines::MAX_LEN
                    ),
                )?,
                Some(Line::Text(text)) if settings::bare(cell(&text)).is_empty() => {}
                Some(Line::Text(text)) => self.decode(place, &text)?,
            }
        }
        Ok(())
    }

    fn decode(&mut self, place: Place, text: &str) -> io::Result<()> {
        let id = match self.format.read(cell(text)) {
            Ok(id) => id,
            Err(error) => {
                let start: String = text.chars().take(QUOTED_LEN).collect();
                let more = if start.len() < text.len() { "…" } else { "" };
                return self.refuse(place, format_args!("{start:?}{more}: {error}"));
            }
        };
        match self.layout.decode(id) {
            Ok(parts) if self.json => self.print_object(id, &parts),
            Ok(parts) => self.print_row(id, &parts),
            Err(error) => self.refuse(place, format_args!("{error}; check --layout")),
        }
    }

    fn refuse(&mut self, (kind, number): Place, cause: impl Display) -> io::Result<()> {
        // So that a terminal shows the two streams in order.
        self.out.flush()?;
        report(format_args!("{kind} {number}: {cause}"));
        self.status = ExitCode::FAILURE;
        Ok(())
    }

    fn print_object(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        let mut json = serde_json::Serializer::new(&mut self.out);
        let mut object = json.serialize_map(None)?;
        object.serialize_entry("id", &format_args!("{id}"))?;
        object.serialize_entry("unix_ms", &parts.unix_ms())?;
        object.serialize_entry("time", &time::rfc3339(parts.unix_ms()))?;
        for column in &self.columns {
            object.serialize_entry(&column.name, &(column.value)(parts))?;
        }
        object.serialize_entry("base32", id.to_base32().as_str())?;
        object.serialize_entry("base62", id.to_base62().as_str())?;
        object.end()?;
        writeln!(self.out)
    }

    fn print_row(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        if !mem::replace(&mut self.has_header, true) {
            self.print_cells("id", "time", |column| column.name.clone())?;
        }
        self.print_cells(id, &time::show(parts.unix_ms()), |column| (column.value)(parts))
    }

    fn print_cells<T: Display>(
        &mut self,
        id: impl Display,
        time: &str,
        cell: impl Fn(&Column) -> T,
    ) -> io::Result<()> {
        write!(self.out, "{id:>19}  {time:24}")?;
        for column in &self.columns {
            write!(self.out, "  {:>1$}", cell(column), column.width)?;
        }
        writeln!(self.out)
    }
}

/// `text` without the separators that a list or a spreadsheet's empty columns leave after it.
fn cell(text: &str) -> &str {
    text.trim_end_matches(|c: char| c.is_whitespace() || matches!(c, ',' | ';'))
}

/// One of the numbers that follow an ID's time.
struct Column<'a> {
    name: String,
    width: usize,
    value: Box<dyn Fn(&Parts) -> u64 + 'a>,
}

impl<'a> Column<'a> {
    fn new(name: String, max: u64, value: impl Fn(&Parts) -> u64 + 'a) -> Self {
        Self { width: name.len().max(max.to_string().len()), name, value: Box::new(value) }
    }
}

fn columns(layout: &Layout) -> Vec<Column<'_>> {
    let last_node = layout.node_count() - 1;
    let mut columns = vec![Column::new("node".into(), last_node, Parts::node)];
    for part in fields::of(layout).filter(Field::is_node_part) {
        let name = match part.name {
            "node" if part.max() == last_node => continue,
            // No field's name has a dot, so this one is free.
            "id" | "unix_ms" | "node" | "base32" | "base62" => format!("node.{}", part.name),
            name => name.into(),
        };
        let value = move |parts: &Parts| parts.node_part(part.name).unwrap_or_default();
        columns.push(Column::new(name, part.max(), value));
    }
    for (name, value) in [("sequence", Parts::sequence as fn(&Parts) -> _), ("spare", Parts::spare)]
    {
        let field = fields::of(layout).find(|field| field.name == name);
        columns.extend(field.map(|field| Column::new(name.into(), field.max(), value)));
    }
    columns
}
