//! The service while it cannot mint.

use std::{thread, time::Instant};

use crate::{
    SLOW_LAYOUT, allow_many_open_files, assert_distinct,
    servers::{Redis, libfaketime},
    service::Service,
    wait_until,
};

#[test]
fn in_a_known_outage_it_refuses_at_once_and_stays_alive() {
    allow_many_open_files();
    let mut redis = Redis::start();
    // A request that waited for the store would outlast its client.
    let service = Service::start(&format!("--store {} --term 2s --max-wait 1h", redis.url()));
    let mut ids = service.get("/ids?n=10").ids();
    redis.server.kill();
    wait_until(|| service.get("/ready").body.contains("grant is used up: "));
    assert_eq!(service.get("/ready").status, 503);
    assert!(service.get("/metrics").body.contains("\nsnowmint_ready 0\n"));

    for _ in 0..3 {
        let requests = ["GET /id", "GET /ids?n=5000"].repeat(250);
        let clients = Vec::from_iter(requests.iter().map(|it| service.connect().send(it, &[])));
        assert_eq!(service.get("/live").status, 200);
        for mut client in clients {
            client.reply().assert_refused(503, "grant is used up");
        }
    }

    redis.server.start();
    wait_until(|| service.get("/ready").status == 200);
    ids.extend(service.get("/ids?n=10").ids());
    assert_distinct(ids, 20);
}

#[test]
fn requests_wait_side_by_side_for_a_clock_that_stands_still() {
    let library = libfaketime();
    let frozen = [
        ("LD_PRELOAD", library.to_str().unwrap()),
        ("FAKETIME", "2027-01-15 08:00:00"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    let service = Service::start_with(&format!("{SLOW_LAYOUT} --node 1 --clock system"), &frozen);
    wait_until(|| service.get("/id").status == 503);

    assert_eq!(service.get("/ready").json()["kind"], "clock");

    // Each request waits a second for the clock. One after another, they would take a minute.
    let start = Instant::now();
    thread::scope(|scope| {
        for path in ["/id", "/ids?n=5000"].repeat(30) {
            scope.spawn(|| service.get(path).assert_refused(503, "clock stands still"));
        }
    });
    assert!(start.elapsed().as_secs() < 20);
}
