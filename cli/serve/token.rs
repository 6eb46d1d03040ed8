//! The bearer tokens that guard the routes for IDs and grants.

use std::{env, net::IpAddr};

use axum::http::{HeaderMap, header::AUTHORIZATION};
use subtle::{Choice, ConstantTimeEq};

use crate::{Result, settings::unwrapped};

const VARIABLE: &str = "SNOWMINT_TOKEN";

/// It leaves most of a request's headers for other uses.
const MAX_LEN: usize = 4096;

/// Without this limit, a value such as `Bearer abc` or `abc # old` would make a token of a word that
/// anyone can guess.
const MIN_LEN_AMONG_SEVERAL: usize = 8;

/// At least one token. It has neither `Debug` nor `Display`, so that it cannot reach a message.
pub struct Tokens(Vec<String>);

impl Tokens {
    /// An empty variable is an error, because it is most often a secret that failed to load.
    pub fn from_env() -> Result<Option<Self>> {
        let Some(value) = env::var_os(VARIABLE) else { return Ok(None) };
        let value = value.to_string_lossy();
        // Quotes may be around the whole list, or around each token.
        let list = Some(unwrapped(&value)).filter(|inside| !inside.contains(['"', '\'']));
        let words = list.unwrap_or(&value).split_whitespace();
        let tokens = Vec::from_iter(words.map(|word| unwrapped(word).to_owned()));
        let problem = if tokens.is_empty() {
            "is set but empty; give it a value, or unset it".into()
        } else if tokens.iter().any(|token| token.len() > MAX_LEN) {
            format!("has a token of over {MAX_LEN} bytes")
        } else if !tokens.concat().bytes().all(|byte| byte.is_ascii_graphic()) {
            "may have only ASCII letters, digits and punctuation, with spaces between tokens".into()
        } else if tokens.len() > 1 && tokens.iter().any(|it| it.len() < MIN_LEN_AMONG_SEVERAL) {
            format!(
                "has spaces, so each word is a token, and needs at least {MIN_LEN_AMONG_SEVERAL} \
                 characters; remove any word that is not a token"
            )
        } else {
            return Ok(Some(Self(tokens)));
        };
        Err(format!("{VARIABLE} {problem}").into())
    }

    /// The time that this takes shows whether a guess has a right length, and nothing else.
    pub fn accept(&self, headers: &HeaderMap) -> bool {
        let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
        value.and_then(|value| value.split_once(' ')).is_some_and(|(scheme, given)| {
            // A client may have read the same quoted value from the same file of variables.
            let given = unwrapped(given).as_bytes();
            let matches = self.0.iter().map(|token| given.ct_eq(token.as_bytes()));
            let is_right = matches.fold(Choice::from(0), |any, this| any | this);
            scheme.eq_ignore_ascii_case("bearer") && is_right.into()
        })
    }
}

/// Whether the service may listen on `address`. `no_token` is the flag of that name.
pub fn check_exposure(address: IpAddr, has_token: bool, no_token: bool) -> Result {
    match (has_token, no_token) {
        (true, true) => Err(format!("{VARIABLE} and --no-token are both set; give only one").into()),
        (false, false) if !address.to_canonical().is_loopback() => Err(format!(
            "{address} is beyond loopback, so anyone who can reach it could take IDs and nodes; set \
             {VARIABLE}, as to the output of `openssl rand -hex 32`, or give --no-token"
        )
        .into()),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::check_exposure;

    /// The service's own tests bind only loopback, so they cannot show what is accepted beyond it.
    #[test]
    fn an_address_beyond_loopback_needs_a_token_or_the_flag() {
        let verdicts = |address: &str| {
            [(false, false), (true, false), (false, true), (true, true)]
                .map(|(token, flag)| check_exposure(address.parse().unwrap(), token, flag).is_ok())
        };
        for address in ["127.0.0.1", "127.8.9.10", "::1", "::ffff:127.0.0.1"] {
            assert_eq!(verdicts(address), [true, true, true, false], "{address}");
        }
        for address in ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1"] {
            assert_eq!(verdicts(address), [false, true, true, false], "{address}");
        }
    }
}
