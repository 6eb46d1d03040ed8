//! Settings from the environment.

use std::env::{self, VarError};

use super::{Config, ConfigError, Origin, SETTINGS, Setting, setting::PREFIX};

/// Words that people add to a setting's name, as in `SNOWMINT_STORE_URL` or `SNOWMINT_NODE_ID`.
/// Kubernetes adds others for a Service such as `snowmint-store`, and those must pass.
const SUFFIXES: [&str; 7] = ["_URL", "_URI", "_DIR", "_PATH", "_NAME", "_ID", "_MS"];

impl Config {
    /// The settings in the `SNOWMINT_` variables. It is `Config::new().or_env()`.
    ///
    /// # Errors
    ///
    /// As [`or_env`](Self::or_env).
    pub fn from_env() -> Result<Self, ConfigError> {
        Self::new().or_env()
    }

    /// Takes each setting that is not set yet from its variable, such as `SNOWMINT_MAX_LEAD` for
    /// `max_lead`. The variable of a setting that is set is not looked at. If `node` or `nodes` is
    /// set, neither of their variables is.
    ///
    /// # Errors
    ///
    /// If a variable is empty, is not UTF-8 or has a value that cannot be used, or if
    /// [`check_spelling`](Self::check_spelling) fails.
    pub fn or_env(self) -> Result<Self, ConfigError> {
        let config = self.or_variables(Self::names())?;
        config.check_spelling()?;
        Ok(config)
    }

    /// As [`or_env`](Self::or_env), but only for the settings that are named, and with no check of
    /// spelling.
    ///
    /// # Errors
    ///
    /// If a name is not a setting's, or its variable cannot be used.
    pub fn or_variables<'a>(
        mut self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ConfigError> {
        let mut unset = names.into_iter().map(Setting::named).collect::<Result<Vec<_>, _>>()?;
        unset.retain(|setting| !(setting.is_set)(&self));
        for setting in unset {
            let name = setting.variable();
            match env::var(&name) {
                Ok(text) => self.read(setting, &text, Origin::Variable)?,
                Err(VarError::NotPresent) => {}
                Err(VarError::NotUnicode(_)) => {
                    return Err(ConfigError::setting(&name, format!("{name} is not valid UTF-8")));
                }
            }
        }
        Ok(self)
    }

    /// Looks for a variable such as `SNOWMINT_NAMESPCE`, which was probably meant for a setting that
    /// is not set. Other unknown variables are ignored.
    ///
    /// The part after `SNOWMINT_` counts as a misspelling if it is one edit away from a setting's
    /// name, or two from a name of more than five letters. Case is ignored, and so is one ending
    /// of `_URL`, `_URI`, `_DIR`, `_PATH`, `_NAME`, `_ID` or `_MS`.
    ///
    /// # Errors
    ///
    /// If there is such a variable.
    pub fn check_spelling(&self) -> Result<(), ConfigError> {
        for (name, _) in env::vars_os() {
            let name = &*name.to_string_lossy();
            let meant = misspelt(name).filter(|meant| !(meant.is_set)(self)).map(Setting::variable);
            if let Some(meant) = meant.filter(|meant| env::var_os(meant).is_none()) {
                let message = format!("{name} is not a setting; rename it to {meant}, or unset it");
                return Err(ConfigError::setting(name, message));
            }
        }
        Ok(())
    }
}

/// The setting that the variable `name` is a misspelling of.
fn misspelt(name: &str) -> Option<&'static Setting> {
    // A byte-order mark at the start of a file of variables ends up in the first name.
    let upper = name.trim_start_matches('\u{feff}').trim().to_ascii_uppercase();
    let word = upper.strip_prefix(PREFIX)?;
    // Windows ignores the case of a variable's name.
    let effective = if cfg!(windows) { &name.to_ascii_uppercase() } else { name };
    if SETTINGS.iter().any(|setting| setting.variable() == effective) {
        return None;
    }
    let word = SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix)).unwrap_or(word);
    let word = word.to_ascii_lowercase();
    let edits = |setting: &&Setting| strsim::osa_distance(&word, setting.name);
    let allowed = |setting: &&Setting| if setting.name.len() > 5 { 2 } else { 1 };
    SETTINGS.iter().filter(|it| edits(it) <= allowed(it)).min_by_key(edits)
}
