//! The renewal thread, which keeps a generator's grant ahead of its IDs.

use std::{
    any::Any,
    ops::{
        ControlFlow::{self, Break, Continue},
        Range,
    },
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        mpsc::{Receiver, Sender, TryRecvError},
    },
    thread,
    time::{Duration, Instant, UNIX_EPOCH},
};

use super::{
    Source,
    lease::{self, Lease, Pause, Renewal},
    retry::Retries,
    status::SharedStatus,
};
use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::Engine,
    layout::{Node, Tick, UnixMs, millis},
    store::{
        StoreError, StoreErrorKind, StoreResult,
        admin::explain_full_pool,
        protocol::{CALL_LIMIT, LONGEST_PAUSE, LONGEST_TERM, Sealed, Session, Token},
    },
};

/// What the generator asks of the thread. Each is followed by an `unpark`.
pub(super) enum Order {
    /// Claim a node with a grant that reaches past `above`, and go on renewing it.
    Claim { above: Option<Tick>, progress: Sender<Progress> },
    /// Give the node back. `for_good` also closes the engine, and ends the thread.
    Release { for_good: bool, done: Sender<StoreResult<()>> },
}

/// How a claim is going, for `build` and `resume`.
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
    /// The nodes that the generator was given, until its first claim has succeeded.
    pub(super) unchecked_nodes: Option<Range<Node>>,
    pub(super) retries: Retries,
    /// What reservations had to do with a full pool, and when the store was asked.
    pub(super) full_pool: Option<(Option<StoreError>, Instant)>,
    pub(super) engine: Engine,
    pub(super) clock: Arc<C>,
    pub(super) status: Arc<SharedStatus>,
    pub(super) orders: Receiver<Order>,
    #[cfg(feature = "tracing")]
    pub(super) log: super::log::Log,
}

impl<C: Clock> Worker<C> {
    pub(super) fn run(mut self) {
        let mut interruption = None;
        while let Some(order) = interruption.take().or_else(|| self.orders.recv().ok()) {
            match order {
                Order::Claim { above, progress } => interruption = self.hold(above, &progress),
                Order::Release { for_good, done } => {
                    let _ = done.send(caught(|| self.release(for_good)).flatten());
                    if for_good {
                        return;
                    }
                }
            }
        }
    }

    /// Claims a node, and renews until the next order comes. `None` if the claim fails.
    fn hold(&mut self, above: Option<Tick>, progress: &Sender<Progress>) -> Option<Order> {
        let acquired = caught(|| self.acquire(above, progress));
        match acquired.unwrap_or_else(|panic| Err(panic.into())) {
            Ok(Continue(mut pause)) => {
                self.unchecked_nodes = None;
                let _ = progress.send(Progress::Ready);
                loop {
                    if let Break(order) = self.rest(pause) {
                        return order;
                    }
                    pause = self.renew().1;
                }
            }
            Ok(Break(order)) => order,
            Err(error) => {
                let _ = progress.send(Progress::Failed(error));
                None
            }
        }
    }

    /// Renews until a tick can be opened, and returns the next pause, unless an order comes first.
    fn acquire(
        &mut self,
        above: Option<Tick>,
        progress: &Sender<Progress>,
    ) -> Result<ControlFlow<Option<Order>, Pause>, BuildError> {
        above.map_or(Ok(()), |above| self.check_above(above))?;
        loop {
            let (renewal, pause) = self.renew();
            self.check_nodes()?;
            let (geometry, position) = (&self.engine.rules.geometry, self.engine.position());
            let setback = match renewal {
                Renewal::Failed(error) if error.is_transient() => Some(error.into()),
                Renewal::Failed(error) => return Err(error.into()),
                _ if pause == Pause::NONE => None,
                Renewal::Granted(grant) if grant.ceiling > position => return Ok(Continue(pause)),
                Renewal::Granted(_) if position == geometry.last_tick() => {
                    return Err(BuildError::Expired { at_unix_ms: geometry.expiry().0 });
                }
                Renewal::Granted(_) => Some(self.floor_ahead(position, above)),
                Renewal::Stalled { reached, .. } => Some(self.floor_ahead(reached, above)),
                Renewal::Unfinished | Renewal::Lost(..) | Renewal::Returned(_) => None,
            };
            setback.map(|error| progress.send(Progress::Retrying(error)));
            if let Break(order) = self.rest(Pause { at_most: pause.at_least, ..pause }) {
                return Ok(Break(order));
            }
        }
    }

