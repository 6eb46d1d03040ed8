//! What clients of `POST /grants` get, and what they cannot make a store do.

use super::store::{Data, Manner, Memory};
use crate::{
    grants::pool::{Pool, Receipt},
    layout::{Layout, Node, Tick, UnixMs},
    store::{
        StoreErrorKind, StoreResult,
        protocol::{Grant, GrantRequest, Session, Token},
    },
};

const TERM_MS: u64 = 30_000;

struct Service {
    store: Memory,
    pool: Pool,
    tokens: u64,
}

impl Service {
    fn new(manner: Manner, nodes: u64) -> Self {
        let (nodes, geometry) = (Node(0)..Node(nodes), Layout::CLASSIC.geometry);
        let pool = Pool { nodes, geometry, term_ms: TERM_MS, above: Tick(0) };
        let store = Memory::new(manner, Layout::CLASSIC, UnixMs(1_800_000_000_000));
        Self { store, pool, tokens: 0 }
    }

    fn ask(&mut self, last: Option<Grant>) -> StoreResult<Grant> {
        let last = last.map(|Grant { node, ceiling, .. }| Receipt { node, ceiling });
        let now = self.store.now;
        self.pool.grant(&mut self.store.session(TERM_MS), last, now, || {
            self.tokens += 1;
            Ok(Token(self.tokens))
        })
    }

    /// The first claim of a process that leases.
    fn lease(&mut self, nodes: std::ops::Range<u64>) -> Grant {
        let (until, now) = (self.tick_in(TERM_MS), self.store.now);
        let request = GrantRequest { token: Token(u64::MAX), until, now, forgotten: None };
        let nodes = Node(nodes.start)..Node(nodes.end);
        self.store.session(TERM_MS).claim(nodes, request).unwrap().expect("the pool is full")
    }

    fn wait(&mut self, ms: u64) {
        self.store.now = self.store.now.plus(ms);
    }

    fn tick_in(&self, ms: u64) -> Tick {
        self.pool.geometry.tick_at(self.store.now.plus(ms))
    }
}

#[test]
fn a_client_gets_the_ticks_that_follow_its_own_whoever_asks_in_between() {
    let mut service = Service::new(Manner::Expiring, 64);
    let mut last = service.ask(None).unwrap();
    for pause in [5000, 0, 5000, 29_000] {
        service.wait(pause);
        assert_ne!(service.ask(None).unwrap().node, last.node);
        let next = service.ask(Some(last)).unwrap();
        let expected = (last.node, last.ceiling, service.tick_in(TERM_MS));
        assert_eq!((next.node, next.floor, next.ceiling), expected);
        last = next;
    }
}

#[test]
fn after_a_lost_answer_a_node_whose_mark_has_passed_serves_better() {
    let mut service = Service::new(Manner::Expiring, 8);
    let last = service.ask(None).unwrap();
    service.wait(5000);
    let lost = service.ask(Some(last)).unwrap();
    service.wait(1000);
    let next = service.ask(Some(last)).unwrap();
    assert!(next.node != last.node && next.floor < service.tick_in(0), "{next:?}");
    // To a clone that did get the answer, it is as if nobody had looked at its node.
    assert_eq!(service.ask(Some(lost)).unwrap().floor, lost.ceiling);
}

#[test]
fn a_node_that_a_process_has_leased_since_is_no_sign_of_a_loss() {
    for manner in [Manner::Expiring, Manner::Locking] {
        let mut service = Service::new(manner, 8);
        let last = service.ask(None).unwrap();
        service.lease(0..1);
        let next = service.ask(Some(last)).unwrap();
        assert_eq!((next.node, next.floor), (Node(1), Tick(0)));
    }
}

#[test]
fn a_grant_that_the_store_has_forgotten_lifts_every_node() {
    for is_held_since in [false, true] {
        let mut service = Service::new(Manner::Expiring, 8);
        let [last, other] = [(); 2].map(|()| service.ask(None).unwrap());
        service.store.data = Data::default();
        service.wait(1000);
        is_held_since.then(|| service.lease(0..1));
        // At first the lift leaves no ticks to give.
        assert_eq!(service.ask(Some(last)).unwrap_err().kind(), StoreErrorKind::PoolFull);
        let lift = service.tick_in(TERM_MS);
        service.wait(1000);
        // The second client tells of the same loss, which does not lift again.
        let floors = [Some(last), Some(other), None].map(|last| service.ask(last).unwrap().floor);
        assert_eq!(floors, [lift; 3]);
    }
}

#[test]
fn no_receipt_takes_a_mark_or_the_lift_past_a_term() {
    let mut service = Service::new(Manner::Expiring, 8);
    let real = service.ask(None).unwrap();
    for round in 0..1000 {
        service.wait(7);
        let ceiling = service.tick_in(TERM_MS * 3 / 2);
        assert!(service.pool.can_have_granted(ceiling, service.store.now));
        assert!(!service.pool.can_have_granted(ceiling.next(), service.store.now));
        let _ = service.ask(Some(Grant { node: Node(round % 10), ceiling, ..real }));
        assert!(service.store.furthest_mark() <= service.store.now.plus(TERM_MS));
    }
}

#[test]
fn a_crash_loop_costs_a_running_client_nothing_and_a_leasing_process_little() {
    for restores_a_snapshot in [false, true] {
        let mut service = Service::new(Manner::Expiring, 16);
        let mut running = service.ask(None).unwrap();
        let snapshot = service.ask(None).ok().filter(|_| restores_a_snapshot);
        for _ in 0..12 {
            let starts = Vec::from_iter((0..1000).map(|_| {
                service.wait(5);
                service.ask(snapshot)
            }));
            assert!(starts.iter().any(Result::is_ok));
            assert!(service.store.furthest_mark() <= service.store.now.plus(TERM_MS));
            let next = service.ask(Some(running)).unwrap();
            assert_eq!((next.node, next.floor), (running.node, running.ceiling));
            running = next;
        }
        assert!(service.lease(0..16).floor <= service.tick_in(TERM_MS / 10));
    }
}

#[test]
fn a_range_starts_in_the_future_if_no_other_is_left() {
    let mut service = Service::new(Manner::Expiring, 2);
    service.lease(0..1);
    let short = service.ask(None).unwrap();
    assert_eq!((short.node, short.ceiling), (Node(1), service.tick_in(TERM_MS / 10)));
    let whole = service.ask(Some(short)).unwrap();
    service.wait(1000);
    let ahead = service.ask(None).unwrap();
    assert_eq!((ahead.floor, ahead.ceiling), (whole.ceiling, service.tick_in(TERM_MS)));
}

#[test]
fn no_range_starts_under_the_setting_above() {
    let mut service = Service::new(Manner::Expiring, 8);
    service.pool.above = service.tick_in(10_000);
    for _ in 0..8 {
        assert_eq!(service.ask(None).unwrap().floor, service.pool.above);
    }
}
