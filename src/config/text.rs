//! Reads a setting's value from text.

use std::{ops::Range, path, time::Duration};

use jiff::SignedDuration;

use super::{ClockKind, Config, ConfigError, Nodes, Origin, SecretFile, Setting};
use crate::{
    Rollback,
    id::trim::{QUOTES, unpadded, unwrapped},
    node,
};

/// Longer text is refused unread. No path or URL is this long.
const MAX_LEN: usize = 1 << 16;

impl Config {
    pub(super) fn read(
        &mut self,
        setting: &Setting,
        text: &str,
        origin: Origin,
    ) -> Result<(), ConfigError> {
        let name = &origin.name_of(setting.name);
        if text.len() > MAX_LEN {
            let problem = format!("the text has {} bytes, and the limit is {MAX_LEN}", text.len());
            return Err(ConfigError::bad_value(name, problem));
        }
        if unwrapped(text).is_empty() {
            let message = format!("{name} is set but empty; give it a value, or unset it");
            return Err(ConfigError::setting(name, message));
        }
        // An error may quote the text, and a URL may hold a password.
        if text.contains("://") && !setting.is_free_text() {
            return Err(ConfigError::bad_value(name, "this is a URL; give it as the store"));
        }
        (setting.assign)(self, text, origin)
            .map_err(|problem| ConfigError::bad_value(name, problem))
    }

    /// `node` and `nodes` are one choice. The program's replaces a variable's, but it is a mistake
    /// to give both in the same way.
    fn choose(&mut self, nodes: Nodes, origin: Origin) -> Result<(), String> {
        if let Some((earlier, earlier_origin)) = &self.nodes
            && *earlier_origin == origin
            && earlier.setting() != nodes.setting()
        {
            let other = origin.name_of(earlier.setting());
            return Err(format!("{other} is set too; give only one of the two"));
        }
        self.nodes = Some((nodes, origin));
        Ok(())
    }
}

pub(super) fn layout(config: &mut Config, text: &str, origin: Origin) -> Result<(), String> {
    parse(unwrapped(text)).map(|layout| config.layout = Some((layout, origin)))
}

/// Whether the node fits is checked later, because the layout may still change.
pub(super) fn node(config: &mut Config, text: &str, origin: Origin) -> Result<(), String> {
    let node = unwrapped(text).parse().or_else(|_| node::from_text(&config.layout(), text));
    config.choose(Nodes::One(node.map_err(|error| error.to_string())?), origin)
}

pub(super) fn nodes(config: &mut Config, text: &str, origin: Origin) -> Result<(), String> {
    config.choose(Nodes::AnyOf(range(unwrapped(text))?), origin)
}

/// It is made absolute, because the process may change its working directory before it reconnects.
pub(super) fn file(text: &str) -> Result<SecretFile, String> {
    path::absolute(text).map(SecretFile).map_err(|error| error.to_string())
}

pub(super) fn parse<T: std::str::FromStr<Err: ToString>>(text: &str) -> Result<T, String> {
    text.parse().map_err(|error: T::Err| error.to_string())
}

/// A store may hold both `orders` and `"orders"`, so there is no safe guess at which was meant.
pub(super) fn namespace(config: &mut Config, text: &str, _: Origin) -> Result<(), String> {
    let name = unpadded(text);
    if name.starts_with(QUOTES) || name.ends_with(QUOTES) {
        return Err(
            "the name is in quotes, which would make it another namespace; remove them".into()
        );
    }
    config.namespace = Some(name.into());
    Ok(())
}

fn range(text: &str) -> Result<Range<u64>, &'static str> {
    let number = |text| unwrapped(text).parse().ok();
    match text.split_once("..").and_then(|(start, end)| Some(number(start)?..number(end)?)) {
        None => Err("write two whole numbers as A..B; 0..64 is the nodes 0 to 63"),
        Some(range) if range.is_empty() => Err("A..B leaves out B, so B must be greater than A"),
        Some(range) => Ok(range),
    }
}

pub(super) fn duration(text: &str) -> Result<Duration, String> {
    if text == "0" {
        return Ok(Duration::ZERO);
    }
    // jiff takes a comma for the point, so it would read 1,500ms as 1.5 ms.
    if text.split(',').skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        return Err(format!("the comma in {text:?} is ambiguous; write 1500ms or 1.5s"));
    }
    let signed = text.to_lowercase().parse::<SignedDuration>().ok();
    signed.and_then(|signed| signed.try_into().ok()).ok_or_else(|| {
        format!("{text:?} is no duration; give one with its unit, such as 500ms, 30s, 5m or 24h")
    })
}

pub(super) fn rollback(text: &str) -> Result<Rollback, String> {
    let lower = text.to_ascii_lowercase();
    match (&*lower, lower.strip_prefix("wait")) {
        ("continue", _) => Ok(Rollback::Continue),
        ("fail", _) => Ok(Rollback::Fail),
        ("spare", _) => Ok(Rollback::Spare),
        (_, Some(limit)) if !limit.is_empty() => {
            duration(limit.trim_matches([':', '=', ' ', '(', ')'])).map(Rollback::Wait)
        }
        _ => Err(format!(
            "{text:?} is no policy; give continue, fail, spare, or a time to wait, as in wait:100ms"
        )),
    }
}

pub(super) fn clock(text: &str) -> Result<ClockKind, String> {
    match &*text.to_ascii_lowercase() {
        "tsc" => Ok(ClockKind::Tsc),
        "ticker" => Ok(ClockKind::Ticker),
        "awake" => Ok(ClockKind::Awake),
        "system" => Ok(ClockKind::System),
        _ => Err(format!("{text:?} is no clock; give tsc, ticker, awake or system")),
    }
}

pub(super) fn switch(text: &str) -> Result<bool, String> {
    match &*text.to_ascii_lowercase() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err(format!("{text:?} is neither true nor false")),
    }
}
