//! One seed's fleet: a spell of faults, then a calm in which every host must mint again.

use std::{collections::BTreeSet, mem, time::Duration};

use fastrand::Rng;

use super::{
    host::Host,
    network::Network,
    store::{Data, Flaw, GREATEST_TERM_MS, Kind, Memory},
    table::{self, Request, Surroundings, Table, TableFlaw},
    tally::Tally,
};
use crate::{
    clock::{Clock, ManualClock},
    engine::{Rollback, Rules},
    layout::{Layout, Node, Tick, UnixMs},
    ownership::lease::{Cause, Renewal},
    store::protocol::{GrantRequest, Session, Token},
};

const START_MS: u64 = 1_000_000_000;
const STORMY_STEPS: u32 = 600;
const HOUR_MS: i64 = 3_600_000;

/// What can happen to the store or to a process. Two of them together are not covered.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Hazard {
    None,
    LostCommits,
    WrongClock,
    /// A restore that only the holders can show.
    HiddenRestores,
    Copies,
}

/// A machine, with its clock and perhaps a process.
struct Machine {
    clock: ManualClock,
    offset_ms: i64,
    /// The share of true time that the clock counts: 0 is frozen.
    speed_percent: i64,
    paused_until_ms: u64,
    /// Since its process started.
    clock_went_back: bool,
    /// Its process is waiting for the key-value store, further up the stack.
    is_in_a_call: bool,
    host: Option<Host>,
}

/// A broken store, with which the simulation must find a duplicate.
#[derive(Clone, Copy, Debug)]
pub(super) enum Canary {
    Model(Flaw),
    Table(TableFlaw),
}

pub(super) struct Fleet {
    rng: Rng,
    layout: Layout,
    pool: u64,
    true_ms: u64,
    machines: Vec<Machine>,
    network: Network,
    /// If there is one, the hosts run the shipped key-value store on it, and not the model.
    table: Option<Table>,
    /// What a standby has: a state that the store has passed through.
    snapshot: Data,
    hazard: Hazard,
    /// How far the store's clock is ahead, and every host's with it.
    shared_offset_ms: i64,
    /// The terms that processes choose from.
    terms_ms: Vec<u64>,
    minted: BTreeSet<u64>,
    /// The last tick of any grant that was copied. IDs can repeat up to there.
    copied_until: Tick,
    /// After a restore that the store has not found out about: the last loss that it knows of.
    unnoticed_restore: Option<UnixMs>,
    tally: Tally,
}

impl Fleet {
    pub(super) fn new(seed: u64, canary: Option<Canary>) -> Self {
        let mut rng = Rng::with_seed(seed);
        // Long ticks with few IDs, so that any overlap of two holders' ranges repeats one.
        let layout = Layout::builder().time(40).spare(2).node(3).sequence(2).epoch_unix_ms(0);
        let layout = layout.tick_ms(rng.choice([10, 100, 500]).unwrap()).build().unwrap();
        let on_table = canary.map_or(rng.u8(..3) == 0, |it| matches!(it, Canary::Table(_)));
        let (kind, hazard) = match canary {
            None if on_table => {
                let hazards = [
                    Hazard::None,
                    Hazard::WrongClock,
                    Hazard::LostCommits,
                    Hazard::LostCommits,
                    Hazard::Copies,
                ];
                (Kind::Expiring, rng.choice(hazards).unwrap())
            }
            Some(_) => (Kind::Expiring, Hazard::LostCommits),
            None => rng
                .choice([
                    (Kind::Locking, Hazard::None),
                    (Kind::Locking, Hazard::None),
                    (Kind::Expiring, Hazard::None),
                    (Kind::Expiring, Hazard::WrongClock),
                    (Kind::Expiring, Hazard::LostCommits),
                    (Kind::Expiring, Hazard::LostCommits),
                    (Kind::Expiring, Hazard::HiddenRestores),
                    (Kind::Expiring, Hazard::Copies),
                    (Kind::Forgetful, Hazard::HiddenRestores),
                    (Kind::Forgetful, Hazard::Copies),
                    (Kind::Forgetful, Hazard::WrongClock),
                    (Kind::Forgetful, Hazard::LostCommits),
                ])
                .unwrap(),
        };
        let mut store = Memory::new(kind, layout, UnixMs(START_MS));
        // Without a clock of its own, a store can bear no hazard.
        let mut table =
            on_table.then(|| Table::new(hazard != Hazard::None || rng.u8(..4) == 0, rng.bool()));
        match (canary, &mut table) {
            (Some(Canary::Model(flaw)), _) => store.flaw = Some(flaw),
            (Some(Canary::Table(flaw)), Some(table)) => table.flaw = Some(flaw),
            _ => {}
        }
        let mut terms_ms = std::vec![1000, 1000, 3000, GREATEST_TERM_MS];
        let needs_known_terms = kind == Kind::Expiring && hazard == Hazard::LostCommits;
        if needs_known_terms {
            terms_ms.truncate(rng.choice([1, 3, 4]).unwrap());
        }
        if hazard == Hazard::HiddenRestores {
            terms_ms.truncate(1);
        }
        let machines = (0..rng.usize(2..=4)).map(|_| Machine {
            clock: ManualClock::at_unix_ms(START_MS),
            offset_ms: 0,
            speed_percent: 100,
            paused_until_ms: 0,
            clock_went_back: false,
            is_in_a_call: false,
            host: None,
        });
        let mut fleet = Self {
            machines: machines.collect(),
            pool: rng.u64(1..=3),
            network: Network::new(store, rng.fork()),
            table,
            hazard,
            terms_ms,
            rng,
            ..Self::empty(layout)
        };
        // The lift covers the greatest term that the surviving copy knows of. So either all have
        // one term, or the store has known the greatest from the start.
        if let [_, .., greatest] = fleet.terms_ms[..]
            && needs_known_terms
        {
            fleet.make_namespace(greatest);
        }
        fleet.take_snapshot();
        fleet
    }

