//! Where a MySQL server is, and how to log in: its URL, read.

use std::{fmt, string::String};

use sqlx::{
    ConnectOptions,
    mysql::{MySqlConnectOptions, MySqlSslMode},
};

use crate::store::{
    StoreError,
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
    host: String,
    port: u16,
    socket: Option<String>,
    user: Option<String>,
    password: Option<String>,
    database: String,
    pub(super) tls: Tls,
    pub(super) password_source: Option<PasswordSource>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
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
        let (port, user) = (port.unwrap_or(3306), url.user());
        Ok(Self { host, port, socket, user, password, database, tls, password_source: None })
    }

    /// The client's settings for one connection.
    pub(super) async fn options(&self) -> Result<MySqlConnectOptions, Failure> {
        let mut options = MySqlConnectOptions::new()
            .host(&self.host)
            .port(self.port)
            .database(&self.database)
            .disable_statement_logging();
        if let Some(socket) = &self.socket {
            options = options.socket(socket);
        }
        if let Some(user) = &self.user {
            options = options.username(user);
        }
        let password = match &self.password_source {
            Some(source) => Some(source.fetch().await?),
            None => self.password.clone(),
        };
        if let Some(password) = password.filter(|password| !password.is_empty()) {
            options = options.password(&password);
        }
        self.secure(options)
    }

    fn secure(&self, mut options: MySqlConnectOptions) -> Result<MySqlConnectOptions, Failure> {
        let (authorities, identity) = self.tls.files();
        let mode = match self.tls.mode() {
            TlsMode::Disable => return Ok(options.ssl_mode(MySqlSslMode::Disabled)),
            TlsMode::Allow | TlsMode::Prefer => MySqlSslMode::Preferred,
            TlsMode::Require if authorities.is_none() => MySqlSslMode::Required,
            // The client always trusts the system's authorities too, which sign for anybody. So its
            // `VerifyCa` would prove nothing, and it also needs the process's default provider.
            _ => MySqlSslMode::VerifyIdentity,
        };
        if let Some(file) = authorities {
            options = options.ssl_ca(file);
        }
        if let Some((certificate, key)) = identity {
            options = options.ssl_client_cert(certificate).ssl_client_key(key);
        }
        if authorities.is_some() || identity.is_some() {
            // The client's own error would not name the file that cannot be used.
            self.tls.config()?;
        }
        // Token logins, as on cloud databases, would send the password even without TLS.
        let is_verified = matches!(mode, MySqlSslMode::VerifyIdentity);
        Ok(options.ssl_mode(mode).enable_cleartext_plugin(is_verified))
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
        write!(f, "MySQL at {place}")
    }
}
