//! `backfill --existing`: the IDs in a file that must not be given out again.
//!
//! An ID is excluded in whatever column it stands. The columns of IDs are picked out only to check
//! that the file has one, and that nothing in them is unreadable.

use std::path::Path;

use snowmint::{Backfill, Layout};

use super::Args;
use crate::{
    Result,
    csv_file::CsvFile,
    decode::{plausible::Plausible, rounding::Rounding},
    format::{self, Format},
    refusals::quoted,
    report,
};

/// What one column has held.
#[derive(Clone)]
struct Tally {
    /// How many cells are numbers of an ID's size, even if damaged.
    like_ids: u64,
    /// How many cells are neither that nor a smaller ID.
    others: u64,
    first_fault: Option<String>,
    has_own_id: bool,
    rounding: Rounding,
}

/// Any fault among the IDs stops the run, because an ID that was not read could be given out again.
pub fn exclude(past: &mut Backfill, path: &Path, layout: &Layout, args: &Args) -> Result {
    let least = Plausible::new(layout).least_id();
    let is_like_id = |text: &str| match Format::Decimal.read_cell(text) {
        Ok(id) => id >= least,
        Err(_) => (format::unguarded(text).trim().replace(',', ".").parse())
            .is_ok_and(|number: f64| (least.get() as f64..1e19).contains(&number)),
    };
    let mut file = CsvFile::open(Some(path), None, args.dialect, &is_like_id)?;
    let rounding = Rounding::new(layout);
    let empty = Tally { like_ids: 0, others: 0, first_fault: None, has_own_id: false, rounding };
    let mut columns = Vec::new();
    while let Some(row) = file.next_row()? {
        for (index, cell) in row.cells().enumerate() {
            if index == columns.len() {
                columns.push(empty.clone());
            }
            let (column, text) = (&mut columns[index], String::from_utf8_lossy(&cell));
            if format::is_missing(&text) {
                continue;
            }
            let is_like_id = is_like_id(&text);
            column.like_ids += u64::from(is_like_id);
            match Format::Decimal.read_cell(&text) {
                Ok(id) => {
                    let own = layout.decode(id).ok().filter(|it| args.nodes.contains(&it.node()));
                    column.has_own_id |= own.is_some();
                    // A tick's first backfilled ID is real, however many zeros it ends in.
                    if own.is_none_or(|parts| parts.sequence() > 0) {
                        column.rounding.add(id);
                    }
                    past.exclude([id]);
                }
                Err(error) => {
                    column.others += u64::from(!is_like_id);
                    let fault = || match &row.cell {
                        Ok(_) => format!("{}: {}: {error}", row.place, quoted(&text)),
                        Err(cause) => format!("{}: {cause}", row.place),
                    };
                    column.first_fault.get_or_insert_with(fault);
                }
            }
        }
    }

    let named = file.column_named(&args.name).or((file.shape.width == 1).then_some(0));
    let has_ids = |(index, column): &(usize, &Tally)| {
        named.map_or(column.like_ids >= column.others.max(1), |named| named == *index)
    };
    let of_ids: Vec<_> =
        columns.iter().enumerate().filter(has_ids).map(|(_, column)| column).collect();
    let (path, name, nodes) = (path.display(), &args.name, &args.nodes);
    if let Some(fault) = of_ids.iter().find_map(|column| column.first_fault.clone()) {
        return Err(fault.into());
    }
    if of_ids.is_empty() && !columns.is_empty() {
        let advice = format!("give --existing a file with decimal IDs, or with a column {name:?}");
        return Err(format!("{path} has no column of IDs; {advice}").into());
    }
    if let Some(culprit) = of_ids.iter().find_map(|column| column.rounding.culprit_of_any()) {
        return Err(format!(
            "IDs in {path} were rounded by {culprit}, so this run could repeat the real ones; \
            export them again, as text"
        )
        .into());
    }
    if !of_ids.iter().any(|column| column.has_own_id) {
        report(format_args!("warning: no ID in {path} is on the nodes {nodes:?}; check the file"));
    }
    Ok(())
}
