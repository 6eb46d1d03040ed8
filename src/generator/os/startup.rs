//! The steps of `start` that take a node or wait.

use std::{sync::Arc, thread::sleep, time::Duration};

use super::{Holding, wait};
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::{Engine, Rollback, Rules},
    generator::plan::Plan,
    layout::{Tick, UnixMs},
    ownership::{Ownership, Registration, Renewer, Source, StoreSettings},
    store::protocol::LONGEST_TERM,
};

/// The builder's settings that need an OS.
#[derive(Debug, Default)]
pub(crate) struct OsSettings {
    pub(crate) max_wait: Option<Duration>,
    pub(crate) claim_timeout: Option<Duration>,
    pub(crate) lease: StoreSettings,
    /// If so, a store with no setting of nodes means any node.
    pub(crate) is_of_config: bool,
    /// Whether `above` comes from a [`Config`](crate::Config), and so is the same at each restart.
    pub(crate) above_is_kept: bool,
}

/// One call of `build`, from its start.
pub(crate) struct Startup {
    source: Option<Source>,
    /// When `claim_timeout` runs out.
    deadline: Deadline,
    claim_timeout: Duration,
    max_wait: Duration,
}

impl Startup {
    pub(in crate::generator) fn new(settings: OsSettings, plan: &Plan) -> Result<Self, BuildError> {
        let source = settings.lease.check(plan.layout)?;
        if source.is_none() {
            check_above(plan, settings.above_is_kept)?;
        }
        let term = source.as_ref().map_or(Duration::ZERO, |source| source.scope.term);
        let claim_timeout = settings.claim_timeout.unwrap_or(term + Duration::from_secs(5));
        Ok(Self {
            source,
            deadline: Deadline::after(claim_timeout),
            claim_timeout,
            max_wait: settings.max_wait.unwrap_or_else(|| default_max_wait(&plan.rules)),
        })
    }

    /// Valid until the node is taken.
    pub(crate) fn has_store(&self) -> bool {
        self.source.is_some()
    }

    /// Returns an engine that has a grant: from the store if there is one, or else for good.
    pub(in crate::generator) fn take_node<C: Clock>(
        &mut self,
        plan: &Plan,
        clock: &Arc<C>,
    ) -> Result<(Engine, Holding), BuildError> {
        let (engine, ownership) = if let Some(source) = self.source.take() {
            let engine = Engine::new(plan.rules);
            // The grant has to reach above it.
            if let Some(above) = plan.above {
                engine.skip_past(above);
            }
            let nodes = plan.nodes.clone();
            let renewer = Renewer::start(
                source,
                nodes,
                plan.above,
                engine.clone(),
                clock.clone(),
                &mut self.deadline,
            )?;
            (engine, Ownership::Leased(renewer))
        } else if plan.isolated {
            (plan.vouched_engine()?, Ownership::Isolated)
        } else {
            let (engine, registration) = Registration::take::<C>(
                plan.nodes.start,
                plan.vouched_engine()?,
                plan.restart_floor,
            )?;
            (engine, Ownership::Registered(registration))
        };
        Ok((engine, Holding::new(ownership, self.max_wait, self.claim_timeout)))
    }

    pub(in crate::generator) fn wait_to_pass(
        &mut self,
        floor: Tick,
        plan: &Plan,
        clock: &impl Clock,
    ) -> Result<(), BuildError> {
        wait_to_pass(floor, &plan.rules, clock, &mut self.deadline)
            .map_err(|by| BuildError::FloorAhead { by, from_above: plan.above == Some(floor) })
    }
}

/// Waits until the clock reaches `floor`, unless the policy is to mint above it at once, and
/// then for the rest of that one tick. A clock that stands still cannot make it hang.
/// The error is the time that is still to wait, if that is past the deadline.
pub(super) fn wait_to_pass(
    floor: Tick,
    rules: &Rules,
    clock: &impl Clock,
    deadline: &mut Deadline,
) -> Result<(), Duration> {
    let until = |tick| Duration::from_millis(rules.excess_ms(tick, UnixMs(clock.fresh_unix_ms())));
    while rules.rollback != Rollback::Continue
        && let by = until(floor)
        && !by.is_zero()
    {
        if by > deadline.left() {
            return Err(by);
        }
        sleep(by.min(Deadline::NAP));
    }
    let rest = until(floor.next());
    if rest <= Duration::from_millis(rules.geometry.tick_ms) {
        sleep(wait::to_boundary(rest));
    }
    Ok(())
}

/// With no store, each restart that is given the same `above` begins at its tick, until the clock
/// has passed that. For an ID of another layout it takes years.
fn check_above(plan: &Plan, is_kept: bool) -> Result<(), BuildError> {
    let ticks = plan.above.map_or(0, |above| above.0.saturating_sub(plan.restart_floor.0));
    let by = Duration::from_millis(ticks * plan.rules.geometry.tick_ms);
    if is_kept && by > LONGEST_TERM {
        return Err(BuildError::NeedsStore { setting: BuildError::ABOVE_FAR_AHEAD });
    }
    #[cfg(feature = "tracing")]
    if by > Duration::from_secs(1) {
        tracing::warn!(
            ?by,
            "`above` is ahead of the clock and there is no store, so a restart can repeat IDs"
        );
    }
    Ok(())
}

fn default_max_wait(rules: &Rules) -> Duration {
    let for_a_tick = Duration::from_millis(1000 + rules.geometry.tick_ms);
    match rules.rollback {
        Rollback::Wait(limit) => for_a_tick.saturating_add(limit),
        _ => for_a_tick,
    }
}
