//! `Config`, `AnyClock` and the generators for tests.

#![cfg(feature = "std")]

mod clocks;
#[cfg(feature = "serde")]
mod files;
mod settings;
mod variables;

use std::{fmt::Debug, time::Duration};

use snowmint::{Builder, Config, ConfigError, Generator, Layout, Rollback, store::DirStore};

/// A value other than the default for every setting but `node`.
const EVERY_SETTING: &[(&str, &str)] = &[
    ("layout", "twitter"),
    ("nodes", "8..16"),
    ("store", "/var/lib/ids"),
    ("namespace", "orders"),
    ("tls", "libpq"),
    ("password_file", "/run/secrets/ids"),
    ("term", "1m 30s"),
    ("rollback", "wait:100ms"),
    ("clock", "system"),
    ("spread", "true"),
    ("above", "9007199254740993"),
    ("max_lead", "50ms"),
    ("max_wait", "2s"),
    ("claim_timeout", "1h"),
];

/// Checks that `config` gives the builder what [`EVERY_SETTING`] says. Nothing is built.
#[track_caller]
fn assert_has_every_setting(config: &Config) {
    let expected: Builder = Generator::builder(Layout::TWITTER)
        .nodes(8..=15)
        .store(DirStore::new(std::path::absolute("/var/lib/ids").unwrap()))
        .namespace("orders")
        .term(Duration::from_secs(90))
        .rollback(Rollback::Wait(Duration::from_millis(100)))
        .spread(true)
        .above("9007199254740993".parse().unwrap())
        .max_lead(Duration::from_millis(50))
        .max_wait(Duration::from_secs(2))
        .claim_timeout(Duration::from_secs(3600));
    // What follows only says that the builder came from a `Config`.
    let settings = |builder: &dyn Debug| {
        format!("{builder:?}").split("takes_any_node_by_default").next().map(String::from)
    };
    assert_eq!(settings(&config.builder().unwrap()), settings(&expected));
    let shown = format!("{config:?}");
    assert!(shown.contains("clock: Some(System)") && shown.contains("tls: Some(Libpq)"));
}

fn config(settings: &[(&str, &str)]) -> Result<Config, ConfigError> {
    settings.iter().try_fold(Config::new(), |config, (name, text)| config.set(name, text))
}

#[track_caller]
fn assert_refused(result: Result<impl Debug, impl ToString>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}
