//! One state of the model: a store, a few processes with the real lease and engine, and a network.

use std::{sync::LazyLock, time::Duration};

use super::{Breach, Scenario};
use crate::{
    clock::ManualClock,
    engine::{Engine, Rollback, Rules, tests::Saved},
    layout::{Layout, Node, Tick, UnixMs},
    ownership::lease::{Lease, Pause, Renewal},
    simulation::{
        network::{Message, Sender, no_answer},
        store::{Data, Memory, Server},
    },
    store::protocol::{Extension, Grant, GrantRequest, Session, StoreResult, Token},
};

pub(super) const TICK_MS: u64 = 500;
/// The shortest term there is. A host's clock may then be one tick from the store's.
pub(super) const TERM_TICKS: u64 = 2;
/// The first tick. It leaves room for a clock to step back.
const START: u64 = 8;

pub(super) static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let layout = Layout::builder().time(40).node(1).sequence(1).tick_ms(TICK_MS);
    layout.epoch_unix_ms(0).build().unwrap()
});

/// What happens to the first message of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Fate {
    Arrives,
    /// It has no effect for now, and may arrive at any later time, or never.
    IsDelayed,
    LosesItsAnswer,
    ArrivesNowAndLater,
    /// It arrives and shows the holder a loss, whose report then gets nowhere.
    FindsALossInVain,
}

