//! `decode --find`: every ID in any text.

use std::{
    io::{self, Read, Write},
    path::Path,
};

use snowmint::{Id, Layout};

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
    let (layout, mut plausible) = (decoder.layout, Plausible::new(decoder.layout));
    let mut scanner = Scanner::new(plausible.least_id().get());
    // The line end also ends a number that is the last thing in the input.
    let text = texts.join("\n") + "\n";
    let mut input: Box<dyn Read> = match texts {
        [] => Box::new(lines::as_utf8(io::stdin().lock()).chain(text.as_bytes())),
        _ => Box::new(text.as_bytes()),
    };
    let mut has_found = false;
    // The least of the numbers that were passed over as too large.
    let mut too_large: Option<Id> = None;
    let unreadable = |error| format!("cannot read standard input: {error}");
    while scanner.read_piece(&mut input).map_err(unreadable)? {
        while let Some(number) = scanner.next_number() {
            let Ok(id) = Id::try_from(number) else { continue };
            match layout.decode(id).as_ref().map(|parts| (plausible.judge(parts.unix_ms()), parts))
            {
                Ok((Verdict::Plausible, parts)) => {
                    has_found = true;
                    decoder.print(id, parts)?;
                }
                Ok((Verdict::TooSmall, _)) => {}
                _ => too_large = Some(too_large.map_or(id, |least| least.min(id))),
            }
        }
        // The next piece may have to be waited for.
        decoder.output.flush()?;
    }
    if has_found {
        return Ok(());
    }
    let mut message = format!("found no ID: {}", why_nothing(layout, too_large));
    if texts.iter().any(|text| Path::new(text).is_file()) {
        message += "\n--find searches its arguments as text; to search a file, write < before it";
    }
    Err(message.into())
}

fn why_nothing(layout: &Layout, too_large: Option<Id>) -> String {
    let name = layout::name(layout);
    let Some(id) = too_large else {
        return format!(
            "under the layout {name}, an ID is a run of digits from {} up, whose time is from \
            a day after the epoch to a day from now; check the input and --layout",
            Plausible::new(layout).least_id()
        );
    };
    let reading = match layout.decode(id) {
        Ok(parts) => format!("has a future time, {},", time::show(parts.unix_ms())),
        Err(_) => "has too many bits".into(),
    };
    format!("{id} {reading} under the layout {name}; {}", plausible::other_layouts(id))
}
