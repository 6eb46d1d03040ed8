//! One seed's fleet: a spell of faults, then a calm in which every host must mint again.

use std::{collections::BTreeSet, ops::AddAssign, time::Duration, vec::Vec};

use fastrand::Rng;

use super::{
    host::Host,
    network::Network,
    store::{Data, Flaw, GREATEST_TERM_MS, Manner, Memory},
};
use crate::{
    clock::{Clock, ManualClock},
    engine::{Rollback, Rules},
    layout::{Layout, Node, Tick, UnixMs},
    ownership::lease::Renewal,
    store::protocol::{GrantRequest, Session, Token},
};

const START_MS: u64 = 1_000_000_000;
const STORMY_STEPS: u32 = 600;
const HOUR_MS: i64 = 3_600_000;

/// How much happened, to show that the faults bite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Tally {
    pub(super) ids: u64,
    pub(super) refusals: u64,
    pub(super) claims: u64,
    pub(super) losses_of_node: u64,
    pub(super) late_messages: u64,
    pub(super) losses_of_data: u64,
    pub(super) lowered_marks: u64,
    /// Hosts that did not mint in the calm, and said why.
    pub(super) explained_stops: u64,
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.ids += other.ids;
        self.refusals += other.refusals;
        self.claims += other.claims;
        self.losses_of_node += other.losses_of_node;
        self.late_messages += other.late_messages;
        self.losses_of_data += other.losses_of_data;
        self.lowered_marks += other.lowered_marks;
        self.explained_stops += other.explained_stops;
    }
}

/// What can happen to the store. The two together are not covered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hazard {
    None,
    LostCommits,
    WrongClock,
}

/// A machine, with its clock and perhaps a process.
struct Machine {
    clock: ManualClock,
    offset_ms: i64,
    /// The share of true time that the clock counts: 0 is frozen.
    speed_percent: i64,
    paused_until_ms: u64,
    host: Option<Host>,
}

pub(super) struct Fleet {
    rng: Rng,
    layout: Layout,
    pool: u64,
    true_ms: u64,
    machines: Vec<Machine>,
    network: Network,
    /// What a standby has: a state that the store has passed through.
    snapshot: Data,
    hazard: Hazard,
    /// How far the store's clock is ahead, and every host's with it.
    shared_offset_ms: i64,
    /// The terms that processes choose from.
    terms_ms: Vec<u64>,
    minted: BTreeSet<u64>,
    tally: Tally,
}

impl Fleet {
    pub(super) fn new(seed: u64, flaw: Option<Flaw>) -> Self {
        let mut rng = Rng::with_seed(seed);
        // Long ticks with few IDs, so that any overlap of two holders' ranges repeats one.
        let layout = Layout::builder().time(40).spare(2).node(3).sequence(2).epoch_unix_ms(0);
        let layout = layout.tick_ms(rng.choice([10, 100, 500]).unwrap()).build().unwrap();
        let (manner, hazard) = match flaw {
            Some(_) => (Manner::Expiring, Hazard::LostCommits),
            None => rng
                .choice([
                    (Manner::Locking, Hazard::None),
                    (Manner::Locking, Hazard::None),
                    (Manner::Expiring, Hazard::None),
                    (Manner::Expiring, Hazard::WrongClock),
                    (Manner::Expiring, Hazard::LostCommits),
                    (Manner::Expiring, Hazard::LostCommits),
                    (Manner::Forgetful, Hazard::WrongClock),
                    (Manner::Forgetful, Hazard::LostCommits),
                ])
                .unwrap(),
        };
        let mut store = Memory::new(manner, layout, UnixMs(START_MS));
        store.flaw = flaw;
        let mut terms_ms = std::vec![1000, 1000, 3000, GREATEST_TERM_MS];
        if manner == Manner::Expiring && hazard == Hazard::LostCommits {
            // The lift covers the greatest term that the surviving copy knows of. So either all
            // have one term, or the store has known the greatest from the start.
            terms_ms.truncate(rng.choice([1, 3, 4]).unwrap());
            if let [_, .., greatest] = terms_ms[..] {
                let request = GrantRequest {
                    token: Token(0),
                    until: Tick(0),
                    now: store.now,
                    forgotten: None,
                };
                store.session(greatest).extend(Node(0), request).unwrap();
            }
        }
        let snapshot = store.data.clone();
        let machines = (0..rng.usize(2..=4)).map(|_| Machine {
            clock: ManualClock::at_unix_ms(START_MS),
            offset_ms: 0,
            speed_percent: 100,
            paused_until_ms: 0,
            host: None,
        });
        Self {
            layout,
            machines: machines.collect(),
            pool: rng.u64(1..=3),
            true_ms: START_MS,
            network: Network::new(store, rng.fork()),
            snapshot,
            hazard,
            shared_offset_ms: 0,
            terms_ms,
            minted: BTreeSet::new(),
            tally: Tally::default(),
            rng,
        }
    }

