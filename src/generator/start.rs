//! From settings to a generator that can mint.

use alloc::sync::Arc;
use core::ops::{Bound, Range};
#[cfg(feature = "std")]
use {
    super::{
        life::Tenure,
        registry::Seat,
        renewal::{self, Renewer},
        wait::{self, Deadline},
    },
    core::time::Duration,
    std::thread::sleep,
};

use super::{BuildError, Generator, builder::Settings, life::Life};
use crate::{
    clock::Clock,
    engine::{Engine, Rollback, Rules},
    layout::{Node, Tick, UnixMs},
};

/// Settings that passed every check that needs no store.
struct Plan {
    rules: Rules,
    nodes: Range<Node>,
    /// The tick of the ID to stay above.
    above: Option<Tick>,
    /// The last tick that an earlier process can have used, if the clock is honest.
    restart_floor: Tick,
}

impl Plan {
    fn new(settings: &Settings, clock: &impl Clock) -> Result<Self, BuildError> {
        let (layout, geometry) = (&settings.layout, settings.layout.geometry);
        let nodes = nodes(settings)?;
        if settings.rollback == Rollback::Spare && geometry.spare.max() == 0 {
            return Err(BuildError::NoSpareBits);
        }
        let above = settings
            .above
            .map(|id| layout.decode(id).map(|_| geometry.tick_in(id.get())))
            .transpose()?;
        let rules = Rules::new(geometry, settings.rollback, settings.max_lead, settings.spread);
        // Read twice: one wild reading would be the floor for as long as the process lives.
        let now = UnixMs(clock.fresh_unix_ms().min(clock.fresh_unix_ms()));
        if now < geometry.epoch {
            return Err(BuildError::EpochInFuture {
                epoch_unix_ms: geometry.epoch.0,
                now_unix_ms: now.0,
            });
        }
        let plan =
            Self { rules, nodes, above, restart_floor: geometry.tick_at(now.plus(rules.lead_ms)) };
        if now >= geometry.expiry() {
            return Err(plan.expired());
        }
        plan.above.map_or(Ok(()), |above| plan.check_room_above(above))?;
        Ok(plan)
    }

    fn check_room_above(&self, floor: Tick) -> Result<(), BuildError> {
        if floor < self.rules.geometry.last_tick() { Ok(()) } else { Err(self.expired()) }
    }

    fn expired(&self) -> BuildError {
        BuildError::Expired { at_unix_ms: self.rules.geometry.expiry().0 }
    }

    /// An engine on the one node that the caller vouches for.
    fn vouched_engine(&self, isolated: bool) -> Result<Engine, BuildError> {
        if self.nodes.end.0 - self.nodes.start.0 > 1 {
            return Err(BuildError::NeedsStore { setting: "a range of nodes" });
        }
        let floor = if isolated { Tick(0) } else { self.restart_floor };
        if floor >= self.rules.geometry.last_tick() && self.rules.lead_ms > 0 {
            return Err(BuildError::LeadTooLong);
        }
        self.check_room_above(floor)?;
        let engine = Engine::new(self.rules);
        engine.grant(self.nodes.start, floor, self.rules.geometry.last_tick());
        Ok(engine)
    }
}

fn nodes(settings: &Settings) -> Result<Range<Node>, BuildError> {
    let (start, end) = settings.nodes.ok_or(BuildError::NoNode)?;
    let first = match start {
        Bound::Included(node) => Some(node),
        Bound::Excluded(node) => node.checked_add(1),
        Bound::Unbounded => Some(0),
    };
    let first = settings.layout.check_node(first.ok_or(BuildError::NoNode)?)?;
    let last = match end {
        Bound::Included(node) => Some(node),
        Bound::Excluded(node) => node.checked_sub(1),
        Bound::Unbounded => Some(settings.layout.node_count() - 1),
    };
    let last = settings
        .layout
        .check_node(last.filter(|last| *last >= first.0).ok_or(BuildError::NoNode)?)?;
    Ok(first..Node(last.0 + 1))
}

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
