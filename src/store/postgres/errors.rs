//! Names PostgreSQL's errors, and says what to do about each.

use tokio_postgres::Error;

use super::tables::IN_ANOTHER_SCHEMA;
use crate::store::{
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
    remote::Failure,
};

/// Of two histories, this keeps the one with the later loss.
const DOUBLED_ROWS: &str = "; a restore left doubled rows in the store, so run: \
    DELETE FROM snowmint_namespaces a USING snowmint_namespaces b \
    WHERE a.namespace = b.namespace AND (a.layout, a.ctid) < (b.layout, b.ctid); \
    ALTER TABLE snowmint_namespaces ADD PRIMARY KEY (namespace)";

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            // The client has no kinds of error to match on.
            return match std::error::Error::source(&error).map(ToString::to_string).as_deref() {
                Some("password missing") => {
                    Self::new(Denied, "it wants a password; put one in the URL or in PGPASSWORD")
                }
                Some("unsupported authentication method") => Self::new(
                    Denied,
                    "it wants GSSAPI or SSPI; let the user log in with a password or a certificate",
                ),
                Some("server does not support TLS") => Self::new(
                    Config,
                    "it does not offer TLS; turn that on, or give sslmode=disable for plain text",
                ),
                _ if error.is_closed() => Self::of_transport(&error).into_transient(),
                _ => Self::of_transport(&error),
            };
        };
        let message = refusal.message();
        // The codes are those of the manual's appendix "PostgreSQL Error Codes".
        let (kind, remedy) = match refusal.code().code() {
            "28000" if message.contains("no encryption") => {
                (Denied, "; check the user, or ask for TLS with sslmode=verify-full")
            }
            "28000" if message.contains("client certificate") => {
                (Denied, "; name it in the URL, as sslcert=FILE&sslkey=FILE")
            }
            "28000" | "28P01" => (Denied, "; check the user and the password"),
            // PgBouncer gives all of its errors one code.
            "08P01" if message.contains("authentication failed") => (Denied, ""),
            "08P01" if message.contains("startup parameter") && message.contains("options") => {
                (Config, "; remove options from the URL, and choose a schema with schema=NAME")
            }
            IN_ANOTHER_SCHEMA => (
                Config,
                "; a second pair would repeat IDs, so name that schema in the URL, as schema=NAME. Name another only for a store whose IDs never meet these",
            ),
            "3F000" => (
                Denied,
                "; create the schema that the URL or search_path names, grant USAGE on it, and make the tables with the SQL that `snowmint sql --tables` prints",
            ),
            "42501" => (
                Denied,
                "; make the tables with the SQL that `snowmint sql --tables` prints, and grant SELECT, INSERT and UPDATE on them (and DELETE, to drop a namespace)",
            ),
            "3D000" => (Config, "; create it, or name another"),
            "25006" => (Unavailable, "; the store needs the primary"),
            "42P10" => (
                Unavailable,
                "; the store's tables lack their keys, so wait for the restore to end, or add the primary keys that `snowmint sql --tables` shows",
            ),
            "21000" => (Damaged, DOUBLED_ROWS),
            "42P01" | "42703" => (Damaged, "; restore the store's tables"),
            _ => (Unavailable, ""),
        };
        let failure = Self::new(kind, format!("{message}{remedy}"));
        let is_busy = match refusal.code().code() {
            // A conflict, a deadlock, too many connections, a lock or statement timeout, and a
            // server that is stopping or starting.
            "40001" | "40P01" | "53300" | "55P03" | "57014" | "57P01" | "57P02" | "57P03" => true,
            "42P10" => true,
            "08P01" => ["timeout", "no more connections", "try again later"]
                .iter()
                .any(|words| message.contains(words)),
            _ => false,
        };
        if is_busy { failure.into_transient() } else { failure }
    }
}
