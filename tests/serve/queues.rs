//! Requests for grants when there are many, or the store is slow.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    thread,
    time::Duration,
};

use crate::{
    allow_many_open_files,
    crowd::{Crowd, SetOnDrop, slow_postgres},
    holder::{Grant, Holder, assert_apart, now, request},
    http::Client,
    proxy::Proxy,
    servers::{Postgres, Redis},
    service::Service,
    wait_until,
};

/// Requests of clients that have no grant yet.
fn flood(service: &Service, count: usize) -> Vec<Client> {
    allow_many_open_files();
    (0..count).map(|_| Holder::named("flood").send(service.connect())).collect()
}

/// Makes each write to a node's record take this long.
fn delay_writes(postgres: &Postgres, seconds: f32) {
    postgres.psql(&format!(
        "CREATE FUNCTION delay() RETURNS trigger LANGUAGE plpgsql
             AS 'BEGIN PERFORM pg_sleep({seconds}); RETURN NEW; END';
         CREATE TRIGGER delay BEFORE UPDATE ON snowmint_nodes FOR EACH ROW EXECUTE FUNCTION delay()"
    ));
}

#[test]
fn a_crowd_on_one_copy_outlasts_a_crash_of_a_slow_store() {
    allow_many_open_files();
    let mut postgres = slow_postgres();
    // Renewals come every 2 s, and so as often as those of 400 clients with the usual term.
    let service = Service::start(&format!("--store {} --term 12s", postgres.url()));
    let crowd = Crowd {
        clients: 160,
        between_starts: Duration::from_millis(30),
        before_crash: Duration::from_secs(4),
        after_crash: Duration::from_secs(13),
    };
    let outcome = crowd.run(&mut postgres, &service);
    assert_eq!((outcome.failed_clients, outcome.shut_out), (0, 0), "{outcome:?}");
    assert!(outcome.greatest_lead.is_zero() && outcome.newcomers.len() > 10, "{outcome:?}");
    assert!(outcome.outage >= Duration::from_millis(700));
    assert!(!cfg!(target_os = "linux") || service.mebibytes("VmHWM:") < 100);
}

#[test]
fn a_stale_receipt_on_many_connections_keeps_no_newcomer_out() {
    let service = Service::start("--nodes 0..128");
    let stale = Holder::settled("stuck", &service).grants.remove(0);
    let (stop, sent) = (AtomicBool::new(false), AtomicUsize::new(0));
    thread::scope(|scope| {
        let _stop = SetOnDrop(&stop);
        for _ in 0..160 {
            scope.spawn(|| {
                let mut connection = service.connect();
                while !stop.load(Relaxed) {
                    connection = connection.send(&request(Some(&stale)), &[]);
                    connection.reply();
                    sent.fetch_add(1, Relaxed);
                }
            });
        }
        for round in 1..=8 {
            wait_until(|| sent.load(Relaxed) > 320 * round);
            let mut newcomer = Holder::named("new");
            let first = Grant::of(&newcomer.ask(&service));
            assert_eq!(Grant::of(&newcomer.ask(&service)).node, first.node);
        }
    });
    assert!(service.metric("grant_refusals_total{cause=\"repeated_receipt\"}") > 2000.0);
}

#[test]
fn a_flood_of_newcomers_runs_no_mark_away_and_starves_no_holder() {
    let service = Service::start("--nodes 0..16");
    let mut running = Holder::settled("running", &service);
    let mut grants = Vec::new();
    for _ in 0..5 {
        let flood = flood(&service, 200);
        service.get("/id").ids();
        assert_eq!(service.get("/ready").status, 200);
        let last = running.grant().clone();
        assert!(Grant::of(&running.ask(&service)).extends(&last));
        let replies = flood.into_iter().map(|mut client| client.reply());
        grants.extend(replies.filter(|reply| reply.status != 503).map(|reply| Grant::of(&reply)));
    }
    assert!(grants.iter().all(|grant| grant.ceiling <= now() + 4000), "{grants:?}");
    // None of them has renewed, so their nodes are soon free again, with no lead.
    assert_eq!(Holder::settled("next", &service).lead_ms(), 0);
    assert_apart(grants.iter().chain(&running.grants));
}

