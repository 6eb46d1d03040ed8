//! Every order of events for two clients of `POST /grants`, beside a process that leases.
//!
//! A request is several calls to the store, and anything can happen between two of them. So each
//! step runs the shipped function again from its start, on the answers so far, and lets it make one
//! more call. A client may mint any tick of its range, so all of them count as used.

use std::{println, sync::LazyLock, time::Duration};

use stateright::{Checker, Model, Property};

use crate::{
    clock::ManualClock,
    engine::{Attempt, Engine, Rollback, Rules, saved::Saved},
    grants::pool::{Pool, Receipt},
    layout::{Layout, Node, Tick, UnixMs},
    ownership::lease::{Lease, Pause},
    simulation::{
        network::{Message, Sender, no_answer},
        store::{Data, Flaw, Manner, Memory, Server},
    },
    store::protocol::{Extension, Found, Grant, GrantRequest, StoreResult, Token},
};

const TICK_MS: u64 = 500;
const TERM_MS: u64 = 2 * TICK_MS;
const NODES: std::ops::Range<Node> = Node(0)..Node(2);

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let layout = Layout::builder().time(40).node(1).sequence(1).tick_ms(TICK_MS);
    layout.epoch_unix_ms(0).build().unwrap()
});

#[derive(Clone, Copy, Debug)]
struct Scenario {
    manner: Manner,
    /// How often time moves on.
    ticks: u64,
    /// How many each client makes.
    requests: [u64; 2],
    allows: fn(Step) -> bool,
    breach: Option<Breach>,
}

const USUAL: Scenario = Scenario {
    manner: Manner::Expiring,
    ticks: 2,
    requests: [2, 1],
    allows: |_| true,
    breach: None,
};

/// A late release can do harm only if two clients take turns on a node, which needs one more request.
const TAKING_TURNS: Scenario = Scenario {
    requests: [2, 2],
    allows: |step| {
        use Step::*;
        matches!(step, PassATick | Call(_) | Renew | CallNowAndLater(0) | DeliverLate)
    },
    ..USUAL
};

/// A rule that is left out. The check must then find a tick that is used twice.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Breach {
    Store(Flaw),
    ClaimsShareAToken,
    ReleasesUnderTheCeiling,
}

/// The numbers are those of a client. A copy of the service that is killed is one that never makes its next call.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    PassATick,
    /// The next call of a request, which starts one if need be.
    Call(usize),
    Renew,
    Mint,
    Close,
    DeliverLate,
    Restore {
        in_secret: bool,
    },
    // One of these may happen.
    CallNowAndLater(usize),
    /// The call may arrive later, or never. The client asks again.
    CallTooLate(usize),
    /// The client asks again with its older receipt, as a clone does too.
    CallAndLoseTheGrant(usize),
    BackUp,
}

