//! The renewal thread, which keeps a generator's grant ahead of its IDs.

use std::{
    any::Any,
    boxed::Box,
    format,
    panic::{AssertUnwindSafe, catch_unwind},
    string::String,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::Sender,
    },
    thread,
    time::{Duration, Instant},
};

use super::{
    Source,
    lease::{Lease, Pause, Renewal},
    status::SharedStatus,
};
use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::Engine,
    layout::{Tick, UnixMs, millis},
    store::{
        StoreError, StoreErrorKind,
        protocol::{LONGEST_TERM, Sealed, Session, Token},
    },
};

/// How the first claim is going, for `build`.
pub(super) enum Progress {
    Ready,
    /// What to report if `claim_timeout` runs out now.
    Retrying(BuildError),
    Failed(BuildError),
}

pub(super) struct Worker<C> {
    pub(super) source: Source,
    /// It is made, used and dropped on this thread, which a forked child does not have.
    pub(super) session: Option<Box<dyn Session>>,
    pub(super) lease: Lease,
    pub(super) engine: Engine,
    pub(super) clock: Arc<C>,
    pub(super) status: Arc<SharedStatus>,
    /// Setting it is always followed by an `unpark`, which orders it.
    pub(super) stopping: Arc<AtomicBool>,
    #[cfg(feature = "tracing")]
    pub(super) log: super::log::Log,
}

impl<C: Clock> Worker<C> {
    /// Claims a node, renews until told to stop, and releases the node.
    pub(super) fn run(
        mut self,
        above: Option<Tick>,
        progress: &Sender<Progress>,
    ) -> Result<(), StoreError> {
        let acquired = caught(|| self.acquire(above, progress));
        match acquired.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(Some(mut pause)) => {
                let _ = progress.send(Progress::Ready);
                while self.rest(pause) {
                    pause = self.renew().1;
                }
            }
            Ok(None) => {}
            Err(error) => _ = progress.send(Progress::Failed(error)),
        }
        let Some(session) = &mut self.session else { return Ok(()) };
        caught(|| self.lease.release(&mut **session, &self.engine))?
    }

    /// Renews until a tick can be opened, and returns the next pause. `None` if told to stop first.
    fn acquire(
        &mut self,
        above: Option<Tick>,
        progress: &Sender<Progress>,
    ) -> Result<Option<Pause>, BuildError> {
        above.map_or(Ok(()), |above| self.check_above(above))?;
        loop {
            let (renewal, pause) = self.renew();
            let (geometry, position) = (&self.engine.rules.geometry, self.engine.position());
            let setback = match renewal {
                _ if pause == Pause::NONE => None,
                Renewal::Granted(grant) if grant.ceiling > position => return Ok(Some(pause)),
                Renewal::Granted(_) if position == geometry.last_tick() => {
                    return Err(BuildError::Expired { at_unix_ms: geometry.expiry().0 });
                }
                Renewal::Granted(_) => Some(self.floor_ahead(position, above)),
                Renewal::Stalled { reached, .. } => Some(self.floor_ahead(reached, above)),
                Renewal::Failed(error) if error.is_transient() => Some(error.into()),
                Renewal::Failed(error) => return Err(error.into()),
                Renewal::Lost(_) | Renewal::Returned(_) => None,
            };
            setback.map(|error| progress.send(Progress::Retrying(error)));
            if !self.rest(Pause { at_most: pause.at_least, ..pause }) {
                return Ok(None);
            }
        }
    }

    /// An ID of another layout reads as years ahead, and would move the node's mark there for good.
    /// It is allowed only if the namespace's IDs have got that far already.
    fn check_above(&self, above: Tick) -> Result<(), BuildError> {
        let time = self.engine.rules.geometry.start_of(above);
        if time.since(UnixMs(self.clock.fresh_unix_ms())) <= millis(LONGEST_TERM) {
            return Ok(());
        }
        let contents =
            self.source.store.backend(Sealed).read_namespace(&self.source.scope.namespace)?;
        let reached =
            contents.iter().flat_map(|it| &it.nodes).any(|node| node.mark_unix_ms() >= time.0);
        if reached { Ok(()) } else { Err(self.floor_ahead(above, Some(above))) }
    }

    fn floor_ahead(&self, floor: Tick, above: Option<Tick>) -> BuildError {
        let geometry = &self.engine.rules.geometry;
        let by = geometry
            .end_of(floor.min(geometry.last_tick()))
            .since(UnixMs(self.clock.fresh_unix_ms()));
        BuildError::FloorAhead { by: Duration::from_millis(by), from_above: above == Some(floor) }
    }

    /// `false` if it is time to stop.
    fn rest(&self, pause: Pause) -> bool {
        let (began, stopping) = (Instant::now(), || self.stopping.load(Relaxed));
        if !stopping() {
            thread::park_timeout(pause.at_most);
        }
        while !stopping()
            && let Some(left) = pause.at_least.checked_sub(began.elapsed())
        {
            thread::park_timeout(left);
        }
        !stopping()
    }

    /// One renewal, with its outcome recorded. A panic counts as a failure, so renewals go on.
    fn renew(&mut self) -> (Renewal, Pause) {
        self.status.lock().call_began = Some(Instant::now());
        let renewed = caught(|| self.call_store()).and_then(|renewed| renewed);
        let (renewal, pause) =
            renewed.unwrap_or_else(|error| (Renewal::Failed(error), Pause::RETRY));

        let mut status = self.status.lock();
        status.call_began = None;
        status.lost_nodes += u64::from(matches!(renewal, Renewal::Lost(_)));
        renewal.update_error(&mut status.error);
        drop(status);
        #[cfg(feature = "tracing")]
        let _ = caught(|| self.log.note(&renewal));
        (renewal, pause)
    }

    fn call_store(&mut self) -> Result<(Renewal, Pause), StoreError> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.source.store.backend(Sealed).open(&self.source.scope)?),
        };
        let token = getrandom::u64().map_err(|error| {
            StoreError::new(
                StoreErrorKind::Unavailable,
                format!("cannot draw a random token: {error}"),
            )
        })?;
        Ok(self.lease.renew(&mut **session, &self.engine, &*self.clock, Token(token)))
    }
}

/// Turns a panic into an error. The user's clock, store or log subscriber can cause one. It leaves
/// nothing half done, since the lease changes its state in single assignments.
fn caught<T>(work: impl FnOnce() -> T) -> Result<T, StoreError> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic: Box<dyn Any + Send>| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!("the renewal thread panicked: {}", text.unwrap_or("no message"));
        StoreError::new(StoreErrorKind::Unavailable, message)
    })
}
