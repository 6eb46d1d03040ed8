use core::fmt;

/// A number or a text that is no ID.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum IdError {
    /// The number is below zero.
    Negative,
    /// The number is above [`Id::MAX`](crate::Id::MAX).
    TooLarge,
}

impl fmt::Display for IdError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Negative => f.write_str("an ID is never negative"),
            Self::TooLarge => write!(f, "an ID is at most {}", i64::MAX),
        }
    }
}

impl core::error::Error for IdError {}
