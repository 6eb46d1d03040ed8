//! Times as the command reads and prints them. The host's time zone plays no part.

mod forms;
mod read;

use jiff::{Timestamp, fmt::temporal::DateTimePrinter};
pub use read::{Edge, Reader, TimeError, zone};

/// In milliseconds since 1970.
pub fn now() -> u64 {
    Timestamp::now().as_millisecond().try_into().unwrap_or(0)
}

/// Any time, in a form that a [`Reader`] takes.
pub fn show(unix_ms: u64) -> String {
    TimeText::default().show(unix_ms).into()
}

/// A buffer for printing many times without allocating for each.
#[derive(Default)]
pub struct TimeText(String);

impl TimeText {
    /// RFC 3339 in UTC, of a fixed width. `None` after the year 9999.
    pub fn rfc3339(&mut self, unix_ms: u64) -> Option<&str> {
        const PRINTER: DateTimePrinter = DateTimePrinter::new().precision(Some(3));
        let time = Timestamp::from_millisecond(unix_ms.try_into().ok()?).ok()?;
        self.0.clear();
        PRINTER.print_timestamp(&time, &mut self.0).ok()?;
        Some(&self.0)
    }

    /// As [`show`].
    pub fn show(&mut self, unix_ms: u64) -> &str {
        if self.rfc3339(unix_ms).is_none() {
            self.0 = format!("{unix_ms}ms");
        }
        &self.0
    }
}
