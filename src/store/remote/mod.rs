//! What the stores on a server share: the link, addresses, passwords and TLS.
#![cfg_attr(
    not(all(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis")),
    allow(dead_code, unused_imports, unused_macros, reason = "no store uses all of this")
)]

mod link;
mod own_thread;
mod tls_meaning;

pub use self::tls_meaning::TlsMeaning;
pub(super) use self::{
    link::{Dial, Halt, Link},
    own_thread::on_own_thread,
};

#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod failure;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod hosts;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod password;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod reply;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod runtime;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod server;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod store_type;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod tls;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod url;
#[cfg(any(feature = "kubernetes", feature = "mysql", feature = "postgres", feature = "redis"))]
mod verifier;

#[cfg(any(
    feature = "kubernetes",
    feature = "mysql",
    feature = "postgres",
    feature = "redis"
))]
pub(super) use self::{
    failure::Failure,
    hosts::first_that_works,
    password::PasswordSource,
    runtime::Runtime,
    server::{Call, Server, token_text},
    store_type::{login_methods, store_type},
    tls::{Tls, TlsMode},
    url::{Url, bad_url, host_and_port, parse_port},
};
pub(super) use super::protocol::{CALL_LIMIT, DEFAULT_TERM, skew::store_times};
