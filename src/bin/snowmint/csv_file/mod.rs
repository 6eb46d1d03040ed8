//! One column of a CSV or TSV file, as a spreadsheet or a database saved it.

mod shape;
mod source;

use std::{
    borrow::Cow,
    fmt,
    fs::File,
    io::{self, BufReader, Cursor, Read},
    path::Path,
    str::FromStr,
};

use csv::ByteRecord;

use self::{shape::Shape, source::Source};
use crate::{
    Result, format, lines,
    refusals::{Place, quoted},
    settings::bare,
};

/// How many bytes are looked at to find the separator and the header.
const SAMPLE_LEN: u64 = 1 << 20;

/// The column that the user asked for.
#[derive(Clone)]
pub enum Column {
    Name(String),
    /// Counted from 0.
    Index(usize),
}

impl FromStr for Column {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        match (bare(text), bare(text).parse::<usize>()) {
            ("", _) | (_, Ok(0)) => Err("give a column's name, or its number counted from 1"),
            (_, Ok(number)) => Ok(Self::Index(number - 1)),
            (name, Err(_)) => Ok(Self::Name(name.into())),
        }
    }
}

impl fmt::Display for Column {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => f.write_str(&quoted(name)),
            Self::Index(index) => write!(f, "{}", index + 1),
        }
    }
}

pub struct CsvFile<'a> {
    path: Option<&'a Path>,
    reader: csv::Reader<Source>,
    record: ByteRecord,
    shape: Shape,
    /// The rows above the data, as they stand in the file. The header, if any, is the last.
    top_rows: Vec<Vec<u8>>,
}

/// A row of data that is not empty.
pub struct Row<'a> {
    pub place: Place<'a>,
    /// The row as it stands in the file, without its line end.
    pub bytes: &'a [u8],
    /// The text in the column, or why the row has none that can be trusted.
    pub cell: std::result::Result<Cow<'a, str>, String>,
}

impl<'a> CsvFile<'a> {
    /// Opens a file, or else standard input, and reads up to its first row of data. `is_value`
    /// recognises what the column should hold, which tells data from a title or a header.
    pub fn open(
        path: Option<&'a Path>,
        column: &Column,
        is_value: impl Fn(&str) -> bool,
    ) -> Result<Self> {
        let input: Box<dyn Read> = match path {
            Some(path) => {
                Box::new(File::open(path).map_err(|error| unreadable(Some(path), error))?)
            }
            None => Box::new(io::stdin()),
        };
        let (mut input, mut sample) = (lines::as_utf8(input), Vec::new());
        let sampled = input.by_ref().take(SAMPLE_LEN).read_to_end(&mut sample);
        sampled.map_err(|error| unreadable(path, error))?;
        let shape = Shape::find(&sample, column, &is_value)
            .map_err(|cause| format!("{}: {cause}", name(path)))?;

        let source = Source::new(BufReader::new(Cursor::new(sample).chain(input)));
        let reader = parser(shape.separator, source);
        let mut file =
            Self { path, reader, record: ByteRecord::new(), shape, top_rows: Vec::new() };
        while file.top_rows.len() < file.shape.top_rows && file.read_record()? {
            file.top_rows.push(file.reader.get_ref().row().into());
        }
        Ok(file)
    }

    pub fn separator(&self) -> u8 {
        self.shape.separator
    }

    /// The rows above the header, and the header, as they stand in the file.
    pub fn titles_and_header(&self) -> (&[Vec<u8>], Option<&[u8]>) {
        match self.top_rows.split_last() {
            Some((header, titles)) if self.shape.header.is_some() => (titles, Some(header)),
            _ => (&self.top_rows, None),
        }
    }

    pub fn has_column(&self, name: &str) -> bool {
        self.shape.header.iter().flatten().any(|cell| shape::is_same_name(cell, name))
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        if !self.read_record()? {
            return Ok(None);
        }
        let (record, source) = (&self.record, self.reader.get_ref());
        let names = self.shape.header.as_ref().map_or(usize::MAX, Vec::len);
        let cell = match record.get(self.shape.index) {
            // A separator that should have been quoted moves the cells after it to other columns.
            Some(_) if !record.iter().skip(names).all(is_blank) => Err(format!(
                "the row has {} cells and the header has {names}; quote a cell that holds {:?}",
                record.len(),
                char::from(self.shape.separator)
            )),
            Some(cell) => Ok(String::from_utf8_lossy(cell)),
            None => Err(format!("the row ends before column {}", self.shape.index + 1)),
        };
        let place = Place::Line(self.path, source.row_line());
        Ok(Some(Row { place, bytes: source.row(), cell }))
    }

    /// Reads the next row that is not empty, and says whether there was one.
    fn read_record(&mut self) -> Result<bool> {
        loop {
            self.reader.get_mut().start_row();
            let read = self.reader.read_byte_record(&mut self.record);
            if !read.map_err(|error| unreadable(self.path, error))? {
                return Ok(false);
            }
            let source = self.reader.get_ref();
            let place = Place::Line(self.path, source.row_line());
            if source.is_cut_short() {
                let limit = source::MAX_ROW_LEN >> 20;
                let cause = format!("a quote is never closed, or the row is over {limit} MiB");
                return Err(format!("{place}: {cause}").into());
            }
            if has_stray_quote(&self.record, source.row()) {
                let cause = "a quote is never closed, or one inside its cell is not doubled; \
                    export the file as CSV with quoting";
                return Err(format!("{place}: {cause}").into());
            }
            if !self.record.iter().all(is_blank) {
                return Ok(true);
            }
        }
    }
}

fn parser<R: Read>(separator: u8, input: R) -> csv::Reader<R> {
    csv::ReaderBuilder::new()
        .delimiter(separator)
        .has_headers(false)
        .flexible(true)
        .from_reader(input)
}

/// Whether a cell runs over several lines without being properly quoted. The parser lets any later
/// quote close a stray one, which turns all the rows between the two into one cell.
fn has_stray_quote(record: &ByteRecord, row: &[u8]) -> bool {
    let has_line_end = |bytes: &[u8]| bytes.iter().any(lines::is_line_end);
    if !has_line_end(row) {
        return false;
    }
    let row = String::from_utf8_lossy(row);
    let mut cells = record.iter().filter(|cell| has_line_end(cell));
    let after_cells = cells.try_fold(&*row, |rest, cell| {
        let properly_quoted = format!("\"{}\"", String::from_utf8_lossy(cell).replace('"', "\"\""));
        rest.split_once(&properly_quoted).map(|(_, after)| after)
    });
    after_cells.is_none()
}

fn is_blank(cell: &[u8]) -> bool {
    format::is_blank(&String::from_utf8_lossy(cell))
}

fn name(path: Option<&Path>) -> String {
    path.map_or("standard input".into(), |path| path.display().to_string())
}

fn unreadable(path: Option<&Path>, error: impl fmt::Display) -> String {
    format!("cannot read {}: {error}", name(path))
}