    fn empty(layout: Layout) -> Self {
        let store = Memory::new(Kind::Locking, layout, UnixMs(START_MS));
        Self {
            rng: Rng::with_seed(0),
            layout,
            pool: 0,
            true_ms: START_MS,
            machines: Vec::new(),
            network: Network::new(store, Rng::with_seed(0)),
            table: None,
            snapshot: Data::default(),
            hazard: Hazard::None,
            shared_offset_ms: 0,
            terms_ms: Vec::new(),
            minted: BTreeSet::new(),
            copied_until: Tick(0),
            unnoticed_restore: None,
            tally: Tally::default(),
        }
    }

    fn make_namespace(&mut self, term_ms: u64) {
        let now = self.network.store.now;
        let request = GrantRequest { token: Token(0), until: Tick(0), now, term_ms };
        let (claim, layout) =
            (|to: &mut dyn Session| to.claim(Node(0)..Node(0), request), self.layout);
        let claimed = match self.table {
            Some(_) => self.lend(|| claim(&mut *table::session(layout, term_ms))),
            None => claim(&mut self.network.store.session(term_ms)),
        };
        assert_eq!(claimed, Ok(None));
    }

    /// Makes a call to the key-value store, during which the table has the fleet.
    fn lend<T>(&mut self, call: impl FnOnce() -> T) -> T {
        let fleet = mem::replace(self, Self::empty(self.layout));
        let answer;
        (*self, answer) = table::within(fleet, call);
        answer
    }

    /// Lets a machine's process call the key-value store. The other machines may go on meanwhile.
    fn call_table<T>(
        &mut self,
        index: usize,
        call: impl FnOnce(&mut Host, &mut dyn Session, &ManualClock) -> T,
    ) -> Option<T> {
        let (machine, layout) = (&mut self.machines[index], self.layout);
        let (mut host, clock) = (machine.host.take()?, machine.clock.clone());
        machine.is_in_a_call = true;
        let answer = self.lend(|| {
            let mut session =
                host.session.take().unwrap_or_else(|| table::session(layout, host.term_ms));
            let answer = call(&mut host, &mut *session, &clock);
            host.session = Some(session);
            answer
        });
        let machine = &mut self.machines[index];
        (machine.host, machine.is_in_a_call) = (Some(host), false);
        Some(answer)
    }

    pub(super) fn run(mut self) -> Tally {
        let steps = if self.table.is_some() { STORMY_STEPS * 2 / 3 } else { STORMY_STEPS };
        (0..steps).for_each(|_| self.stormy_step());
        self.calm();
        self.tally
    }

