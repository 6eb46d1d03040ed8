//! The generator's end of the renewal thread. All of its waits have a limit, because the thread
//! may be stuck in a call to a disk.

use std::{
    format,
    ops::Range,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    thread::{self, Thread},
    time::Duration,
};

use super::{
    Source,
    lease::Lease,
    status::{STUCK_AFTER, SharedStatus, no_answer},
    worker::{Progress, Worker},
};
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::Engine,
    layout::{Node, Tick},
    store::{StoreError, StoreErrorKind},
};

/// How long `close` waits for the store.
const CLOSE_LIMIT: Duration = Duration::from_secs(5);
/// How long a `build` that has failed waits for its node to be given back.
const CLEAN_UP_LIMIT: Duration = Duration::from_millis(500);

pub(crate) struct Renewer {
    thread: Thread,
    stopping: Arc<AtomicBool>,
    status: Arc<SharedStatus>,
    /// Gives the outcome of the release. It is taken by the first call that waits for that.
    released: Mutex<Option<Receiver<Result<(), StoreError>>>>,
}

impl Renewer {
    /// Returns once `engine` has a grant that it can mint under, and that reaches past `above`.
    pub(crate) fn start<C: Clock>(
        source: Source,
        nodes: Range<Node>,
        above: Option<Tick>,
        engine: Engine,
        clock: Arc<C>,
        deadline: &mut Deadline,
    ) -> Result<Self, BuildError> {
        let (status, stopping) = (Arc::<SharedStatus>::default(), Arc::<AtomicBool>::default());
        let ((report, progress), (finish, released)) = (mpsc::channel(), mpsc::channel());
        let shared = (status.clone(), stopping.clone());
        let run = move || {
            let worker = Worker {
                lease: Lease::new(nodes, source.scope.term),
                #[cfg(feature = "tracing")]
                log: super::log::Log::new(source.scope.namespace.as_str()),
                source,
                session: None,
                engine,
                clock,
                status: shared.0,
                stopping: shared.1,
            };
            let _ = finish.send(worker.run(above, &report));
        };
        let spawned = thread::Builder::new().name("snowmint-lease".into()).spawn(run);
        let thread = spawned.map(|handle| handle.thread().clone()).map_err(|error| {
            let message = format!("cannot start the renewal thread: {error}");
            StoreError::new(StoreErrorKind::Unavailable, message)
        })?;
        let renewer = Self { thread, stopping, status, released: Mutex::new(Some(released)) };
        match first_grant(&progress, deadline) {
            Ok(()) => Ok(renewer),
            Err(error) => {
                let _ = renewer.stop_within(CLEAN_UP_LIMIT);
                Err(error)
            }
        }
    }

    /// Brings the next renewal forward. It takes no lock.
    pub(crate) fn wake(&self) {
        self.thread.unpark();
    }

    /// Why the grant is not being renewed, if it is not, and how many nodes were lost so far.
    pub(crate) fn report(&self) -> (Option<StoreError>, u64) {
        let status = self.status.lock();
        (status.present_error(), status.lost_nodes)
    }

    /// Has the thread close the engine and release the node. If the wait runs out, the thread still
    /// does so once the store answers.
    pub(crate) fn stop(&self) -> Result<(), StoreError> {
        self.stop_within(CLOSE_LIMIT)
    }

    fn stop_within(&self, limit: Duration) -> Result<(), StoreError> {
        self.stopping.store(true, Relaxed);
        self.wake();
        // The lock is held throughout, so that a second caller waits for the release too.
        let mut slot = self.released.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(released) = slot.take() else { return Ok(()) };
        let mut deadline = Deadline::after(limit);
        while !deadline.left().is_zero() {
            match released.recv_timeout(Deadline::NAP) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Err(thread_ended()),
            }
        }
        Err(no_answer(limit))
    }
}

/// However short the deadline, the first attempt gets enough time to succeed.
fn first_grant(progress: &Receiver<Progress>, deadline: &mut Deadline) -> Result<(), BuildError> {
    let waited = deadline.left().max(STUCK_AFTER);
    let (mut first_attempt, mut setback) = (Deadline::after(STUCK_AFTER), None);
    loop {
        match progress.recv_timeout(Deadline::NAP) {
            Ok(Progress::Ready) => return Ok(()),
            Ok(Progress::Failed(error)) => return Err(error),
            Ok(Progress::Retrying(error)) => setback = Some(error),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return Err(thread_ended().into()),
        }
        let is_stuck = first_attempt.left().is_zero();
        if deadline.left().is_zero() && (setback.is_some() || is_stuck) {
            return Err(setback.unwrap_or_else(|| no_answer(waited).into()));
        }
    }
}

fn thread_ended() -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, "the renewal thread panicked")
}
