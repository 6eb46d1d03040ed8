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
};

/// The builder's settings that need an OS.
#[derive(Debug, Default)]
pub(crate) struct OsSettings {
    pub(crate) max_wait: Option<Duration>,
    pub(crate) claim_timeout: Option<Duration>,
    pub(crate) lease: StoreSettings,
    /// Whether a store with no setting of nodes means any node, as it does in a `Config`.
    pub(crate) takes_any_node_by_default: bool,
    /// Whether `above` comes from a [`Config`](crate::Config), and so is the same at each restart.
    pub(crate) above_is_fixed: bool,
}

/// One call of `build`, from its start.
pub(crate) struct Startup {
    source: Option<Source>,
    above_is_fixed: bool,
    /// When `claim_timeout` runs out.
    deadline: Deadline,
    claim_timeout: Duration,
    max_wait: Duration,
}

impl Startup {
    pub(in crate::generator) fn new(settings: OsSettings, plan: &Plan) -> Result<Self, BuildError> {
        let source = settings.lease.check(plan.layout)?;
        let term = source.as_ref().map_or(Duration::ZERO, |source| source.scope.term);
        let claim_timeout = settings.claim_timeout.unwrap_or(term + Duration::from_secs(5));
        Ok(Self {
            source,
            above_is_fixed: settings.above_is_fixed,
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

    /// With no store, nothing records IDs that lead the clock. So every run that is given the same
    /// `above` would begin at the same tick, and must wait for that tick instead, whatever its policy.
    pub(in crate::generator) fn wait_for_above(
        &mut self,
        above: Tick,
        plan: &Plan,
        clock: &impl Clock,
    ) -> Result<(), BuildError> {
        let would_lead_unrecorded = !self.has_store() && above > plan.restart_floor;
        if would_lead_unrecorded && self.above_is_fixed {
            return wait_for(above.next(), &plan.rules, clock, &mut self.deadline)
                .map_err(|by| BuildError::FloorAhead { by, from_above: true });
        }
        #[cfg(feature = "tracing")]
        if would_lead_unrecorded {
            tracing::warn!(
                "`above` is ahead of the clock and there is no store, so look it up again at each start"
            );
        }
        self.wait_to_pass(above, plan, clock)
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
    if rules.rollback != Rollback::Continue {
        wait_for(floor, rules, clock, deadline)?;
    }
    let rest = time_until(floor.next(), rules, clock);
    if rest <= Duration::from_millis(rules.geometry.tick_ms) {
        sleep(wait::to_boundary(rest));
    }
    Ok(())
}

/// Waits until `tick` may be minted in. The error is as for [`wait_to_pass`].
fn wait_for(
    tick: Tick,
    rules: &Rules,
    clock: &impl Clock,
    deadline: &mut Deadline,
) -> Result<(), Duration> {
    loop {
        match time_until(tick, rules, clock) {
            Duration::ZERO => return Ok(()),
            by if by > deadline.left() => return Err(by),
            by => sleep(by.min(Deadline::NAP)),
        }
    }
}

fn time_until(tick: Tick, rules: &Rules, clock: &impl Clock) -> Duration {
    Duration::from_millis(rules.excess_ms(tick, UnixMs(clock.fresh_unix_ms())))
}

fn default_max_wait(rules: &Rules) -> Duration {
    let for_a_tick = Duration::from_millis(1000 + rules.geometry.tick_ms);
    match rules.rollback {
        Rollback::Wait(limit) => for_a_tick.saturating_add(limit),
        _ => for_a_tick,
    }
}
