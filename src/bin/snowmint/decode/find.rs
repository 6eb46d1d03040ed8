//! `decode --find`: every ID in any text.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use snowmint::Id;

use super::{
    Decoder,
    plausible::{self, Plausible, Verdict},
    scan::Scanner,
};
use crate::{Result, format::Format, layout, lines, time};

/// Searches the texts, or standard input if there are none.
pub fn run(texts: &[String], decoder: &mut Decoder<impl Write>) -> Result {
    if !matches!(decoder.format, Format::Decimal) {
        return Err("--find looks for decimal IDs only; leave out --format, or use --column".into());
    }
    let plausible = Plausible::new(decoder.layout);
    let scanner = Scanner::new(plausible.least_id().get());
    let mut search = Search { decoder, plausible, scanner, has_found: false, too_large: None };
    if texts.is_empty() {
        search.read(lines::as_utf8(io::stdin().lock()))?;
    }
    // The line end also ends a number that is the last thing in the input.
    search.read(format!("{}\n", texts.join("\n")).as_bytes())?;
    if search.has_found {
        return Ok(());
    }
    let mut message = format!("found no ID: {}", search.why_nothing());
    if texts.iter().any(|text| Path::new(text).is_file()) {
        message += "\n--find searches its arguments as text; to search a file, write < before it";
    }
    Err(message.into())
}

struct Search<'a, 'b, W> {
    decoder: &'a mut Decoder<'b, W>,
    plausible: Plausible,
    scanner: Scanner,
    has_found: bool,
    /// The least of the numbers that were passed over as too large.
    too_large: Option<Id>,
}

impl<W: Write> Search<'_, '_, W> {
    fn read(&mut self, mut input: impl Read) -> Result {
        let unreadable = |error| format!("cannot read standard input: {error}");
        while self.scanner.read_piece(&mut input).map_err(unreadable)? {
            self.scan()?;
            // The next piece may have to be waited for.
            self.decoder.output.flush()?;
        }
        Ok(())
    }

    fn scan(&mut self) -> io::Result<()> {
        while let Some(number) = self.scanner.next_number() {
            let Ok(id) = Id::try_from(number) else { continue };
            let Ok(parts) = self.decoder.layout.decode(id) else {
                self.pass_over(id);
                continue;
            };
            match self.plausible.judge(parts.unix_ms()) {
                Verdict::Plausible => {
                    self.has_found = true;
                    self.decoder.print(id, &parts)?;
                }
                Verdict::Future => self.pass_over(id),
                Verdict::TooSmall => {}
            }
        }
        Ok(())
    }

    fn pass_over(&mut self, id: Id) {
        self.too_large = Some(self.too_large.map_or(id, |least| least.min(id)));
    }

    fn why_nothing(&self) -> String {
        let name = layout::name(self.decoder.layout);
        let Some(id) = self.too_large else {
            return format!(
                "under the layout {name}, an ID is a run of digits from {} up, whose time is from \
                a day after the epoch to a day from now; check the input and --layout",
                self.plausible.least_id()
            );
        };
        let reading = match self.decoder.layout.decode(id) {
            Ok(parts) => format!("has a future time, {},", time::show(parts.unix_ms())),
            Err(_) => "has too many bits".into(),
        };
        format!("{id} {reading} under the layout {name}; {}", plausible::other_layouts(id))
    }
}
