use core::time::Duration;

/// What a generator does when the clock steps back. None of them repeats an ID.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rollback {
    /// Keep minting upward from the last ID, with no error and no stall. IDs carry a time ahead
    /// of the clock until it catches up, which it does whenever the load is under the cap.
    #[default]
    Continue,
    /// Wait for the clock if it is behind by at most this long, and otherwise act as `Fail`.
    Wait(Duration),
    /// Return [`MintError::ClockBehind`](crate::MintError::ClockBehind) until the clock has
    /// caught up.
    Fail,
    /// Move to the next value of the layout's `spare` bits and mint at the clock's time, so the
    /// next ID is lower than the last. When the values run out, or the clock is back before the
    /// generator's start, act as `Continue`.
    Spare,
}

impl Rollback {
    /// Whether IDs may be minted while the clock is behind.
    pub(crate) const fn mints_ahead(self) -> bool {
        matches!(self, Self::Continue | Self::Spare)
    }
}
