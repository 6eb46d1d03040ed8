//! Names Redis's errors, and says what to do about each.

use redis::{ErrorKind, RedisError};

use crate::store::{
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
    remote::Failure,
};

impl From<RedisError> for Failure {
    fn from(error: RedisError) -> Self {
        // A script's errors end with its hash and a line number.
        let detail = error.detail().unwrap_or_default();
        let place =
            detail.rsplit_once(" script: ").filter(|(_, rest)| rest.contains("@user_script"));
        let detail = place.map_or(detail, |(detail, _)| detail).trim_end_matches('.');
        // A refusal within a script, or of the client's `SELECT`, comes with no code of its own.
        let says = |words: &[&str]| words.iter().any(|words| detail.contains(words));
        let (kind, remedy) = match (error.kind(), error.code()) {
            // These two can quote what was sent.
            (ErrorKind::AuthenticationFailed, _) => {
                return Self::new(Denied, "it refused the user or the password; check them");
            }
            (ErrorKind::Parse, _) => {
                return Self::new(Unavailable, "its answer is not Redis's; check the port and TLS");
            }
            (_, None) if error.is_connection_dropped() => {
                let cause =
                    format!("it hung up ({error}); check that it runs, and if it expects TLS");
                return Self::new(Unavailable, cause);
            }
            (_, None) => return Self::of_transport(&error),
            _ if says(&["Authentication required", "unauthenticated"]) => {
                (Denied, "; it wants a password, so put one in the URL")
            }
            (_, Some(code)) if code == "NOPERM" || says(&["no permissions", "can't run"]) => {
                (Denied, "; give the user the ACL rules in snowmint's docs")
            }
            (_, Some("DAMAGED" | "WRONGTYPE")) => {
                (Damaged, "; delete the namespace's key, which is safe")
            }
            (_, Some("READONLY")) => (Unavailable, "; the store needs the primary"),
            (_, Some("MOVED" | "ASK")) => {
                (Config, "; have every node of the cluster announce its address")
            }
            _ if says(&["DB index"]) => (Config, "; name another database"),
            _ => (Unavailable, ""),
        };
        let code = error.code().unwrap_or_default();
        let failure = Self::new(kind, format!("{code} {detail}{remedy}"));
        let is_busy =
            matches!(code, "BUSY" | "CLUSTERDOWN" | "LOADING" | "MASTERDOWN" | "TRYAGAIN");
        if is_busy { failure.into_transient() } else { failure }
    }
}
