//! Where a MySQL server is, and how to log in: its URL, read.

use std::{
    fmt,
    sync::{Arc, atomic::AtomicU32},
};

use crate::store::{
    StoreResult,
    remote::{Failure, PasswordSource, Tls, TlsMode, Url, bad_url, host_and_port},
};

/// They tune other clients with which a service may share its URL. None of them can change which
/// server or tables are reached, or how securely.
const IGNORED_PARAMETERS: [&str; 14] = [
    "characterEncoding",
    "charset",
    "collation",
    "connect_timeout",
    "connection_limit",
    "encoding",
    "parseTime",
    "pool",
    "pool_timeout",
    "reconnect",
    "serverTimezone",
    "statement-cache-capacity",
    "time-zone",
    "timezone",
];

#[derive(Clone)]
pub(crate) struct Address {
    pub(super) host: String,
    pub(super) port: u16,
    pub(super) socket: Option<String>,
    pub(super) user: String,
    password: Option<String>,
    pub(super) database: String,
    pub(super) tls: Tls,
    /// How often to pause before a missing table or row is made. It outlasts a connection.
    pub(super) pauses_left: Arc<AtomicU32>,
    pub(super) password_source: Option<PasswordSource>,
}

impl Address {
    pub(super) fn parse(url: &str) -> StoreResult<Self> {
        let (_, mut url) = Url::parse(url, &["mysql", "mariadb"])?;
        url.respell(in_libpqs_words);
        let mut tls = Tls::take_from(&mut url, false)?;
        tls.default_mode = tls.default_mode.max(TlsMode::Prefer);
        let socket = url.take_any(&["socket", "unix_socket"]).filter(|path| !path.is_empty());
        url.take_any(&IGNORED_PARAMETERS);
        url.allow_only(&[])?;

        let Ok([(host, port)]) = <[_; 1]>::try_from(url.hosts()?) else {
            return Err(bad_url("it names several hosts; give one that leads to the primary"));
        };
        if host.is_empty() && socket.is_none() {
            return Err(bad_url("it names no host; give one, or socket=FILE"));
        }
        let database = String::from(url.path().trim_end_matches('/'));
        if database.is_empty() {
            return Err(bad_url("it names no database; end it with /DATABASE"));
        }
        let password = url.password().map(String::from_utf8).transpose();
        let password =
            password.map_err(|_| bad_url("its password is not UTF-8; write % as %25"))?;
        let host = if host.is_empty() { "localhost".into() } else { host };
        let (port, user) = (port.unwrap_or(3306), url.user().unwrap_or("root".into()));
        if [&user, &database].iter().any(|name| name.contains('\0')) {
            return Err(bad_url("its user or its database has a %00; remove that"));
        }
        Ok(Self {
            host,
            port,
            socket,
            user,
            password,
            database,
            tls,
            pauses_left: Arc::default(),
            password_source: None,
        })
    }

    pub(super) async fn password(&self) -> Result<String, Failure> {
        match &self.password_source {
            Some(source) => source.fetch().await,
            None => Ok(self.password.clone().unwrap_or_default()),
        }
    }
}

/// MySQL's clients have words of their own for the parameters of TLS.
fn in_libpqs_words<'a>(name: &str, value: &'a str) -> Option<(&'static str, &'a str)> {
    let name = match &*name.to_ascii_lowercase().replace(['-', '_'], "") {
        "sslca" => return Some(("sslrootcert", value)),
        "sslcert" => return Some(("sslcert", value)),
        "sslkey" => return Some(("sslkey", value)),
        "sslmode" => "sslmode",
        "usessl" => "ssl",
        _ => return None,
    };
    let mode = match &*value.to_ascii_lowercase().replace('_', "-") {
        "disabled" => "disable",
        "preferred" => "prefer",
        "required" => "require",
        "verify-ca" => "verify-ca",
        "verify-identity" => "verify-full",
        _ => value,
    };
    Some((name, mode))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = self.socket.clone().unwrap_or_else(|| host_and_port(&self.host, self.port));
        write!(f, "MySQL at {place}")?;
        if f.alternate() { write!(f, "/{}", self.database) } else { Ok(()) }
    }
}
