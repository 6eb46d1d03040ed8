//! The thread that keeps a generator's grant ahead of its word.

use std::{
    boxed::Box,
    env, format,
    hash::{BuildHasher, RandomState},
    ops::Range,
    process,
    string::String,
    sync::{
        Arc, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
        mpsc,
    },
    thread::{self, JoinHandle, Thread},
    time::Duration,
};

use super::{BuildError, wait::Deadline};
use crate::{
    clock::Clock,
    engine::Engine,
    layout::{Layout, Node, millis},
    lease::{self, Lease, MARGIN_MS, Pause, Renewal},
    store::{
        StoreError, StoreErrorKind,
        protocol::{Backend, Namespace, Scope, Sealed, Session, Token},
    },
};

/// Checks a generator's store settings, and fills in their defaults.
pub(super) fn scope(
    store: &dyn Backend,
    layout: Layout,
    namespace: Option<&str>,
    term: Option<Duration>,
) -> Result<Scope, StoreError> {
    let terms =
        Duration::from_millis((2 * layout.tick_ms()).max(1000))..=Duration::from_secs(24 * 60 * 60);
    let term = term.unwrap_or(store.default_term(Sealed).max(*terms.start()));
    if !terms.contains(&term) {
        let message =
            format!("a term of {term:?} is out of range; with this layout give one in {terms:?}");
        return Err(StoreError::new(StoreErrorKind::Config, message));
    }
    // Containers and most shells set this, and the name is only for people to read.
    let host = env::var("HOSTNAME").unwrap_or_default();
    let host: String = host.chars().filter(char::is_ascii_graphic).take(64).collect();
    let holder = format!("{}@{}", process::id(), if host.is_empty() { "?" } else { &host });
    Ok(Scope { namespace: Namespace::new(namespace.unwrap_or("default"))?, layout, term, holder })
}

/// The generator's end of the thread.
pub(super) struct Renewer {
    thread: Thread,
    running: Mutex<Option<JoinHandle<Result<(), StoreError>>>>,
    status: Arc<Status>,
}

#[derive(Default)]
struct Status {
    /// Always followed by an `unpark`, which orders it.
    stopping: AtomicBool,
    last_error: Mutex<Option<StoreError>>,
}

impl Renewer {
    /// Returns once `engine` has a grant that it can mint under.
    pub(super) fn start<C: Clock>(
        store: Box<dyn Backend>,
        scope: Scope,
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
    pub(super) fn wake(&self) {
        self.thread.unpark();
    }

    pub(super) fn last_error(&self) -> Option<StoreError> {
        self.status.last_error.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Has the thread close the word and release the node, and waits for it.
    pub(super) fn stop(&self) -> Result<(), StoreError> {
        self.status.stopping.store(true, Relaxed);
        self.wake();
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        running.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(|_| Err(panicked())))
    }
}

fn panicked() -> StoreError {
    StoreError::new(StoreErrorKind::Unavailable, "the renewal thread panicked")
}

/// The thread's end.
struct Worker<C> {
    session: Box<dyn Session>,
    lease: Lease,
    engine: Engine,
    clock: Arc<C>,
    status: Arc<Status>,
}

impl<C: Clock> Worker<C> {
    /// Renews until a tick can be opened. It waits for a busy node, but not for a failing store.
    fn acquire(&mut self, deadline: Deadline) -> Result<(), BuildError> {
        let geometry = self.engine.rules.geometry;
        let mut asked_again = false;
        loop {
            let (renewal, pause) = self.renew();
            let view = self.engine.view(&*self.clock);
            let (now, position) = (view.now, self.engine.rules.position(view.word, view.floor));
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
    fn keep(&mut self) {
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
        // Each new thread draws its keys from the OS, so a forked child's tokens are its own.
        let token = Token(RandomState::new().hash_one(()));
        self.lease.renew(&mut *self.session, &self.engine, &*self.clock, token)
    }
}
