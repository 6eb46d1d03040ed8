//! The bearer token that guards the routes for IDs and grants.

use std::env;

use axum::http::{HeaderMap, header::AUTHORIZATION};
use subtle::ConstantTimeEq;

use crate::{Result, settings::bare};

const VARIABLE: &str = "SNOWMINT_TOKEN";

/// It leaves most of a request's headers for other uses.
const MAX_LEN: usize = 4096;

/// It has neither `Debug` nor `Display`, so that it cannot reach a message.
pub struct Token(String);

impl Token {
    /// An empty variable is an error, because it is most often a secret that failed to load.
    pub fn from_env() -> Result<Option<Self>> {
        let Some(value) = env::var_os(VARIABLE) else { return Ok(None) };
        let problem = match bare(&value.to_string_lossy()) {
            "" => "is set but empty; give it a value, or unset it".into(),
            text if text.len() > MAX_LEN => format!("is longer than {MAX_LEN} bytes"),
            text if text.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Ok(Some(Self(text.into())));
            }
            _ => "may have only ASCII letters, digits and punctuation, with no spaces".into(),
        };
        Err(format!("{VARIABLE} {problem}").into())
    }

    /// The time that this takes shows whether a guess has the right length, and nothing else.
    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        value.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, given)| {
            // A client may have read the same quoted value from the same file of variables.
            let is_right = bare(given).as_bytes().ct_eq(self.0.as_bytes());
            scheme.eq_ignore_ascii_case("bearer") && is_right.into()
        })
    }
}
