//! Tells when a row's number of cells shows that a separator or a line break in some text has moved
//! another cell into the column.
//!
//! Databases write every cell of every row. Spreadsheets and people also add empty cells at the end
//! of a row or leave them out, which is allowed where it can mean nothing else.

use csv::ByteRecord;

use super::{Dialect, IsValue, is_blank, is_missing, shape::Shape};

/// What is kept of a row, to tell whether the next is the rest of it.
#[derive(Clone, Copy, Default)]
pub struct RowAbove {
    /// A row of one cell may be the middle of a text, so it leaves this as it was.
    cells: usize,
    ends_with_escape: bool,
}

impl RowAbove {
    pub fn followed_by(self, record: &ByteRecord, row: &[u8]) -> Self {
        let cells = if record.len() > 1 { record.len() } else { self.cells };
        let backslashes = row.iter().rev().take_while(|&&byte| byte == b'\\').count();
        Self { cells, ends_with_escape: backslashes % 2 == 1 }
    }

    /// Whether it and a row of `cells` could be one row, with a line break in another column.
    fn joins(self, cells: usize, shape: &Shape) -> bool {
        if self.ends_with_escape {
            return (self.cells, cells) != (shape.width, shape.width);
        }
        let is_short = (2..shape.width).contains(&cells);
        is_short && self.cells + cells == shape.width + 1 && self.cells != shape.index + 1
    }
}

/// The row must reach the column. `named` is the dialect that the user gave, if any.
pub fn is_shifted(
    shape: &Shape,
    named: Option<Dialect>,
    record: &ByteRecord,
    above: RowAbove,
    is_value: IsValue,
) -> bool {
    let (cells, width, index) = (record.len(), shape.width, shape.index);
    let names = shape.header.as_ref().map(Vec::len);
    let has_text_after = |cells| !record.iter().skip(cells).all(is_blank);
    match named {
        _ if names.is_some_and(has_text_after) => return true,
        Some(Dialect::Csv) => return false,
        None if shape.separator != b'|' => {}
        // Only a database writes this.
        _ => return cells != names.unwrap_or(width),
    }
    let has_value = |place: usize| is_value(&String::from_utf8_lossy(&record[place]));
    let is_loose_text = cells == 1 && width > 1 && !has_value(0);
    if is_loose_text || above.joins(cells, shape) {
        return true;
    }
    match cells.checked_sub(width) {
        Some(0) => false,
        _ if index == 0 => false,
        None => names.is_none(),
        // The true cell is at most `extra` places further on.
        Some(extra) if !has_text_after(width) => has_value(index + extra),
        Some(extra) => {
            let could_be_cell = |place| has_value(place) || is_missing(&record[place]);
            shape.separator == b'\t' || (index + 1..=index + extra).any(could_be_cell)
        }
    }
}
