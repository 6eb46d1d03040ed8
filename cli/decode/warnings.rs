//! Signs that the times printed are wrong. Each is reported once.

use std::mem;

use snowmint::{Id, Layout};

use super::{
    plausible::{self, Plausible, Verdict},
    rounding::Rounding,
};
use crate::{layout, time};

pub struct Warnings {
    layout_name: String,
    plausible: Plausible,
    rounding: Rounding,
    warned_of_future: bool,
    warned_of_small: bool,
}

impl Warnings {
    pub fn new(layout: &Layout) -> Self {
        Self {
            layout_name: layout::name(layout),
            plausible: Plausible::new(layout),
            rounding: Rounding::new(layout),
            warned_of_future: false,
            warned_of_small: false,
        }
    }

    /// The warning that this ID calls for, unless an earlier ID had the same one.
    pub fn check(&mut self, id: Id, unix_ms: u64) -> Option<String> {
        self.rounding.add(id);
        let name = &self.layout_name;
        match self.plausible.judge(unix_ms) {
            Verdict::Future if !mem::replace(&mut self.warned_of_future, true) => Some(format!(
                "{id} has a future time, {}, so the layout {name} is probably wrong; {}",
                time::show(unix_ms),
                plausible::other_layouts(id)
            )),
            Verdict::TooSmall if !mem::replace(&mut self.warned_of_small, true) => Some(format!(
                "{id} is probably too small to be a Snowflake, as it falls on the first day of \
                the layout {name}; serial numbers, such as those of tweets from before November \
                2010, hold no time"
            )),
            _ => None,
        }
    }

    /// The warning that only the whole list can call for.
    pub fn at_the_end(&mut self) -> Option<String> {
        let culprit = self.rounding.culprit_of_all()?;
        Some(format!(
            "every ID looks rounded by {culprit}, so the times are close but the last digits, \
            the nodes and the sequences may be wrong; export the IDs again, as text"
        ))
    }
}
