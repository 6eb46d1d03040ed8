//! Signs that a row which was read as CSV was written in another dialect.

use csv::ByteRecord;

use super::{Dialect, IsValue, is_blank, is_missing, shape::Shape};
use crate::{lines, settings::unwrapped};

/// The dialects differ only about quotes and backslashes, so a row with neither raises no doubt.
pub fn is_possible(row: &[u8]) -> bool {
    // With no early exit, it compares many bytes at a time.
    row.iter().fold(false, |found, &byte| found | (byte == b'"') | (byte == b'\\'))
}

/// Why the row can also be read in another dialect, with another result.
pub fn second_reading(
    shape: &Shape,
    record: &ByteRecord,
    row: &[u8],
    is_value: IsValue,
) -> Option<&'static str> {
    let escapes =
        |byte: u8| row.contains(&b'\\') && row.windows(2).any(|pair| pair == [b'\\', byte]);
    let differs_in = |dialect| has_other_cell(dialect, shape, record, row, is_value);
    if row.contains(&b'\n') && is_several_rows(shape, row, is_value) {
        Some("a quote either starts a cell of several lines, or is text in one of several rows")
    } else if escapes(b'"') && differs_in(Dialect::EscapedCsv)
        || escapes(shape.separator) && differs_in(Dialect::Escaped)
    {
        Some("a backslash either escapes the character after it, or is text")
    } else if has_rare_separator(shape) && record.len() < shape.width && differs_in(Dialect::Plain)
    {
        Some("a quote either starts a cell that holds a separator, or is text")
    } else {
        None
    }
}

/// Whether at least two of the lines could be rows by themselves, if quotes were only text.
fn is_several_rows(shape: &Shape, row: &[u8], is_value: IsValue) -> bool {
    let could_be_row = |line: &&[u8]| {
        let cells = split(line, shape.separator, Dialect::Plain);
        let is_full = cells.len() >= shape.width.max(2) && !cells.iter().all(|cell| is_blank(cell));
        is_full
            && (cells.len() == shape.width && has_rare_separator(shape)
                || is_value(&String::from_utf8_lossy(cells[shape.index])))
    };
    row.split(|&byte| byte == b'\n').filter(could_be_row).count() > 1
}

/// Whether the row is a proper one in `dialect` too, with another cell in the column.
fn has_other_cell(
    dialect: Dialect,
    shape: &Shape,
    record: &ByteRecord,
    row: &[u8],
    is_value: IsValue,
) -> bool {
    let mut row = row.to_vec();
    dialect.hide_escapes(shape.separator, &mut row, &mut false);
    let cells = split(&row, shape.separator, dialect);
    let Some(&cell) = cells.get(shape.index) else { return false };
    let [other, own] =
        [cell, record.get(shape.index).unwrap_or_default()].map(String::from_utf8_lossy);

    let has_only_outer_quotes = |cell: &&[u8]| match cell.trim_ascii_end() {
        [b'"', inside @ .., b'"'] | inside => !inside.contains(&b'"'),
    };
    // Escapes that every row has would have made the whole file seem to have another width.
    let could_be_true_width = !shape.is_width_sure
        && (dialect == Dialect::EscapedCsv
            || dialect == Dialect::Escaped && cells.len() < record.len())
        && (is_value(&other) || is_missing(cell));
    (cells.len() == shape.width || could_be_true_width)
        && (!dialect.has_quotes() || cells.iter().all(has_only_outer_quotes))
        && unwrapped(&other) != unwrapped(&own)
}

/// Ordinary text has many commas and semicolons, so their number proves little by itself.
fn has_rare_separator(shape: &Shape) -> bool {
    matches!(shape.separator, b'\t' | b'|')
}

/// A quick split, for rows that are only compared. The cells keep their quotes.
fn split(row: &[u8], separator: u8, dialect: Dialect) -> Vec<&[u8]> {
    let mut is_quoted = false;
    let ends_cell = |&byte: &u8| {
        is_quoted ^= byte == b'"' && dialect.has_quotes();
        byte == separator && !is_quoted
    };
    row.split(ends_cell).collect()
}

/// Whether a cell runs over several lines without being properly quoted. The parser lets any later
/// quote close a stray one, which turns all the rows between the two into one cell.
pub fn has_stray_quote(record: &ByteRecord, row: &[u8]) -> bool {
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
