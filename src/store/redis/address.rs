//! Where a Redis server is, and how to log in: its URL, read.

use std::fmt;

use redis::{ConnectionAddr, IntoConnectionInfo, RedisConnectionInfo};

use super::{
    sentinel::Service,
    wire::{Dialer, Endpoint},
};
use crate::store::{
    StoreResult,
    open::REDIS_SCHEMES,
    remote::{Tls, TlsMode, Url, bad_url},
};

const SERVER_FORM: &str = "the form is redis://user:password@host:port/database";
const SENTINEL_FORM: &str =
    "the form is redis+sentinel://user:password@host:port,host:port/service/database";

#[derive(Clone)]
pub(super) struct Address {
    /// One server, some nodes of a cluster, or the Sentinels of `service`.
    pub(super) hosts: Vec<Endpoint>,
    /// For the servers that hold the data.
    pub(super) dialer: Dialer,
    pub(super) service: Option<Service>,
}

impl Address {
    pub(super) fn parse(url: &str) -> StoreResult<Self> {
        let (scheme, mut url) = Url::parse(url, REDIS_SCHEMES)?;
        let secure = matches!(scheme, "rediss" | "rediss+sentinel" | "valkeys");
        let tls = Tls::take_from(&mut url, secure)?;
        // Nothing here needs RESP3.
        url.take("protocol");
        let (hosts, login, service) = match scheme {
            "unix" | "redis+unix" if tls.mode() >= TlsMode::Prefer => {
                return Err(bad_url("it asks for TLS on a Unix socket; remove that"));
            }
            "unix" | "redis+unix" => {
                let (socket, login) = socket(&url)?;
                (vec![socket], login, None)
            }
            "redis+sentinel" | "rediss+sentinel" => {
                let path = url.path();
                let (name, database) = path.split_once('/').unwrap_or((&path, ""));
                if name.is_empty() {
                    return Err(bad_url(format!("it names no service; {SENTINEL_FORM}")));
                }
                let user = url.take_any(&["sentinel_user", "sentinel_username"]);
                let login_there = credentials(user, url.take("sentinel_password"));
                let (hosts, login) = network(&url, 26379, database, SENTINEL_FORM)?;
                let service =
                    Service { name: name.into(), login: login_there, listed: hosts.len() };
                (hosts, login, Some(service))
            }
            _ => {
                let (hosts, login) = network(&url, 6379, &url.path(), SERVER_FORM)?;
                (hosts, login, None)
            }
        };
        Ok(Self { hosts, dialer: Dialer { login, tls, password_source: None }, service })
    }
}

fn socket(url: &Url<'_>) -> StoreResult<(Endpoint, RedisConnectionInfo)> {
    // Neither parser's complaints quote the URL.
    let complaint = |error: &dyn fmt::Display| {
        let fault = error.to_string().replace(" - InvalidClientConfig", "").to_lowercase();
        bad_url(fault + "; the form is unix:///path?db=database&user=user&pass=password")
    };
    url.allow_only(&["db", "user", "pass"])?;
    let url = url::Url::parse(&url.with_scheme("unix")).map_err(|error| complaint(&error))?;
    let info = url.into_connection_info().map_err(|error| complaint(&error))?;
    match info.addr() {
        ConnectionAddr::Unix(path) => {
            Ok((Endpoint::Socket(path.clone()), info.redis_settings().clone()))
        }
        _ => Err(complaint(&"it names no socket")),
    }
}

fn network(
    url: &Url<'_>,
    default_port: u16,
    database: &str,
    form: &str,
) -> StoreResult<(Vec<Endpoint>, RedisConnectionInfo)> {
    url.allow_only(&[])?;
    let mut hosts = Vec::new();
    for (host, port) in url.hosts()? {
        if host.is_empty() {
            return Err(bad_url(format!("a host is missing; {form}")));
        }
        let host = Endpoint::Tcp(host, port.unwrap_or(default_port));
        if !hosts.contains(&host) {
            hosts.push(host);
        }
    }
    let database = match database.trim_matches('/') {
        "" => 0,
        text => {
            text.parse().map_err(|_| bad_url(format!("its database is not a number; {form}")))?
        }
    };
    let password = url.password().map(String::from_utf8).transpose();
    let password = password.map_err(|_| bad_url("its password is not UTF-8; write % as %25"))?;
    Ok((hosts, credentials(url.user(), password).set_db(database)))
}

fn credentials(user: Option<String>, password: Option<String>) -> RedisConnectionInfo {
    let mut login = RedisConnectionInfo::default();
    if let Some(user) = user.filter(|user| !user.is_empty()) {
        login = login.set_username(user);
    }
    if let Some(password) = password.filter(|password| !password.is_empty()) {
        login = login.set_password(password);
    }
    login
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts = Vec::from_iter(self.hosts.iter().map(Endpoint::to_string)).join(",");
        match &self.service {
            Some(service) => write!(f, "Redis {:?} of the Sentinels at {hosts}", service.name),
            None => write!(f, "Redis at {hosts}"),
        }?;
        if f.alternate() { write!(f, "/{}", self.dialer.login.db()) } else { Ok(()) }
    }
}
