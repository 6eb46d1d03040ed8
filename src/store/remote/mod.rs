//! What the stores on a server share: the link, addresses, passwords and TLS.
#![cfg_attr(
    not(all(
        feature = "kubernetes-any-version",
        feature = "mysql",
        feature = "postgres",
        feature = "redis"
    )),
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

#[cfg(feature = "_remote")]
mod failure;
#[cfg(feature = "_remote")]
mod hosts;
#[cfg(feature = "_remote")]
mod password;
#[cfg(feature = "_remote")]
mod reply;
#[cfg(feature = "_remote")]
mod runtime;
#[cfg(feature = "_remote")]
mod server;
#[cfg(feature = "_remote")]
mod store_type;
#[cfg(any(feature = "mysql", feature = "redis"))]
pub(super) mod stream;
#[cfg(feature = "_remote")]
mod tls;
#[cfg(feature = "_remote")]
mod url;
#[cfg(feature = "_remote")]
mod verifier;

#[cfg(feature = "_remote")]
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

/// For a namespace whose records were last written under another identity. The store cannot tell
/// whether the original is still in use.
pub(super) fn warn_of_a_copy(_namespace: &super::protocol::Namespace) {
    #[cfg(feature = "tracing")]
    tracing::warn!(
        namespace = _namespace.as_str(),
        "the store was restored, promoted or copied; if generators still use the original, IDs can repeat, so stop these and run `snowmint move`"
    );
}
