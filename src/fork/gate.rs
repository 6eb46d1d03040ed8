//! Keeps a fork from happening while one of this crate's locks is held.

use std::{
    cell::RefCell,
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::Hooks;

static GATE: Mutex<()> = Mutex::new(());

std::thread_local! {
    /// The gate, while this thread is in the middle of a fork.
    static HELD: RefCell<Option<MutexGuard<'static, ()>>> = const { RefCell::new(None) };
}

/// Makes any `fork` wait until the guard is dropped.
///
/// A fork copies a lock but not the thread that holds it, so the child would wait for ever. Take
/// this around every process-wide lock that a child may need.
pub(crate) fn postpone() -> Option<MutexGuard<'static, ()>> {
    static HOLD_OVER_FORKS: Hooks = Hooks::around(hold, let_go);
    HOLD_OVER_FORKS.install();
    // Another library's fork handler can call us while this thread holds the gate for the fork.
    let is_forking = HELD.try_with(|held| held.borrow().is_some()).unwrap_or(false);
    (!is_forking).then(lock)
}

fn lock() -> MutexGuard<'static, ()> {
    GATE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The forking thread takes the gate first, and then lets go of it in both processes.
extern "C" fn hold() {
    let _ = HELD.try_with(|held| _ = held.borrow_mut().get_or_insert_with(lock));
}

extern "C" fn let_go() {
    let _ = HELD.try_with(RefCell::take);
}