    pub(super) fn run(mut self) -> Tally {
        for _ in 0..STORMY_STEPS {
            let most_ms = self.rng.choice([0, 20, 20, 300]).unwrap();
            let ms = self.rng.u64(..=most_ms);
            self.pass(ms);
            let machine = self.rng.usize(..self.machines.len());
            if self.rng.u8(..5) == 0 {
                self.fault(machine);
            }
            if self.true_ms >= self.machines[machine].paused_until_ms {
                self.work(machine);
            }
        }
        self.calm();
        self.tally
    }

    fn pass(&mut self, ms: u64) {
        self.true_ms += ms;
        let store_ms = self.true_ms.saturating_add_signed(self.shared_offset_ms);
        self.network.store.now = UnixMs(store_ms);
        for machine in &mut self.machines {
            machine.offset_ms += ms.cast_signed() * (machine.speed_percent - 100) / 100;
            let reading = store_ms.saturating_add_signed(machine.offset_ms);
            if let Some(host) = &mut machine.host {
                host.clock_went_back |= reading < machine.clock.unix_ms();
            }
            machine.clock.set_unix_ms(reading);
        }
    }

    /// Starts a process if there is none, and lets it renew and mint. Returns how many it minted.
    fn work(&mut self, machine: usize) -> u64 {
        if self.machines[machine].host.is_none() {
            let policies =
                [Rollback::Continue, Rollback::Continue, Rollback::Spare, Rollback::Fail];
            let rollback = self.rng.choice(policies).unwrap();
            self.start(machine, rollback);
        }
        let Machine { clock, host: Some(host), .. } = &mut self.machines[machine] else {
            unreachable!();
        };
        let fresh = host.tokens.is_empty();
        match host.renew(self.true_ms, clock, &mut self.network, Token(self.rng.u64(..))) {
            Some(Renewal::Granted(_)) if fresh => self.tally.claims += 1,
            Some(Renewal::Lost(_)) => self.tally.losses_of_node += 1,
            Some(Renewal::Returned(_)) => self.tally.lowered_marks += 1,
            _ => {}
        }
        let before = self.tally.ids;
        // Some hosts are idle for a while, so that a wrong clock can pass with no ID minted.
        for _ in 0..if host.is_idle { 0 } else { self.rng.u8(1..4) } {
            let Ok(run) = host.mint(clock, self.rng.u64(1..=4)) else {
                self.tally.refusals += 1;
                break;
            };
            let in_order = run.first > host.last || host.engine.rules.rollback == Rollback::Spare;
            assert!(in_order, "{} came after {}", run.first, host.last);
            host.last = run.last;
            host.check_time(run, clock);
            for id in run.first..=run.last {
                assert!(self.minted.insert(id), "{id} was minted twice");
                self.tally.ids += 1;
            }
        }
        self.tally.ids - before
    }

    fn start(&mut self, machine: usize, rollback: Rollback) {
        let lead = Duration::from_millis(self.rng.choice([0, 0, 700]).unwrap());
        let rules = Rules::new(self.layout.geometry, rollback, lead, self.rng.bool());
        let term_ms = *self.rng.choice(&self.terms_ms).unwrap();
        self.machines[machine].host = Some(Host::start(rules, Node(0)..Node(self.pool), term_ms));
    }

    fn end_process(&mut self, machine: usize) {
        let host = self.machines[machine].host.take();
        if self.network.store.manner == Manner::Locking {
            let tokens = host.into_iter().flat_map(|host| host.tokens);
            tokens.for_each(|token| self.network.store.unlock(token));
        }
    }

