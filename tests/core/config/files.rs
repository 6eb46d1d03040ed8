//! Settings through serde.

use serde::Deserialize;
use snowmint::Config;

use super::{assert_has_every_setting, assert_refused};

#[derive(Debug, Deserialize)]
struct Service {
    ids: Config,
}

const TOML: &str = r#"
[ids]
layout = "twitter"
nodes = "8..16"
store = "/var/lib/ids"
namespace = "orders"
tls = "libpq"
password_file = "/run/secrets/ids"
term = "90s"
rollback = "wait:100ms"
clock = "system"
spread = true
above = 9007199254740993
max_lead = "50ms"
max-wait = "2s"
claim_timeout = "1h"
"#;

#[test]
fn toml_yaml_and_json_give_every_setting() {
    let value: serde_json::Value = toml::from_str(TOML).unwrap();
    let yaml = serde_norway::to_string(&value).unwrap();
    assert_has_every_setting(&toml::from_str::<Service>(TOML).unwrap().ids);
    assert_has_every_setting(&serde_norway::from_str::<Service>(&yaml).unwrap().ids);
    assert_has_every_setting(&serde_json::from_str::<Service>(&value.to_string()).unwrap().ids);
}

#[test]
fn a_bad_key_or_value_is_named() {
    for (yaml, cause) in [
        ("namespce: orders", "no setting \"namespce\""),
        ("namespace:", "namespace is set but empty"),
        ("namespace: 0x10", "namespace must be a string"),
        ("namespace: '\"orders\"'", "namespace: the name is in quotes"),
        ("term: 30", "term: \"30\" is no duration"),
        ("above: 1.5e18", "a string for the setting above"),
        ("nodes: [0, 4]", "a string for the setting nodes"),
        ("node: -1", "node: \"-1\" is no node"),
        ("node: 1\nnodes: 0..4", "node is set too"),
        ("max_lead: 1s\nmax-lead: 2s", "duplicate field `max_lead`"),
    ] {
        assert_refused(serde_norway::from_str::<Config>(yaml), cause);
    }
}

#[test]
fn a_toml_error_shows_its_own_line_and_not_the_stores() {
    for line in ["namespce = 'orders'", "term = 30"] {
        let text = format!("store = 'postgres:/me:hunter2@127.0.0.1'\n{line}");
        let message = toml::from_str::<Config>(&text).unwrap_err().to_string();
        assert!(message.contains(line) && !message.contains("hunter2"), "{message}");
    }
}
