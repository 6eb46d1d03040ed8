use crate::{servers::Redis, service::Service};

#[test]
fn it_leases_from_the_same_directory_as_mint() {
    let service = Service::start("");
    let node = |id: &str| service.get(&format!("/decode/{id}")).json()["node"].as_u64().unwrap();
    assert_eq!([node(&service.get("/id").body), node(&service.run_beside("mint"))], [0, 1]);
    assert!(service.run_beside("serve --help").contains("[default: 127.0.0.1:7669]"));
    assert!(!service.stop().contains("warning"));
}

#[test]
fn on_loopback_too_it_says_that_the_default_directory_covers_one_host() {
    let says_so = |flags| Service::start(flags).stop().contains("would repeat these IDs");
    assert_eq!(["", "--node 7", "--store ids"].map(says_so), [true, false, false]);
}

#[test]
fn an_address_beyond_loopback_brings_warnings() {
    // The layout has no such node, so the service stops before it listens, and nothing is exposed.
    let messages = |variables| Service::try_start("--listen 0.0.0.0:0", variables).err().unwrap();
    let bare = messages(&[("SNOWMINT_NODES", "5000..5001")]);
    assert!(bare.contains("set SNOWMINT_TOKEN") && bare.contains("set SNOWMINT_STORE"), "{bare}");
    let guarded = messages(&[("SNOWMINT_TOKEN", "sesame"), ("SNOWMINT_NODE", "5000")]);
    assert!(guarded.contains("5000") && !guarded.contains("warning"), "{guarded}");
}

#[test]
fn a_failure_to_start_names_its_cause() {
    let first = Service::start("");
    let error = |flags: &str, variables| Service::try_start(flags, variables).err().unwrap();
    assert!(error(&format!("--listen {}", first.address), &[]).contains("in use"));
    for address in ["7669", "127.0.0.1", "127.0.0.1:70000"] {
        assert!(error(&format!("--listen {address}"), &[]).contains("give a host and a port"));
    }
    let misspelt = error("--listen 127.0.0.1:0", &[("SNOWMINT_NAMESPCE", "orders")]);
    assert!(misspelt.contains("SNOWMINT_NAMESPACE"), "{misspelt}");
    let (redis, mistake) = (Redis::start(), "--password-file -hunter2 --claim-timeout 1s");
    let no_file = error(&format!("--listen 127.0.0.1:0 --store {} {mistake}", redis.url()), &[]);
    assert!(no_file.contains("password") && !no_file.contains("hunter2"), "{no_file}");
    assert!(error("--listen 127.0.0.1:0 --node 5000", &[]).contains("5000"));
}
