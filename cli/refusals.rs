//! Reports of bad input that do not stop the command.

use std::{
    fmt::{self, Display},
    io,
    path::Path,
    process::ExitCode,
};

use crate::report;

/// How many reports are printed. The rest are only counted.
const MAX_PRINTED: u64 = 20;
/// How many characters of a text are quoted.
const QUOTED_LEN: usize = 40;

/// Where a text came from. Numbers start at 1.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Argument(u64),
    /// A line of a file, or else of standard input.
    Line(Option<&'a Path>, u64),
}

impl Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(number) => write!(f, "argument {number}"),
            Self::Line(None, number) => write!(f, "line {number}"),
            Self::Line(Some(path), number) => write!(f, "{}, line {number}", path.display()),
        }
    }
}

#[derive(Default)]
pub struct Refusals {
    count: u64,
}

impl Refusals {
    /// `flush` empties the output's buffer, so that a terminal shows the two streams in order.
    pub fn add(
        &mut self,
        place: Place,
        cause: impl Display,
        flush: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        self.count += 1;
        if self.count <= MAX_PRINTED {
            flush()?;
            report(format_args!("{place}: {cause}"));
        }
        Ok(())
    }

    pub fn finish(self) -> ExitCode {
        match self.count.saturating_sub(MAX_PRINTED) {
            0 => {}
            1 => report("1 more error is not shown"),
            more => report(format_args!("{more} more errors are not shown")),
        }
        if self.count == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

/// The start of a text, in quotes, and safe to show in a terminal.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(QUOTED_LEN).collect();
    let more = if start.len() < text.len() { "…" } else { "" };
    format!("{start:?}{more}")
}
