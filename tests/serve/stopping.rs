use std::net::TcpStream;

use crate::{
    SLOW_LAYOUT, assert_distinct, servers::Redis, service::Service, wait_until,
    wait_until_at_the_cap,
};

#[test]
fn sigterm_finishes_the_requests_in_flight() {
    let service = Service::start(SLOW_LAYOUT);
    let mut idle = service.connect();
    let mut busy = service.connect().send("GET /ids?n=400", &[]);
    wait_until_at_the_cap(&service);
    service.signal(libc::SIGTERM);
    wait_until(|| TcpStream::connect(service.address).is_err());
    assert_eq!(idle.bytes_until_closed(), 0);
    assert_distinct(busy.reply().ids(), 400);
    assert!(!service.exited().contains("warning"));
}

#[test]
fn a_request_that_takes_too_long_does_not_hold_up_the_stop() {
    let service = Service::start(SLOW_LAYOUT);
    let mut busy = service.connect().send("GET /ids?n=100000", &[]);
    wait_until_at_the_cap(&service);
    assert!(service.stop().contains("requests cut off by the stop: 1"));
    // The request may see the generator close before the process ends.
    let rest = String::from_utf8(busy.rest()).unwrap();
    assert!(rest.is_empty() || rest.starts_with("HTTP/1.1 503"), "{rest}");
}

#[test]
fn sigterm_and_sigint_give_the_node_back() {
    let redis = Redis::start();
    // There is one node, and the next copy does not wait for its lease to end.
    let flags = format!("--store {} --nodes 3..4 --claim-timeout 5s", redis.url());
    let mut ids = Vec::new();
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGTERM] {
        let service = Service::start(&flags);
        ids.extend(service.get("/ids?n=100").ids());
        service.signal(signal);
        service.exited();
    }
    assert_distinct(ids, 300);
}
