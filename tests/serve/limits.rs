use std::{thread::sleep, time::Duration};

use crate::{SLOW_LAYOUT, service::Service, wait_until_at_the_cap};

#[test]
fn a_connection_in_use_stays_open() {
    let service = Service::start("");
    let mut client = service.connect();
    for _ in 0..4 {
        client = client.send("GET /ids?n=100000", &[]);
        // The pause makes each reply wait for its reader. The waits must not add up.
        sleep(Duration::from_secs(4));
        assert_eq!(client.reply().ids().len(), 100_000);
    }
}

#[test]
fn oversized_requests_are_refused() {
    let service = Service::start("");
    let header = |bytes| format!("Padding: {}", "x".repeat(bytes));
    service.ask("GET /id", &[&header(16_000)]).ids();
    assert_eq!(service.ask("GET /id", &[&header(17_000)]).status, 431);
    service.ask("POST /id", &["Content-Length: 1000000000"]).assert_refused(413, "16384 bytes");
}

#[test]
fn absent_readers_hold_bounded_memory_and_are_cut_off() {
    let service = Service::start("");
    // Thirty of the largest batches fill the memory.
    let ask = |_| service.connect().send("GET /ids?n=100000", &[]);
    let mut absent: Vec<_> = (0..30).map(ask).collect();
    let heads: Vec<_> = absent.iter_mut().map(|client| client.head()).collect();
    assert!(heads.iter().all(|head| head.status == 200));

    assert_eq!(service.get("/ids?n=1000").ids().len(), 1000);
    service.get("/ids?n=100000").assert_refused(503, "too many large batches");

    sleep(Duration::from_secs(7));
    assert_eq!(service.get("/ids?n=100000").ids().len(), 100_000);
    assert!(absent[0].bytes_until_closed() < heads[0].length());
}

#[test]
fn a_single_request_is_behind_one_piece_of_a_batch_at_most() {
    let service = Service::start(SLOW_LAYOUT);
    let _batches: Vec<_> =
        (0..40).map(|_| service.connect().send("GET /ids?n=1000", &[])).collect();
    wait_until_at_the_cap(&service);
    // The wait is counted in the ticks of the IDs. A turn for every batch would take forty.
    let ticks = [(); 5].map(|()| service.get("/id").ids()[0].get() >> 14);
    assert!(ticks.windows(2).all(|pair| pair[1] - pair[0] < 20), "{ticks:?}");
}
