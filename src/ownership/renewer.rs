//! The generator's end of the renewal thread. All of its waits have a limit, because the thread
//! may be stuck in a call to a disk.

use std::{
    mem,
    ops::Range,
    sync::{
        Arc, Mutex, PoisonError,
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, Thread},
    time::Duration,
};

use super::{
    Source,
    lease::Lease,
    retry::Retries,
    status::{STUCK_AFTER, SharedStatus, no_answer},
    worker::{Order, Progress, Worker},
};
use crate::{
    build_error::BuildError,
    clock::{Clock, Deadline},
    engine::Engine,
    layout::{Node, Tick},
    store::{StoreError, StoreResult},
};

/// How long `close` waits for the store.
const CLOSE_LIMIT: Duration = Duration::from_secs(5);
/// How long a claim that has failed waits for its node to be given back.
const CLEAN_UP_LIMIT: Duration = Duration::from_millis(500);

pub(crate) struct Renewer {
    thread: Thread,
    status: Arc<SharedStatus>,
    orders: Sender<Order>,
    /// Whether the generator has been closed.
    is_stopped: Mutex<bool>,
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
        let status = Arc::new(SharedStatus::new(nodes.clone()));
        let (orders, inbox) = mpsc::channel();
        let shared_status = status.clone();
        let run = move || {
            let worker = Worker {
                lease: Lease::new(nodes.clone(), source.scope.term),
                unchecked_nodes: Some(nodes),
                retries: Retries::default(),
                full_pool: None,
                #[cfg(feature = "tracing")]
                log: super::log::Log::new(&source.scope),
                source,
                session: None,
                engine,
                clock,
                status: shared_status,
                orders: inbox,
            };
            worker.run();
        };
        let spawned = thread::Builder::new().name("snowmint-lease".into()).spawn(run);
        let thread = spawned.map(|handle| handle.thread().clone()).map_err(|error| {
            let message = format!("cannot start the renewal thread, which a store needs: {error}");
            StoreError::unavailable(message)
        })?;
        let renewer = Self { thread, status, orders, is_stopped: Mutex::new(false) };
        renewer.claim(above, deadline).map(|()| renewer)
    }

    /// Returns once the engine has a grant. After an error the thread holds nothing.
    pub(crate) fn claim(
        &self,
        above: Option<Tick>,
        deadline: &mut Deadline,
    ) -> Result<(), BuildError> {
        let (progress, reports) = mpsc::channel();
        self.order(Order::Claim { above, progress });
        first_grant(&reports, deadline).inspect_err(|_| _ = self.release(false, CLEAN_UP_LIMIT))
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

    /// The nodes that have not been seen reserved, by the thread or by a caller of this.
    #[cfg(feature = "cli")]
    pub(crate) fn open_nodes(&self, seen_reserved: &[Range<Node>]) -> Range<Node> {
        self.status.avoid(seen_reserved)
    }

    /// Has the thread close the engine and release the node. If the wait runs out, the thread still
    /// does so once the store answers.
    pub(crate) fn stop(&self) -> StoreResult<()> {
        // The lock is held throughout, so that a second caller waits for the release too.
        let mut is_stopped = self.is_stopped.lock().unwrap_or_else(PoisonError::into_inner);
        if mem::replace(&mut *is_stopped, true) { Ok(()) } else { self.release(true, CLOSE_LIMIT) }
    }

    /// As [`stop`](Self::stop), but the engine and the thread can [`claim`](Self::claim) again.
    pub(crate) fn suspend(&self) -> StoreResult<()> {
        self.release(false, CLOSE_LIMIT)
    }

    fn order(&self, order: Order) {
        // If the thread has ended, the wait for its answer finds that out.
        let _ = self.orders.send(order);
        self.wake();
    }

    fn release(&self, for_good: bool, limit: Duration) -> StoreResult<()> {
        let (done, released) = mpsc::channel();
        self.order(Order::Release { for_good, done });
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
    StoreError::unavailable("the renewal thread has ended")
}
