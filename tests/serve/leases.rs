//! A client holds a lease like any other, which an operator and the other holders can see.

use std::{
    collections::HashSet, fs, process::Command, sync::atomic::AtomicBool, thread, time::Duration,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    crowd::SetOnDrop,
    holder::{Grant, Holder, assert_apart, now, request},
    released,
    servers::Postgres,
    service::Service,
    wait_until,
};

/// Runs `check` with the flag for a directory, and for PostgreSQL.
fn on_both_kinds_of_store(check: impl Fn(&str)) {
    let (directory, postgres) = (TempDir::new().unwrap(), Postgres::start());
    check(&format!("--store {}", directory.path().display()));
    check(&format!("--store {}", postgres.url()));
}

fn nodes(service: &Service, flags: &str) -> Value {
    serde_json::from_str(&service.run_beside(&format!("nodes --json {flags}"))).unwrap()
}

#[test]
fn nodes_and_the_log_show_a_client_by_its_name_until_it_has_left() {
    on_both_kinds_of_store(|store| {
        let service = Service::start(store);
        let mut client = Holder::settled("caf%C3%A9%207", &service);
        let node = client.grant().node;
        let holder =
            || nodes(&service, &format!("{store} --nodes {node}"))["nodes"][0]["holder"].take();
        assert!(holder().as_str().unwrap().contains("café 7"), "{}", holder());
        assert_eq!(client.release(service.address).status, 204);
        assert_eq!(holder(), Value::Null);

        // The release has brought the mark back, so the next client starts at the clock.
        let next = Holder::settled("next", &service);
        assert_eq!((next.grant().node, next.lead_ms()), (node, 0));
        let log = service.stop();
        let is_about_it = |line: &&str| line.contains("café 7") && line.contains("node=");
        let lines = Vec::from_iter(log.lines().filter(is_about_it));
        let [claim, release] = lines[..] else { panic!("{log}") };
        assert!(claim.contains("claimed") && release.contains("released"), "{log}");
        assert!(lines.iter().all(|line| line.contains(&format!("node={node}"))), "{log}");
    });
}

#[test]
fn a_name_cannot_forge_a_line_of_the_log_or_of_nodes() {
    let service = Service::start("");
    let reply = Holder::named("a%0Aforged%1B[2J").ask(&service);
    assert!([200, 400].contains(&reply.status), "{reply:?}");
    let shown = service.run_beside("nodes --store ids") + &service.stop();
    assert!(!shown.contains("\nforged") && !shown.contains('\x1b'), "{shown}");
}

#[test]
fn a_running_clients_node_cannot_be_reserved() {
    on_both_kinds_of_store(|store| {
        let service = Service::start(store);
        let mut client = Holder::settled("billing", &service);
        let reserve = format!("reserve {store} --nodes {} --for old --yes", client.grant().node);
        let refusal = service.refusal_beside(&reserve);
        assert!(refusal.contains("billing"), "{refusal}");
        client.release(service.address);
        service.run_beside(&reserve);
    });
}

#[test]
fn of_five_clients_on_four_nodes_three_hold_one_and_two_are_told_that_the_pool_is_full() {
    on_both_kinds_of_store(|store| {
        let flags = format!("{store} --nodes 0..4");
        let service = Service::start(&flags);
        let mut clients = [(); 3].map(|()| Holder::settled("early", &service));
        let mut late = [(); 2].map(|()| Holder::named("late"));
        for client in &mut late {
            client.ask(&service).assert_refused(503, "the pool is full");
        }
        let listing = nodes(&service, &flags);
        assert_eq!([&listing["held"], &listing["free"]], [4, 0]);
        assert_eq!(service.metric("grant_refusals_total{cause=\"pool_full\"}"), 2.0);

        assert!(clients.iter().all(|client| client.lead_ms() == 0));
        clients[0].release(service.address);
        assert_eq!(late[0].renew(&service).node, clients[0].grant().node);
        assert_eq!(late[0].lead_ms(), 0);
        assert_apart(clients.iter().chain(&late).flat_map(|client| &client.grants));
    });
}

