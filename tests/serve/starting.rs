use std::net::TcpListener;

use crate::{servers::Redis, service::Service};

#[test]
fn it_shares_a_directory_with_mint() {
    let service = Service::start("");
    let node = |id: &str| service.get(&format!("/decode/{id}")).json()["node"].as_u64().unwrap();
    let minted = service.run_beside("mint --store ids");
    assert_eq!([node(&service.get("/id").body), node(&minted)], [0, 1]);
    assert!(service.run_beside("serve --help").contains("[default: 127.0.0.1:7669]"));
    assert!(!service.stop().contains("warning"));
}

#[test]
fn beyond_loopback_it_refuses_to_start_without_a_token_before_it_binds() {
    // The port is taken, so a service that went on would fail to bind, and expose nothing.
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let flags = format!("--store ids --listen 0.0.0.0:{}", taken.local_addr().unwrap().port());
    let error = Service::try_start(&flags, &[]).err().unwrap();
    assert!(error.contains("SNOWMINT_TOKEN") && error.contains("--no-token"), "{error}");
    assert!(!error.contains("in use") && !error.contains("warning"), "{error}");
}

#[test]
fn no_token_contradicts_a_token() {
    Service::start("--no-token").get("/id").ids();
    let flags = "--listen 127.0.0.1:0 --store ids --no-token";
    let error = Service::try_start(flags, &[("SNOWMINT_TOKEN", "sesame")]).err().unwrap();
    assert!(error.contains("give only one"), "{error}");
}

#[test]
fn a_containers_own_listen_replaces_that_of_the_image() {
    let dockerfile = include_str!("../../examples/service/Dockerfile");
    let entry_point = dockerfile.lines().find_map(|line| line.strip_prefix("ENTRYPOINT "));
    let words: Vec<String> = serde_json::from_str(entry_point.unwrap()).unwrap();
    assert_eq!(words[..3], ["/snowmint", "serve", "--listen"]);
    // It has no token, so it would not start on the image's address.
    let flags = words[2..].join(" ") + " --listen 127.0.0.1:0 --store ids";
    assert!(Service::try_start(&flags, &[]).unwrap().address.ip().is_loopback());
}

#[test]
fn a_failure_to_start_names_its_cause() {
    let first = Service::start("");
    let error = |flags: &str, variables| Service::try_start(flags, variables).err().unwrap();
    assert!(error(&format!("--store ids --listen {}", first.address), &[]).contains("in use"));
    for address in ["7669", "127.0.0.1", "127.0.0.1:70000"] {
        assert!(error(&format!("--listen {address}"), &[]).contains("give a host and a port"));
    }
    let misspelt = error("--listen 127.0.0.1:0 --store ids", &[("SNOWMINT_NAMESPCE", "orders")]);
    assert!(misspelt.contains("SNOWMINT_NAMESPACE"), "{misspelt}");
    let open = error("--listen 127.0.0.1:0 --store ids", &[("SNOWMINT_TOKN", "sesame")]);
    assert!(open.contains("SNOWMINT_TOKEN") && !open.contains("sesame"), "{open}");
    assert!(error("--listen 127.0.0.1:0", &[]).contains("--store ./ids"));
    let (redis, mistake) = (Redis::start(), "--password-file -hunter2 --claim-timeout 1s");
    let no_file = error(&format!("--listen 127.0.0.1:0 --store {} {mistake}", redis.url()), &[]);
    assert!(no_file.contains("password") && !no_file.contains("hunter2"), "{no_file}");
    assert!(error("--listen 127.0.0.1:0 --node 5000", &[]).contains("5000"));
}
