//! What MySQL's errors mean to the store's user.

use crate::store::{
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
    remote::Failure,
};

pub(super) const DUPLICATE_KEY: u16 = 1062;
pub(super) const NO_SUCH_TABLE: u16 = 1146;
pub(super) const DEADLOCK: u16 = 1213;

pub(super) fn of_server(number: u16, message: &str) -> Failure {
    let advise = |kind, remedy| Failure::new(kind, format!("{message}; {remedy}"));
    match number {
        // The login, the host, an expired password, or a locked or blocked account.
        1045 | 1130 | 1698 | 1820 | 1862 | 3118 | 3955 | 4150 | 4151 => {
            advise(Denied, "check the user and the password, and whether that user needs TLS")
        }
        1129 => advise(Denied, "some client on this host keeps breaking off its handshake"),
        1251 | 1524 => advise(Config, "give the user another kind of login"),
        // The database, a table or a column.
        1044 | 1142 | 1143 => advise(
            Denied,
            "the user needs SELECT, INSERT and UPDATE on snowmint_records and snowmint_identity, and CREATE until they exist",
        ),
        1049 => advise(Config, "create the database, or correct its name in the URL"),
        3159 => advise(Config, "the server needs TLS, so remove ssl-mode=DISABLED"),
        1054 | 1406 => advise(Damaged, "the tables are not those of docs/mysql.md"),
        1290 | 1792 | 1836 => advise(Unavailable, "the store needs the primary"),
        // Too many connections, a wait for a lock, or a table that was made again meanwhile.
        1040 | 1203 | 1205 | DEADLOCK | 1412 => Failure::new(Unavailable, message).into_transient(),
        _ => Failure::new(Unavailable, message),
    }
}
