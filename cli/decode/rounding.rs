//! Tells a list of IDs that were rounded and then written out in full from a list of real ones.
//!
//! One ID can look rounded by chance. So each kind of rounding keeps the odds against all the IDs
//! so far looking so by chance, and one ID that it cannot have produced rules it out.

use snowmint::{Id, Layout};

use crate::fields;

/// The odds against chance at which a list is called rounded.
const ENOUGH_ODDS: u64 = 500;
/// How many significant digits a spreadsheet keeps.
const SPREADSHEET_DIGITS: u32 = 15;
/// Rounding to decimal digits seldom leaves this many low bits at zero. A sequence of 0 does.
const ZERO_SEQUENCE_BITS: u32 = 10;

#[derive(Clone)]
pub struct Rounding {
    /// For each field, how many bits are below it.
    field_shifts: Vec<u32>,
    last: Option<Id>,
    has_several: bool,
    /// The odds for each kind of rounding, or 0 once it is ruled out.
    spreadsheet: u64,
    double: u64,
}

impl Rounding {
    pub fn new(layout: &Layout) -> Self {
        let field_shifts = fields::of(layout).map(|field| field.shift).collect();
        Self { field_shifts, last: None, has_several: false, spreadsheet: 1, double: 1 }
    }

    pub fn add(&mut self, id: Id) {
        match self.last.replace(id) {
            // A log repeats an ID on many lines, which is no new evidence.
            Some(last) if last == id => return,
            last => self.has_several = last.is_some(),
        }
        if self.spreadsheet > 0 {
            self.spreadsheet = self.spreadsheet.saturating_mul(spreadsheet_odds(id.get()));
        }
        if self.double > 0 {
            self.double = self.double.saturating_mul(self.double_odds(id.get()));
        }
    }

    /// What rounded the IDs, if something seems to have.
    pub fn culprit(&self) -> Option<&'static str> {
        [
            (self.spreadsheet, "a spreadsheet"),
            (self.double, "a double, such as a JavaScript number"),
        ]
        .into_iter()
        .find(|&(odds, _)| self.has_several && odds >= ENOUGH_ODDS)
        .map(|(_, culprit)| culprit)
    }

    fn double_odds(&self, id: u64) -> u64 {
        let lost_bits = (u64::BITS - id.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
        // A generator that is not busy leaves whole fields at zero, and a double then loses nothing.
        let zero_bits = lost_bits..=id.trailing_zeros();
        if self.field_shifts.iter().any(|shift| zero_bits.contains(shift)) {
            return 1;
        }
        // A double is printed in two ways: exactly, or with the fewest digits that identify it,
        // followed by zeros.
        let double = id as f64;
        let is_double = double as u64 == id || double.to_string() == id.to_string();
        if is_double { (1 << lost_bits) / 2 } else { 0 }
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
