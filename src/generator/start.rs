//! From a plan to a generator that can mint: taking the node, and waiting out its floor.

use alloc::sync::Arc;
#[cfg(feature = "std")]
use {
    super::{
        life::Tenure,
        registry::Seat,
        renewal::{self, Renewer},
        wait::{self, Deadline},
    },
    crate::{
        engine::{Engine, Rollback, Rules},
        layout::{Tick, UnixMs},
    },
    core::time::Duration,
    std::thread::sleep,
};

use super::{BuildError, Generator, builder::Settings, life::Life, plan::Plan};
use crate::clock::Clock;

/// With no OS there is no registry and no sleep: the first calls are refused until the tick ends.
#[cfg(not(feature = "std"))]
pub(super) fn start<C: Clock>(
    settings: Settings,
    clock: Arc<C>,
) -> Result<Generator<C>, BuildError> {
    let plan = Plan::new(&settings, &*clock)?;
    let engine = plan.vouched_engine(settings.isolated)?;
    plan.above.inspect(|above| engine.skip_past(*above));
    Ok(Generator { engine, clock, life: Arc::new(Life::new(settings.layout)) })
}

#[cfg(feature = "std")]
pub(super) fn start<C: Clock>(
    settings: Settings,
    clock: Arc<C>,
) -> Result<Generator<C>, BuildError> {
    let plan = Plan::new(&settings, &*clock)?;
    let Settings { layout, isolated, hosted, .. } = settings;
    let store = match hosted.store {
        Some(store) => Some((
            renewal::scope(&*store, layout, hosted.namespace.as_deref(), hosted.term)?,
            store,
        )),
        None if hosted.namespace.is_some() => {
            return Err(BuildError::NeedsStore { setting: "a namespace" });
        }
        None if hosted.term.is_some() => return Err(BuildError::NeedsStore { setting: "a term" }),
        None => None,
    };
    let term = store.as_ref().map_or(Duration::ZERO, |(scope, _)| scope.term);
    let deadline = Deadline::after(hosted.claim_timeout.unwrap_or(term + Duration::from_secs(5)));
    let inherits_floor = store.is_some() || plan.above.is_some();

    // Before the floor is raised, since generators that share the word would feel it too.
    plan.above.map_or(Ok(()), |above| wait_out(above, &plan.rules, &*clock, deadline))?;
    let skip_above =
        |engine: &Engine| plan.above.into_iter().for_each(|above| engine.skip_past(above));
    let (engine, tenure) = if let Some((scope, store)) = store {
        let engine = Engine::new(plan.rules);
        skip_above(&engine);
        let renewer = Renewer::start(
            store,
            scope,
            plan.nodes.clone(),
            engine.clone(),
            clock.clone(),
            deadline,
        )?;
        (engine, Tenure::Leased(renewer))
    } else if isolated {
        (plan.vouched_engine(true)?, Tenure::Isolated)
    } else {
        let (engine, seat) =
            Seat::take::<C>(plan.nodes.start, plan.vouched_engine(false)?, plan.restart_floor)?;
        (engine, Tenure::Registered(seat))
    };
    skip_above(&engine);

    let max_wait = hosted.max_wait.unwrap_or_else(|| default_max_wait(&plan.rules));
    // From here on an error drops this, which gives the node back.
    let life = Arc::new(Life::new(layout, max_wait, tenure));
    wait_out(engine.view(&*clock).floor, &plan.rules, &*clock, deadline)?;
    if inherits_floor && plan.rules.rollback.mints_ahead() {
        engine.forgive_floor(engine.view(&*clock));
    }
    Ok(Generator { engine, clock, life })
}

#[cfg(feature = "std")]
fn default_max_wait(rules: &Rules) -> Duration {
    let for_a_tick = Duration::from_millis(1000 + rules.geometry.tick_ms);
    match rules.rollback {
        Rollback::Wait(limit) => for_a_tick.saturating_add(limit),
        _ => for_a_tick,
    }
}

/// Waits until the clock reaches `floor`, unless the policy is to mint above it at once, and then
/// for the rest of that one tick. A clock that stands still cannot make it hang.
#[cfg(feature = "std")]
fn wait_out(
    floor: Tick,
    rules: &Rules,
    clock: &impl Clock,
    deadline: Deadline,
) -> Result<(), BuildError> {
    let until = |tick| Duration::from_millis(rules.excess_ms(tick, UnixMs(clock.fresh_unix_ms())));
    while rules.rollback != Rollback::Continue
        && let by = until(floor)
        && !by.is_zero()
    {
        if by > deadline.left() {
            return Err(BuildError::FloorAhead { by });
        }
        sleep(by.min(wait::LONGEST_NAP));
    }
    let rest = until(floor.next());
    if rest <= Duration::from_millis(rules.geometry.tick_ms) {
        sleep(wait::to_boundary(rest));
    }
    Ok(())
}
