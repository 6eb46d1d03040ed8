//! What the service prints while it runs.

use std::fs;

use tempfile::NamedTempFile;

use crate::{servers::Redis, service::Service, wait_until};

/// The lines of the log, which are those that start with a time.
fn events(messages: &str) -> Vec<&str> {
    let lines = messages.lines().filter_map(|line| line.split_once(' '));
    lines
        .filter(|(time, _)| time.parse::<jiff::Timestamp>().is_ok())
        .map(|(_, rest)| rest)
        .collect()
}

#[track_caller]
fn assert_logged_in_order(messages: &str, expected: &[&[&str]]) {
    let mut events = events(messages).into_iter();
    for words in expected {
        let is_logged = events.any(|event| words.iter().all(|word| event.contains(word)));
        assert!(is_logged, "no line has {words:?} in its place:\n{messages}");
    }
}

fn wait_for_status(service: &Service, status: u16) {
    wait_until(|| service.get("/id").status == status);
}

#[test]
fn an_outage_is_logged_at_its_start_and_its_end_and_no_request_is() {
    let mut redis = Redis::start();
    let service = Service::start(&format!("--store {} --nodes 3..4 --term 2s", redis.url()));
    for _ in 0..200 {
        service.get("/id");
        service.get("/no/such/route");
    }
    redis.server.kill();
    wait_for_status(&service, 503);
    (0..200).for_each(|_| service.get("/id").assert_refused(503, "grant is used up"));
    redis.server.start();
    wait_for_status(&service, 200);

    let messages = service.stop();
    assert_logged_in_order(
        &messages,
        &[
            &["INFO", "claimed a node", "node=3"],
            &["WARN", "could not renew", "node=3", "127.0.0.1"],
            &["WARN", "lost the node", "node=3"],
            &["INFO", "renewing the grant again", "node=3"],
        ],
    );
    // A first claim on Redis starts at the store's limit, and so may have no ticks yet.
    let time = |name| messages.split_once(name)?.1.split_whitespace().next()?.parse().ok();
    let [from, until]: [jiff::Timestamp; 2] = ["from=", "until="].map(|name| time(name).unwrap());
    assert!(from <= until, "{messages}");
    assert!(messages.lines().count() < 30 && !messages.contains('\x1b'), "{messages}");
}

#[test]
fn a_rotated_password_is_logged_without_being_shown_and_its_file_is_read_again() {
    let (redis, file) = (Redis::start(), NamedTempFile::new().unwrap());
    let change_on_server = |password| {
        let password = format!(">{password}");
        redis.cli(&["ACL", "SETUSER", "app", "reset", "on", &password, "~*", "+@all"]);
        redis.cli(&["CLIENT", "KILL", "USER", "app"]);
    };
    change_on_server("first-secret");
    fs::write(&file, "first-secret\n").unwrap();
    let url = redis.url().replace("//", "//app@");
    let store = format!("--store {url} --password-file {}", file.path().display());
    let service = Service::start(&format!("{store} --term 2s"));

    change_on_server("second-secret");
    wait_for_status(&service, 503);
    fs::write(&file, "second-secret\n").unwrap();
    wait_for_status(&service, 200);
    assert!(service.run_beside(&format!("nodes {store}")).contains(&service.pid().to_string()));
    assert!(service.run_beside(&format!("namespaces {store}")).contains("default"));

    let messages = service.stop();
    assert_logged_in_order(&messages, &[&["could not renew"], &["renewing the grant again"]]);
    assert!(!messages.contains("-secret"), "{messages}");
}
