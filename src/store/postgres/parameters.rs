//! The parameters of other PostgreSQL clients that the store does not act on.
//!
//! One is ignored only if that cannot change the server, the tables or the security.

use crate::store::{
    StoreResult,
    remote::{Url, bad_url},
};

const IGNORED: &[&str] = &[
    // libpq
    "client_encoding",
    "gssdelegation",
    "gsslib",
    "krbsrvname",
    "max_protocol_version",
    "sslcompression",
    "sslkeylogfile",
    // The pools of Prisma, SQLAlchemy and sqlx
    "connection_limit",
    "max_connection_lifetime",
    "max_idle_connection_lifetime",
    "pgbouncer",
    "pool_timeout",
    "prepared_statement_cache_size",
    "socket_timeout",
    "statement-cache-capacity",
    "statement_cache_size",
    // Labels in the URLs that Supabase gives out
    "supa",
    "workaround",
];

const NO_SUCH_CHECK: &str = "the store cannot make that check, so remove it";

/// A name, the values that ask for what the store does anyway, and the remedy for any other value.
const LIMITED: &[(&str, &[&str], &str)] = &[
    ("currentSchema", &[], "write it as schema=NAME"),
    ("gssencmode", &["disable", "prefer"], "there is no GSSAPI, so use sslmode=verify-full"),
    ("min_protocol_version", &["3.0"], NO_SUCH_CHECK),
    ("passfile", &[], "give the password in the URL, in PGPASSWORD or with .password_from()"),
    ("replication", &["0", "false", "no", "off"], "the store runs plain SQL, so remove it"),
    ("require_auth", &[], "use channel_binding=require or sslmode=verify-full"),
    ("requirepeer", &[], NO_SUCH_CHECK),
    ("requiressl", &["0"], "write it as sslmode=require"),
    ("search_path", &[], "write it as schema=NAME"),
    ("service", &[], "put the service's host, port, user and database in the URL"),
    ("ssl_max_protocol_version", &["TLSv1.3"], "TLS 1.2 and 1.3 are both offered, so remove it"),
    ("ssl_min_protocol_version", &["TLSv1", "TLSv1.1", "TLSv1.2"], NO_SUCH_CHECK),
    ("sslaccept", &[], "write it as sslmode=verify-full, with sslrootcert=FILE if need be"),
    ("sslcertmode", &["allow"], "a certificate is sent only if sslcert names one, so remove it"),
    ("sslcrl", &[], NO_SUCH_CHECK),
    ("sslcrldir", &[], NO_SUCH_CHECK),
    ("sslidentity", &[], "give PEM files as sslcert=FILE&sslkey=FILE"),
    ("sslpassword", &[], "decrypt the key with `openssl pkey`, and name the result as sslkey"),
    ("sslsni", &["1"], "the host's name is always sent, so remove it"),
];

/// Removes those that can be ignored, and refuses the others.
pub(super) fn dismiss_foreign(url: &mut Url<'_>) -> StoreResult<()> {
    url.take_any(IGNORED);
    for (name, harmless, remedy) in LIMITED {
        let Some(value) = url.take(name).filter(|value| !value.is_empty()) else { continue };
        if !harmless.iter().any(|harmless| harmless.eq_ignore_ascii_case(&value)) {
            return Err(bad_url(format!("its {name} is not supported; {remedy}")));
        }
    }
    Ok(())
}
