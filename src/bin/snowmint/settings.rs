//! The variables that stand in for flags.
//!
//! They are read here and not by clap, so that one is looked at only when its flag is absent, an
//! error names it, and `--help` never shows its value.

use std::{
    env::{self, VarError},
    path::PathBuf,
};

use snowmint::{Layout, node};

use crate::Result;

pub fn layout(flag: Option<Layout>) -> Result<Layout> {
    const NAME: &str = "SNOWMINT_LAYOUT";
    if let Some(layout) = flag {
        return Ok(layout);
    }
    let layout = variable(NAME)?.map_or(Ok(Layout::CLASSIC), |text| text.parse());
    layout.map_err(|error| format!("{NAME}: {error}").into())
}

pub fn node(flag: Option<&str>, layout: &Layout) -> Result<Option<u64>> {
    const NAME: &str = "SNOWMINT_NODE";
    let node = match flag {
        Some(text) => Some(node::from_text(layout, text)),
        None => variable(NAME)?.map(|_| node::from_env(layout, NAME)),
    };
    Ok(node.transpose()?)
}

pub fn store(flag: Option<PathBuf>) -> Result<Option<PathBuf>> {
    match flag {
        None => Ok(variable("SNOWMINT_STORE")?.map(PathBuf::from)),
        given => Ok(given),
    }
}

/// A file of variables can leave quotes and a CR around a value. In a path they would silently
/// name a second store.
fn variable(name: &str) -> Result<Option<String>> {
    let text = match env::var(name) {
        Ok(text) => text,
        Err(VarError::NotPresent) => return Ok(None),
        Err(VarError::NotUnicode(_)) => return Err(format!("{name} is not valid UTF-8").into()),
    };
    match bare(&text) {
        "" => Err(format!("{name} is set but empty; give it a value, or unset it").into()),
        value => Ok(Some(value.into())),
    }
}

/// `text` without spaces, line ends, quotes or a byte-order mark at its ends.
pub fn bare(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'“”‘’\u{feff}\u{200b}".contains(c))
}
