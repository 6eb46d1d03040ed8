//! Refuses settings that make no sense.

use core::ops::Range;

use super::settings::Settings;
use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::{Engine, Rollback, Rules},
    layout::{Layout, Node, Tick, UnixMs},
};

/// Settings that passed every check that needs no store.
pub(super) struct Plan {
    pub(super) layout: Layout,
    pub(super) rules: Rules,
    pub(super) nodes: Range<Node>,
    /// The tick of the ID to stay above.
    pub(super) above: Option<Tick>,
    /// The last tick that an earlier process can have used, unless the clock was set back.
    pub(super) restart_floor: Tick,
    pub(super) isolated: bool,
}

impl Plan {
    pub(super) fn new(settings: &Settings, clock: &impl Clock) -> Result<Self, BuildError> {
        let (layout, geometry) = (&settings.layout, settings.layout.geometry);
        let nodes = layout.check_nodes(settings.nodes.ok_or(BuildError::NoNode)?)?;
        let nodes = nodes.ok_or(BuildError::NoNode)?;
        if settings.rollback == Rollback::Spare && geometry.spare.max() == 0 {
            return Err(BuildError::NoSpareBits);
        }
        let above = settings
            .above
            .map(|id| layout.decode(id).map(|_| geometry.tick_in(id.get())))
            .transpose()?;
        let rules = Rules::new(geometry, settings.rollback, settings.max_lead, settings.spread);
        // Read twice: one wrong reading would be the floor for as long as the process lives.
        let now = UnixMs(clock.fresh_unix_ms().min(clock.fresh_unix_ms()));
        if now < geometry.epoch {
            return Err(BuildError::EpochInFuture {
                epoch_unix_ms: geometry.epoch.0,
                now_unix_ms: now.0,
            });
        }
        let plan = Self {
            layout: *layout,
            rules,
            nodes,
            above,
            restart_floor: geometry.tick_at(now.plus(rules.lead_ms)),
            isolated: settings.isolated,
        };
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
    pub(super) fn vouched_engine(&self) -> Result<Engine, BuildError> {
        if self.nodes.end.0 - self.nodes.start.0 > 1 {
            return Err(BuildError::NeedsStore { setting: "a range of nodes" });
        }
        let floor = if self.isolated { Tick(0) } else { self.restart_floor };
        if floor >= self.rules.geometry.last_tick() && self.rules.lead_ms > 0 {
            return Err(BuildError::LeadTooLong);
        }
        self.check_room_above(floor)?;
        let engine = Engine::new(self.rules);
        engine.grant(self.nodes.start, floor, self.rules.geometry.last_tick());
        Ok(engine)
    }
}
