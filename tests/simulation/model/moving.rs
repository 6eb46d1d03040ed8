//! Every order of events when one node moves between two stores, by the shipped rule.
//!
//! A move reads the two stores at different times, can stop anywhere, and any of its writes can
//! arrive late and again. A later move may go the other way. Holders mint all that they are granted.

use stateright::{Checker, HasDiscoveries, Model, Property};

use super::world::{LAYOUT, TERM_TICKS, TICK_MS};
use crate::{
    layout::{Node, Tick, UnixMs},
    simulation::store::{Data, Kind, Memory, Server},
    store::{
        admin::handover::{Next, Route, Standing},
        protocol::{GrantRequest, Relabel, Session, Token},
    },
};

const NODE: Node = Node(0);
const NAMES: [&str; 2] = ["A", "B"];

#[derive(Clone, Copy, Debug)]
struct Moves {
    moves: usize,
    ticks: u64,
    /// How many writes may arrive late.
    late_writes: u8,
    flaw: Option<Flaw>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    LeavesTheMarkBehind,
    DoesNotLookForALoss,
    HasNoTicket,
}

/// The numbers are those of a store, or of a late write.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Event {
    PassATick,
    Claim(usize),
    Extend,
    Close,
    /// Only before the first write. A store that later loses a write of the move is not covered.
    LoseAllCommits,
    /// The move before it is stopped where it is.
    StartAMoveFrom(usize),
    Read(usize),
    Write,
    WriteNowAndLater,
    WriteLater,
    Deliver(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct State {
    ticks: u64,
    stores: [(Data, Server); 2],
    /// The last one to claim: its store, its token and its ceiling.
    holder: Option<(usize, Token, Tick)>,
    /// The highest tick that was granted.
    used: Tick,
    /// Generators get the new store's URL only after a move has reserved the node there.
    is_deployed: bool,
    moves: usize,
    from: usize,
    read: [Option<Standing>; 2],
    late: Vec<(usize, Relabel)>,
    late_writes: u8,
    has_written: bool,
    has_lost: bool,
    /// The stores that have granted the node since it first moved, as bits.
    granted_by: u8,
    has_repeated: bool,
}

impl State {
    fn now(&self) -> UnixMs {
        UnixMs((1 + self.ticks) * TICK_MS)
    }

    fn with_store<T>(&mut self, index: usize, call: impl FnOnce(&mut Memory) -> T) -> T {
        let mut store = Memory::new(Kind::Expiring, *LAYOUT, self.now());
        (store.data, store.server) = self.stores[index].clone();
        let answer = call(&mut store);
        self.stores[index] = (store.data, store.server);
        answer
    }

    fn request(&self) -> GrantRequest {
        let (now, token) = (self.now(), Token(1 + self.ticks));
        GrantRequest {
            token,
            until: Tick(1 + self.ticks + TERM_TICKS),
            now,
            term_ms: TERM_TICKS * TICK_MS,
        }
    }

    /// A holder mints in the ticks `floor < tick <= ceiling`, from the clock on.
    fn mint(&mut self, index: usize, floor: Tick, ceiling: Tick) {
        self.has_repeated |= ceiling > floor && floor.max(Tick(self.ticks)) < self.used;
        (self.used, self.holder) =
            (self.used.max(ceiling), Some((index, self.request().token, ceiling)));
        self.granted_by |= u8::from(index == 1 || self.granted_by != 0) << index;
    }

    fn write(&mut self, (index, step): &(usize, Relabel)) {
        self.with_store(*index, |store| store.relabel(step));
        self.is_deployed |= self.with_store(1, |store| store.standing(NODE).reason.is_some());
    }

    fn is_open_in_both(&self) -> bool {
        let is_open =
            |index| self.clone().with_store(index, |store| store.standing(NODE).reason.is_none());
        self.is_deployed && is_open(0) && is_open(1)
    }
}

impl Moves {
    fn next_write(&self, state: &State) -> Option<(usize, Relabel)> {
        let (old, new) = (state.from, 1 - state.from);
        let ticket =
            format!("{}", if self.flaw == Some(Flaw::HasNoTicket) { 0 } else { state.moves });
        let route = Route { from: NAMES[old], to: NAMES[new], ticket: &ticket };
        match route.next(NODE, true, state.read[old].as_ref()?, state.read[new].as_ref()?) {
            Next::InOld(step) => Some((old, step)),
            Next::InNew(step) if self.flaw == Some(Flaw::LeavesTheMarkBehind) => {
                Some((new, Relabel { mark: Tick(0), ..step }))
            }
            Next::InNew(step) => Some((new, step)),
            _ => None,
        }
    }
}

impl Model for Moves {
    type State = State;
    type Action = Event;

    fn init_states(&self) -> Vec<State> {
        vec![State::default()]
    }

    fn actions(&self, state: &State, events: &mut Vec<Event>) {
        use Event::*;
        let (can_move, is_moving) = (state.moves < self.moves, state.moves > 0);
        let can_write = self.next_write(state).is_some();
        let can_be_late = can_write && state.late_writes < self.late_writes;
        let possible = [
            (PassATick, state.ticks < self.ticks),
            (Claim(0), true),
            (Claim(1), state.is_deployed),
            (Extend, state.holder.is_some()),
            (Close, state.holder.is_some()),
            (LoseAllCommits, !state.has_written && !state.has_lost),
            (StartAMoveFrom(0), can_move),
            (StartAMoveFrom(1), can_move && state.is_deployed),
            (Read(0), is_moving && state.read[0].is_none()),
            (Read(1), is_moving && state.read[1].is_none()),
            (Write, can_write),
            (WriteNowAndLater, can_be_late),
            (WriteLater, can_be_late),
        ];
        events.extend(
            possible.into_iter().filter_map(|(event, is_possible)| is_possible.then_some(event)),
        );
        events.extend((0..state.late.len()).map(Deliver));
    }

    fn next_state(&self, state: &State, event: Event) -> Option<State> {
        let (mut next, request, term_ms) = (state.clone(), state.request(), TERM_TICKS * TICK_MS);
        match event {
            Event::PassATick => next.ticks += 1,
            Event::Claim(index) => {
                // With the token of this tick's claim, it would be taken for a retry.
                if state
                    .holder
                    .is_some_and(|(other, token, _)| (other, token) == (index, request.token))
                {
                    return None;
                }
                let grant = next
                    .with_store(index, |it| it.session(term_ms).claim(NODE..NODE.next(), request))
                    .unwrap()?;
                next.mint(index, grant.floor, grant.ceiling);
            }
            Event::Extend => {
                let (index, token, ceiling) = state.holder?;
                let grant = next
                    .with_store(index, |it| it.session(term_ms).extend(NODE, token, request))
                    .unwrap()
                    .ok()?;
                next.mint(index, ceiling.max(grant.floor), grant.ceiling);
            }
            Event::Close => {
                let (index, token, ceiling) = next.holder.take()?;
                next.with_store(index, |it| it.session(term_ms).release(NODE, token, ceiling))
                    .unwrap();
            }
            Event::LoseAllCommits => {
                next.with_store(0, |store| store.restore(Data::default()));
                next.has_lost = true;
            }
            Event::StartAMoveFrom(index) => {
                (next.moves, next.from, next.read) = (state.moves + 1, index, [None, None])
            }
            Event::Read(index) => {
                next.read[index] = Some(next.with_store(index, |store| {
                    if self.flaw != Some(Flaw::DoesNotLookForALoss) {
                        store.session(term_ms).claim(NODE..NODE, request).unwrap();
                    }
                    store.standing(NODE)
                }));
            }
            Event::Write | Event::WriteNowAndLater | Event::WriteLater => {
                let write = self.next_write(state)?;
                (next.read, next.has_written) = ([None, None], true);
                if event != Event::WriteLater {
                    next.write(&write);
                }
                if event != Event::Write {
                    next.late.push(write);
                    next.late_writes += 1;
                }
            }
            Event::Deliver(index) => {
                let write = next.late.remove(index);
                next.write(&write);
            }
        }
        Some(next)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("no ID repeats", |_, state: &State| !state.has_repeated),
            Property::always("one store at most", |moves: &Self, state: &State| {
                moves.flaw.is_some() || !state.is_open_in_both()
            }),
            Property::sometimes("it moves there and back", |_, state: &State| {
                state.granted_by == 0b11
            }),
        ]
    }
}

const USUAL: Moves = Moves { moves: 3, ticks: 2, late_writes: 1, flaw: None };

#[test]
#[ignore = "slow"]
fn a_move_repeats_no_id() {
    let checker = USUAL.checker().spawn_dfs().join();
    println!("{} states", checker.unique_state_count());
    checker.assert_properties();
}

#[test]
#[ignore = "slow"]
fn each_rule_of_a_move_is_needed() {
    for flaw in [Flaw::LeavesTheMarkBehind, Flaw::DoesNotLookForALoss, Flaw::HasNoTicket] {
        let until_a_duplicate = HasDiscoveries::AnyFailures;
        let checker = Moves { flaw: Some(flaw), ..USUAL }
            .checker()
            .finish_when(until_a_duplicate)
            .spawn_dfs()
            .join();
        assert!(checker.discovery("no ID repeats").is_some(), "{flaw:?}");
    }
}
