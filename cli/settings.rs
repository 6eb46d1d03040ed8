//! Hands flags and variables to [`Config`].
//!
//! `Config` reads the variables and clap does not, so that one is looked at only when its flag is
//! absent, an error names it, and `--help` never shows its value.

use std::ops::Range;

pub use snowmint::__private::{unpadded, unwrapped};
use snowmint::{Config, Layout};

use crate::Result;

pub fn layout(flag: Option<Layout>) -> Result<Layout> {
    flag.map_or_else(|| Ok(Config::new().or_variables(["layout"])?.layout()), Ok)
}

/// Sets a setting from its flag. The error leaves out the setting's name, which clap supplies.
pub fn set(config: Config, name: &str, text: &str) -> std::result::Result<Config, String> {
    config.set(name, text).map_err(|error| {
        let message = error.to_string();
        message.strip_prefix(&format!("{name}: ")).unwrap_or(&message).into()
    })
}

/// A parser for clap that accepts the text if the setting `name` does.
pub fn checked(name: &'static str) -> impl Fn(&str) -> std::result::Result<String, String> + Clone {
    move |text| set(Config::new(), name, text).map(|_| text.into())
}

/// A parser for clap that reads `A..B` as the setting `nodes` does, and also one node.
pub fn node_or_range(text: &str) -> std::result::Result<Range<u64>, String> {
    match unwrapped(text).parse::<u64>() {
        Ok(node) => Ok(node..node.saturating_add(1)),
        Err(_) => Ok(set(Config::new(), "nodes", text)?.nodes().unwrap_or_default()),
    }
}