#[test]
fn a_directory_with_clients_has_nothing_to_repair() {
    let service = Service::start("");
    let mut client = Holder::settled("running", &service);
    let plan = service.run_beside("repair reset --store ids --yes");
    assert!(plan.contains("nothing to reset"), "{plan}");
    let last = client.grant().clone();
    assert!(client.renew(&service).extends(&last));
}

#[test]
fn a_lost_answer_keeps_the_node() {
    on_both_kinds_of_store(|store| {
        // There is one node for clients, so a retry that took another would be refused.
        let service = Service::start(&format!("{store} --nodes 0..2"));
        let mut client = Holder::named("unlucky");
        client.renew(&service);
        for _ in 0..3 {
            for _ in 0..2 {
                Grant::of(&client.send(service.connect()).reply());
            }
            Grant::of(&client.ask(&service));
        }
        assert!(client.grants.windows(2).all(|pair| pair[1].extends(&pair[0])), "{client:?}");
        assert_eq!(client.lead_ms(), 0);
    });
}

#[test]
fn two_clones_part_at_their_first_renewal() {
    on_both_kinds_of_store(|store| {
        let service = Service::start(store);
        for has_retry_pending in [false, true] {
            let mut original = Holder::settled("snapshot", &service);
            if has_retry_pending {
                original.send(service.connect()).reply();
            }
            let (mut clone, shared) = (original.clone(), original.grants.len());
            for _ in 0..3 {
                assert_ne!(original.renew(&service).node, clone.renew(&service).node);
            }
            assert_apart(original.grants.iter().chain(&clone.grants[shared..]));
        }
    });
}

#[test]
fn a_client_keeps_its_node_through_a_restart_of_the_service_on_a_directory() {
    let directory = TempDir::new().unwrap();
    let flags = format!("--store {} --nodes 0..8", directory.path().display());
    let first = Service::start(&flags);
    let mut client = Holder::settled("running", &first);
    let before = client.grant().clone();
    // This is a SIGKILL.
    drop(first);

    let second = Service::start(&flags);
    let others = [(); 3].map(|()| Holder::settled("new", &second));
    assert_ne!(second.get("/ready").json()["node"], before.node);
    assert!(others.iter().all(|other| other.grant().node != before.node));
    assert!(client.renew(&second).extends(&before));
    assert_apart(others.iter().chain([&client]).flat_map(|client| &client.grants));
}

#[test]
fn a_deleted_directory_repeats_nothing_of_a_client_that_is_late_to_renew() {
    let directory = TempDir::new().unwrap();
    let service = Service::start(&format!("--store {}", directory.path().display()));
    let mut late = Holder::settled("late", &service);
    assert!(late.grant().ceiling > late.grant().arrival + 20_000, "{late:?}");
    // Moved in one step, so that the service never sees a part of it.
    fs::rename(directory.path().join("ns-default"), directory.path().join("deleted")).unwrap();
    wait_until(|| {
        let health = service.get("/ready").json();
        health["lost_nodes"] == 1 && health["ready"] == true
    });

    let mut other = Holder::settled("other", &service);
    assert_apart(late.grants.iter().chain(&other.grants));
    late.renew(&service);
    other.renew(&service);
    assert_apart(late.grants.iter().chain(&other.grants));
}

#[test]
fn a_crash_of_postgres_that_loses_nothing_gives_a_client_no_lead() {
    let mut postgres = Postgres::start();
    let service = Service::start(&format!("--store {}", postgres.url()));
    let mut clients = [(); 3].map(|()| Holder::settled("running", &service));
    postgres.server.stop();
    // A receipt stays good however often an outage makes a client send it.
    for _ in 0..20 {
        clients[0].ask(&service).assert_refused(503, "127.0.0.1");
    }
    postgres.server.start();
    for client in &mut clients {
        for _ in 0..2 {
            let last = client.grant().clone();
            assert!(client.renew(&service).extends(&last), "{client:?}");
        }
    }
    assert!(service.metric("grant_refusals_total{cause=\"store\"}") >= 20.0);
}

