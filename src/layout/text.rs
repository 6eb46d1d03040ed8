//! The text form: `time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z`.

use alloc::{
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::{fmt, str::FromStr};

use jiff::{SignedDuration, Timestamp};

use super::Layout;

const MAX_LEN: usize = 1024;

/// A text that is neither a preset's name nor a layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseLayoutError(String);

impl fmt::Display for ParseLayoutError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "bad layout: {}", self.0)
    }
}

impl core::error::Error for ParseLayoutError {}

/// The text form, which parses back to an equal layout.
impl fmt::Display for Layout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, bits) in self.fields() {
            write!(f, "{name}={bits},")?;
        }
        match self.tick_ms() {
            ms if ms % 1000 == 0 => write!(f, "tick={}s", ms / 1000)?,
            ms => write!(f, "tick={ms}ms")?,
        }
        write!(f, ",epoch={}", self.geometry.epoch)
    }
}

/// Reads a preset's name or the text form, in any case, with or without spaces and quotes.
impl FromStr for Layout {
    type Err = ParseLayoutError;

    fn from_str(text: &str) -> Result<Self, ParseLayoutError> {
        parse(text).map_err(ParseLayoutError)
    }
}

fn parse(text: &str) -> Result<Layout, String> {
    if text.len() > MAX_LEN {
        return Err(format!("the text has {} bytes, and the limit is {MAX_LEN}", text.len()));
    }
    let text = crate::id::unwrapped(text).to_ascii_lowercase();
    if !text.contains('=') {
        return preset(&text);
    }
    let (mut layout, mut tick, mut epoch) = (Layout::builder(), None, None);
    for item in text.split([',', '\n']).map(str::trim).filter(|item| !item.is_empty()) {
        let refuse = |rule: &str| format!("{item:?}: {rule}");
        let (name, value) = item.split_once('=').ok_or_else(|| refuse("expected name=value"))?;
        let (name, value) = (name.trim(), value.trim());
        let (setting, ms) = match name {
            "tick" => (
                &mut tick,
                duration_ms(value)
                    .ok_or("a tick is whole milliseconds with a unit, such as 10ms or 1s"),
            ),
            "epoch" => (&mut epoch, epoch_ms(value).ok_or(EPOCH_RULE)),
            _ => {
                let bits =
                    value.parse().map_err(|_| refuse("a field's value is its number of bits"))?;
                layout = layout.field(name, bits);
                continue;
            }
        };
        if setting.replace(ms.map_err(refuse)?).is_some() {
            return Err(format!("{name} is given twice"));
        }
    }
    layout = tick.map_or(layout, |ms| layout.tick_ms(ms));
    layout = epoch.map_or(layout, |ms| layout.epoch_unix_ms(ms));
    layout.build().map_err(|error| error.to_string())
}

fn preset(name: &str) -> Result<Layout, String> {
    let wanted = name.replace(['-', ' '], "_");
    let found = Layout::presets().find(|(name, _)| *name == wanted);
    found.map(|(_, layout)| layout).ok_or_else(|| {
        let names: Vec<_> = Layout::presets().map(|(name, _)| name).collect();
        format!(
            "{name:?} is neither a preset ({}) nor a list like {}",
            names.join(", "),
            Layout::CLASSIC
        )
    })
}

const EPOCH_RULE: &str = "an epoch is a whole millisecond since 1970, written as a time with its offset \
    (2026-01-01T00:00:00Z), a UTC date (2026-01-01) or a Unix time with its unit (1767225600000ms)";

fn epoch_ms(text: &str) -> Option<u64> {
    // Digits alone could be a date, seconds or milliseconds, and are no duration either.
    if !text.contains('-') {
        return duration_ms(text);
    }
    let time = text.parse::<Timestamp>().or_else(|_| format!("{text}T00:00Z").parse());
    whole_ms(time.ok()?.as_duration())
}

fn duration_ms(text: &str) -> Option<u64> {
    whole_ms(text.parse().ok()?)
}

fn whole_ms(duration: SignedDuration) -> Option<u64> {
    let whole = duration.subsec_nanos() % 1_000_000 == 0;
    duration.as_millis().try_into().ok().filter(|_| whole)
}