    fn stormy_step(&mut self) {
        let most_ms = self.rng.choice([0, 20, 20, 300]).unwrap();
        let ms = self.rng.u64(..=most_ms);
        self.pass(ms);
        let machine = self.rng.usize(..self.machines.len());
        if self.rng.u8(..5) == 0 {
            self.fault(machine);
        }
        let Machine { paused_until_ms, is_in_a_call, .. } = self.machines[machine];
        if self.true_ms >= paused_until_ms && !is_in_a_call {
            self.work(machine);
        }
    }

    fn pass(&mut self, ms: u64) {
        self.true_ms += ms;
        let store_ms = self.true_ms.saturating_add_signed(self.shared_offset_ms);
        self.network.store.now = UnixMs(store_ms);
        for machine in &mut self.machines {
            machine.offset_ms += ms.cast_signed() * (machine.speed_percent - 100) / 100;
            let reading = store_ms.saturating_add_signed(machine.offset_ms);
            machine.clock_went_back |= reading < machine.clock.unix_ms();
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
        self.renew(machine);
        let Machine { clock, host: Some(host), clock_went_back, .. } = &mut self.machines[machine]
        else {
            unreachable!();
        };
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
            host.check_time(run, clock, *clock_went_back);
            let is_excused =
                host.is_misled || self.layout.geometry.tick_in(run.first) <= self.copied_until;
            for id in run.first..=run.last {
                assert!(is_excused || self.minted.insert(id), "{id} was minted twice");
                self.tally.ids += 1;
            }
        }
        self.tally.ids - before
    }

    fn renew(&mut self, machine: usize) {
        let Machine { clock, host: Some(host), .. } = &mut self.machines[machine] else { return };
        let (fresh, true_ms, token) =
            (host.tokens.is_empty(), self.true_ms, Token(self.rng.u64(..)));
        let renewal = if self.table.is_some() && host.is_due(true_ms) {
            self.call_table(machine, |host, to, clock| host.renew_over(to, true_ms, clock, token))
        } else {
            host.renew(true_ms, clock, &mut self.network, token)
        };
        let lost_at = self.network.store.data.history.as_ref().map(|history| history.lost_at);
        let noticed = self.unnoticed_restore.take_if(|known| lost_at > Some(*known));
        self.tally.noticed_restores += u64::from(noticed.is_some());
        if let (Some(Renewal::Granted(_) | Renewal::Stalled { .. }), Some(host)) =
            (&renewal, &mut self.machines[machine].host)
        {
            host.is_misled = self.unnoticed_restore.is_some();
        }
        match renewal {
            Some(Renewal::Lost(_, Cause::Copied)) => self.tally.parted_copies += 1,
            Some(Renewal::Granted(_)) if fresh => self.tally.claims += 1,
            Some(Renewal::Lost(..)) => self.tally.losses_of_node += 1,
            Some(Renewal::Returned(_)) => self.tally.lowered_marks += 1,
            _ => {}
        }
    }

    fn start(&mut self, machine: usize, rollback: Rollback) {
        let lead = Duration::from_millis(self.rng.choice([0, 0, 700]).unwrap());
        let rules = Rules::new(self.layout.geometry, rollback, lead, self.rng.bool());
        let term_ms = *self.rng.choice(&self.terms_ms).unwrap();
        self.machines[machine].clock_went_back = false;
        self.machines[machine].host = Some(Host::start(rules, Node(0)..Node(self.pool), term_ms));
    }

    fn end_process(&mut self, machine: usize) {
        let host = self.machines[machine].host.take();
        if self.network.store.kind == Kind::Locking {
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
            10..12 if self.table.is_some() => {
                self.call_table(index, |host, to, clock| host.close_over(to, clock));
                self.end_process(index);
            }
            10..12 => {
                machine
                    .host
                    .iter_mut()
                    .for_each(|host| host.close(&mut self.network, &machine.clock));
                self.end_process(index);
            }
            12..14 => self.network.fault_percent = rng.choice([0, 0, 30, 60, 100]).unwrap(),
            14..18 => self.tally.late_messages += u64::from(self.deliver_late()),
            18 => self.take_snapshot(),
            19 => machine.host.iter_mut().for_each(|host| host.is_idle = !host.is_idle),
            _ if self.hazard == Hazard::LostCommits => self.lose_commits(),
            _ if self.hazard == Hazard::HiddenRestores => self.restore_in_secret(),
            _ if self.hazard == Hazard::Copies => self.copy_process(index),
            _ if self.hazard == Hazard::WrongClock => {
                self.shared_offset_ms =
                    rng.choice([0, 0, 0, -HOUR_MS, HOUR_MS, 9000 * HOUR_MS]).unwrap();
            }
            _ => {}
        }
        self.pass(0);
    }

