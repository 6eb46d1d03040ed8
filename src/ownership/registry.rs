//! One word for each layout and node in the process, kept for as long as the process lives.

use std::{
    any::TypeId,
    collections::BTreeMap,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::Engine,
    fork::{self, Process},
    layout::{Geometry, Node, Tick},
};

type Words = BTreeMap<(Geometry, Node), Entry>;

/// Locked only under `fork::postpone`.
static WORDS: Mutex<Words> = Mutex::new(BTreeMap::new());

struct Entry {
    /// It has the rules of the live generators.
    engine: Engine,
    /// The type of their clock.
    clock: TypeId,
    /// How many there are.
    live: usize,
    process: Process,
}

/// Counts one generator among the users of a node's word.
pub(crate) struct Registration {
    key: (Geometry, Node),
    has_left: AtomicBool,
}

impl Registration {
    /// Returns an engine with the rules of `fresh`, on the node's word: `fresh`'s if it has none.
    pub(crate) fn take<C: Clock>(
        node: Node,
        fresh: Engine,
        restart_floor: Tick,
    ) -> Result<(Engine, Self), BuildError> {
        let (rules, clock, process) = (fresh.rules, TypeId::of::<C>(), Process::current());
        let key = (rules.geometry, node);
        let _no_fork = fork::postpone();
        let mut words = lock();
        let entry = words.entry(key).or_insert(Entry { engine: fresh, clock, live: 0, process });
        if entry.live > 0 {
            let conflict = |setting| Err(BuildError::Conflict { node: node.0, setting });
            if entry.process != process {
                return Err(BuildError::ParentsNode { node: node.0 });
            } else if entry.clock != clock {
                return conflict("clock type");
            } else if entry.engine.rules.rollback != rules.rollback {
                return conflict("rollback policy");
            } else if entry.engine.rules.lead_ms != rules.lead_ms {
                return conflict("max_lead");
            }
        } else if entry.process != process || entry.engine.position() < restart_floor {
            // The node was free, so another process may have had it since. That one started above
            // its own restart floor, so it has minted nothing if this process's word is still there.
            entry.engine.skip_past(restart_floor);
        }
        *entry =
            Entry { engine: entry.engine.with_rules(rules), clock, live: entry.live + 1, process };
        Ok((entry.engine.clone(), Self { key, has_left: AtomicBool::new(false) }))
    }

    /// A second call does nothing.
    pub(crate) fn leave(&self) {
        if !self.has_left.swap(true, Relaxed) {
            let _no_fork = fork::postpone();
            lock().entry(self.key).and_modify(|entry| entry.live -= 1);
        }
    }
}

fn lock() -> MutexGuard<'static, Words> {
    WORDS.lock().unwrap_or_else(PoisonError::into_inner)
}
