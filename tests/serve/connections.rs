//! How connections begin and end, and what happens when there are too many.

use std::{
    process::Command,
    thread::sleep,
    time::{Duration, Instant},
};

use crate::{
    SLOW_LAYOUT, allow_many_open_files,
    http::Client,
    service::{self, Service},
    wait_until, wait_until_at_the_cap,
};

#[test]
fn slow_and_idle_clients_are_cut_off() {
    let service = Service::start("");
    let mut silent = service.connect();
    let mut idle = service.connect().send("GET /id", &[]);
    idle.reply().ids();
    let mut slow_body = service.connect().send("POST /id", &["Content-Length: 100"]);
    slow_body.reply().ids();
    let mut slow_headers = service.connect();
    slow_headers.write("GET /id HTTP/1.1\r\nSlow: ");
    wait_until(|| !slow_headers.write("z"));
    for client in [&mut silent, &mut idle, &mut slow_body] {
        assert_eq!(client.bytes_until_closed(), 0);
    }
}

#[test]
fn the_idle_timeout_can_be_longer_or_shorter() {
    let services = ["'10M'", "500ms"].map(|time| Service::start(&format!("--idle-timeout {time}")));
    let [patient, mut brief] = services.each_ref().map(Service::connect);
    let start = Instant::now();
    assert_eq!(brief.bytes_until_closed(), 0);
    assert!(start.elapsed() < Duration::from_secs(10));

    sleep(Duration::from_secs(12).saturating_sub(start.elapsed()));
    patient.send("GET /id", &[]).reply().ids();
}

#[test]
fn a_bad_idle_timeout_is_refused() {
    for (time, cause) in [
        ("600", "with its unit"),
        ("-1s", "with its unit"),
        ("1,500ms", "ambiguous"),
        ("0", "above zero"),
        ("0s", "above zero"),
        ("25h", "at most 24h"),
    ] {
        let flags = format!("--listen 127.0.0.1:0 --idle-timeout={time}");
        let error = Service::try_start(&flags, &[]).err().unwrap();
        assert!(error.contains("--idle-timeout") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_client_that_has_shut_its_sending_side_gets_its_replies() {
    let service = Service::start("");
    for (request, count) in [("GET /id", 1), ("GET /ids?n=20000", 20_000)].repeat(20) {
        let mut client = service.connect().send(request, &[]).send(request, &[]).finish_sending();
        assert_eq!([client.reply().ids().len(), client.reply().ids().len()], [count; 2]);
        assert_eq!(client.bytes_until_closed(), 0);
    }
}

#[test]
fn a_batch_ends_after_its_client_has_gone() {
    let service = Service::start(SLOW_LAYOUT);
    // It would take ten minutes, and the stop waits for fifteen seconds.
    let client = service.connect().send("GET /ids?n=100000", &[]);
    wait_until_at_the_cap(&service);
    drop(client);
    assert!(!service.stop().contains("cut off"));
}

/// A service that is at its limit of connections, with the clients that keep it there.
fn full_service() -> (Service, Vec<Client>) {
    allow_many_open_files();
    // The service must raise its own limit on files.
    let mut limited = Command::new("sh");
    limited
        .args(["-c", "ulimit -Sn 512 && exec \"$@\"", "sh"])
        .arg(service::program().get_program());
    let service = Service::start_program(limited, "--store ids --idle-timeout 10m");
    let mut idle: Vec<_> = (0..1000).map(|_| service.connect().send("GET /id", &[])).collect();
    idle.iter_mut().for_each(|client| _ = client.reply().ids());
    (service, idle)
}

#[test]
fn past_the_limit_probes_are_answered_and_the_rest_are_turned_away() {
    let (service, mut idle) = full_service();
    for probe in ["/live", "/ready", "/metrics"].repeat(10) {
        let reply = service.get(probe);
        assert_eq!((reply.status, &*reply.headers["connection"]), (200, "close"));
    }
    service.get("/id").assert_refused(503, "1000 connections");
    service.connect().reply().assert_refused(503, "1000 connections");

    idle.pop().unwrap().send("GET /id", &[]).reply().ids();
    wait_until(|| service.get("/id").status == 200);
}

#[test]
fn silent_clients_past_the_limit_give_way_to_a_probe() {
    let (service, _idle) = full_service();
    // If each kept its place for its whole second, the probe would give up before its turn.
    let _silent: Vec<_> = (0..400).map(|_| service.connect()).collect();
    assert_eq!(service.get("/live").status, 200);
}