    fn deliver_late(&mut self) -> bool {
        match &mut self.table {
            Some(table) => table.deliver_late(&mut self.rng, &mut self.tally),
            None => self.network.deliver_late(),
        }
    }

    fn take_snapshot(&mut self) {
        self.snapshot = self.network.store.data.clone();
        self.table.iter_mut().for_each(Table::take_snapshot);
    }

    fn lose_commits(&mut self) {
        self.tally.losses_of_data += 1;
        let may_forget_terms =
            self.network.store.kind == Kind::Forgetful || self.terms_ms.len() == 1;
        let loses_all = may_forget_terms && self.rng.u8(..3) == 0;
        if loses_all {
            self.snapshot = Data::default();
        }
        if let Some(table) = &mut self.table {
            table.lose_commits(loses_all, self.network.store.now);
        }
        self.network.store.restore(self.snapshot.clone());
    }

    fn restore_in_secret(&mut self) {
        self.network.store.data = self.snapshot.clone();
        let lost_at = self.snapshot.history.as_ref().map(|history| history.lost_at);
        self.unnoticed_restore = Some(lost_at.unwrap_or(UnixMs(0)));
    }

    /// Replaces the next machine's process with a copy of this one's.
    fn copy_process(&mut self, from: usize) {
        let to = (from + 1) % self.machines.len();
        let Machine { host: Some(host), clock, .. } = &self.machines[from] else { return };
        if !self.machines[to].is_in_a_call {
            let ceiling = host.engine.view(clock).grant.ceiling(&self.layout.geometry);
            self.copied_until = self.copied_until.max(ceiling).max(host.engine.position());
            (self.machines[to].host, self.machines[to].clock_went_back) = (Some(host.copy()), true);
        }
    }

    /// Ends the faults, and leaves as many hosts as there are nodes. Each must then mint with no
    /// restart, and under `Continue` at the pace of real time however far back its clock went. Only
    /// what a wrong clock left behind in the store may stop one, and it must then say why.
    fn calm(&mut self) {
        (self.network.fault_percent, self.shared_offset_ms) = (0, 0);
        self.pass(0);
        self.table.iter_mut().for_each(|table| table.is_calm = true);
        while self.deliver_late() {}
        let keep = self.machines.len().min(self.pool as usize);
        for machine in keep..self.machines.len() {
            self.end_process(machine);
        }
        let locking = self.network.store.kind == Kind::Locking;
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
        // No correct clock writes a time that far ahead, and the calm is too short to wait it out.
        let store = &self.network.store;
        let in_store = self.table.as_ref().map_or(store.furthest_mark(), Table::furthest_time);
        let in_hosts =
            self.machines.iter().filter_map(|it| it.host.as_ref()).map(Host::furthest_time);
        let was_ahead = in_hosts.fold(in_store, UnixMs::max) > store.now.plus(2 * GREATEST_TERM_MS);

        // A term for the dead holders to expire, and one for a floor to be passed.
        self.work_for(keep, 2 * GREATEST_TERM_MS + 5000, 250);
        for (machine, ids) in self.work_for(keep, 4000, 50).into_iter().enumerate() {
            if ids < 8 {
                let Machine { clock, host: Some(host), .. } = &self.machines[machine] else {
                    unreachable!()
                };
                let trusts_hosts = self.table.as_ref().is_some_and(|table| !table.has_clock);
                assert!(
                    (self.hazard == Hazard::WrongClock || trusts_hosts) && was_ahead,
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

impl Surroundings for Fleet {
    fn table(&self) -> &Table {
        self.table.as_ref().unwrap()
    }

    fn next_request(&mut self) -> Request<'_> {
        if !self.table().is_calm && self.tally.ids > 0 && self.rng.u8(..12) == 0 {
            self.tally.interrupted_calls += 1;
            for _ in 0..self.rng.choice([1, 2, 4, 12]).unwrap() {
                self.stormy_step();
            }
        }
        let Self { table, rng, tally, network, .. } = self;
        // A call has three requests, and so goes wrong about as often as one to the model.
        let goes_wrong = match network.fault_percent {
            100 => rng.bool(),
            percent => rng.u8(..100) < percent / 3,
        };
        Request { table: table.as_mut().unwrap(), rng, tally, now: network.store.now, goes_wrong }
    }
}
