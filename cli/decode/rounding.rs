//! Tells a list of IDs that were rounded and then written out in full from a list of real ones.
//!
//! One ID can look rounded by chance. So each kind of rounding keeps the odds against the latest IDs
//! all looking so by chance, and starts again at an ID that it cannot have produced.

use snowmint::{Id, Layout};

use crate::fields;

/// The odds against chance at which a whole list is called rounded.
const ODDS_FOR_ALL: u64 = 500;
/// The same for a stretch within a list. A long list has a billion stretches to match by chance.
const ODDS_FOR_A_PART: u64 = 1 << 50;
/// How many significant digits a spreadsheet keeps.
const SPREADSHEET_DIGITS: u32 = 15;
/// Rounding to decimal digits seldom leaves this many low bits at zero. A sequence of 0 does.
const ZERO_SEQUENCE_BITS: u32 = 10;

#[derive(Clone)]
pub struct Rounding {
    /// For each field, how many bits are below it.
    field_shifts: Vec<u32>,
    sequence_shift: u32,
    last: Option<Id>,
    has_several: bool,
    spreadsheet: Evidence,
    double: Evidence,
}

/// What speaks for one kind of rounding.
#[derive(Clone)]
struct Evidence {
    culprit: &'static str,
    /// Of the IDs since the last one that was not rounded.
    odds: u64,
    best_odds: u64,
    fits_all: bool,
}

impl Evidence {
    fn new(culprit: &'static str) -> Self {
        Self { culprit, odds: 1, best_odds: 1, fits_all: true }
    }

    /// `odds` is 0 for an ID that was not rounded in this way, and 1 for one that shows nothing.
    fn add(&mut self, odds: u64) {
        self.fits_all &= odds > 0;
        self.odds = self.odds.saturating_mul(odds).max(1);
        self.best_odds = self.best_odds.max(self.odds);
    }

    fn shows_all_rounded(&self) -> bool {
        self.fits_all && self.odds >= ODDS_FOR_ALL
    }
}

impl Rounding {
    pub fn new(layout: &Layout) -> Self {
        Self {
            field_shifts: fields::of(layout).map(|field| field.shift).collect(),
            sequence_shift: fields::named(layout, "sequence").shift,
            last: None,
            has_several: false,
            spreadsheet: Evidence::new("a spreadsheet"),
            double: Evidence::new("a double, such as a JavaScript number"),
        }
    }

    pub fn add(&mut self, id: Id) {
        match self.last.replace(id) {
            // A log repeats an ID on many lines, which is no new evidence.
            Some(last) if last == id => return,
            last => self.has_several = last.is_some(),
        }
        self.spreadsheet.add(spreadsheet_odds(id.get()));
        self.double.add(self.double_odds(id.get()));
    }

    /// What seems to have rounded every one of several IDs.
    pub fn culprit_of_all(&self) -> Option<&'static str> {
        self.culprit(|evidence| self.has_several && evidence.shows_all_rounded())
    }

    /// As [`culprit_of_all`](Self::culprit_of_all), but a lone ID counts, and so does a part of the list.
    pub fn culprit_of_any(&self) -> Option<&'static str> {
        self.culprit(|evidence| {
            evidence.shows_all_rounded() || evidence.best_odds >= ODDS_FOR_A_PART
        })
    }

    fn culprit(&self, is_enough: impl Fn(&Evidence) -> bool) -> Option<&'static str> {
        [&self.spreadsheet, &self.double].into_iter().find(|it| is_enough(it)).map(|it| it.culprit)
    }

    fn double_odds(&self, id: u64) -> u64 {
        let lost_bits = (u64::BITS - id.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
        let (double, odds) = (id as f64, (1 << lost_bits) / 2);
        // A double is printed in two ways: exactly, or with the fewest digits that identify it,
        // padded with zeros. Those are at most 17, which spares printing most IDs.
        if double as u64 != id {
            let could_be = id < 10_u64.pow(17) || id.is_multiple_of(10);
            return if could_be && double.to_string() == id.to_string() { odds } else { 0 };
        }
        // A double holds real IDs exactly if a quiet generator left a whole field at zero, or if
        // their low bits belong to a node such as 256.
        let zero_bits = lost_bits..=id.trailing_zeros();
        let has_zero_field = self.field_shifts.iter().any(|shift| zero_bits.contains(shift));
        if has_zero_field || self.sequence_shift >= lost_bits { 1 } else { odds }
    }
}

fn spreadsheet_odds(id: u64) -> u64 {
    let digits = id.checked_ilog10().unwrap_or(0) + 1;
    let step = 10_u64.pow(digits.saturating_sub(SPREADSHEET_DIGITS));
    if !id.is_multiple_of(step) {
        return 0;
    }
    // Real IDs can all end in zeros too, such as those of whole seconds on node 1000.
    if id.trailing_zeros() >= ZERO_SEQUENCE_BITS { 1 } else { step }
}
