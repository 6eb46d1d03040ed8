//! An exhaustive check, with Stateright, of every order of events in a very small fleet.
//!
//! Any process can be paused for any time, so that is no fault. A failure prints its steps.

mod grants;
mod moving;
mod world;

use std::{env, println};

use stateright::{Checker, Model, Property};
use world::{Fate, Restore, TERM_TICKS, World};

use super::store::{Flaw, Kind};

#[derive(Clone, Copy, Debug)]
struct Scenario {
    kind: Kind,
    nodes: u64,
    /// Those of the two hosts, in ticks.
    terms: [u64; 2],
    /// How often time moves on.
    ticks: u64,
    faults: u8,
    /// Which faults may happen. A search for one duplicate needs only some.
    allows: fn(Step) -> bool,
    breach: Option<Breach>,
}

const FATES: [Fate; 4] =
    [Fate::Arrives, Fate::IsDelayed, Fate::LosesItsAnswer, Fate::ArrivesNowAndLater];

const USUAL: Scenario = Scenario {
    kind: Kind::Expiring,
    nodes: 1,
    terms: [TERM_TICKS; 2],
    ticks: 3,
    faults: 2,
    allows: |_| true,
    breach: None,
};

const ONE_FAULT: Scenario = Scenario { faults: 1, ..USUAL };

/// One host has twice the term that the namespace knows. A backup is then less than a term old.
const LONGER_TERM: Scenario =
    Scenario { terms: [TERM_TICKS, 2 * TERM_TICKS], ticks: 4, faults: 1, ..USUAL };

/// Something with which the check must find a duplicate.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Breach {
    // A rule is left out.
    Store(Flaw),
    KeepsItsToken,
    SharesItsDice,
    KeepsAnEndedLease,
    TrustsARetry,
    DropsALossAtItsRelease,
    // A fault that is not covered happens, or is not excused.
    InsideACopiedGrant,
    CopyAndLoss,
    BeforeARestoreIsNoticed,
    TwoPrimaries,
    LossAndClocksBack,
    OldBackupAndLongerTerm,
}

/// The numbers are those of a process, or of a late message.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    PassATick,
    Mint(usize),
    MintAndWatch(usize),
    Renew(usize, Fate),
    Close(usize, Fate),
    Suspend(usize),
    Crash(usize),
    ShiftClock(usize, i64),
    Copy(usize),
    Deliver(usize),
    /// The restore that follows counts as a part of this fault.
    BackUp,
    Restore(Restore),
    SwitchPrimary,
}

impl Step {
    fn faults(self) -> u8 {
        match self {
            // It counts as a part of the restore.
            Self::Renew(_, Fate::FindsALossInVain) => 0,
            Self::Renew(_, fate) => u8::from(fate != Fate::Arrives),
            Self::Close(_, fate) => 1 + u8::from(fate != Fate::Arrives),
            Self::Suspend(_)
            | Self::Crash(_)
            | Self::ShiftClock(..)
            | Self::Copy(_)
            | Self::BackUp => 1,
            _ => 0,
        }
    }
}

impl Model for Scenario {
    type State = World;
    type Action = Step;

    fn init_states(&self) -> Vec<World> {
        vec![World::new(self)]
    }

    fn actions(&self, world: &World, steps: &mut Vec<Step>) {
        steps.extend((world.ticks < self.ticks).then_some(Step::PassATick));
        for (index, process) in world.processes.iter().enumerate() {
            // Two hosts that have yet to begin are alike, so the first of them goes first.
            if index == 1 && self.has_one_term() && !world.processes[0].has_begun {
                continue;
            }
            steps.extend(
                FATES
                    .map(|fate| Step::Renew(index, fate))
                    .into_iter()
                    .filter(|_| !process.has_renewed),
            );
            let finds_a_loss = !process.has_renewed && world.can_find_a_loss(index);
            steps.extend(finds_a_loss.then_some(Step::Renew(index, Fate::FindsALossInVain)));
            if process.has_begun {
                steps.extend([Step::Suspend(index), Step::Crash(index), Step::Copy(index)]);
                // A search for one duplicate can do without the IDs before the one that it watches.
                steps.extend(
                    (self.breach.is_none() || world.watched.is_some()).then_some(Step::Mint(index)),
                );
                steps.extend(world.watched.is_none().then_some(Step::MintAndWatch(index)));
                steps.extend(FATES.map(|fate| Step::Close(index, fate)));
            }
            // The store accepts a clock that is one tick off, and refuses one that is two.
            steps.extend([-2, -1, 1, 2].map(|ticks| Step::ShiftClock(index, ticks)));
        }
        steps.extend((0..world.late.len()).map(Step::Deliver));
        match world.backup {
            None => steps.push(Step::BackUp),
            Some(_) if self.breach == Some(Breach::TwoPrimaries) => steps.push(Step::SwitchPrimary),
            Some((.., taken_at)) => {
                steps.extend(self.restores(world.ticks - taken_at).map(Step::Restore))
            }
        }
        steps.retain(|&step| match step.faults() {
            0 => true,
            more => world.faults + more <= self.faults && (self.allows)(step),
        });
    }