#[test]
fn while_the_store_hangs_new_clients_leave_room_and_other_routes_answer() {
    let redis = Redis::start();
    let network = Proxy::to(redis.server.port());
    let service = Service::start(&format!("--store redis://127.0.0.1:{}", network.port()));
    let mut running = Holder::settled("running", &service);
    let node = running.grant().node;
    network.set_silent(true);
    let flood = flood(&service, 400);
    wait_until(|| service.metric("grant_queue_length{lane=\"newcomers\"}") == 200.0);
    service.get("/id").ids();
    assert_eq!([service.get("/live").status, service.get("/ready").status], [200; 2]);
    let reply = running.ask(&service);
    assert!(reply.status == 503 && !reply.body.contains("too many"), "{reply:?}");
    let replies = flood.into_iter().map(|mut client| client.reply());
    let turned_away = replies.filter(|reply| reply.body.contains("too many clients")).count();
    assert!(turned_away > 100);
    assert_eq!(service.metric("grant_refusals_total{cause=\"queue_full\"}"), turned_away as f64);
    assert!(service.metric("grant_refusals_total{cause=\"timeout\"}") > 100.0);

    network.set_silent(false);
    assert_eq!(running.renew(&service).node, node);
}

#[test]
fn a_copy_that_falls_behind_says_so_lets_newcomers_in_and_then_drops_its_connections() {
    let postgres = Postgres::start();
    let service = Service::start(&format!("--store {} --term 10m", postgres.url()));
    let others = "FROM pg_stat_activity WHERE client_port > 0 AND pid <> pg_backend_pid()";
    let connections =
        || postgres.psql(&format!("SELECT count(*) {others}")).parse::<u32>().unwrap();
    let mut clients = Vec::from_iter((0..100).map(|_| Holder::settled("busy", &service)));
    // One is the service's own, and one has served all of those clients.
    wait_until(|| connections() == 2);

    // Twelve threads then make 30 renewals a second, so each waits for three seconds.
    delay_writes(&postgres, 0.4);
    let stop = AtomicBool::new(false);
    thread::scope(|scope| {
        let _stop = SetOnDrop(&stop);
        for client in &mut clients {
            scope.spawn(|| {
                while !stop.load(Relaxed) {
                    client.ask(&service);
                }
            });
        }
        wait_until(|| {
            let reply = service.get("/ready");
            let is_behind = reply.status == 503 && reply.json()["kind"] == "behind";
            is_behind && reply.json()["grant_queue_ms"].as_u64() > Some(1000)
        });
        wait_until(|| service.metric("grant_queue_seconds{lane=\"holders\"}") > 1.0);
        Grant::of(&Holder::named("new").ask(&service));
        assert!((13..=15).contains(&connections()));
    });
    wait_until(|| service.get("/ready").status == 200);
    wait_until(|| connections() == 1);
}

#[test]
fn clients_that_keep_their_connections_leave_room_for_others() {
    allow_many_open_files();
    let service = Service::start("--idle-timeout 10m --nodes 0..4");
    let mut kept = Vec::new();
    for _ in 0..1100 {
        let mut connection = service.connect().send(&request(None), &[]);
        let reply = connection.reply();
        assert!(reply.status == 200 || reply.body.contains("pool is full"), "{reply:?}");
        if reply.headers.contains_key("connection") {
            assert_eq!(connection.bytes_until_closed(), 0);
        } else {
            kept.push(connection);
        }
    }
    assert_eq!(kept.len(), 500);
    assert!(!service.get("/id").headers.contains_key("connection"));
}
