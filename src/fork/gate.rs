//! Keeps a fork from happening while one of this crate's locks is held, or one of the resolver's.

use std::{
    cell::RefCell,
    sync::{
        Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::SeqCst},
    },
    thread,
    time::{Duration, Instant},
};

use super::Hooks;

/// It holds the time at which the latest name lookup began.
static GATE: Mutex<Option<Instant>> = Mutex::new(None);
type Guard = MutexGuard<'static, Option<Instant>>;

/// How many name lookups are under way.
static LOOKUPS: AtomicUsize = AtomicUsize::new(0);
/// The resolver takes its locks to load its settings. A lookup that is older than this is waiting
/// for a name server, with no lock held, and must not hold up forks.
const LOOKUP_LIMIT: Duration = Duration::from_secs(1);

std::thread_local! {
    /// The gate, while this thread is in the middle of a fork.
    static HELD: RefCell<Option<Guard>> = const { RefCell::new(None) };
}

/// Makes any `fork` wait until the guard is dropped.
///
/// A fork copies a lock but not the thread that holds it, so the child would wait for ever. Take
/// this around every process-wide lock that a child may need.
pub(crate) fn postpone() -> Option<Guard> {
    static HOLD_OVER_FORKS: Hooks = Hooks::around(hold, let_go);
    HOLD_OVER_FORKS.install();
    // Another library's fork handler can call us while this thread holds the gate for the fork.
    let is_forking = HELD.try_with(|held| held.borrow().is_some()).unwrap_or(false);
    (!is_forking).then(lock)
}

/// Makes any `fork` wait until [`end_lookup`], or a child could never look up a name.
#[cfg(feature = "_remote")]
pub(crate) fn begin_lookup() {
    if let Some(mut latest) = postpone() {
        *latest = Some(Instant::now());
    }
    LOOKUPS.fetch_add(1, SeqCst);
}

#[cfg(feature = "_remote")]
pub(crate) fn end_lookup() {
    LOOKUPS.fetch_sub(1, SeqCst);
}

/// No lookup can begin while the gate is held.
fn lock_after_lookups() -> Guard {
    let latest = lock();
    let is_busy =
        || LOOKUPS.load(SeqCst) > 0 && latest.is_some_and(|at| at.elapsed() < LOOKUP_LIMIT);
    // A lookup's thread takes a lock once more as it ends, so one more nap follows the last lookup.
    let mut was_busy = is_busy();
    while was_busy {
        was_busy = is_busy();
        thread::sleep(Duration::from_millis(1));
    }
    latest
}

fn lock() -> Guard {
    GATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The forking thread takes the gate first, and then lets go of it in both processes.
extern "C" fn hold() {
    let _ = HELD.try_with(|held| _ = held.borrow_mut().get_or_insert_with(lock_after_lookups));
}

extern "C" fn let_go() {
    let _ = HELD.try_with(RefCell::take);
}
