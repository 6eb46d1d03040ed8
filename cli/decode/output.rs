//! Decoded IDs as a table, as JSON or as CSV.
//!
//! The rows avoid `write!` and serde, which would take most of the time of `--find`.

use std::{
    io::{self, Write},
    mem,
};

use snowmint::{Id, Layout, Parts};

use crate::{
    fields::{self, Field},
    time::TimeText,
};

const ID_WIDTH: usize = 19;
const TIME_WIDTH: usize = 24;

#[derive(Clone, Copy)]
pub enum Style {
    Table,
    Json,
    Csv,
}

pub struct Output<W> {
    style: Style,
    columns: Vec<Column>,
    has_header: bool,
    time: TimeText,
    out: W,
}

impl<W: Write> Output<W> {
    pub fn new(layout: &Layout, style: Style, out: W) -> Self {
        Self { style, columns: columns(layout), has_header: false, time: TimeText::default(), out }
    }

    pub fn print(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        let is_first = !mem::replace(&mut self.has_header, true);
        match self.style {
            Style::Table => self.print_table_row(id, parts, is_first),
            Style::Json => self.print_object(id, parts),
            Style::Csv => self.print_csv_row(id, parts, is_first),
        }
    }

    /// The names of the CSV columns that follow the ID.
    pub fn csv_names(&self) -> impl Iterator<Item = &str> {
        ["unix_ms", "time"].into_iter().chain(self.columns.iter().map(|column| &*column.name))
    }

    /// Adds the cells that [`csv_names`](Self::csv_names) names to a row.
    pub fn add_csv_values(&mut self, row: &mut CsvRow, id: Id, parts: &Parts) -> csv::Result<()> {
        let mut digits = itoa::Buffer::new();
        row.write_field(digits.format(parts.unix_ms()))?;
        row.write_field(self.time.rfc3339(parts.unix_ms()).unwrap_or_default())?;
        self.columns
            .iter()
            .try_for_each(|column| row.write_field(digits.format((column.value)(id, parts))))
    }

    pub fn print_csv(&mut self, mut row: CsvRow) -> io::Result<()> {
        row.write_record(None::<&[u8]>)?;
        self.out.write_all(&row.into_inner().map_err(|error| error.into_error())?)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    fn print_table_row(&mut self, id: Id, parts: &Parts, is_first: bool) -> io::Result<()> {
        let out = &mut self.out;
        if is_first {
            write!(out, "{:>ID_WIDTH$}  {:TIME_WIDTH$}", "id", "time")?;
            for Column { name, width, .. } in &self.columns {
                write!(out, "  {name:>width$}")?;
            }
            writeln!(out)?;
        }
        write_right_aligned(out, id.get(), ID_WIDTH)?;
        out.write_all(b"  ")?;
        let time = self.time.show(parts.unix_ms());
        out.write_all(time.as_bytes())?;
        write_spaces(out, TIME_WIDTH.saturating_sub(time.len()))?;
        for column in &self.columns {
            write_right_aligned(out, (column.value)(id, parts), 2 + column.width)?;
        }
        out.write_all(b"\n")
    }

    /// Nothing here needs escaping: a field's name has only letters, digits and underscores.
    fn print_object(&mut self, id: Id, parts: &Parts) -> io::Result<()> {
        let mut write =
            |texts: &[&str]| texts.iter().try_for_each(|text| self.out.write_all(text.as_bytes()));
        let mut digits = itoa::Buffer::new();
        write(&[r#"{"id":""#, digits.format(id.get())])?;
        write(&[r#"","unix_ms":"#, digits.format(parts.unix_ms())])?;
        match self.time.rfc3339(parts.unix_ms()) {
            Some(time) => write(&[r#","time":""#, time, "\""])?,
            None => write(&[r#","time":null"#])?,
        }
        for Column { name, value, .. } in &self.columns {
            write(&[",\"", name, "\":", digits.format(value(id, parts))])?;
        }
        write(&[r#","base32":""#, id.to_base32().as_str()])?;
        write(&[r#"","base62":""#, id.to_base62().as_str(), "\"}\n"])
    }

    /// A spreadsheet would round a bare ID, so it is written as `="…"`, which stays text. The only
    /// other text of the user's is the names of fields, and none of those can start a formula.
    fn print_csv_row(&mut self, id: Id, parts: &Parts, is_first: bool) -> io::Result<()> {
        let mut row = csv_row(b',');
        if is_first {
            row.write_record(["id"].into_iter().chain(self.csv_names()))?;
        }
        row.write_field(["=\"", itoa::Buffer::new().format(id.get()), "\""].concat())?;
        self.add_csv_values(&mut row, id, parts)?;
        self.print_csv(row)
    }
}

pub type CsvRow = csv::Writer<Vec<u8>>;

pub fn csv_row(separator: u8) -> CsvRow {
    let row = Vec::with_capacity(256);
    csv::WriterBuilder::new().delimiter(separator).buffer_capacity(256).from_writer(row)
}

fn write_right_aligned(out: &mut impl Write, number: u64, width: usize) -> io::Result<()> {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    write_spaces(out, width.saturating_sub(digits.len()))?;
    out.write_all(digits.as_bytes())
}

fn write_spaces(out: &mut impl Write, count: usize) -> io::Result<()> {
    (0..count).try_for_each(|_| out.write_all(b" "))
}

type Getter = Box<dyn Fn(Id, &Parts) -> u64>;

/// One of the numbers that follow an ID's time.
struct Column {
    name: String,
    width: usize,
    value: Getter,
}

impl Column {
    fn new(name: String, max: u64, value: Getter) -> Self {
        Self { width: name.len().max(max.to_string().len()), name, value }
    }

    fn of_field(name: String, field: &Field) -> Self {
        let (shift, max) = (field.shift, field.max());
        Self::new(name, max, Box::new(move |id, _| (id.get() >> shift) & max))
    }
}

fn columns(layout: &Layout) -> Vec<Column> {
    let last_node = layout.node_count() - 1;
    let mut columns =
        vec![Column::new("node".into(), last_node, Box::new(|_, parts| parts.node()))];
    for part in fields::of(layout).filter(Field::is_node_part) {
        let name = match part.name {
            "node" if part.max() == last_node => continue,
            // No field's name has a dot, so this one is free.
            "id" | "unix_ms" | "node" | "base32" | "base62" => format!("node.{}", part.name),
            name => name.into(),
        };
        columns.push(Column::of_field(name, &part));
    }
    for name in ["sequence", "spare"] {
        let field = fields::of(layout).find(|field| field.name == name);
        columns.extend(field.map(|field| Column::of_field(name.into(), &field)));
    }
    columns
}