    fn fault(&mut self, index: usize) {
        let (rng, machine) = (&mut self.rng, &mut self.machines[index]);
        match rng.u8(..22) {
            0..3 => machine.offset_ms += rng.i64(-1500..1500),
            3 => machine.offset_ms += rng.choice([-HOUR_MS, HOUR_MS, -10_000, 10_000]).unwrap(),
            4..7 => (machine.offset_ms, machine.speed_percent) = (0, 100),
            7 => machine.speed_percent = rng.choice([0, 80, 120]).unwrap(),
            8 => machine.paused_until_ms = self.true_ms + rng.u64(..4000),
            9 => self.end_process(index),
            10..12 => {
                machine.host.iter_mut().for_each(|host| host.close(&mut self.network));
                self.end_process(index);
            }
            12..14 => self.network.fault_percent = rng.choice([0, 0, 30, 60, 100]).unwrap(),
            14..18 => self.tally.late_messages += u64::from(self.network.deliver_late()),
            18 => self.snapshot = self.network.store.data.clone(),
            19 => machine.host.iter_mut().for_each(|host| host.is_idle = !host.is_idle),
            _ if self.hazard == Hazard::LostCommits => self.lose_commits(),
            _ if self.hazard == Hazard::WrongClock => {
                self.shared_offset_ms =
                    rng.choice([0, 0, 0, -HOUR_MS, HOUR_MS, 9000 * HOUR_MS]).unwrap();
            }
            _ => {}
        }
        self.pass(0);
    }

    fn lose_commits(&mut self) {
        self.tally.losses_of_data += 1;
        let may_forget_terms =
            self.network.store.manner == Manner::Forgetful || self.terms_ms.len() == 1;
        if may_forget_terms && self.rng.u8(..3) == 0 {
            self.snapshot = Data::default();
        }
        self.network.store.restore(self.snapshot.clone());
    }

    /// Ends the faults, and leaves as many hosts as there are nodes. Each must then mint with no
    /// restart, and under `Continue` at the pace of real time however far back its clock went. Only
    /// what a wrong clock on the store left behind may stop one, and it must then say why.
    fn calm(&mut self) {
        (self.network.fault_percent, self.shared_offset_ms) = (0, 0);
        self.pass(0);
        while self.network.deliver_late() {}
        let keep = self.machines.len().min(self.pool as usize);
        for machine in keep..self.machines.len() {
            self.end_process(machine);
        }
        let locking = self.network.store.manner == Manner::Locking;
        for machine in 0..keep {
            let Machine { offset_ms, speed_percent, host, .. } = &mut self.machines[machine];
            (*offset_ms, *speed_percent) = (0, 100);
            host.iter_mut().for_each(|host| host.is_idle = false);
            // A directory grants to a clock that is hours ahead, and `Fail` would wait for that.
            let rollback = host.as_ref().map(|host| host.engine.rules.rollback);
            if rollback.is_none_or(|rollback| locking && !rollback.mints_ahead()) {
                self.end_process(machine);
                self.start(machine, Rollback::Continue);
            }
        }
        // A term for the dead holders to expire, and one for a floor to be passed.
        self.work_for(keep, 2 * GREATEST_TERM_MS + 5000, 250);
        for (machine, ids) in self.work_for(keep, 4000, 50).into_iter().enumerate() {
            if ids < 8 {
                let Machine { clock, host: Some(host), .. } = &self.machines[machine] else {
                    unreachable!()
                };
                let store = &self.network.store;
                let was_ahead = store.furthest_mark().max(host.furthest_time())
                    > store.now.plus(GREATEST_TERM_MS);
                assert!(
                    self.hazard == Hazard::WrongClock && was_ahead,
                    "machine {machine} minted {ids} IDs in four calm seconds"
                );
                assert!(host.explains_its_stop(clock), "machine {machine} stopped with no cause");
                self.tally.explained_stops += 1;
            }
        }
    }

    fn work_for(&mut self, machines: usize, ms: u64, step_ms: u64) -> Vec<u64> {
        let mut minted = std::vec![0; machines];
        for _ in 0..ms / step_ms {
            self.pass(step_ms);
            for (machine, ids) in minted.iter_mut().enumerate() {
                *ids += self.work(machine);
            }
        }
        minted
    }
}
