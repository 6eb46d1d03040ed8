//! `decode --keep-columns`: a file's own rows, with the decoded values after them.

use std::{
    borrow::Cow,
    io::{self, Write},
    iter,
};

use snowmint::{Id, Parts};

use super::output::{CsvRow, Output, csv_row};
use crate::{
    csv_file::{CsvFile, Row},
    format,
};

/// A spreadsheet shows a longer number with an exponent, and keeps only 15 of its digits.
const MAX_SHOWN_DIGITS: usize = 11;

pub struct Sheet {
    separator: u8,
    width: usize,
}

impl Sheet {
    /// Prints the header, if the file has one.
    pub fn start(file: &CsvFile, output: &mut Output<impl Write>) -> io::Result<Self> {
        let sheet = Self { separator: file.shape.separator, width: file.shape.width };
        if let Some(mut names) = file.names() {
            let mut header = sheet.own_cells(&mut names)?;
            for name in output.csv_names() {
                let prefix = if file.column_named(name).is_some() { "decoded_" } else { "" };
                header.write_field([prefix, name].concat())?;
            }
            output.print_csv(header)?;
        }
        Ok(sheet)
    }

    pub fn print(
        &self,
        row: &Row,
        decoded: Option<&(Id, Parts)>,
        output: &mut Output<impl Write>,
    ) -> io::Result<()> {
        let mut cells = row.cells();
        let mut line = self.own_cells(&mut cells)?;
        match decoded {
            Some((id, parts)) => output.add_csv_values(&mut line, *id, parts)?,
            None => output.csv_names().try_for_each(|_| line.write_field(""))?,
        }
        // A row with too many cells loses none.
        cells.try_for_each(|cell| line.write_field(as_text(cell)))?;
        output.print_csv(line)
    }

    /// Starts a row with as many of the cells as the file is wide.
    fn own_cells<'a>(&self, cells: impl Iterator<Item = Cow<'a, [u8]>>) -> csv::Result<CsvRow> {
        let mut row = csv_row(self.separator);
        for cell in cells.chain(iter::repeat(Cow::default())).take(self.width) {
            row.write_field(as_text(cell))?;
        }
        Ok(row)
    }
}

/// Guards a cell that a spreadsheet would round, or would run as a formula.
fn as_text(cell: Cow<[u8]>) -> Cow<[u8]> {
    let text = String::from_utf8_lossy(&cell);
    let digits = format::unguarded(&text).trim();
    if digits.len() > MAX_SHOWN_DIGITS && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return format!("=\"{digits}\"").into_bytes().into();
    }
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@'])
        && !text.replace(',', ".").trim().parse().is_ok_and(f64::is_finite);
    if is_formula { [b"'", &*cell].concat().into() } else { cell }
}
