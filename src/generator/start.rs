//! From settings to a generator that can mint.

use alloc::sync::Arc;

use super::{Generator, os::Startup, plan::Plan, settings::Settings, shared::Shared};
use crate::{build_error::BuildError, clock::Clock};

pub(super) fn start<C: Clock>(
    settings: Settings,
    clock: Arc<C>,
) -> Result<Generator<C>, BuildError> {
    let plan = Plan::new(&settings, &*clock)?;
    let mut startup = Startup::new(settings.os, &plan)?;
    let inherits_floor = startup.has_store() || plan.above.is_some();

    // This comes before the floor is raised, which would stall other generators on the same node.
    #[cfg(feature = "std")]
    if let Some(above) = plan.above {
        startup.wait_for_above(above, &plan, &*clock)?;
    }
    let (engine, holding) = startup.take_node(&plan, &clock)?;
    // From here on an error drops this, which gives the node back.
    let shared = Arc::new(Shared::new(plan.layout, holding));
    if let Some(above) = plan.above {
        engine.skip_past(above);
    }

    startup.wait_to_pass(engine.view(&*clock).floor, &plan, &*clock)?;
    if inherits_floor && plan.rules.rollback.mints_ahead() {
        engine.allow_lead_above_floor(engine.view(&*clock));
    }
    Ok(Generator { engine: engine.for_clock(&*clock), clock, shared })
}
