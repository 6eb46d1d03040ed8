//! What clients of `POST /grants` get, and what they cannot make a store do.

use std::time::Duration;

use super::store::{Data, Kind, Memory};
use crate::{
    clock::ManualClock,
    grants::{
        pool::{Answer, Ask, Pool},
        receipt::{Receipt, StoreId},
    },
    layout::{Layout, Node, Tick, UnixMs, millis},
    ownership::lease::{Cause, FIRST_TERM},
    store::{
        StoreErrorKind, StoreResult,
        protocol::{Namespace, Scope, Token},
    },
};

const TERM_MS: u64 = 30_000;
const KINDS: [Kind; 2] = [Kind::Expiring, Kind::Locking];

struct Service {
    store: Memory,
    pool: Pool,
    rng: fastrand::Rng,
}

impl Service {
    fn new(kind: Kind, nodes: u64) -> Self {
        let pool = Pool {
            store: StoreId::of("first"),
            nodes: Node(0)..Node(nodes),
            open: Node(0)..Node(nodes),
            geometry: Layout::CLASSIC.geometry,
            term: Duration::from_millis(TERM_MS),
            first_term: FIRST_TERM,
            above: Tick(0),
        };
        let store = Memory::new(kind, Layout::CLASSIC, UnixMs(1_800_000_000_000));
        Self { store, pool, rng: fastrand::Rng::with_seed(1) }
    }

    /// The request that follows `last`, with a new attempt.
    fn after(&mut self, last: Option<&Answer>) -> Ask {
        let receipt = last.map(|it| it.receipt.clone()).unwrap_or_default();
        Ask { receipt, attempts: vec![Token(self.rng.u64(..))], skew_ms: 0 }
    }

    fn send(&mut self, ask: &Ask) -> StoreResult<Answer> {
        let (clock, draw) =
            (ManualClock::at_unix_ms(self.store.now.0), || Ok(Token(self.rng.u64(..))));
        self.pool.renew(&mut self.store.client_session(TERM_MS), ask, &clock, draw)
    }

    fn ask(&mut self, last: Option<&Answer>) -> StoreResult<Answer> {
        let ask = self.after(last);
        self.send(&ask)
    }

    fn release(&mut self, ask: &Ask, last: Tick) -> Option<Node> {
        let (clock, draw) =
            (ManualClock::at_unix_ms(self.store.now.0), || Ok(Token(self.rng.u64(..))));
        self.pool.release(&mut self.store.client_session(TERM_MS), ask, last, &clock, draw).unwrap()
    }

    /// A client that has its full term.
    fn running(&mut self) -> Answer {
        let first = self.ask(None).unwrap();
        self.wait(1000);
        self.ask(Some(&first)).unwrap()
    }

    fn wait(&mut self, ms: u64) {
        self.store.now = self.store.now.plus(ms);
    }

    fn tick_in(&self, ms: u64) -> Tick {
        self.pool.geometry.tick_at(self.store.now.plus(ms))
    }

    fn held(&self) -> usize {
        (0..self.pool.nodes.end.0).filter(|node| self.store.standing(Node(*node)).is_held).count()
    }
}

#[test]
fn a_client_starts_short_and_then_gets_the_ticks_that_follow_its_own() {
    for kind in KINDS {
        let mut service = Service::new(kind, 64);
        let mut last = service.ask(None).unwrap();
        assert_eq!((last.grant.ceiling, millis(last.pause)), (service.tick_in(3000), 1000));
        for pause in [1000, 5000, 0, 5000, 29_000] {
            service.wait(pause);
            assert_ne!(service.ask(None).unwrap().grant.node, last.grant.node);
            let next = service.ask(Some(&last)).unwrap();
            let expected = (last.grant.node, last.grant.ceiling, service.tick_in(TERM_MS), 5000);
            assert_eq!(
                (next.grant.node, next.grant.floor, next.grant.ceiling, millis(next.pause)),
                expected
            );
            last = next;
        }
    }
}

#[test]
fn a_first_grant_lasts_by_the_clients_clock_too() {
    let mut service = Service::new(Kind::Expiring, 8);
    for skew_ms in [10_000, -10_000] {
        let ask = Ask { skew_ms, ..service.after(None) };
        let answer = service.send(&ask).unwrap();
        assert_eq!((answer.grant.ceiling, millis(answer.pause)), (service.tick_in(13_000), 1000));
    }
}

#[test]
fn lost_answers_cost_no_node_and_two_clones_part() {
    for kind in KINDS {
        let mut service = Service::new(kind, 2);
        let last = service.running();
        let mut ask = service.after(Some(&last));
        for _ in 0..5 {
            service.wait(1000);
            service.send(&ask).unwrap();
            ask.attempts.push(Token(service.rng.u64(..)));
        }
        // The clone's snapshot has the lost attempts too.
        let mut clone = ask.clone();
        *clone.attempts.last_mut().unwrap() = Token(service.rng.u64(..));
        let next = service.send(&ask).unwrap().grant;
        assert_eq!(
            (next.node, next.floor, service.held()),
            (last.grant.node, last.grant.ceiling, 1)
        );
        let parted = service.send(&clone).unwrap();
        assert_eq!((parted.grant.node, parted.lost), (Node(1), Some((Node(0), Cause::Copied))));
        assert_eq!(parted.grant.ceiling, service.tick_in(3000));
    }
}

