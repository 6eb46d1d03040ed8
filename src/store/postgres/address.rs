//! Where a PostgreSQL server is, and how to log in: its URL, read.

use std::{
    error::Error,
    fmt, format,
    string::{String, ToString},
    vec::Vec,
};

use tokio_postgres::{
    Config,
    config::{Host, SslMode, SslNegotiation, TargetSessionAttrs},
};

use crate::store::{
    StoreError,
    remote::{DEADLINE, Tls, Url, bad_url},
};

/// The parameters that the client reads itself.
const CLIENT_PARAMETERS: &[&str] = &[
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "host",
    "hostaddr",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "options",
    "password",
    "port",
    "target_session_attrs",
    "tcp_user_timeout",
    "user",
];

/// They tune the pools of Prisma and sqlx, with which a service may share its URL.
const IGNORED_PARAMETERS: [&str; 4] =
    ["connection_limit", "pgbouncer", "pool_timeout", "statement-cache-capacity"];

#[derive(Clone)]
pub(super) struct Address {
    pub(super) config: Config,
    pub(super) tls: Option<Tls>,
}

impl Address {
    pub(super) fn parse(url: &str) -> Result<Self, StoreError> {
        let (_, mut url) = Url::parse(url, &["postgres", "postgresql"])?;
        let direct = url.take("sslnegotiation").is_some_and(|way| way == "direct");
        let tls = Tls::take_from(&mut url, direct)?;
        for name in IGNORED_PARAMETERS {
            url.take(name);
        }
        url.allow_only(CLIENT_PARAMETERS)?;
        // The client's complaints name a parameter, and never its value.
        let mut config = url.with_scheme("postgres").parse::<Config>().map_err(|error| {
            bad_url(error.source().map_or_else(|| error.to_string(), ToString::to_string))
        })?;

        config.ssl_mode(if tls.is_some() { SslMode::Require } else { SslMode::Disable });
        if direct {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        if config.get_application_name().is_none() {
            config.application_name("snowmint");
        }
        match hosts(&config).as_slice() {
            hosts if hosts.is_empty() || hosts.contains(&String::new()) => {
                return Err(bad_url("it names no host; give one, or host=DIRECTORY for a socket"));
            }
            [_] => {}
            // The hosts are tried in turn, and neither a dead one nor a standby may end the search.
            hosts => {
                config.connect_timeout(DEADLINE / hosts.len() as u32);
                config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            }
        }
        Ok(Self { config, tls })
    }
}

fn hosts(config: &Config) -> Vec<String> {
    if config.get_hosts().is_empty() {
        return config.get_hostaddrs().iter().map(ToString::to_string).collect();
    }
    let name = |host: &Host| match host {
        Host::Tcp(name) if name.contains(':') => format!("[{name}]"),
        Host::Tcp(name) => name.clone(),
        #[cfg(unix)]
        Host::Unix(directory) => directory.display().to_string(),
    };
    config.get_hosts().iter().map(name).collect()
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ports = self.config.get_ports().iter().cycle().chain(std::iter::repeat(&5432));
        let hosts = hosts(&self.config).into_iter().zip(ports);
        let hosts: Vec<_> = hosts.map(|(host, port)| format!("{host}:{port}")).collect();
        write!(f, "PostgreSQL at {}", hosts.join(","))
    }
}
