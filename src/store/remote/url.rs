//! Takes a server's URL apart, so that no piece of a password can pass for something else.
//!
//! The clients' parsers get only what has been checked here. They would read the rest of a password
//! with a `/` or an `@` as a host or a database, and those appear in messages.

use std::{format, string::String, vec::Vec};

use crate::store::{StoreError, StoreErrorKind};

/// Every part is still percent-encoded.
pub(in crate::store) struct Url<'a> {
    /// Empty, or `user:password@`.
    credentials: String,
    /// The hosts and the path.
    place: &'a str,
    parameters: Vec<(&'a str, &'a str)>,
    /// If so, what looks like another parameter may be the rest of it.
    password_is_parameter: bool,
}

impl<'a> Url<'a> {
    /// Also returns which of `schemes` it has.
    pub(in crate::store) fn parse(
        text: &'a str,
        schemes: &[&'static str],
    ) -> Result<(&'static str, Self), StoreError> {
        let text = crate::id::unwrapped(text);
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let Some(scheme) = schemes.iter().find(|known| known.eq_ignore_ascii_case(scheme)) else {
            let fault = if text.is_empty() { "it is empty" } else { "its scheme is wrong" };
            return Err(bad_url(format!("{fault}; begin it with {}://", schemes.join(":// or "))));
        };
        let authority = rest.split(['/', '?']).next().unwrap_or_default();
        let (credentials, rest) = match authority.rsplit_once('@') {
            Some((credentials, _)) => (
                credentials.replace('@', "%40").replace('#', "%23") + "@",
                &rest[credentials.len() + 1..],
            ),
            None => (String::new(), rest),
        };
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let parameters = query.split('&').filter(|pair| !pair.is_empty());
        let parameters: Vec<_> =
            parameters.map(|pair| pair.split_once('=').unwrap_or((pair, ""))).collect();

        if rest.contains('@') {
            return Err(bad_url(
                "it has an @ after a / or a ?; in a password or a parameter write them as %40, %2F and %3F",
            ));
        }
        if rest.contains('#') {
            return Err(bad_url(
                "it has a #; write that as %23, and in place of #insecure give sslrootcert=FILE",
            ));
        }
        if place.contains('=') || parameters.iter().any(|(_, value)| value.contains("password=")) {
            return Err(bad_url(
                "a parameter is out of place; write them as ?name=value&name=value",
            ));
        }
        let password_is_parameter = parameters.iter().any(|(name, _)| name.starts_with("pass"));
        Ok((scheme, Self { credentials, place, parameters, password_is_parameter }))
    }

    /// Removes a parameter, and returns its last value, decoded.
    pub(in crate::store) fn take(&mut self, name: &str) -> Option<String> {
        let (_, value) = self.parameters.extract_if(.., |(other, _)| *other == name).last()?;
        Some(percent_encoding::percent_decode_str(value).decode_utf8_lossy().into())
    }

    /// Refuses any other parameter that is left: to ignore one could mean the wrong database.
    pub(in crate::store) fn allow_only(&self, names: &[&str]) -> Result<(), StoreError> {
        match self.parameters.iter().find(|(name, _)| !names.contains(name)) {
            None => Ok(()),
            Some((_, value)) if self.password_is_parameter || value.is_empty() => {
                Err(bad_url("a parameter is unknown; remove it, and in a password write & as %26"))
            }
            Some((name, _)) => {
                Err(bad_url(format!("the parameter {name:?} is unknown; remove it")))
            }
        }
    }

    /// What is left, for a client's parser.
    pub(in crate::store) fn with_scheme(&self, scheme: &str) -> String {
        let pairs = self.parameters.iter().map(|(name, value)| format!("{name}={value}"));
        let query = pairs.collect::<Vec<_>>().join("&");
        format!("{scheme}://{}{}?{query}", self.credentials, self.place)
    }
}

/// `fault` must quote no value from the URL.
pub(in crate::store) fn bad_url(fault: impl AsRef<str>) -> StoreError {
    let message = format!("the store's URL cannot be used: {}", fault.as_ref());
    StoreError::new(StoreErrorKind::Config, message)
}
