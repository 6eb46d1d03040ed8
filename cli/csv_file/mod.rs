//! One column of a CSV or TSV file, as a spreadsheet or a database saved it.

mod dialect;
mod doubt;
mod shape;
mod source;
mod width;

use std::{
    borrow::Cow,
    fmt,
    fs::File,
    io::{self, BufReader, Cursor, Read},
    path::Path,
    str::FromStr,
};

use csv::ByteRecord;

pub use self::dialect::Dialect;
use self::{shape::Shape, source::Source, width::RowAbove};
use crate::{
    Result, format, lines,
    refusals::{Place, quoted},
    settings::unwrapped,
};

/// How many bytes are looked at to find the separator and the header.
const SAMPLE_LEN: u64 = 1 << 20;

const NAME_THE_DIALECT: &str = "if a database wrote the file, say how with --dialect \
    (csv, escaped-csv, escaped or plain; see --help), or export it as CSV";

/// Recognises what the column should hold, which tells data from a title or a header.
type IsValue<'a> = &'a dyn Fn(&str) -> bool;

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
        match (unwrapped(text), unwrapped(text).parse::<usize>()) {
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
    /// With none, the file is read as CSV for as long as it can be read in no other way.
    dialect: Option<Dialect>,
    is_value: IsValue<'a>,
    reader: csv::Reader<Source>,
    record: ByteRecord,
    above: RowAbove,
    pub shape: Shape,
    header: Option<ByteRecord>,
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
    file: &'a CsvFile<'a>,
}

impl Row<'_> {
    /// The text of every cell, without quotes or escapes.
    pub fn cells(&self) -> impl Iterator<Item = Cow<'_, [u8]>> {
        self.file.unescaped(&self.file.record)
    }
}

impl<'a> CsvFile<'a> {
    /// Opens a file, or else standard input, and reads up to its first row of data. With no
    /// `column`, it takes the one that has the most values.
    pub fn open(
        path: Option<&'a Path>,
        column: Option<&Column>,
        dialect: Option<Dialect>,
        is_value: IsValue<'a>,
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
        let read_as = dialect.unwrap_or(Dialect::Csv);
        let shape = Shape::find(&sample, column, read_as, is_value)
            .map_err(|cause| format!("{}: {cause}", name(path)))?;

        let input = BufReader::new(Cursor::new(sample).chain(input));
        let reader = read_as.parser(shape.separator, Source::new(input, read_as, shape.separator));
        let (record, above, top_rows) = Default::default();
        let mut file =
            Self { path, dialect, is_value, reader, record, above, shape, header: None, top_rows };
        while file.top_rows.len() < file.shape.top_rows && file.read_record()? {
            file.top_rows.push(file.reader.get_ref().row().into());
        }
        file.header = file.shape.header.is_some().then(|| file.record.clone());
        Ok(file)
    }

    /// The header's cells, as [`Row::cells`] gives a row's.
    pub fn names(&self) -> Option<impl Iterator<Item = Cow<'_, [u8]>>> {
        self.header.as_ref().map(|header| self.unescaped(header))
    }

    /// The rows above the header, and the header, as they stand in the file.
    pub fn titles_and_header(&self) -> (&[Vec<u8>], Option<&[u8]>) {
        match self.top_rows.split_last() {
            Some((header, titles)) if self.shape.header.is_some() => (titles, Some(header)),
            _ => (&self.top_rows, None),
        }
    }

    /// The place of the column with this name, from 0.
    pub fn column_named(&self, name: &str) -> Option<usize> {
        self.shape.header.as_ref()?.iter().position(|cell| shape::is_same_name(cell, name))
    }

    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        if !self.read_record()? {
            return Ok(None);
        }
        let (shape, record, source) = (&self.shape, &self.record, self.reader.get_ref());
        let (place, bytes) = (Place::Line(self.path, source.row_line), source.row());
        let above = self.above;
        self.above = above.followed_by(record, bytes);
        let cell = match record.get(shape.index) {
            Some(_) if width::is_shifted(shape, self.dialect, record, above, self.is_value) => {
                let (others, width) = match &shape.header {
                    Some(header) => ("the header has", header.len()),
                    None => ("other rows have", shape.width),
                };
                Err(format!("the row has {} cells and {others} {width}", record.len()))
            }
            Some(cell) => Ok(String::from_utf8_lossy(cell)),
            None => Err(format!("the row ends before column {}", shape.index + 1)),
        };
        let cell = cell.map_err(|fault| {
            let separator = char::from(shape.separator);
            format!("{fault}, as when a cell holds {separator:?} or a line break and is not quoted; {NAME_THE_DIALECT}")
        });
        Ok(Some(Row { place, bytes, cell, file: self }))
    }

    fn unescaped<'r>(&self, record: &'r ByteRecord) -> impl Iterator<Item = Cow<'r, [u8]>> {
        let dialect = self.dialect.unwrap_or(Dialect::Csv);
        record.iter().map(move |cell| dialect.unescape(self.shape.separator, cell))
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
            let place = Place::Line(self.path, source.row_line);
            let may_be_in_doubt = doubt::is_possible(source.row());
            let cause = if source.is_cut_short {
                let limit = source::MAX_ROW_LEN >> 20;
                format!("a quote is never closed, or the row is over {limit} MiB")
            } else if may_be_in_doubt
                && self.dialect.is_none_or(|dialect| dialect == Dialect::Csv)
                && doubt::has_stray_quote(&self.record, source.row())
            {
                "a quote is never closed, or one inside its cell is not doubled".into()
            } else if is_empty(&self.record) {
                continue;
            } else if may_be_in_doubt
                && self.dialect.is_none()
                && let Some(cause) =
                    doubt::second_reading(&self.shape, &self.record, source.row(), self.is_value)
            {
                format!("the file can be read in two ways, because {cause}")
            } else {
                return Ok(true);
            };
            return Err(format!("{place}: {cause}; {NAME_THE_DIALECT}").into());
        }
    }
}

/// The count that `psql` prints below a table, such as `(2 rows)`, is taken for an empty row.
fn is_empty(record: &ByteRecord) -> bool {
    let after_count = || {
        let text = str::from_utf8(record.get(0)?.strip_prefix(b"(")?).ok()?;
        let (count, rest) = text.trim_end().split_once(' ')?;
        count.parse::<u64>().is_ok().then_some(rest)
    };
    record.iter().all(is_blank)
        || record.len() == 1 && matches!(after_count(), Some("row)" | "rows)"))
}

fn is_blank(cell: &[u8]) -> bool {
    !cell.first().is_some_and(u8::is_ascii_alphanumeric)
        && format::is_blank(&String::from_utf8_lossy(cell))
}

fn is_missing(cell: &[u8]) -> bool {
    format::is_missing(&String::from_utf8_lossy(cell))
}

fn name(path: Option<&Path>) -> String {
    path.map_or("standard input".into(), |path| path.display().to_string())
}

fn unreadable(path: Option<&Path>, error: impl fmt::Display) -> String {
    format!("cannot read {}: {error}", name(path))
}
