//! Another library's fork handler, registered before snowmint's. It has a process of its own, so
//! that nothing else registers ours first.

#![cfg(unix)]
#![allow(unsafe_code, reason = "fork handlers have no safe wrapper")]

#[path = "support/fork.rs"]
mod support;

use std::sync::OnceLock;

use snowmint::{BuildError, Generator, Layout, MintError};

static BUILT_IN_CHILD: OnceLock<[Result<Generator, BuildError>; 2]> = OnceLock::new();

extern "C" fn build_in_child() {
    // SAFETY: it takes a plain number. The signal ends a child that hangs here.
    unsafe { libc::alarm(30) };
    BUILT_IN_CHILD.get_or_init(|| [1, 2].map(|node| Generator::new(Layout::CLASSIC, node)));
}

#[test]
fn a_handler_that_runs_before_ours_can_build() {
    // SAFETY: the handler is a plain function that stays loaded.
    assert_eq!(unsafe { libc::pthread_atfork(None, None, Some(build_in_child)) }, 0);
    let parents = Generator::new(Layout::CLASSIC, 1).unwrap();
    support::fork(|| {
        let [on_parents_node, on_its_own] = BUILT_IN_CHILD.get().unwrap();
        assert!(matches!(on_parents_node, Err(BuildError::ParentsNode { .. })));
        on_its_own.as_ref().unwrap().next_id().unwrap();
        assert_eq!(parents.next_id(), Err(MintError::Forked));
    })
    .assert_passed();
}
