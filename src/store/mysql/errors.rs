//! What MySQL's errors mean to the store's user.

use std::{format, string::ToString};

use sqlx::{Error, mysql::MySqlDatabaseError};

use crate::store::{
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
    remote::Failure,
};

pub(super) const DUPLICATE_KEY: u16 = 1062;
pub(super) const NO_SUCH_TABLE: u16 = 1146;
pub(super) const DEADLOCK: u16 = 1213;

/// The server's number for the error, if the server sent it.
pub(super) fn number(error: &Error) -> Option<u16> {
    Some(error.as_database_error()?.try_downcast_ref::<MySqlDatabaseError>()?.number())
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match &error {
            Error::Database(refusal) => of_server(number(&error), refusal.message()),
            Error::Io(error) => Self::of_transport(error),
            Error::Tls(cause) => {
                Self::new(Config, format!("cannot use TLS, which the URL asks for: {cause}"))
            }
            Error::Configuration(cause) if cause.to_string().contains("RSA") => Self::new(
                Config,
                "this user can log in only over TLS; remove ssl-mode=DISABLED, or turn on sqlx's feature `mysql-rsa`",
            ),
            _ => Self::of_transport(&error),
        }
    }
}

fn of_server(number: Option<u16>, message: &str) -> Failure {
    let advise = |kind, remedy| Failure::new(kind, format!("{message}; {remedy}"));
    match number.unwrap_or(0) {
        // The login, the host, or a locked account.
        1045 | 1130 | 1698 | 3118 | 4151 => {
            advise(Denied, "check the user and the password, and whether that user needs TLS")
        }
        // The database, a table or a column.
        1044 | 1142 | 1143 => advise(
            Denied,
            "the user needs SELECT, INSERT and UPDATE on snowmint_records and snowmint_identity, and CREATE until they exist",
        ),
        1049 => advise(Config, "create the database, or correct its name in the URL"),
        3159 => advise(Config, "the server needs TLS, so remove ssl-mode=DISABLED"),
        1054 | 1406 => advise(Damaged, "the tables are not those of docs/mysql.md"),
        1290 | 1792 | 1836 => advise(Unavailable, "the store needs the primary"),
        // Too many connections, or a wait for a lock.
        1040 | 1203 | 1205 => Failure::new(Unavailable, message).into_transient(),
        _ => Failure::new(Unavailable, message),
    }
}
