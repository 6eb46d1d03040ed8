//! The renewal thread, which keeps a generator's grant ahead of its IDs.

use std::{
    boxed::Box,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use super::lease::{self, Lease, MARGIN_MS, Pause, Renewal};
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::Engine,
    layout::millis,
    store::{
        StoreError, StoreErrorKind,
        protocol::{Session, Token},
    },
};

#[derive(Default)]
pub(super) struct Status {
    /// Always followed by an `unpark`, which orders it.
    pub(super) stopping: AtomicBool,
    pub(super) last_error: Mutex<Option<StoreError>>,
}

/// The thread's end.
pub(super) struct Worker<C> {
    pub(super) session: Box<dyn Session>,
    pub(super) lease: Lease,
    pub(super) engine: Engine,
    pub(super) clock: Arc<C>,
    pub(super) status: Arc<Status>,
}

impl<C: Clock> Worker<C> {
    /// Renews until a tick can be opened. It waits for a busy node, but not for a failing store.
    pub(super) fn acquire(&mut self, deadline: Deadline) -> Result<(), BuildError> {
        let geometry = self.engine.rules.geometry;
        let mut asked_again = false;
        loop {
            let (renewal, pause) = self.renew();
            let view = self.engine.view(&*self.clock);
            let (now, position) = (view.now, self.engine.rules.position(view));
            let left = lease::time_left(&self.engine.rules, view);
            let error = match renewal {
                // The claim could not know the floor. An extension asks for a margin above it.
                Renewal::Granted(_) if millis(left) < MARGIN_MS && !asked_again => {
                    asked_again = true;
                    continue;
                }
                Renewal::Granted(grant) if grant.ceiling > position => return Ok(()),
                Renewal::Granted(_) if position == geometry.last_tick() => {
                    return Err(BuildError::Expired { at_unix_ms: geometry.expiry().0 });
                }
                Renewal::Granted(_) | Renewal::Lost(_) => BuildError::FloorAhead {
                    by: Duration::from_millis(geometry.end_of(position).since(now)),
                },
                Renewal::Failed(error) if error.kind() == StoreErrorKind::PoolFull => error.into(),
                Renewal::Failed(error) => return Err(error.into()),
            };
            match deadline.left() {
                Duration::ZERO => return Err(error),
                left => thread::sleep(pause.at_least.min(left)),
            }
        }
    }

    /// Renews until told to stop.
    pub(super) fn keep(&mut self) {
        let mut pause = Pause::BRIEF;
        while self.rest(pause) {
            let renewal;
            (renewal, pause) = self.renew();
            let error = match renewal {
                Renewal::Granted(_) => None,
                Renewal::Failed(error) => Some(error),
                Renewal::Lost(_node) => {
                    #[cfg(feature = "tracing")]
                    tracing::warn!(node = _node.0, "lost the node; claiming another");
                    continue;
                }
            };
            #[cfg(feature = "tracing")]
            if let Some(error) = &error {
                tracing::warn!(%error, "could not renew the grant");
            }
            *self.status.last_error.lock().unwrap_or_else(PoisonError::into_inner) = error;
        }
    }

    /// `false` if it is time to stop.
    fn rest(&self, pause: Pause) -> bool {
        let stopping = || self.status.stopping.load(Relaxed);
        let earliest = Deadline::after(pause.at_least);
        if !stopping() {
            thread::park_timeout(pause.at_most);
        }
        while !stopping() && !earliest.left().is_zero() {
            thread::park_timeout(earliest.left());
        }
        !stopping()
    }

    fn renew(&mut self) -> (Renewal, Pause) {
        let token = Token(getrandom::u64().expect("the OS has no random numbers"));
        self.lease.renew(&mut *self.session, &self.engine, &*self.clock, token)
    }
}
