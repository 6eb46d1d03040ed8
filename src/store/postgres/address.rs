//! Where a PostgreSQL server is, and how to log in: its URL and three variables, read.
//!
//! No variable that could lead to another server, database or schema is read. Two processes with
//! one URL could then use two stores, and repeat each other's IDs.

use std::{env, error::Error, fmt};

use tokio_postgres::{
    Config,
    config::{SslNegotiation, TargetSessionAttrs},
};

use super::{hosts::Host, parameters};
use crate::store::{
    StoreError, StoreResult,
    remote::{CALL_LIMIT, PasswordSource, Tls, TlsMode, Url, bad_url},
};

/// The parameters that the client reads itself.
const CLIENT_PARAMETERS: &[&str] = &[
    "application_name",
    "channel_binding",
    "connect_timeout",
    "dbname",
    "keepalives",
    "keepalives_idle",
    "keepalives_interval",
    "keepalives_retries",
    "load_balance_hosts",
    "password",
    "tcp_user_timeout",
];

#[derive(Clone)]
pub(super) struct Address {
    /// At least one.
    pub(super) hosts: Vec<Host>,
    /// What is the same for every host.
    pub(super) config: Config,
    pub(super) tls: Tls,
    pub(super) password_source: Option<PasswordSource>,
    schema: Option<String>,
}

impl Address {
    pub(super) fn parse(url: &str) -> StoreResult<Self> {
        let (_, mut url) = Url::parse(url, &["postgres", "postgresql"])?;
        parameters::dismiss_foreign(&mut url)?;
        let direct = url.take("sslnegotiation").is_some_and(|way| way == "direct");
        let tls = take_tls(&mut url, direct)?;
        let schema = url.take("schema").filter(|schema| !schema.is_empty());
        if schema.as_ref().is_some_and(|schema| schema.contains(char::is_control)) {
            return Err(bad_url("its schema has a control character; remove that"));
        }
        let hosts = Host::take_all(&mut url)?;
        let mut config = client_config(url)?;
        if direct {
            config.ssl_negotiation(SslNegotiation::Direct);
        }
        if hosts.len() > 1 {
            // Neither a standby nor a dead address of one name may end the search.
            config.target_session_attrs(TargetSessionAttrs::ReadWrite);
            config.connect_timeout(CALL_LIMIT / hosts.len() as u32);
        }
        Ok(Self { hosts, config, tls, password_source: None, schema })
    }

    /// The SQL that must begin every query. It chooses the schema for that one transaction, because
    /// PgBouncer refuses `options` and lends each transaction a session that others have changed.
    pub(super) fn preamble(&self) -> String {
        // Quoted, as Prisma does, so that capitals count.
        let quoted = self.schema.as_ref().map(|schema| schema.replace('"', "\"\""));
        quoted.map(|name| format!("SET LOCAL search_path = \"{name}\";")).unwrap_or_default()
    }
}

fn take_tls(url: &mut Url<'_>, implied: bool) -> StoreResult<Tls> {
    let mut tls = Tls::take_from(url, implied)?;
    let file = variable("PGSSLROOTCERT");
    tls.default_authorities = file.map(|file| crate::id::unwrapped(&file).into());
    tls.default_mode = match variable("PGSSLMODE").filter(|_| !tls.states_mode()) {
        None => TlsMode::Prefer,
        Some(name) => TlsMode::named(crate::id::unwrapped(&name)).ok_or_else(|| {
            let message = format!(
                "PGSSLMODE is {name:?}; set it to disable, allow, prefer, require, verify-ca or verify-full"
            );
            StoreError::config(message)
        })?,
    };
    Ok(tls)
}

/// Reads all that is left of the URL. A parameter wins over what comes before the `?`.
fn client_config(mut url: Url<'_>) -> StoreResult<Config> {
    let user = url.take("user").or(url.user()).filter(|user| !user.is_empty());
    let (options, session) = (take_options(&mut url), take_session(&mut url)?);
    let application = url.take("fallback_application_name").unwrap_or_else(|| "snowmint".into());
    let keepalives = url.take("keepalives_count").map(|count| count.parse()).transpose();
    let keepalives = keepalives.map_err(|_| bad_url("keepalives_count is not a number"))?;
    url.allow_only(CLIENT_PARAMETERS)?;
    // The client's complaints name a parameter, and never its value.
    let mut config = format!("postgres://?{}", url.query()).parse::<Config>().map_err(|error| {
        bad_url(error.source().map_or_else(|| error.to_string(), ToString::to_string))
    })?;

    config.target_session_attrs(session);
    if let Some(user) = user {
        config.user(user);
    }
    if config.get_password().is_none_or(<[u8]>::is_empty)
        && let Some(password) = url.password().or_else(|| variable("PGPASSWORD").map(Vec::from))
    {
        config.password(password);
    }
    if config.get_dbname().is_none() && !url.path().is_empty() {
        config.dbname(url.path());
    }
    if config.get_application_name().is_none() {
        config.application_name(application);
    }
    if !options.is_empty() {
        config.options(options);
    }
    if let Some(count) = keepalives {
        config.keepalives_retries(count);
    }
    Ok(config)
}

/// libpq's `options`, followed by each of sqlx's `options[name]=value`.
fn take_options(url: &mut Url<'_>) -> String {
    let mut options = url.take("options").unwrap_or_default();
    // sqlx reads a + as a space. No setting's name begins with one, so here it can be nothing else.
    if options.contains("-c+") {
        options = options.replace('+', " ");
    }
    let is_option = |name: &str| name.starts_with("options[") && name.ends_with(']');
    for (name, value) in url.take_where(is_option) {
        let name = &name["options[".len()..name.len() - 1];
        options.push_str(" -c ");
        // The server splits the options at any space that has no backslash before it.
        for character in format!("{name}={}", value.replace('+', " ")).chars() {
            options.extend((character == '\\' || character.is_whitespace()).then_some('\\'));
            options.push(character);
        }
    }
    options
}

fn take_session(url: &mut Url<'_>) -> StoreResult<TargetSessionAttrs> {
    match url.take("target_session_attrs").as_deref() {
        None | Some("any") => Ok(TargetSessionAttrs::Any),
        Some("read-write" | "primary") => Ok(TargetSessionAttrs::ReadWrite),
        // Enough to list the nodes.
        Some("read-only") => Ok(TargetSessionAttrs::ReadOnly),
        Some(_) => Err(bad_url("the store needs the primary; give target_session_attrs=primary")),
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into())
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hosts: Vec<_> = self.hosts.iter().map(Host::to_string).collect();
        write!(f, "PostgreSQL at {}", hosts.join(","))?;
        let database = self.config.get_dbname().or(self.config.get_user());
        let mut names = database.into_iter().chain(self.schema.as_deref());
        if f.alternate() { names.try_for_each(|name| write!(f, "/{name}")) } else { Ok(()) }
    }
}
