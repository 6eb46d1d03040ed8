//! Settings from the environment.

use std::env::{self, VarError};

use super::{Config, ConfigError, Origin, SETTINGS, Setting, setting::PREFIX};
use crate::id::unwrapped;

/// Words that people add to a setting's name, as in `SNOWMINT_STORE_URL` or `SNOWMINT_NODE_ID`.
/// Kubernetes adds others for a Service such as `snowmint-store`, and those must pass.
const SUFFIXES: [&str; 8] = ["_URL", "_URI", "_DIR", "_PATH", "_FILE", "_NAME", "_ID", "_MS"];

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
        self.or_variables(Self::names())
    }

    /// As [`or_env`](Self::or_env), but only for the settings that are named.
    ///
    /// # Errors
    ///
    /// If a name is not a setting's, or its variable is misspelt or cannot be used.
    pub fn or_variables<'a>(
        mut self,
        names: impl IntoIterator<Item = &'a str>,
    ) -> Result<Self, ConfigError> {
        let mut unset = names.into_iter().map(Setting::named).collect::<Result<Vec<_>, _>>()?;
        unset.retain(|setting| !(setting.is_set)(&self));
        for setting in &unset {
            let name = setting.variable();
            match env::var(&name) {
                Ok(text) => self.read(setting, &text, Origin::Variable)?,
                Err(VarError::NotPresent) => {}
                Err(VarError::NotUnicode(_)) => {
                    return Err(ConfigError::setting(&name, format!("{name} is not valid UTF-8")));
                }
            }
        }
        self.check_spelling_among(unset)?;
        Ok(self)
    }

    /// Looks for a variable such as `SNOWMINT_NAMESPCE`, which was probably meant for a setting that
    /// is not set. Other unknown variables are ignored.
    ///
    /// A name counts as a misspelling if it is one edit away from a setting's variable, or two if the
    /// setting's name has more than five letters. Case is ignored, and so is one ending of `_URL`,
    /// `_URI`, `_DIR`, `_PATH`, `_FILE`, `_NAME`, `_ID` or `_MS`.
    ///
    /// # Errors
    ///
    /// If there is such a variable.
    pub fn check_spelling(&self) -> Result<(), ConfigError> {
        self.check_spelling_among(SETTINGS)
    }

    fn check_spelling_among(
        &self,
        settings: impl IntoIterator<Item = &'static Setting>,
    ) -> Result<(), ConfigError> {
        let mut unset = settings.into_iter().filter(|setting| !(setting.is_set)(self));
        unset.try_for_each(|setting| check_spelling_of(&setting.variable()))
    }
}

/// Fails if `variable` is not set and a misspelling of it is. The service checks its token with this.
pub fn check_spelling_of(variable: &str) -> Result<(), ConfigError> {
    if env::var_os(variable).is_some() {
        return Ok(());
    }
    let mut names = env::vars_os().map(|(name, _)| name.to_string_lossy().into_owned());
    // SNOWMINT_NODES resembles SNOWMINT_NODE, but is no slip.
    match names.find(|name| resembles(name, variable) && !is_a_setting(name)) {
        Some(name) => {
            let message = format!("{name} is not a setting; rename it to {variable}, or unset it");
            Err(ConfigError::setting(&name, message))
        }
        None => Ok(()),
    }
}

fn resembles(name: &str, variable: &str) -> bool {
    // A byte-order mark at the start of a file of variables ends up in the first name.
    let name = unwrapped(name).to_ascii_uppercase();
    let edits = if variable.len() > PREFIX.len() + 5 { 2 } else { 1 };
    // The lengths rule out most names, at a fraction of the cost.
    let is_near = |name: &str| {
        name.len().abs_diff(variable.len()) <= edits
            && strsim::osa_distance(name, variable) <= edits
    };
    is_near(&name) || SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix)).any(is_near)
}

fn is_a_setting(name: &str) -> bool {
    // Windows ignores the case of a variable's name.
    let effective = if cfg!(windows) { &name.to_ascii_uppercase() } else { name };
    SETTINGS.iter().any(|setting| setting.variable() == effective)
}