#[test]
fn in_a_move_a_balancer_may_take_turns_between_the_old_store_and_the_new() {
    let postgres = Postgres::start();
    postgres.psql("CREATE DATABASE new");
    let (old_url, new_url) = (postgres.url(), postgres.url() + "?dbname=new");
    let layout = "--layout time=41,node=6,sequence=12,epoch=2026-01-01";
    // Clients renew each second under this term, and outlast a few turns of the balancer.
    let start = |url| Service::start(&format!("--store {url} {layout} --term 6s"));
    let old = start(&old_url);
    old.run_beside(&format!("move --store {old_url} --to {new_url} {layout} --nodes 32..64 --yes"));
    let new = start(&new_url);

    let mut clients = [(); 6].map(|()| Holder::settled("balanced", &old));
    let (copies, stop) = ([new.address, old.address], AtomicBool::new(false));
    let end = thread::scope(|scope| {
        let _stop = SetOnDrop(&stop);
        for client in &mut clients {
            scope.spawn(|| client.run(&copies, &stop));
        }
        thread::sleep(Duration::from_secs(9));
        now()
    });

    let mut taken = HashSet::new();
    for client in &clients {
        // It has one node in each store, which no other client has had.
        let nodes: HashSet<_> = client.grants.iter().map(|grant| grant.node).collect();
        assert!(client.grants.len() > 6 && nodes.len() == 2, "{client:#?}");
        assert!(nodes.into_iter().all(|node| taken.insert(node)), "{clients:#?}");
        assert_eq!((client.lead_ms(), client.time_without_grant(end)), (0, 0), "{client:#?}");
    }
    for copy in [old, new] {
        assert_eq!(copy.get("/ready").json()["lost_nodes"], 0);
        let log = copy.stop();
        assert!(!log.contains("lost"), "{log}");
    }
}

#[test]
fn the_last_release_shares_a_store_and_its_receipt_counts_as_none() {
    let last_release = released::command();
    on_both_kinds_of_store(|store| {
        let flags = format!("{store} --nodes 0..32");
        let (old, new) =
            (Service::start_program(Command::new(&last_release), &flags), Service::start(&flags));
        let mut holders = [(); 3].map(|()| Holder::settled("today", &new));
        let mut grants = Vec::new();
        for _ in 0..3 {
            let first = Grant::of(&old.ask(&request(None), &[]));
            let renewed = Grant::of(&old.ask(&request(Some(&first)), &[]));
            let moved = Grant::of(&new.ask(&request(Some(&renewed)), &[]));
            assert!(!moved.extends(&renewed) && moved.floor <= now(), "{moved:?}");
            let again = Grant::of(&new.ask(&request(Some(&moved)), &[]));
            grants.extend([first, renewed, moved, again]);
            for holder in &mut holders {
                let last = holder.grant().clone();
                assert_eq!(holder.ask(&old).status, 400);
                assert!(holder.renew(&new).extends(&last));
            }
        }
        let grants = Vec::from_iter(grants.iter().chain(holders.iter().flat_map(|it| &it.grants)));
        for copy in [&old, &new] {
            let own = copy.get("/ready").json()["node"].take();
            assert!(grants.iter().all(|grant| own != grant.node));
        }
        assert_apart(grants);
        assert!(!new.stop().contains("lost"));
    });
}

#[test]
fn a_release_that_a_proxy_sends_twice_is_no_loss() {
    on_both_kinds_of_store(|store| {
        let service = Service::start(store);
        let grant = Holder::settled("leaving", &service).grant().clone();
        let (receipt, last) = (&grant.receipt, now() - grant.epoch);
        let line = format!("DELETE /grants?now={}&receipt={receipt}&last={last}", now());
        for _ in 0..2 {
            let mut sent = service.connect().send(&line, &["Snowmint-Attempts: 0123456789abcdef"]);
            assert_eq!(sent.head().status, 204);
        }
        assert_eq!(Holder::settled("next", &service).lead_ms(), 0);
        let log = service.stop();
        assert!(!log.contains("lost"), "{log}");
    });
}
