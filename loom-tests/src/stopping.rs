//! `close`, `suspend` and `resume`, racing with the calls that let later ones skip their checks.

use std::{
    collections::BTreeSet,
    sync::{Arc, Mutex},
};

use loom::thread;

use crate::{
    engine::{MintError, Rollback},
    fork::LifecycleVersion,
    generator::Local,
    minting::{Minter, Shipped},
    world::{ModelClock, T, explore, with_sequence_bits},
};

/// A generator, and a handle with two IDs left in its block. Both will check everything at their
/// next call, because some other generator has just closed.
fn started() -> (Shipped, Local<ModelClock>) {
    let ids = Shipped::start(with_sequence_bits(5), Rollback::Continue, ModelClock::at(T));
    let mut local = ids.local();
    (0..13).for_each(|_| _ = local.try_next_id().unwrap());
    LifecycleVersion::bump();
    (ids, local)
}

#[test]
fn a_call_that_races_a_stop_lets_no_later_call_through() {
    for refusal in [MintError::Closed, MintError::Suspended] {
        let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
        let seen = outcomes.clone();
        explore(2, move || {
            let (ids, mut local) = started();
            let shared = ids.shared.clone();
            let stopper = thread::spawn(move || match refusal {
                MintError::Closed => shared.stop_minting(),
                _ => shared.toggle_suspended(),
            });
            seen.lock().unwrap().insert([ids.try_next_id().is_ok(), local.try_next_id().is_ok()]);
            stopper.join().unwrap();
            assert_eq!([ids.try_next_id(), local.try_next_id()], [Err(refusal); 2]);
        });
        assert!(outcomes.lock().unwrap().len() > 2, "the threads never competed");
    }
}

#[test]
fn a_handle_that_races_a_suspension_keeps_nothing_from_before_it() {
    let outcomes = Arc::new(Mutex::new(BTreeSet::new()));
    let seen = outcomes.clone();
    explore(2, move || {
        let (ids, mut local) = started();
        let (shared, after_the_block) = (ids.shared.clone(), ids.try_next_id().unwrap());
        let toggler = thread::spawn(move || (0..2).for_each(|_| shared.toggle_suspended()));
        seen.lock().unwrap().insert(local.try_next_id().ok().map(|id| id > after_the_block));
        toggler.join().unwrap();
        assert!(local.try_next_id().unwrap() > after_the_block, "the old block was used");
    });
    assert_eq!(*outcomes.lock().unwrap(), [None, Some(false), Some(true)].into());
}
