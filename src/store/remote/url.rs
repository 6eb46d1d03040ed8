//! Takes a server's URL apart, so that no piece of a password can pass for something else.
//!
//! The clients' parsers get only what has been checked here. They would read the rest of a password
//! with a `/` or an `@` as a host or a database, and those appear in messages.

use percent_encoding::percent_decode_str;

use crate::store::{StoreError, StoreResult, open::without_driver};

/// The borrowed parts are still percent-encoded.
pub(in crate::store) struct Url<'a> {
    user: &'a str,
    password: &'a str,
    hosts: &'a str,
    /// Empty, or with its leading `/`.
    path: &'a str,
    parameters: Vec<(String, &'a str)>,
    /// If so, what looks like another parameter may be the rest of the password.
    password_is_parameter: bool,
}

impl<'a> Url<'a> {
    /// Also returns which of `schemes` it has.
    pub(in crate::store) fn parse(
        text: &'a str,
        schemes: &[&'static str],
    ) -> StoreResult<(&'static str, Self)> {
        let text = crate::id::unwrapped(text);
        let (scheme, rest) = text.split_once("://").unwrap_or_default();
        let scheme = without_driver(scheme);
        let Some(scheme) = schemes.iter().find(|known| known.eq_ignore_ascii_case(scheme)) else {
            let fault = if text.is_empty() { "it is empty" } else { "its scheme is wrong" };
            return Err(bad_url(format!(
                "{fault}; begin it with {}://, and go on with user:password@host:port/database",
                schemes.join(":// or ")
            )));
        };
        let authority = rest.split(['/', '?']).next().unwrap_or_default();
        let (credentials, rest) = match authority.rsplit_once('@') {
            Some((credentials, _)) => (credentials, &rest[credentials.len() + 1..]),
            None => ("", rest),
        };
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let (place, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (hosts, path) = place.split_at(place.find('/').unwrap_or(place.len()));
        let pairs = query.split('&').filter(|pair| !pair.is_empty());
        let pairs = pairs.map(|pair| pair.split_once('=').unwrap_or((pair, "")));
        let parameters: Vec<_> = pairs.map(|(name, value)| (decoded(name), value)).collect();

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
        let password_is_parameter = parameters.iter().any(|(name, _)| name.contains("pass"));
        Ok((scheme, Self { user, password, hosts, path, parameters, password_is_parameter }))
    }

    /// The user before the host, unless that is empty.
    pub(in crate::store) fn user(&self) -> Option<String> {
        (!self.user.is_empty()).then(|| decoded(self.user))
    }

    /// The password before the host, unless that is empty. It need not be UTF-8.
    pub(in crate::store) fn password(&self) -> Option<Vec<u8>> {
        (!self.password.is_empty()).then(|| percent_decode_str(self.password).collect())
    }

    /// Each host of a list with commas, and its port if it has one. There is at least one, whose
    /// name may be empty. An IPv6 address loses its brackets.
    pub(in crate::store) fn hosts(&self) -> StoreResult<Vec<(String, Option<u16>)>> {
        let read = |text: &str| {
            let (host, rest) = match text.strip_prefix('[') {
                Some(text) => text.split_once(']').unwrap_or(("", "unclosed")),
                None => text.split_at(text.find(':').unwrap_or(text.len())),
            };
            match rest.strip_prefix(':').or(rest.is_empty().then_some("")) {
                Some(port) => Ok((decoded(host), parse_port(&decoded(port))?)),
                None => Err(bad_url("a host is malformed; write an IPv6 address as [::1]:port")),
            }
        };
        self.hosts.split(',').map(str::trim).map(read).collect()
    }

    /// What follows the `/` after the hosts.
    pub(in crate::store) fn path(&self) -> String {
        decoded(self.path.strip_prefix('/').unwrap_or_default())
    }

    /// Removes the parameters whose names are `wanted`, and returns their names and values in order.
    pub(in crate::store) fn take_where(
        &mut self,
        wanted: impl Fn(&str) -> bool,
    ) -> Vec<(String, String)> {
        let taken = self.parameters.extract_if(.., |(name, _)| wanted(name));
        taken.map(|(name, value)| (name, decoded(value))).collect()
    }

    /// Removes a parameter that has several spellings, and returns its last value.
    pub(in crate::store) fn take_any(&mut self, names: &[&str]) -> Option<String> {
        self.take_where(|name| names.contains(&name)).pop().map(|(_, value)| value)
    }

    /// Removes a parameter, and returns its last value.
    pub(in crate::store) fn take(&mut self, name: &str) -> Option<String> {
        self.take_any(&[name])
    }

    /// Gives a parameter another name and value wherever `respelt` returns them. The values that it
    /// sees and returns are still encoded.
    pub(in crate::store) fn respell(
        &mut self,
        respelt: impl Fn(&str, &'a str) -> Option<(&'static str, &'a str)>,
    ) {
        for parameter in &mut self.parameters {
            if let Some((name, value)) = respelt(&parameter.0, parameter.1) {
                *parameter = (name.into(), value);
            }
        }
    }

    /// Refuses any other parameter that is left: to ignore one could mean the wrong database.
    pub(in crate::store) fn allow_only(&self, names: &[&str]) -> StoreResult<()> {
        match self.parameters.iter().find(|(name, _)| !names.contains(&name.as_str())) {
            None => Ok(()),
            Some((_, value)) if self.password_is_parameter || value.is_empty() => {
                Err(bad_url("a parameter is unknown; remove it, and in a password write & as %26"))
            }
            Some((name, _)) => {
                Err(bad_url(format!("the parameter {name:?} is unknown; remove it")))
            }
        }
    }

    /// The parameters that are left, still encoded, for a client's parser.
    pub(in crate::store) fn query(&self) -> String {
        let pairs = self.parameters.iter().map(|(name, value)| format!("{name}={value}"));
        pairs.collect::<Vec<_>>().join("&")
    }

    /// All that is left, for a client's parser.
    pub(in crate::store) fn with_scheme(&self, scheme: &str) -> String {
        let credentials = match (self.user, self.password) {
            ("", "") => String::new(),
            (user, password) => {
                format!("{user}:{password}").replace('@', "%40").replace('#', "%23") + "@"
            }
        };
        format!("{scheme}://{credentials}{}{}?{}", self.hosts, self.path, self.query())
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

/// `None` if `text` is empty.
pub(in crate::store) fn parse_port(text: &str) -> StoreResult<Option<u16>> {
    let port = Some(text.trim()).filter(|text| !text.is_empty()).map(str::parse).transpose();
    port.map_err(|_| bad_url("a port is not a number up to 65535; write a host as host:port"))
}

/// A host and a port as a URL has them.
pub(in crate::store) fn host_and_port(host: &str, port: u16) -> String {
    let is_ipv6 = host.contains(':') && !host.starts_with('/');
    if is_ipv6 { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}

/// `fault` must quote no value from the URL.
pub(in crate::store) fn bad_url(fault: impl AsRef<str>) -> StoreError {
    let message = format!("the store's URL cannot be used: {}", fault.as_ref());
    StoreError::config(message)
}
