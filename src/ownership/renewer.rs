//! The generator's end of the renewal thread.

use std::{
    format,
    ops::Range,
    sync::{Arc, Mutex, PoisonError, atomic::Ordering::Relaxed, mpsc},
    thread::{self, JoinHandle, Thread},
};

use super::{
    Source,
    lease::Lease,
    worker::{Status, Worker},
};
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::Engine,
    layout::Node,
    store::{StoreError, StoreErrorKind},
};

/// The generator's end of the thread.
pub(crate) struct Renewer {
    thread: Thread,
    running: Mutex<Option<JoinHandle<Result<(), StoreError>>>>,
    status: Arc<Status>,
}

impl Renewer {
    /// Returns once `engine` has a grant that it can mint under.
    pub(crate) fn start<C: Clock>(
        Source { store, scope }: Source,
        nodes: Range<Node>,
        engine: Engine,
        clock: Arc<C>,
        deadline: Deadline,
    ) -> Result<Self, BuildError> {
        let status = Arc::new(Status::default());
        let (report, acquired) = mpsc::channel();
        let run = {
            let status = status.clone();
            move || {
                let lease = Lease::new(nodes, scope.term);
                let session = store.open(&scope)?;
                let mut worker = Worker { session, lease, engine, clock, status };
                let outcome = worker.acquire(deadline);
                let keep = outcome.is_ok();
                let _ = report.send(outcome);
                if keep {
                    worker.keep();
                }
                worker.lease.release(&mut *worker.session, &worker.engine)
            }
        };
        let running =
            thread::Builder::new().name("snowmint-lease".into()).spawn(run).map_err(|error| {
                StoreError::new(
                    StoreErrorKind::Unavailable,
                    format!("cannot start the renewal thread: {error}"),
                )
            })?;
        let renewer =
            Self { thread: running.thread().clone(), running: Mutex::new(Some(running)), status };
        match acquired.recv() {
            Ok(Ok(())) => Ok(renewer),
            Ok(Err(error)) => {
                let _ = renewer.stop();
                Err(error)
            }
            // The thread ended before it could try, and its result says why.
            Err(mpsc::RecvError) => Err(renewer.stop().err().unwrap_or_else(panicked).into()),
        }
    }

    /// Brings the next renewal forward. It takes no lock.
    pub(crate) fn wake(&self) {
        self.thread.unpark();
    }

    pub(crate) fn last_error(&self) -> Option<StoreError> {
        self.status.last_error.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Has the thread close the word and release the node, and waits for it.
    pub(crate) fn stop(&self) -> Result<(), StoreError> {
        self.status.stopping.store(true, Relaxed);
        self.wake();
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        running.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(|_| Err(panicked())))
    }
}

fn panicked() -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, "the renewal thread panicked")
}