#[test]
fn a_client_that_lists_no_attempts_gets_its_node_back_in_a_full_pool() {
    let mut service = Service::new(Kind::Expiring, 1);
    let ask = Ask { receipt: service.running().receipt, ..Ask::default() };
    service.wait(5000);
    let lost = service.send(&ask).unwrap();
    service.wait(1000);
    assert_eq!(service.send(&ask).unwrap().grant.floor, lost.grant.ceiling);
}

#[test]
fn a_client_that_lists_no_attempts_starts_with_a_full_term_while_half_the_pool_is_free() {
    let mut service = Service::new(Kind::Expiring, 4);
    let ceilings = [(); 4].map(|()| service.send(&Ask::default()).unwrap().grant.ceiling);
    assert_eq!(ceilings, [TERM_MS, TERM_MS, 3000, 3000].map(|ms| service.tick_in(ms)));
}

#[test]
fn a_full_pool_is_an_error_until_a_client_gives_its_node_back() {
    for kind in KINDS {
        let mut service = Service::new(kind, 1);
        let last = service.running();
        assert_eq!(service.ask(None).unwrap_err().kind(), StoreErrorKind::PoolFull);
        let (ask, now) = (service.after(Some(&last)), service.tick_in(0));
        for _ in 0..2 {
            assert_eq!(service.release(&ask, now), Some(Node(0)));
        }
        assert_eq!(service.ask(None).unwrap().grant.floor, now);
    }
}

#[test]
fn a_request_that_crosses_a_release_is_no_sign_of_a_loss() {
    for comes_first in [false, true] {
        let mut service = Service::new(Kind::Expiring, 2);
        let last = service.running();
        let renewal = service.after(Some(&last));
        let mut release = renewal.clone();
        release.attempts.push(Token(7));
        service.wait(5000);
        comes_first.then(|| service.send(&renewal).unwrap());
        assert_eq!((service.release(&release, Tick(0)), service.held()), (Some(Node(0)), 0));
        let _ = service.send(&renewal);
        assert_eq!(service.ask(None).unwrap().grant.floor, Tick(0));
    }
}

#[test]
fn a_grant_that_the_store_has_forgotten_lifts_every_node_once() {
    for kind in KINDS {
        let mut service = Service::new(kind, 8);
        let clients = [(); 2].map(|()| service.running());
        service.store.data = Data::default();
        // At first the lift leaves no ticks to give.
        assert_eq!(service.ask(Some(&clients[0])).unwrap_err().kind(), StoreErrorKind::Unavailable);
        assert_eq!(service.held(), 0);
        let lift = service.tick_in(TERM_MS);
        service.wait(1000);
        let floors = [Some(&clients[0]), Some(&clients[1]), None]
            .map(|last| service.ask(last).unwrap().grant.floor);
        // One more tick tells the second client that its old ticks are void.
        assert_eq!(floors, [lift, lift.next(), lift]);
    }
}

#[test]
fn a_crash_loop_holds_few_nodes_and_costs_a_running_client_nothing() {
    for restores_a_snapshot in [false, true] {
        let mut service = Service::new(Kind::Expiring, 1024);
        let snapshot = service.running();
        let mut running = snapshot.clone();
        service.wait(1000);
        for _ in 0..12 {
            let next = service.ask(Some(&running)).unwrap();
            assert_eq!(
                (next.grant.node, next.grant.floor),
                (running.grant.node, running.grant.ceiling)
            );
            running = next;
            for _ in 0..5 * 27 {
                service.wait(37);
                let start = service.ask(Some(&snapshot).filter(|_| restores_a_snapshot));
                assert!(start.is_ok_and(|it| it.grant.floor < service.tick_in(0)));
            }
            assert!(service.held() < 100, "{} nodes are held", service.held());
        }
    }
}

#[test]
fn a_client_keeps_one_node_in_each_of_two_stores_behind_a_balancer() {
    let [mut old, mut new] = [(); 2].map(|()| Service::new(Kind::Expiring, 8));
    (new.pool.store, new.pool.open, old.pool.open) =
        (StoreId::of("second"), Node(4)..Node(8), Node(0)..Node(4));
    let mut last = old.ask(None).unwrap();
    for turn in 0..40 {
        old.wait(millis(last.pause));
        new.store.now = old.store.now;
        let service = if turn % 2 == 0 { &mut new } else { &mut old };
        last = service.ask(Some(&last)).unwrap();
        assert_eq!((last.is_claim, last.lost, last.grant.floor), (turn == 0, None, Tick(0)));
        assert_eq!(service.held(), 1);
    }
}

#[test]
fn no_grant_starts_under_the_setting_above() {
    let mut service = Service::new(Kind::Expiring, 8);
    service.pool.above = service.tick_in(10_000);
    for _ in 0..8 {
        assert_eq!(service.ask(None).unwrap().grant.floor, service.pool.above);
    }
}

#[test]
fn a_receipt_reads_back_only_whole_and_in_its_own_scope() {
    let scope = |name| Scope {
        namespace: Namespace::new(name).unwrap(),
        layout: Layout::CLASSIC,
        term: FIRST_TERM,
        holder: String::new(),
        is_for_clients: true,
    };
    let (mut service, own) = (Service::new(Kind::Expiring, 8), scope("a"));
    let first = service.ask(None).unwrap();
    service.pool.store = StoreId::of("second");
    let receipt = service.ask(Some(&first)).unwrap().receipt;
    let text = receipt.write(&own);
    assert_eq!((receipt.0.len(), Receipt::read(&text, &own)), (2, Some(receipt)));
    assert_eq!(Receipt::read(&text, &scope("b")), None);
    assert!((0..text.len()).all(|end| Receipt::read(&text[..end], &own).is_none()));
}