    /// A store that can forget its reservations cannot keep a generator off them for good. Only the
    /// generator's own range can, so it must be set while the store still remembers.
    fn check_nodes(&self) -> StoreResult<()> {
        let open = self.lease.nodes();
        let Some(asked) = self.unchecked_nodes.as_ref().filter(|asked| *asked != open) else {
            return Ok(());
        };
        let [asked, open] =
            [asked, open].map(|nodes| format!("{}..{}", nodes.start.0, nodes.end.0));
        Err(StoreError::config(format!(
            "some of the nodes {asked} are reserved, and a restart of {} would forget that; \
             keep this generator off them with SNOWMINT_NODES={open}, or `.nodes({open})`",
            self.source.store.place(Sealed)
        )))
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

    /// An order ends the rest at once. `Break(None)` means that the generator is gone.
    fn rest(&self, pause: Pause) -> ControlFlow<Option<Order>> {
        let (began, mut nap) = (Instant::now(), Some(pause.at_most));
        loop {
            match (self.orders.try_recv(), nap) {
                (Err(TryRecvError::Empty), Some(time)) => thread::park_timeout(time),
                (Err(TryRecvError::Empty), None) => return Continue(()),
                (order, _) => return Break(order.ok()),
            }
            nap = pause.at_least.checked_sub(began.elapsed());
        }
    }

    /// One renewal, with its outcome recorded. A panic counts as a failure, so renewals go on.
    fn renew(&mut self) -> (Renewal, Pause) {
        self.status.lock().call_began = Some(Instant::now());
        let (renewal, pause) = caught(|| self.call_store())
            .flatten()
            .unwrap_or_else(|error| (Renewal::Failed(error), Pause::RETRY));

        let mut status = self.status.lock();
        status.call_began = None;
        status.lost_nodes += u64::from(matches!(renewal, Renewal::Lost(..)));
        renewal.update_error(&mut status.error);
        drop(status);
        #[cfg(feature = "tracing")]
        let _ = caught(|| self.log.note(&renewal, UnixMs(self.clock.fresh_unix_ms())));
        (renewal, pause)
    }

    fn call_store(&mut self) -> StoreResult<(Renewal, Pause)> {
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(self.source.store.backend(Sealed).open(&self.source.scope)?),
        };
        let (engine, clock, random) = (&self.engine, &*self.clock, draw_token()?);
        let began = Instant::now();
        let (mut renewal, mut pause) = self.lease.renew(&mut **session, engine, clock, random);
        self.status.avoid(session.fragile_reservations());
        self.explain_a_full_pool(&mut renewal);
        let (engine, clock) = (&self.engine, &*self.clock);
        match &renewal {
            Renewal::Granted(_) => self.retries = Retries::default(),
            Renewal::Failed(error) => {
                let grant_left = lease::time_left(&engine.rules, engine.view(clock));
                pause = Pause::exactly(self.retries.pause(
                    error,
                    began.elapsed(),
                    grant_left,
                    random.0 as u8,
                ));
            }
            _ => {}
        }
        Ok((renewal, pause))
    }

    /// A claim does not say why it found no node. Asking takes a connection, so the answer is kept for a while.
    fn explain_a_full_pool(&mut self, renewal: &mut Renewal) {
        let known = self.full_pool.take().filter(|(_, asked)| asked.elapsed() < LONGEST_PAUSE);
        if let Renewal::Failed(error) = renewal
            && error.kind() == StoreErrorKind::PoolFull
        {
            let Source { store, scope } = &self.source;
            let ask =
                || explain_full_pool(store.backend(Sealed), &scope.namespace, self.lease.nodes());
            let (explained, _) =
                self.full_pool.insert(known.unwrap_or_else(|| (ask(), Instant::now())));
            if let Some(explained) = explained {
                *error = explained.clone();
            }
        }
    }

    /// It leaves no connection and no token behind.
    fn release(&mut self, for_good: bool) -> StoreResult<()> {
        let Some(mut session) = self.session.take() else { return Ok(()) };
        // This comes first, so that nobody can mint above the lowered mark.
        let highest = if for_good { self.engine.close() } else { self.engine.revoke() };
        (self.status.lock().error, self.retries) = (None, Retries::default());
        // If the user's clock panics, the node is still given back.
        let now = caught(|| self.clock.fresh_unix_ms()).map_or(UnixMs(0), UnixMs);
        let (began, mut released) =
            (Instant::now(), self.lease.release(&mut *session, highest, now));
        // Nobody else may ever see this loss, so the report is worth a few more tries.
        while self.lease.knows_of_a_loss() && began.elapsed() < CALL_LIMIT {
            thread::sleep(Pause::RETRY.at_least);
            released =
                self.lease.release(&mut *session, highest, now.plus(millis(began.elapsed())));
        }
        #[cfg(feature = "tracing")]
        let _ = caught(|| self.log.note_release(&released, highest));
        released.map(drop)
    }
}

/// Copies of a virtual machine can share the state of the OS's random generator. They hardly get
/// here in the same nanosecond.
pub(crate) fn draw_token() -> StoreResult<Token> {
    // 2^64 divided by the golden ratio. It spreads the nanoseconds over all of the bits.
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let nanoseconds = UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64;
    Ok(Token(crate::store::random()? ^ nanoseconds.wrapping_mul(ODD)))
}

/// Turns a panic into an error. The user's clock, store or log subscriber can cause one. It leaves
/// nothing half done, since the lease changes its state in single assignments.
pub(crate) fn caught<T>(work: impl FnOnce() -> T) -> StoreResult<T> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|panic: Box<dyn Any + Send>| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
        let message = format!("the renewal thread panicked: {}", text.unwrap_or("no message"));
        StoreError::unavailable(message)
    })
}
