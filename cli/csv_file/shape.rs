//! Finds a file's separator and header from its first rows.
//!
//! Each separator is tried, with each row that could be the header. The reading that finds the most
//! values in the column wins.

use std::cmp::Reverse;

use super::{Column, Dialect, IsValue, NAME_THE_DIALECT, is_empty};
use crate::{format, refusals::quoted, settings::unwrapped};

/// Of two that do equally well, the later wins.
const SEPARATORS: [u8; 4] = [b'|', b',', b';', b'\t'];
/// How many rows are looked at.
const SAMPLE_ROWS: usize = 200;
/// How many columns are tried when none is asked for.
const MAX_TRIED: usize = 200;
/// How many columns an error lists.
const MAX_LISTED: usize = 50;
/// What databases and data tools write in place of a value.
const PLACEHOLDERS: [&str; 15] = [
    "NULL",
    "\\N",
    "None",
    "nil",
    "undefined",
    "NA",
    "N/A",
    "#N/A",
    "#VALUE!",
    "NaN",
    "NaT",
    "infinity",
    "-infinity",
    "Invalid Date",
    "unknown",
];
/// A cell with more digits than this holds an ID or a time, and is not a column's name.
const MAX_NAME_DIGITS: usize = 9;

type Cells = Vec<String>;

pub struct Shape {
    pub separator: u8,
    /// The column's place in a row, from 0.
    pub index: usize,
    /// How many rows that are not empty stand above the data, with the header.
    pub top_rows: usize,
    pub header: Option<Cells>,
    /// How many cells a row should have.
    pub width: usize,
    /// False if the width comes only from rows with a backslash, which may be split wrongly.
    pub is_width_sure: bool,
}

impl Shape {
    pub fn find(
        start: &[u8],
        column: Option<&Column>,
        dialect: Dialect,
        is_value: IsValue,
    ) -> Result<Self, String> {
        let samples = SEPARATORS.map(|separator| Sample::new(start, dialect, separator));
        let readings = samples.iter().flat_map(|sample| {
            let with_index = |index| sample.shape_with_index(index, is_value);
            let shapes = match column {
                Some(Column::Name(name)) => sample.shapes_with_name(name),
                Some(Column::Index(index)) => Vec::from_iter(with_index(*index)),
                None => (0..MAX_TRIED).map_while(with_index).collect(),
            };
            shapes.into_iter().map(move |shape| (sample.score(&shape, is_value), shape))
        });
        let best = readings.max_by_key(|(score, _)| *score);
        if start.contains(&0) && best.as_ref().is_none_or(|(score, _)| score.values == 0) {
            return Err("it is not CSV text; save it as CSV in UTF-8".into());
        }
        let (_, shape) = best.ok_or_else(|| missing(column, &samples))?;
        if let (Some(column @ Column::Name(name)), Some(header)) = (column, &shape.header)
            && header.iter().filter(|cell| is_same_name(cell, name)).count() > 1
        {
            let columns = list(header);
            return Err(format!("several columns are named {column}; give a number: {columns}"));
        }
        Ok(shape)
    }
}

/// How well a shape fits the file. The fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Score {
    values: usize,
    /// Commas are common within cells, as in `1,5`, so they count for less than the other separators.
    is_split_without_commas: bool,
    columns: usize,
    /// A file of one column shows no separator, and is taken to be CSV.
    is_one_column_csv: bool,
}

/// The first rows that are not empty, split at one separator.
struct Sample {
    separator: u8,
    rows: Vec<Cells>,
}

impl Sample {
    fn new(start: &[u8], dialect: Dialect, separator: u8) -> Self {
        let mut start = start.to_vec();
        dialect.hide_escapes(separator, &mut start, &mut false);
        let records = dialect.parser(separator, &*start).into_byte_records().map_while(Result::ok);
        let rows = records
            .filter(|record| !is_empty(record))
            .map(|record| record.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect());
        Self { separator, rows: rows.take(SAMPLE_ROWS).collect() }
    }

    fn shape_below(&self, header_row: usize, index: usize) -> Shape {
        let (header, top_rows) = (self.rows[header_row].clone(), header_row + 1);
        let is_width_sure = !header.concat().contains('\\');
        // Some programs end every row but the header with a separator.
        let width = self.rows[top_rows..].iter().map(Vec::len).min().unwrap_or(0).max(header.len());
        Shape {
            separator: self.separator,
            index,
            top_rows,
            header: Some(header),
            width,
            is_width_sure,
        }
    }

    /// One for each row that has the name, but none for a header that is repeated below some data,
    /// as in files that were joined.
    fn shapes_with_name(&self, name: &str) -> Vec<Shape> {
        let shape = |(number, row): (usize, &Cells)| {
            Some(self.shape_below(number, row.iter().position(|cell| is_same_name(cell, name))?))
        };
        let is_new =
            |&(number, row): &(usize, &Cells)| !self.rows[..number.saturating_sub(1)].contains(row);
        self.rows.iter().enumerate().filter(is_new).filter_map(shape).collect()
    }