/// An [`Extension`] that can be hashed: a grant's node or else the owner, the floor and the mark.
type Answer = (Result<Node, Option<Token>>, Tick, Tick);

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Client {
    receipt: Option<Receipt>,
    requests: u64,
    /// When the request that is under way began, and the store's answers so far.
    request: Option<(UnixMs, Vec<Answer>)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct World {
    ticks: u64,
    has_had_a_fault: bool,
    data: Data,
    server: Server,
    backup: Option<Data>,
    late: Option<Message>,
    clients: [Client; 2],
    /// A restore in secret is covered once a client has shown it. Until then only this one acts.
    witness: Option<usize>,
    /// The leasing process, until it closes.
    process: Option<(Lease, Saved)>,
    renewed_at: Option<u64>,
    /// A bit for each tick of each node.
    used: [u32; 2],
    has_repeated: bool,
    has_reported_a_loss: bool,
    has_lost_data: bool,
}

impl Model for Scenario {
    type State = World;
    type Action = Step;

    fn init_states(&self) -> Vec<World> {
        let lease = Lease::new(NODES, Duration::from_millis(TERM_MS));
        vec![World {
            ticks: 0,
            has_had_a_fault: false,
            data: Data::default(),
            server: Server::default(),
            backup: None,
            late: None,
            clients: Default::default(),
            witness: None,
            process: Some((lease, new_engine().save())),
            renewed_at: None,
            used: [0; 2],
            has_repeated: false,
            has_reported_a_loss: false,
            has_lost_data: false,
        }]
    }

    fn actions(&self, world: &World, steps: &mut Vec<Step>) {
        if let Some(witness) = world.witness {
            return steps.push(Step::Call(witness));
        }
        steps.extend((world.ticks < self.ticks).then_some(Step::PassATick));
        for index in (0..2).filter(|&index| world.clients[index].requests < self.requests[index]) {
            steps.push(Step::Call(index));
            let faults = [Step::CallNowAndLater, Step::CallTooLate, Step::CallAndLoseTheGrant];
            steps.extend(faults.iter().map(|step| step(index)).filter(|_| !world.has_had_a_fault));
        }
        if world.process.is_some() {
            steps.extend((world.renewed_at != Some(world.ticks)).then_some(Step::Renew));
            steps.extend(world.renewed_at.iter().flat_map(|_| [Step::Mint, Step::Close]));
        }
        steps.extend(world.late.as_ref().map(|_| Step::DeliverLate));
        steps.extend((!world.has_had_a_fault).then_some(Step::BackUp));
        if world.backup.is_some() {
            steps.extend([false, true].map(|in_secret| Step::Restore { in_secret }));
        }
        steps.retain(|&step| (self.allows)(step));
    }

    fn next_state(&self, world: &World, step: Step) -> Option<World> {
        let mut world = World::clone(world);
        match step {
            Step::PassATick => world.ticks += 1,
            Step::Call(index)
            | Step::CallNowAndLater(index)
            | Step::CallTooLate(index)
            | Step::CallAndLoseTheGrant(index) => world.call(self, index, step)?,
            Step::Renew | Step::Mint | Step::Close => world.run_the_process(self, step)?,
            Step::DeliverLate => {
                let message = world.late.take()?;
                let _ = world.deliver(self, message);
            }
            Step::BackUp => {
                (world.backup, world.has_had_a_fault) = (Some(world.data.clone()), true)
            }
            Step::Restore { in_secret } => world.restore(self, in_secret)?,
        }
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        let unique = Property::always(UNIQUE, |_, world: &World| !world.has_repeated);
        if self.breach.is_some() {
            return vec![unique];
        }
        vec![
            unique,
            Property::always("no mark is over a term ahead", |scenario, world: &World| {
                world.store(scenario).furthest_mark() <= world.now().plus(TERM_MS)
            }),
            Property::always("only a loss is reported as one", |_, world: &World| {
                world.has_lost_data || !world.has_reported_a_loss
            }),
            Property::sometimes("both clients mint after a reported loss", |_, world: &World| {
                world.has_reported_a_loss && world.clients.iter().all(|it| it.receipt.is_some())
            }),
        ]
    }
}

const UNIQUE: &str = "no tick of a node is used twice";

impl World {
    fn now(&self) -> UnixMs {
        UnixMs((2 + self.ticks) * TICK_MS)
    }

    fn store(&self, scenario: &Scenario) -> Memory {
        let mut store = Memory::new(scenario.manner, *LAYOUT, self.now());
        (store.data, store.server, store.fixed_term_ms) = (self.data.clone(), self.server, TERM_MS);
        if let Some(Breach::Store(flaw)) = scenario.breach {
            store.flaw = Some(flaw);
        }
        store
    }

    fn deliver(&mut self, scenario: &Scenario, message: Message) -> StoreResult<Extension> {
        let mut store = self.store(scenario);
        let answer = message.deliver(&mut store, TERM_MS);
        self.data = store.data;
        answer
    }

    fn use_ticks(&mut self, node: Node, floor: Tick, ceiling: Tick) {
        let (used, ticks) = (&mut self.used[node.0 as usize], (2 << ceiling.0) - (2 << floor.0));
        self.has_repeated |= *used & ticks != 0;
        *used |= ticks;
    }

    /// `None` if the step makes no sense here.
    fn call(&mut self, scenario: &Scenario, index: usize, step: Step) -> Option<()> {
        let Client { receipt, requests, request } = self.clients[index].clone();
        let (began, mut answers) = request.unwrap_or((self.now(), Vec::new()));
        let (mut calls, known, mut is_paused) = (0, answers.len(), false);
        let mut session = Sender(|message| {
            calls += 1;
            if calls > known + 1 {
                is_paused = true;
                return no_answer();
            } else if calls > known {
                answers.push(pack(self.send(scenario, message, step)?));
            }
            Ok(unpack(answers[calls - 1]))
        });
        let mut token = Token((1 + index as u64) << 56 | requests << 48);
        let draw = || {
            token.0 += u64::from(scenario.breach != Some(Breach::ClaimsShareAToken)) << 40;
            Ok(token)
        };
        let geometry = LAYOUT.geometry;
        let pool = Pool { nodes: NODES, geometry, term_ms: TERM_MS, above: Tick(0) };
        let granted = pool.grant(&mut session, receipt, began, draw).ok();

        self.has_had_a_fault |= step != Step::Call(index);
        self.clients[index] = if is_paused {
            Client { receipt, requests, request: Some((began, answers)) }
        } else {
            self.witness = None;
            Client { receipt, requests: requests + 1, request: None }
        };
        if step == Step::CallAndLoseTheGrant(index) {
            // The client gets one more request, so that it can ask with an outdated receipt.
            self.clients[index].requests = requests + u64::from(receipt.is_none());
            granted?;
        }
        if let Some(Grant { node, floor, ceiling, .. }) = granted {
            self.use_ticks(node, floor, ceiling);
            if step != Step::CallAndLoseTheGrant(index) {
                self.clients[index].receipt = Some(Receipt { node, ceiling });
            }
        }
        Some(())
    }

    fn send(
        &mut self,
        scenario: &Scenario,
        mut message: Message,
        step: Step,
    ) -> StoreResult<Extension> {
        match &mut message {
            Message::Claim(_, request) => self.has_reported_a_loss |= request.forgotten.is_some(),
            Message::Release(.., last) => {
                last.0 -=
                    u64::from(scenario.breach == Some(Breach::ReleasesUnderTheCeiling)).min(last.0);
            }
            Message::Extend(..) => {}
        }
        if let Step::CallNowAndLater(_) | Step::CallTooLate(_) = step {
            self.late = Some(message.clone());
        }
        if let Step::CallTooLate(_) = step { no_answer() } else { self.deliver(scenario, message) }
    }

    /// `None` if the engine refuses to mint.
    fn run_the_process(&mut self, scenario: &Scenario, step: Step) -> Option<()> {
        let ((mut lease, saved), engine) = (self.process.take()?, new_engine());
        engine.load(saved);
        let (now, clock) = (self.now(), ManualClock::at_unix_ms(self.now().0));
        if step == Step::Mint {
            let id = engine.take(Attempt::Undecided, &clock, 2).ok()?.first;
            let tick = LAYOUT.geometry.tick_in(id);
            self.use_ticks(LAYOUT.geometry.node_in(id), Tick(tick.0 - 1), tick);
        } else if step == Step::Close {
            let mut session = Sender(|message| self.deliver(scenario, message));
            return lease.release(&mut session, engine.close(), now).ok().map(drop);
        } else {
            self.renewed_at = Some(self.ticks);
            let mut tokens = (self.ticks << 8..).map(|number| Token((1 + number) << 40 | number));
            let mut session = Sender(|message| self.deliver(scenario, message));
            while lease.renew(&mut session, &engine, &clock, tokens.next()?).1 == Pause::NONE {}
        }
        self.process = Some((lease, engine.save()));
        Some(())
    }

    /// `None` if it is in secret, and no client can show it.
    fn restore(&mut self, scenario: &Scenario, in_secret: bool) -> Option<()> {
        let (mut store, backup) = (self.store(scenario), self.backup.take()?);
        if in_secret {
            store.data = backup;
        } else {
            store.restore(backup);
        }
        (self.data, self.server, self.has_lost_data) = (store.data, store.server, true);
        if in_secret {
            self.witness = Some((0..2).find(|&index| self.can_show_a_loss(scenario, index))?);
        }
        Some(())
    }

    /// Whether this client has a request left, and a running grant that is above its node's mark.
    fn can_show_a_loss(&self, scenario: &Scenario, index: usize) -> bool {
        let Client { receipt: Some(Receipt { node, ceiling }), requests, request: None } =
            self.clients[index]
        else {
            return false;
        };
        let (token, now) = (Token(1), self.now());
        let look = GrantRequest { token, until: Tick(0), now, forgotten: None };
        let answer = Message::Extend(node, token, look).deliver(&mut self.store(scenario), TERM_MS);
        requests < scenario.requests[index]
            && ceiling >= LAYOUT.geometry.tick_at(now)
            && matches!(answer, Ok(Err(found)) if found.mark < ceiling)
    }
}

fn pack(answer: Extension) -> Answer {
    match answer {
        Ok(Grant { node, floor, ceiling, .. }) => (Ok(node), floor, ceiling),
        Err(Found { owner, floor, mark }) => (Err(owner), floor, mark),
    }
}

fn unpack((who, floor, mark): Answer) -> Extension {
    who.map(|node| Grant { node, floor, ceiling: mark, limit: None }).map_err(|owner| Found {
        owner,
        floor,
        mark,
    })
}

fn new_engine() -> Engine {
    Engine::new(Rules::new(LAYOUT.geometry, Rollback::Continue, Duration::ZERO, false))
}

impl Scenario {
    fn check(self) -> impl Checker<Self> {
        let checker = self.checker().spawn_dfs().join();
        println!("{self:?}: {} states", checker.unique_state_count());
        checker
    }
}

#[test]
#[ignore = "slow"]
fn no_fault_gives_a_tick_to_two() {
    USUAL.check().assert_properties();
    TAKING_TURNS.check().assert_no_discovery(UNIQUE);
    // Redis lifts at its start, so it takes a tick until there is anything to grant.
    Scenario { manner: Manner::Forgetful, ticks: 3, ..USUAL }.check().assert_properties();
}

#[test]
#[ignore = "slow"]
fn each_rule_for_clients_is_needed() {
    use Breach::*;
    for (breach, scenario) in [
        (Store(Flaw::NoLift), USUAL),
        (Store(Flaw::IgnoresWhatHoldersReport), USUAL),
        (ClaimsShareAToken, TAKING_TURNS),
        (ReleasesUnderTheCeiling, USUAL),
    ] {
        let steps =
            Scenario { breach: Some(breach), ..scenario }.check().assert_any_discovery(UNIQUE);
        println!("{:?}", steps.into_actions());
    }
}
