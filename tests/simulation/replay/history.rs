//! The events of one seed.

use std::{ops::Range, time::Duration};

use fastrand::Rng;

use super::{
    LAYOUT, Tally,
    calls::{Connection, Pair},
    holders::{Client, Process, Service},
    stores::RealStore,
};
use crate::{clock::ManualClock, layout::Node};

const EVENTS: usize = 160;
const HOLDERS: usize = 5;

/// They differ, so that a lift by any but the greatest is too short.
const PROCESS_TERMS: [Duration; 3] =
    [Duration::from_secs(2), Duration::from_secs(5), Duration::from_secs(12)];
const SERVICE_TERM: Duration = Duration::from_secs(20);

enum Holder {
    Process(Box<Process>),
    Client(Client),
}

pub(super) struct History<'a> {
    pair: Pair<'a>,
    clock: ManualClock,
    nodes: Range<Node>,
    services: [Service; 2],
    operator: Connection,
    /// Each has the number of the event that started it.
    holders: Vec<(usize, Holder)>,
}

impl<'a> History<'a> {
    pub(super) fn new(store: &'a dyn RealStore, seed: u64, tally: &'a mut Tally) -> Self {
        let mut pair = Pair::new(store, Rng::with_seed(seed), tally);
        let nodes = Node(0)..Node(pair.rng.u64(4..=LAYOUT.node_count()));
        Self {
            clock: ManualClock::at_unix_ms(pair.now().0),
            services: [(); 2].map(|()| Service::start(&pair, nodes.clone(), SERVICE_TERM)),
            operator: pair.connect(PROCESS_TERMS[1], false),
            holders: Vec::new(),
            nodes,
            pair,
        }
    }

    pub(super) fn run(&mut self) {
        for number in 0..EVENTS {
            let pause_ms = match self.pair.rng.u8(..40) {
                0 => 25_000,
                1..4 => 4000,
                _ => 300,
            };
            let pause_ms = self.pair.rng.u64(1..pause_ms);
            self.pass(pause_ms);
            let event = self.next_event(number);
            self.pair.events.push(format!("that was event {number}, after {pause_ms} ms: {event}"));
        }
    }

    /// Enough to see how a failure came about.
    pub(super) fn last_events(&self) -> String {
        let events = &self.pair.events;
        events[events.len().saturating_sub(40)..].join("\n")
    }

    /// Every holder mints in each tick that it can.
    fn pass(&mut self, ms: u64) {
        let (start, end) = (self.pair.now(), self.pair.now().plus(ms));
        for now in (start.0..end.0).step_by(LAYOUT.tick_ms() as usize) {
            self.clock.set_unix_ms(now);
            for (number, holder) in &mut self.holders {
                let minted = match holder {
                    Holder::Process(process) => process.mint(&self.clock),
                    Holder::Client(client) => client.mint(&self.clock),
                };
                if let Some((node, tick)) = minted {
                    self.pair.ledger.minted(*number, node, tick);
                    self.pair.tally.minted_ticks += 1;
                }
            }
        }
        self.clock.set_unix_ms(end.0);
        self.pair.set_clock(end);
    }

    /// Says what happened.
    fn next_event(&mut self, number: usize) -> &'static str {
        let (dice, index) = (self.pair.rng.u8(..100), self.pair.rng.usize(..HOLDERS));
        match dice {
            0..5 => {
                let node = Node(self.pair.rng.u64(..self.nodes.end.0));
                let lead_ms = self.pair.rng.u64(..5000);
                self.pair.claim_no_node(&mut self.operator);
                self.pair.relabel(node, LAYOUT.geometry.tick_at(self.pair.now().plus(lead_ms)));
                "a node is reserved or opened"
            }
            5..9 => {
                // The loss of a backup's whole namespace is the event below.
                self.pair.claim_no_node(&mut self.operator);
                self.pair.back_up();
                "a backup"
            }
            9..12 => {
                self.pair.restore(false);
                "a restore that the store does not show"
            }
            12..14 => {
                self.pair.restore(true);
                "a fail-over"
            }
            14 => {
                self.pair.delete_everything();
                "the namespace is deleted"
            }
            _ if index >= self.holders.len() => {
                let holder = self.new_holder();
                self.holders.push((number, holder));
                self.renew(self.holders.len() - 1);
                "a holder starts"
            }
            15..22 => {
                let service = &mut self.services[self.pair.rng.usize(..2)];
                match self.holders.remove(index).1 {
                    Holder::Process(process) => process.close(&mut self.pair, &self.clock),
                    Holder::Client(client) => client.close(&mut self.pair, service, &self.clock),
                }
                "a holder closes"
            }
            22..25 => {
                if let (_, Holder::Process(process)) = self.holders.remove(index) {
                    process.crash(&mut self.pair);
                }
                "a holder crashes"
            }
            _ => {
                self.renew(index);
                "a holder renews"
            }
        }
    }

    fn new_holder(&mut self) -> Holder {
        match self.pair.rng.usize(..6) {
            choice @ 0..3 => {
                let process = Process::start(&self.pair, self.nodes.clone(), PROCESS_TERMS[choice]);
                Holder::Process(Box::new(process))
            }
            choice => Holder::Client(Client::new(choice != 3)),
        }
    }

    fn renew(&mut self, index: usize) {
        let service = &mut self.services[self.pair.rng.usize(..2)];
        match &mut self.holders[index].1 {
            Holder::Process(process) => process.renew(&mut self.pair, &self.clock),
            Holder::Client(client) => client.renew(&mut self.pair, service, &self.clock),
        }
    }
}
