//! Reads a [`Config`] from a table of settings.
//!
//! Each error is raised while its own key or value is being read. A format such as TOML then shows
//! that line, and not the table's first one, which may have the store's password.

use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use crate::{Config, config::Setting};

/// From a map of settings, in a self-describing format such as TOML, YAML or JSON. Each value is
/// read as by [`Config::set`], and may be a whole number or a boolean where that makes sense. An
/// unknown key, a key that is given twice and a null are errors.
impl<'de> Deserialize<'de> for Config {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Table)
    }
}

struct Table;

impl<'de> Visitor<'de> for Table {
    type Value = Config;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a table of snowmint's settings")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Config, A::Error> {
        let (mut config, mut seen) = (Config::new(), Vec::new());
        while let Some(setting) = map.next_key_seed(Key { seen: &seen })? {
            config = map.next_value_seed(Value { config, setting })?;
            seen.push(setting.name);
        }
        Ok(config)
    }
}

struct Key<'a> {
    seen: &'a [&'a str],
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = &'static Setting;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        let setting = Setting::named(&String::deserialize(deserializer)?).map_err(Error::custom)?;
        if self.seen.contains(&setting.name) {
            return Err(Error::duplicate_field(setting.name));
        }
        Ok(setting)
    }
}

/// Adds one setting to `config`.
struct Value {
    config: Config,
    setting: &'static Setting,
}

impl Value {
    /// YAML reads `0x10` as 16 and `True` as true. As text again, they would be another name.
    fn visit_unquoted<E: Error>(self, value: impl ToString) -> Result<Config, E> {
        if self.setting.is_free_text() {
            return Err(E::custom(format!("{} must be a string", self.setting.name)));
        }
        self.visit_str(&value.to_string())
    }
}

impl<'de> DeserializeSeed<'de> for Value {
    type Value = Config;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Config, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl Visitor<'_> for Value {
    type Value = Config;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a string for the setting {}", self.setting.name)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Config, E> {
        self.config.set(self.setting.name, text).map_err(E::custom)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Config, E> {
        self.visit_unquoted(value)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<Config, E> {
        self.visit_unquoted(value)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<Config, E> {
        self.visit_unquoted(value)
    }

    /// A template that lacks a value leaves a null in YAML. That is like an empty variable.
    fn visit_unit<E: Error>(self) -> Result<Config, E> {
        self.visit_str("")
    }
}
