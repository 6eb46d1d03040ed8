//! Every order of events for a few clients of `POST /grants`, on the shipped code.
//!
//! Answers are lost, requests and calls to the store come late, clients are cloned, stores are
//! restored, and two stores stand behind one balancer. A client mints as `docs/grants.md` says.

use std::{println, sync::LazyLock, time::Duration};

use stateright::{Checker, HasDiscoveries, Model, Property};

use super::world::TICK_MS;
use crate::{
    clock::ManualClock,
    grants::{
        pool::{Answer, Ask, Pool},
        receipt::StoreId,
    },
    layout::{Layout, Node, Tick, UnixMs},
    simulation::{
        network::{Message, Sender, no_answer},
        store::{Data, Flaw, Kind, Memory, Server},
    },
    store::protocol::{Extension, Grant, StoreResult, Token},
};

const TERM_MS: u64 = 3 * TICK_MS;
const FIRST_TERM_MS: u64 = 2 * TICK_MS;

static LAYOUT: LazyLock<Layout> = LazyLock::new(|| {
    let layout = Layout::builder().time(40).node(2).sequence(1).tick_ms(TICK_MS);
    layout.epoch_unix_ms(0).build().unwrap()
});

#[derive(Clone, Copy, Debug)]
struct Scenario {
    kind: Kind,
    /// Each has two nodes of its own.
    stores: usize,
    /// How often time moves on.
    ticks: u64,
    /// How many each client makes. A clone has those that its original had left.
    requests: [u64; 2],
    faults: u8,
    allows: fn(Step) -> bool,
    lists_attempts: bool,
    breach: Option<Breach>,
}

const USUAL: Scenario = Scenario {
    kind: Kind::Expiring,
    stores: 1,
    ticks: 3,
    requests: [3, 1],
    faults: 1,
    allows: |_| true,
    lists_attempts: true,
    breach: None,
};

const TWO_STORES: Scenario = Scenario { stores: 2, ticks: 2, requests: [3, 0], ..USUAL };

/// A clone whose snapshot lists an attempt that got no answer.
const CLONED_IN_A_RETRY: Scenario = Scenario {
    faults: 2,
    ticks: 2,
    requests: [3, 0],
    allows: |step| matches!(step, Step::Clone | Step::Ask(.., Fate::LosesItsAnswer)),
    ..USUAL
};

/// A rule that is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Breach {
    Store(Flaw),
    ClonesDrawAlike,
    ReleasesTooLow,
    StoresLookAlike,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fate {
    Arrives,
    LosesItsAnswer,
    /// The client gives up on it, and it may reach the service at any later time.
    IsDelayed,
    /// The service gives up on its call with this number, which may reach the store at any later time.
    DelaysCall(u8),
}

