//! `suspend` and `resume`.

use snowmint::{
    BuildError, Generator, Layout, MintError, Rollback,
    clock::ManualClock,
    store::{DirStore, Store, StoreErrorKind},
};

use crate::{T, builder, next_ms};

#[test]
fn a_suspended_generator_gives_its_node_back_and_claims_anew() {
    let (directory, clock) = (tempfile::tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).build().unwrap();
    ids.resume().unwrap();
    assert_eq!(next_ms(&ids), 0);
    for _ in 0..2 {
        ids.suspend().unwrap();
        assert_eq!(ids.clone().next_id(), Err(MintError::Suspended));
    }
    let health = ids.health();
    assert!(health.is_suspended() && health.reason().unwrap().contains("call resume"));
    let record = &DirStore::new(directory.path()).list("orders").unwrap()[0];
    assert_eq!((record.holder(), record.mark_unix_ms()), (None, T));

    clock.set_unix_ms(T + 50);
    let other = builder(directory.path(), &clock).build().unwrap();
    assert_eq!(next_ms(&other), 50);
    let Err(BuildError::Store(error)) = ids.resume() else { panic!("two holders have one node") };
    assert!(error.kind() == StoreErrorKind::PoolFull && ids.health().is_suspended());
    drop(other);
    ids.resume().unwrap();
    assert!(ids.health().is_ready() && !ids.health().is_suspended());
    assert!(next_ms(&ids) > 50);
    assert_eq!((ids.health().lost_nodes(), ids.health().rollbacks()), (0, 0));
}

/// The clock stands still, as it may across a snapshot, so the handle's block would still be current.
#[test]
fn a_handle_drops_its_block_even_if_it_was_not_called_meanwhile() {
    let (directory, clock) = (tempfile::tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).build().unwrap();
    let [mut called, mut idle] = [ids.local(), ids.local()];
    for _ in 0..101 {
        called.next_id().and(idle.next_id()).unwrap();
    }
    let (mut block, last) = (ids.try_reserve_up_to(5).unwrap(), ids.next_id().unwrap());
    ids.suspend().unwrap();
    assert_eq!(called.next_id(), Err(MintError::Suspended));
    ids.resume().unwrap();
    assert!(called.next_id().unwrap() > last && idle.next_id().unwrap() > last);
    assert!(block.next().unwrap() < last, "a block stays valid");
}

#[test]
fn resume_waits_until_a_generator_that_may_not_lead_can_mint() {
    let directory = tempfile::tempdir().unwrap();
    let layout: Layout = "time=41,node=4,sequence=12,tick=100ms,epoch=2020-01-01".parse().unwrap();
    let builder = Generator::builder(layout).node(0).rollback(Rollback::Fail);
    let ids = builder.store(DirStore::new(directory.path())).build().unwrap();
    for _ in 0..3 {
        ids.try_next_id().unwrap();
        ids.suspend().unwrap();
        ids.resume().unwrap();
    }
}

#[test]
fn a_closed_generator_stays_closed_and_one_with_no_store_is_refused() {
    let (directory, clock) = (tempfile::tempdir().unwrap(), ManualClock::at_unix_ms(T));
    let ids = builder(directory.path(), &clock).build().unwrap();
    ids.suspend().and(ids.close()).and(ids.suspend()).unwrap();
    assert!(ids.resume().unwrap_err().to_string().contains("closed"));
    assert_eq!(ids.next_id(), Err(MintError::Closed));

    let fixed = Generator::builder(Layout::CLASSIC).node(7).isolated().build().unwrap();
    assert!(fixed.suspend().unwrap_err().to_string().contains("give it a store"));
    fixed.next_id().unwrap();
}

#[cfg(feature = "tokio")]
#[tokio::test]
async fn each_call_that_waits_for_the_store_has_an_async_form() {
    let directory = tempfile::tempdir().unwrap();
    let ids = snowmint::Config::new().with_store(directory.path()).build_async().await.unwrap();
    ids.suspend_async().await.unwrap();
    assert_eq!(ids.next_id_async().await, Err(MintError::Suspended));
    ids.resume_async().await.unwrap();
    ids.next_id_async().await.unwrap();
}