/// How the store comes back from a backup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Restore {
    /// As in a fail-over.
    WithNewIdentity,
    /// As a base backup that is simply started.
    ByRecovery,
    /// Only a holder can tell.
    InSecret,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Process {
    lease: Lease,
    engine: Saved,
    term_ticks: u64,
    /// How far its clock is ahead of the true time.
    pub(super) skew: i64,
    /// With the next two, the state of its random generator.
    seed: u64,
    /// How often it has lost a node or given one back.
    lineage: u64,
    /// How many tokens it has drawn in this tick. `None` until the store has answered a claim.
    draws: Option<u64>,
    /// Whether it has called the store. Until then, no fault but a clock's makes a difference to it.
    pub(super) has_begun: bool,
    /// Whether it has renewed in this tick, with no fault. It then waits for the next.
    pub(super) has_renewed: bool,
    /// For a copy that has yet to renew: the last tick of its clock at which the snapshot is no
    /// older than a term, and the ceiling in the snapshot.
    copy: Option<(u64, Tick)>,
    /// The tick of its clock at its last grant, if that came after the backup.
    granted_at: Option<u64>,
    /// Whether its grant came from a store that had been restored, and did not know it yet.
    is_misled: bool,
    /// Whether it has found that restore, and has yet to tell the store.
    has_found_it: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct World {
    /// Since the start.
    pub(super) ticks: u64,
    pub(super) faults: u8,
    pub(super) processes: Vec<Process>,
    /// How many have been started.
    started: u64,
    data: Data,
    server: Server,
    /// With the tick at which it was taken, where that matters.
    pub(super) backup: Option<(Data, Server, u64)>,
    /// Whether a restore has yet to meet a holder that can show it.
    is_unnoticed: bool,
    /// How far the store's clock is ahead of the true time.
    store_skew: i64,
    /// With their senders' terms.
    pub(super) late: Vec<(Message, u64)>,
    /// The one ID that must not be minted again. Each ID is chosen in some branch, which takes far
    /// fewer states than to remember them all.
    pub(super) watched: Option<u64>,
    /// IDs can repeat up to here, because a grant was copied.
    copied_until: Tick,
    /// When the grants that the last loss may have taken are over.
    lost_until: Tick,
    pub(super) has_repeated: bool,
}

impl World {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let mut world = Self {
            ticks: 0,
            faults: 0,
            processes: Vec::new(),
            started: 0,
            data: Data::default(),
            server: Server::default(),
            backup: None,
            is_unnoticed: false,
            store_skew: 0,
            late: Vec::new(),
            watched: None,
            copied_until: Tick(0),
            lost_until: Tick(0),
            has_repeated: false,
        };
        for term_ticks in scenario.terms {
            let process = world.new_process(scenario, term_ticks);
            world.processes.push(process);
        }
        if scenario.terms[0] != scenario.terms[1] {
            // The namespace knows the shorter term already.
            let request =
                GrantRequest { token: Token(0), until: Tick(0), now: world.time(0), term_ms: 0 };
            let _ = world.deliver(
                scenario,
                Message::Claim(Node(0)..Node(0), request),
                scenario.terms[0],
            );
        }
        world
    }

    fn new_process(&mut self, scenario: &Scenario, term_ticks: u64) -> Process {
        self.started += 1;
        Process {
            lease: Lease::new(
                Node(0)..Node(scenario.nodes),
                Duration::from_millis(term_ticks * TICK_MS),
            ),
            engine: Engine::new(rules()).save(),
            term_ticks,
            skew: 0,
            seed: self.started,
            lineage: 0,
            draws: None,
            has_begun: false,
            has_renewed: false,
            copy: None,
            granted_at: None,
            is_misled: false,
            has_found_it: false,
        }
    }

    fn tick(&self, skew: i64) -> u64 {
        (START + self.ticks).saturating_add_signed(skew)
    }

    fn time(&self, skew: i64) -> UnixMs {
        UnixMs(self.tick(skew) * TICK_MS)
    }

    pub(super) fn pass_a_tick(&mut self) {
        self.ticks += 1;
        self.processes
            .iter_mut()
            .for_each(|it| (it.has_renewed, it.draws) = (false, it.draws.and(Some(0))));
    }

    /// Lets a process act with its engine and its clock.
    fn act<T>(
        &mut self,
        index: usize,
        work: impl FnOnce(&mut Self, &mut Process, &Engine, &ManualClock) -> T,
    ) -> T {
        let (mut process, engine) = (self.processes[index].clone(), Engine::new(rules()));
        engine.load(process.engine);
        if let Some((_, ceiling)) =
            process.copy.filter(|(young, _)| self.tick(process.skew) <= *young)
        {
            self.copied_until = self.copied_until.max(ceiling);
        }
        let clock = ManualClock::at_unix_ms(self.time(process.skew).0);
        let outcome = work(self, &mut process, &engine, &clock);
        self.processes[index] = Process { engine: engine.save(), ..process };
        outcome
    }

    /// Takes all IDs of a tick. `false` if the engine refuses.
    pub(super) fn mint(&mut self, scenario: &Scenario, index: usize, watches: bool) -> bool {
        self.act(index, |world, process, engine, clock| {
            let Ok(run) = engine.take(clock, 2) else { return false };
            let tick = LAYOUT.geometry.tick_in(run.first);
            let excuses = |breach, applies: bool| applies && scenario.breach != Some(breach);
            if !excuses(Breach::BeforeARestoreIsNoticed, process.is_misled) {
                let was_copied = world.copied_until > Tick(0);
                let is_excused = excuses(Breach::InsideACopiedGrant, tick <= world.copied_until)
                    || excuses(Breach::CopyAndLoss, was_copied && tick <= world.lost_until);
                world.has_repeated |= world.watched == Some(run.first) && !is_excused;
                world.watched = world.watched.or(watches.then_some(run.first));
            }
            true
        })
    }

    /// Whether this process's next renewal would show it a secret restore.
    pub(super) fn can_find_a_loss(&self, index: usize) -> bool {
        let Process { skew, granted_at, term_ticks, has_found_it, .. } = self.processes[index];
        let is_running = granted_at.is_some_and(|tick| self.tick(skew) < tick + term_ticks);
        self.is_unnoticed && is_running && skew.abs() <= 1 && !has_found_it
    }

    /// Renews as the renewal thread does, until the lease asks for a pause.
    pub(super) fn renew(&mut self, scenario: &Scenario, index: usize, fate: Fate) {
        self.act(index, |world, process, engine, clock| {
            let (now, term_ticks) = (world.tick(process.skew), process.term_ticks);
            let is_heard = fate == Fate::Arrives && process.skew.abs() <= 1;
            let is_running = process.granted_at.is_some_and(|tick| now < tick + term_ticks);
            world.is_unnoticed &= !(is_heard && (is_running || process.has_found_it));
            process.has_found_it |= fate == Fate::FindsALossInVain;
            let mut fate_left = fate;
            loop {
                let (mut answer, token) = (None, process.draw(scenario, world.ticks));
                let mut session = world.session(scenario, term_ticks, &mut fate_left, &mut answer);
                let (renewal, pause) = process.lease.renew(&mut session, engine, clock, token);
                drop(session);
                if let (Renewal::Unfinished, Some(grant)) = (&renewal, answer)
                    && scenario.breach == Some(Breach::TrustsARetry)
                {
                    engine.grant(grant.node, grant.floor, grant.ceiling);
                    break;
                }
                match renewal {
                    Renewal::Lost(..) | Renewal::Returned(_) => process.begin_a_lineage(),
                    Renewal::Failed(_) => {}
                    _ => process.draws = process.draws.or(Some(0)),
                }
                if let Renewal::Granted(_) | Renewal::Stalled { .. } = renewal {
                    process.is_misled = world.is_unnoticed;
                    process.granted_at =
                        (world.backup.is_some() && !world.is_unnoticed).then_some(now);
                }
                if pause != Pause::NONE {
                    break;
                }
            }
            (process.has_begun, process.has_renewed) = (true, fate == Fate::Arrives);
            if process.has_renewed {
                process.draws = process.draws.and(Some(0));
            }
            let has_learnt = process.lease != world.processes[index].lease && !engine.has_grant();
            process.copy.take_if(|_| has_learnt || is_heard);
        });
    }

    /// Closes a generator, or suspends it. Either way the process can then claim again.
    pub(super) fn release(
        &mut self,
        scenario: &Scenario,
        index: usize,
        fate: Fate,
        suspends: bool,
    ) {
        self.act(index, |world, process, engine, _| {
            let highest = if suspends { engine.revoke() } else { engine.close() };
            let (now, mut fate, mut answer) = (world.time(process.skew), fate, None);
            world.is_unnoticed &=
                !(process.has_found_it && fate == Fate::Arrives && process.skew.abs() <= 1);
            if process.has_found_it && scenario.breach == Some(Breach::DropsALossAtItsRelease) {
                fate = Fate::FindsALossInVain;
            }
            let mut session = world.session(scenario, process.term_ticks, &mut fate, &mut answer);
            let _ = process.lease.release(&mut session, highest, now);
            (process.copy, process.granted_at, process.has_renewed) = (None, None, false);
            process.begin_a_lineage();
        });
        if !suspends {
            self.restart(scenario, index);
        }
    }

    pub(super) fn restart(&mut self, scenario: &Scenario, index: usize) {
        let Process { term_ticks, skew, .. } = self.processes[index];
        self.processes[index] = Process { skew, ..self.new_process(scenario, term_ticks) };
    }

    /// Adds a copy of a process. Like any other it may stay paused for as long as it likes.
    pub(super) fn copy(&mut self, scenario: &Scenario, index: usize) {
        let (process, engine) = (self.processes[index].clone(), Engine::new(rules()));
        engine.load(process.engine);
        let ceiling = engine.view(&ManualClock::at_unix_ms(0)).grant.ceiling(&LAYOUT.geometry);
        let young = (self.tick(process.skew) + process.term_ticks).max(ceiling.0);
        self.started += 1;
        let seed = if scenario.breach == Some(Breach::SharesItsDice) {
            process.seed
        } else {
            self.started
        };
        let copy = process.copy.or(Some((young, ceiling)));
        self.processes.push(Process { seed, copy, ..process });
    }

    pub(super) fn back_up(&mut self, scenario: &Scenario) {
        let taken_at = if scenario.has_one_term() { 0 } else { self.ticks };
        self.backup = Some((self.data.clone(), self.server, taken_at));
        self.processes.iter_mut().for_each(|it| (it.granted_at, it.has_found_it) = (None, false));
    }

    pub(super) fn restore(&mut self, scenario: &Scenario, how: Restore) {
        let (data, ..) = self.backup.take().unwrap();
        if scenario.breach == Some(Breach::LossAndClocksBack) {
            self.store_skew -= 2;
            self.processes.iter_mut().for_each(|process| process.skew -= 2);
        }
        let mut store = self.store(scenario);
        match how {
            Restore::WithNewIdentity => store.restore(data),
            Restore::ByRecovery => {
                (store.data, store.server.recovered_at) = (data, Some(store.now))
            }
            Restore::InSecret => (store.data, self.is_unnoticed) = (data, true),
        }
        (self.data, self.server) = (store.data, store.server);
        self.lost_until = Tick(self.tick(0) + TERM_TICKS);
        self.processes.iter_mut().for_each(|it| {
            (it.granted_at, it.has_found_it) = (it.granted_at.filter(|_| self.is_unnoticed), false)
        });
    }

    /// The backup runs as a second primary, and calls go to it for a while.
    pub(super) fn switch_primary(&mut self, scenario: &Scenario) {
        let (data, server, taken_at) = self.backup.take().unwrap();
        let mut store = self.store(scenario);
        if server == self.server {
            store.restore(data);
        } else {
            (store.data, store.server) = (data, server);
        }
        self.backup = Some((self.data.clone(), self.server, taken_at));
        (self.data, self.server) = (store.data, store.server);
    }

    pub(super) fn deliver_late(&mut self, scenario: &Scenario, index: usize) {
        let (message, term_ticks) = self.late.remove(index);
        let _ = self.deliver(scenario, message, term_ticks);
    }

    fn store(&self, scenario: &Scenario) -> Memory {
        let mut store = Memory::new(scenario.kind, *LAYOUT, self.time(self.store_skew));
        (store.data, store.server) = (self.data.clone(), self.server);
        store.fixed_term_ms = TERM_TICKS * TICK_MS;
        if let Some(Breach::Store(flaw)) = scenario.breach {
            store.flaw = Some(flaw);
        }
        store
    }

    fn deliver(
        &mut self,
        scenario: &Scenario,
        message: Message,
        term_ticks: u64,
    ) -> StoreResult<Extension> {
        let mut store = self.store(scenario);
        let answer = message.deliver(&mut store, term_ticks * TICK_MS);
        self.data = store.data;
        // A holder takes a grant with no limit for a directory's, whose lease never ends.
        let has_limit = scenario.breach != Some(Breach::KeepsAnEndedLease);
        Ok(answer?.map(|grant| Grant { limit: grant.limit.filter(|_| has_limit), ..grant }))
    }

    /// It keeps the last grant that it carried in `answer`.
    fn session(
        &mut self,
        scenario: &Scenario,
        term_ticks: u64,
        fate: &mut Fate,
        answer: &mut Option<Grant>,
    ) -> impl Session {
        Sender(move |message: Message| {
            if *fate == Fate::FindsALossInVain {
                let is_report = matches!(message, Message::ReportLoss(..));
                return if is_report {
                    no_answer()
                } else {
                    self.deliver(scenario, message, term_ticks)
                };
            }
            let fate = std::mem::replace(fate, Fate::Arrives);
            if let Fate::IsDelayed | Fate::ArrivesNowAndLater = fate {
                self.late.push((message.clone(), term_ticks));
            }
            match fate {
                Fate::IsDelayed => no_answer(),
                Fate::LosesItsAnswer => {
                    self.deliver(scenario, message, term_ticks).and(no_answer())
                }
                _ => self.deliver(scenario, message, term_ticks).inspect(|it| *answer = it.ok()),
            }
        })
    }
}

impl Process {
    /// A token that no other draw gives. It depends on little history, to keep the states few.
    fn draw(&mut self, scenario: &Scenario, ticks: u64) -> Token {
        self.draws = self.draws.map(|draws| draws + 1);
        let lineage = self.seed << 8 | self.lineage;
        let draws = self.draws.filter(|_| scenario.breach != Some(Breach::KeepsItsToken));
        Token(lineage << 40 | draws.map_or(0, |draws| lineage << 16 | ticks << 8 | draws))
    }

    fn begin_a_lineage(&mut self) {
        (self.lineage, self.draws) = (self.lineage + 1, None);
    }
}

fn rules() -> Rules {
    Rules::new(LAYOUT.geometry, Rollback::Continue, Duration::ZERO, false)
}