/// The numbers are those of a client, and then of a store.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    PassATick,
    MintAndWatch(usize, Tick),
    Ask(usize, usize, Fate),
    Release(usize, usize),
    DeliverLate,
    Clone,
    /// The restore that follows counts as a part of this fault.
    BackUp,
    FailOver,
    /// It is covered once a holder has shown it, so this client asks at once.
    RestoreInSecret(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Client {
    /// Its attempts are those that have got no answer.
    ask: Ask,
    /// The node, the floor and the ceiling.
    grant: Option<(Node, Tick, Tick)>,
    last: Tick,
    requests_left: u64,
    /// With `requests_left`, the state of its random generator.
    seed: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Late {
    Request(Ask, u64),
    Call(Message),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct World {
    ticks: u64,
    faults: u8,
    stores: [(Data, Server); 2],
    /// Of the first store.
    backup: Option<Data>,
    late: Option<(usize, Late)>,
    clients: Vec<Client>,
    /// The one ID that must not be minted again. Each ID is chosen in some branch.
    watched: Option<(Node, Tick)>,
    /// IDs can repeat up to here, because a grant was cloned.
    cloned_until: Option<Tick>,
    /// Whether something has happened that a store cannot tell from a loss, or that was one.
    may_seem_lost: bool,
    has_reported_falsely: bool,
    has_changed_node_needlessly: bool,
}

const UNIQUE: &str = "no ID repeats";
const NO_FALSE_LOSS: &str = "only a loss is reported as one";
const KEEPS_ITS_NODE: &str = "a client keeps its node while its lease runs";

impl Model for Scenario {
    type State = World;
    type Action = Step;

    fn init_states(&self) -> Vec<World> {
        let client = |(seed, requests_left)| Client { seed, requests_left, ..Client::default() };
        vec![World { clients: (1..).zip(self.requests).map(client).collect(), ..World::default() }]
    }

    fn actions(&self, world: &World, steps: &mut Vec<Step>) {
        let mut faults = vec![Step::BackUp];
        faults.extend(world.cloned_until.is_none().then_some(Step::Clone));
        steps.extend((world.ticks < self.ticks).then_some(Step::PassATick));
        for (index, client) in world.clients.iter().enumerate() {
            let ids = client.ids().filter(|_| world.watched.is_none());
            steps.extend(ids.map(|(_, tick)| Step::MintAndWatch(index, tick)));

            for store in (0..self.stores).filter(|_| client.requests_left > 0) {
                steps.push(Step::Ask(index, store, Fate::Arrives));
                steps.extend(client.grant.map(|_| Step::Release(index, store)));
                let fates = [
                    Fate::LosesItsAnswer,
                    Fate::IsDelayed,
                    Fate::DelaysCall(0),
                    Fate::DelaysCall(1),
                ];
                faults.extend(fates.map(|fate| Step::Ask(index, store, fate)));
            }
            steps.extend(world.backup.as_ref().map(|_| Step::RestoreInSecret(index)));
        }
        steps.extend(world.late.as_ref().map(|_| Step::DeliverLate));
        steps.extend(world.backup.as_ref().map(|_| Step::FailOver));
        steps.extend(
            faults.into_iter().filter(|step| world.faults < self.faults && (self.allows)(*step)),
        );
    }

    /// `None` if the step makes no sense here.
    fn next_state(&self, world: &World, step: Step) -> Option<World> {
        let mut world = World::clone(world);
        match step {
            Step::PassATick => world.ticks += 1,
            Step::MintAndWatch(index, tick) => {
                let client = &mut world.clients[index];
                (client.last, world.watched) = (tick, Some((client.grant?.0, tick)));
            }
            Step::Ask(index, store, fate) => world.ask(self, index, store, fate)?,
            Step::Release(index, store) => world.release(self, index, store),
            Step::DeliverLate => match world.late.take()? {
                (store, Late::Call(message)) => _ = world.deliver(self, store, message),
                (store, Late::Request(ask, dice)) => {
                    _ = world.serve(self, store, &ask, dice, Fate::Arrives)
                }
            },
            Step::Clone => {
                let original = world.clients[0].clone();
                world.cloned_until =
                    Some(original.ask.receipt.0.iter().map(|(_, it)| it.ceiling).max()?);
                let seed =
                    if self.breach == Some(Breach::ClonesDrawAlike) { original.seed } else { 3 };
                world.clients.push(Client { seed, ..original });
                // A clone cannot tell its original's release from a loss.
                (world.faults, world.may_seem_lost) = (world.faults + 1, true);
            }
            Step::BackUp => {
                (world.backup, world.faults) = (Some(world.stores[0].0.clone()), world.faults + 1)
            }
            Step::FailOver => {
                let mut store = world.store(self, 0);
                store.restore(world.backup.take()?);
                (world.stores[0], world.may_seem_lost) = ((store.data, store.server), true);
            }
            Step::RestoreInSecret(index) => {
                (world.stores[0].0, world.may_seem_lost) = (world.backup.take()?, true);
                let held = world.clients[index].ask.receipt.lease_in(self.pool(0).store)?;
                let is_forgotten = world.store(self, 0).standing(held.node).mark < held.ceiling;
                (is_forgotten && !held.has_ended(world.now())).then_some(())?;
                world.ask(self, index, 0, Fate::Arrives)?;
            }
        }
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always(UNIQUE, |_, world: &World| !world.can_repeat()),
            Property::always(NO_FALSE_LOSS, |_, world: &World| !world.has_reported_falsely),
            Property::always(KEEPS_ITS_NODE, |_, world: &World| !world.has_changed_node_needlessly),
        ]
    }
}

impl Client {
    /// All that it may mint, whatever its clock says.
    fn ids(&self) -> impl Iterator<Item = (Node, Tick)> {
        let (node, floor, ceiling) = self.grant.unwrap_or((Node(0), Tick(0), Tick(0)));
        (floor.max(self.last).0 + 1..=ceiling.0).map(move |tick| (node, Tick(tick)))
    }
}

impl World {
    fn now(&self) -> UnixMs {
        UnixMs((2 + self.ticks) * TICK_MS)
    }

    fn store(&self, scenario: &Scenario, index: usize) -> Memory {
        let mut store = Memory::new(scenario.kind, *LAYOUT, self.now());
        (store.data, store.server) = self.stores[index].clone();
        store.fixed_term_ms = TERM_MS;
        if let Some(Breach::Store(flaw)) = scenario.breach {
            store.flaw = Some(flaw);
        }
        store
    }

    fn deliver(
        &mut self,
        scenario: &Scenario,
        index: usize,
        message: Message,
    ) -> StoreResult<Extension> {
        self.has_reported_falsely |=
            matches!(message, Message::ReportLoss(..)) && !self.may_seem_lost;
        let mut store = self.store(scenario, index);
        let answer = message.send_over(&mut store.client_session(TERM_MS));
        self.stores[index].0 = store.data;
        answer
    }

    fn can_repeat(&self) -> bool {
        let watched = self.watched.filter(|(_, tick)| Some(*tick) > self.cloned_until);
        self.clients.iter().flat_map(Client::ids).any(|id| Some(id) == watched)
    }

    /// The client's next request, and a number that no other request has, for the service's own draws.
    fn next_request(&mut self, scenario: &Scenario, index: usize) -> Option<(Ask, u64)> {
        let client = &mut self.clients[index];
        client.requests_left = client.requests_left.checked_sub(1)?;
        let attempt = Token(client.seed << 8 | client.requests_left);
        client.ask.attempts.extend(scenario.lists_attempts.then_some(attempt));
        Some((client.ask.clone(), (1 + index as u64) << 8 | client.requests_left))
    }

    fn ask(&mut self, scenario: &Scenario, index: usize, store: usize, fate: Fate) -> Option<()> {
        let (ask, dice) = self.next_request(scenario, index)?;
        self.faults += u8::from(fate != Fate::Arrives);
        if fate == Fate::IsDelayed {
            self.late = Some((store, Late::Request(ask, dice)));
            return Some(());
        }
        let answer = self.serve(scenario, store, &ask, dice, fate);
        if matches!(fate, Fate::DelaysCall(_)) && self.late.is_none() {
            return None;
        }
        let Some(answer) = answer.filter(|_| fate != Fate::LosesItsAnswer) else { return Some(()) };

        let had_lease = ask
            .receipt
            .lease_in(scenario.pool(store).store)
            .is_some_and(|it| !it.has_ended(self.now()));
        self.has_changed_node_needlessly |= answer.is_claim && had_lease && !self.may_seem_lost;
        let (Grant { node, floor, ceiling, .. }, client) = (answer.grant, &mut self.clients[index]);
        let extended = client
            .grant
            .filter(|(old_node, _, old_ceiling)| (*old_node, *old_ceiling) == (node, floor));
        client.grant = Some((node, extended.map_or(floor, |(_, floor, _)| floor), ceiling));
        client.ask = Ask { receipt: answer.receipt, ..Ask::default() };
        Some(())
    }

    fn serve(
        &mut self,
        scenario: &Scenario,
        store: usize,
        ask: &Ask,
        dice: u64,
        fate: Fate,
    ) -> Option<Answer> {
        let (clock, mut calls) = (ManualClock::at_unix_ms(self.now().0), 0..);
        let mut session = Sender(|message| {
            if calls.next().map(Fate::DelaysCall) == Some(fate) {
                self.late = Some((store, Late::Call(message)));
                return no_answer();
            }
            self.deliver(scenario, store, message)
        });
        let answer = scenario.pool(store).renew(&mut session, ask, &clock, tokens(dice)).ok()?;
        // A later record with the same mark cannot be told from an older one.
        self.may_seem_lost |= answer.grant.floor == answer.grant.ceiling;
        Some(answer)
    }

    fn release(&mut self, scenario: &Scenario, index: usize, store: usize) {
        let (ask, dice) = self.next_request(scenario, index).unwrap();
        let last = Tick(
            self.clients[index]
                .last
                .0
                .saturating_sub((scenario.breach == Some(Breach::ReleasesTooLow)).into()),
        );
        self.clients[index] = Client { ask: Ask::default(), grant: None, ..self.clients[index] };
        // The lowered mark looks like a loss to a request that the client no longer lists.
        self.may_seem_lost |= self.late.is_some() && ask.attempts.len() <= 1;
        let clock = ManualClock::at_unix_ms(self.now().0);
        let mut session = Sender(|message| self.deliver(scenario, store, message));
        let _ = scenario.pool(store).release(&mut session, &ask, last, &clock, tokens(dice));
    }
}

/// Each has a lineage of its own, and low bits that no attempt has.
fn tokens(dice: u64) -> impl FnMut() -> StoreResult<Token> {
    let mut number = dice << 4;
    move || {
        number += 1;
        Ok(Token(number << 40 | number << 16))
    }
}

impl Scenario {
    fn pool(&self, store: usize) -> Pool {
        let is_second = store == 1 && self.breach != Some(Breach::StoresLookAlike);
        Pool {
            store: StoreId::of(if is_second { "second" } else { "first" }),
            nodes: Node(0)..Node(4),
            open: Node(2 * store as u64)..Node(2 * store as u64 + 2),
            geometry: LAYOUT.geometry,
            term: Duration::from_millis(TERM_MS),
            first_term: Duration::from_millis(FIRST_TERM_MS),
            above: Tick(0),
        }
    }

    /// Panics unless exactly these properties are broken.
    fn breaks(self, expected: &[&str]) {
        let checker = self.checker().spawn_bfs().join();
        println!("{self:?}: {} states", checker.unique_state_count());
        for property in [UNIQUE, NO_FALSE_LOSS, KEEPS_ITS_NODE] {
            let steps = checker.discovery(property).map(|path| path.into_actions());
            assert_eq!(steps.is_some(), expected.contains(&property), "{property}: {steps:?}");
        }
    }

    fn can_break(self, property: &'static str) {
        let wanted = HasDiscoveries::AnyOf([property].into());
        self.checker().finish_when(wanted).spawn_bfs().join().assert_any_discovery(property);
    }
}

#[test]
#[ignore = "slow"]
fn no_fault_of_a_client_repeats_an_id_or_costs_it_its_node() {
    USUAL.breaks(&[]);
    TWO_STORES.breaks(&[]);
    CLONED_IN_A_RETRY.breaks(&[]);
    // Redis lifts at its start, so it takes a tick until there is anything to grant.
    Scenario { kind: Kind::Forgetful, ..USUAL }.breaks(&[]);
    // A directory shows no loss by itself.
    Scenario { kind: Kind::Locking, allows: |step| step != Step::BackUp, ticks: 2, ..USUAL }
        .breaks(&[]);
    // Without attempts a lost answer costs the node. If it raised no mark, it also passes for a loss.
    Scenario { lists_attempts: false, ticks: 2, ..USUAL }.breaks(&[NO_FALSE_LOSS, KEEPS_ITS_NODE]);
}

#[test]
fn each_rule_for_clients_is_needed() {
    let with = |breach, allows, scenario| Scenario { breach: Some(breach), allows, ..scenario };
    for flaw in [Flaw::NoLift, Flaw::IgnoresWhatHoldersReport] {
        with(
            Breach::Store(flaw),
            |step| step == Step::BackUp,
            Scenario { requests: [4, 1], ticks: 1, ..USUAL },
        )
        .can_break(UNIQUE);
    }
    with(Breach::ClonesDrawAlike, |step| step == Step::Clone, USUAL).can_break(UNIQUE);
    with(Breach::ReleasesTooLow, |_| false, USUAL).can_break(UNIQUE);
    with(Breach::StoresLookAlike, |_| false, TWO_STORES).can_break(NO_FALSE_LOSS);
}