    fn next_state(&self, world: &World, step: Step) -> Option<World> {
        let mut world = World::clone(world);
        world.faults += step.faults();
        match step {
            Step::PassATick => world.pass_a_tick(),
            Step::Mint(index) => return world.mint(self, index, false).then_some(world),
            Step::MintAndWatch(index) => return world.mint(self, index, true).then_some(world),
            Step::Renew(index, fate) => world.renew(self, index, fate),
            Step::Close(index, fate) => world.release(self, index, fate, false),
            Step::Suspend(index) => world.release(self, index, Fate::Arrives, true),
            Step::Crash(index) => world.restart(self, index),
            Step::ShiftClock(index, ticks) => world.processes[index].skew += ticks,
            Step::Copy(index) => world.copy(self, index),
            Step::Deliver(index) => world.deliver_late(self, index),
            Step::BackUp => world.back_up(self),
            Step::Restore(how) => world.restore(self, how),
            Step::SwitchPrimary => world.switch_primary(self),
        }
        Some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![Property::always("no ID repeats", |_, world: &World| !world.has_repeated)]
    }
}

impl Scenario {
    fn has_one_term(&self) -> bool {
        self.terms[0] == self.terms[1]
    }

    fn restores(&self, age_in_ticks: u64) -> impl Iterator<Item = Restore> {
        let has_one_term = self.has_one_term();
        let is_covered = has_one_term || age_in_ticks < TERM_TICKS;
        let may_restore = is_covered || self.breach == Some(Breach::OldBackupAndLongerTerm);
        [
            may_restore.then_some(Restore::WithNewIdentity),
            (may_restore && self.kind == Kind::Expiring).then_some(Restore::ByRecovery),
            has_one_term.then_some(Restore::InSecret),
        ]
        .into_iter()
        .flatten()
    }

    /// The steps to a duplicate, if there are any.
    fn check(self) -> Option<Vec<Step>> {
        let checker = self.checker().spawn_bfs().join();
        let steps = checker.discovery("no ID repeats").map(|path| path.into_actions());
        println!("{self:?}: {} states, and {steps:?}", checker.unique_state_count());
        steps
    }
}

/// `SNOWMINT_TICKS=3` makes it several times as long.
#[test]
#[ignore = "slow"]
fn no_two_faults_repeat_an_id() {
    let ticks = env::var("SNOWMINT_TICKS").map_or(TERM_TICKS, |ticks| ticks.parse().unwrap());
    assert_eq!(Scenario { ticks, ..USUAL }.check(), None);
    // Its first start is a loss, so it grants nothing in the first tick.
    assert_eq!(Scenario { kind: Kind::Forgetful, ticks: ticks + 1, ..USUAL }.check(), None);
}

#[test]
#[ignore = "slow"]
fn no_single_fault_repeats_an_id_in_two_terms_on_two_nodes_or_with_a_longer_term() {
    assert_eq!(Scenario { ticks: 2 * TERM_TICKS, ..ONE_FAULT }.check(), None);
    assert_eq!(Scenario { nodes: 2, ticks: TERM_TICKS, ..ONE_FAULT }.check(), None);
    assert_eq!(LONGER_TERM.check(), None);
}

fn assert_each_repeats_an_id(scenario: Scenario, allows: fn(Step) -> bool, breaches: &[Breach]) {
    for &breach in breaches {
        assert!(
            Scenario { allows, breach: Some(breach), ..scenario }.check().is_some(),
            "{breach:?}"
        );
    }
}

fn copies(step: Step) -> bool {
    matches!(step, Step::Copy(_))
}

fn restores(step: Step) -> bool {
    step == Step::BackUp
}

#[test]
fn each_rule_is_needed() {
    use Breach::*;
    use Flaw::*;
    let of_the_store = [NoLift, IgnoresItsRecovery, IgnoresWhatHoldersReport];
    assert_each_repeats_an_id(ONE_FAULT, restores, &of_the_store.map(Store));
    assert_each_repeats_an_id(
        ONE_FAULT,
        restores,
        &[SparesOwnersAfterAReport, SparesExpiredOwners].map(Store),
    );
    assert_each_repeats_an_id(LONGER_TERM, restores, &[Store(GrantsALongerTermAtOnce)]);
    assert_each_repeats_an_id(ONE_FAULT, copies, &[KeepsItsToken, SharesItsDice]);
    let with_a_lost_answer = |step| copies(step) || step == Step::Renew(0, Fate::LosesItsAnswer);
    assert_each_repeats_an_id(USUAL, with_a_lost_answer, &[TrustsARetry]);
    let with_a_slow_clock = |step| copies(step) || step == Step::ShiftClock(2, -1);
    assert_each_repeats_an_id(USUAL, with_a_slow_clock, &[KeepsAnEndedLease]);
}

#[test]
fn a_loss_that_a_holder_has_found_outlives_the_holder() {
    let with_a_close = |step| restores(step) || step == Step::Close(0, Fate::Arrives);
    let scenario = Scenario { allows: with_a_close, ticks: 1, ..USUAL };
    assert_eq!(scenario.check(), None);
    assert_each_repeats_an_id(scenario, with_a_close, &[Breach::DropsALossAtItsRelease]);
}

/// These are the entries of "What is not covered" in `docs/stores.md`.
#[test]
#[ignore = "slow"]
fn each_fault_that_is_not_covered_can_repeat_an_id() {
    use Breach::*;
    assert_each_repeats_an_id(ONE_FAULT, copies, &[InsideACopiedGrant]);
    let with_a_copy = |step| copies(step) || restores(step);
    assert_each_repeats_an_id(USUAL, with_a_copy, &[CopyAndLoss]);
    assert_each_repeats_an_id(
        ONE_FAULT,
        restores,
        &[BeforeARestoreIsNoticed, TwoPrimaries, LossAndClocksBack],
    );
    assert_each_repeats_an_id(
        Scenario { ticks: 5, ..LONGER_TERM },
        restores,
        &[OldBackupAndLongerTerm],
    );
}
