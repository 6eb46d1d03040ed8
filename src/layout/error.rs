use core::fmt;

use super::{field::Name, units::UnixMs};

/// A [`LayoutBuilder`](crate::LayoutBuilder) was given something that makes no layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LayoutError {
    subject: Name,
    value: Option<u64>,
    /// A plain string, because a panic in a `const` cannot format.
    pub(super) rule: &'static str,
}

impl LayoutError {
    pub(super) const fn new(subject: &str, value: Option<u64>, rule: &'static str) -> Self {
        Self { subject: Name::new(subject), value, rule }
    }
}

impl fmt::Display for LayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.subject.as_str().escape_debug())?;
        if let Some(value) = self.value {
            write!(f, " = {value}")?;
        }
        write!(f, ": {}", self.rule)
    }
}

impl core::error::Error for LayoutError {}

/// A value does not fit its place in a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldError(Misfit);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Misfit {
    Width { field: Name, value: u64, max: u64 },
    Time { time: UnixMs, epoch: UnixMs, expiry: UnixMs },
}

impl FieldError {
    /// Passes `value` if it is at most `max`, a run of one bits.
    pub(crate) fn check(field: &str, value: u64, max: u64) -> Result<u64, Self> {
        if value <= max {
            return Ok(value);
        }
        Err(Self(Misfit::Width { field: Name::new(field), value, max }))
    }

    pub(super) fn time(time: UnixMs, epoch: UnixMs, expiry: UnixMs) -> Self {
        Self(Misfit::Time { time, epoch, expiry })
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Misfit::Width { field, value, max } => {
                let (field, bits) = (field.as_str(), max.count_ones());
                write!(f, "{field} {value} does not fit {bits} bits (0..={max})")
            }
            Misfit::Time { time, epoch, expiry } => {
                write!(f, "{time} is outside the layout's time, from {epoch} until {expiry}")
            }
        }
    }
}

impl core::error::Error for FieldError {}