    /// With no name to look for, the header is a row above the first value that has a name
    /// in the column. `None` if no row has the column.
    fn shape_with_index(&self, index: usize, is_value: IsValue) -> Option<Shape> {
        let has = |row: &Cells, test: IsValue| row.get(index).is_some_and(|cell| test(cell));
        let first_value = self.rows.iter().position(|row| has(row, is_value));
        // With no value in sight, the first row that has the column stands in for one.
        let first = first_value.or_else(|| self.rows.iter().position(|row| row.len() > index))?;
        let above = &self.rows[..first + usize::from(first_value.is_none())];
        let data = &self.rows[first];

        let below = self.rows.get(above.len()).map_or(&[][..], |row| row);
        let could_be_header = |row: &Cells| {
            has(row, &could_be_name) && fits(data, row.len()) && !is_like_data(row, below, index)
        };
        let candidates = (0..above.len()).filter(|&number| could_be_header(&above[number]));
        let header = candidates
            .reduce(|best, next| if is_title_of(&above[best], &above[next]) { next } else { best });
        if let Some(header) = header {
            return Some(self.shape_below(header, index));
        }
        let is_title = |row: &&Cells| row.len() < data.len() && is_word(&row[0]);
        let top_rows = above.iter().take_while(is_title).count();
        let widths = self.rows[top_rows..].iter().map(Vec::len).filter(|&width| width > index);
        let rows_with = |width| widths.clone().filter(|&other| other == width).count();
        let width = widths.clone().max_by_key(|&width| (rows_with(width), Reverse(width)))?;
        let is_width_sure =
            self.rows.iter().any(|row| row.len() == width && !row.concat().contains('\\'));
        Some(Shape {
            separator: self.separator,
            index,
            top_rows,
            header: None,
            width,
            is_width_sure,
        })
    }

    fn score(&self, shape: &Shape, is_value: IsValue) -> Score {
        let data = &self.rows[shape.top_rows..];
        let names = shape.header.as_ref().map_or(usize::MAX, Vec::len);
        let cells =
            data.iter().filter(|row| fits(row, names)).filter_map(|row| row.get(shape.index));
        let columns = shape.header.as_ref().or(data.first()).map_or(0, |row| filled(row));
        Score {
            values: cells.filter(|cell| is_value(cell)).count(),
            is_split_without_commas: columns > 1 && self.separator != b',',
            columns,
            is_one_column_csv: columns == 1 && self.separator == b',',
        }
    }
}

/// Ignores case, quotes around a name, and how its words are spaced.
pub fn is_same_name(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|name| unwrapped(format::unguarded(name)).to_lowercase());
    one.split_whitespace().eq(other.split_whitespace())
}

/// Whether a cell is text, and not a value, however damaged.
fn is_word(cell: &str) -> bool {
    cell.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_alphabetic)
}

/// A row of data that is taken for the header is lost without a report, so this leaves out the
/// words that data is known to hold.
fn could_be_name(cell: &str) -> bool {
    is_word(cell)
        && cell.bytes().filter(u8::is_ascii_digit).count() <= MAX_NAME_DIGITS
        && !PLACEHOLDERS.iter().any(|word| is_same_name(cell, word))
}

/// Whether a row with a word in the column at `index` is data all the same, by its other cells:
/// one is a number or is like the cell `below` it, and none is a name above a number.
fn is_like_data(row: &[String], below: &[String], index: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let others = (0..row.len()).filter(|&other| other != index && !format::is_blank(&row[other]));
    let mut pairs = others.map(|other| (&*row[other], below.get(other).map_or("", |cell| cell)));
    let is_data = |(cell, below): (&str, &str)| {
        format::is_missing(cell)
            || cell.contains(is_digit) && !could_be_name(cell)
            || cell.contains(is_digit) == below.contains(is_digit)
                && cell.replace(is_digit, "") == below.replace(is_digit, "")
    };
    let is_name = |(cell, below): (&str, &str)| {
        could_be_name(cell) && below.contains(is_digit) && !is_word(below)
    };
    pairs.clone().any(is_data) && !pairs.any(is_name)
}

/// Whether `upper` is a title and `lower` the header. If not, `upper` is the header and `lower` is
/// data with a word in the column.
fn is_title_of(upper: &[String], lower: &[String]) -> bool {
    let has_only_names = lower.iter().all(|cell| is_word(cell) || format::is_blank(cell));
    has_only_names && (filled(upper) == 1 || filled(upper) < filled(lower))
}

fn filled(row: &[String]) -> usize {
    row.iter().filter(|cell| !format::is_blank(cell)).count()
}

/// Whether a row has nothing beyond a header with this many names.
fn fits(row: &[String], names: usize) -> bool {
    filled(row.get(names..).unwrap_or_default()) == 0
}

/// Lists the likeliest header: the first of the fullest rows, under the separator that splits the
/// most rows.
fn missing(column: Option<&Column>, samples: &[Sample]) -> String {
    let split_rows = |sample: &&Sample| {
        let cells = sample.rows.iter().map(Vec::len);
        (cells.clone().filter(|&len| len > 1).count(), cells.sum::<usize>())
    };
    let rows = samples.iter().max_by_key(split_rows).into_iter().flat_map(|sample| &sample.rows);
    match column.zip(rows.rev().max_by_key(|row| filled(row))) {
        Some((column, header)) if header.concat().contains('\n') => {
            let columns = list(header);
            format!(
                "there is no column {column} among {columns}; a quote may have joined rows, so {NAME_THE_DIALECT}"
            )
        }
        Some((column, header)) => {
            format!("there is no column {column}; the columns are {}", list(header))
        }
        None => "it is empty".into(),
    }
}

fn list(header: &[String]) -> String {
    let names = (1..).zip(header).map(|(number, name)| format!("{number} {}", quoted(name)));
    let more = (header.len() > MAX_LISTED).then(|| "…".into());
    names.take(MAX_LISTED).chain(more).collect::<Vec<_>>().join(", ")
}
