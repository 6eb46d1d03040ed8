//! Real threads on real clocks.

use std::{
    cell::RefCell,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicU64, Ordering::SeqCst},
    },
    thread,
};

use snowmint::{
    Generator, Id, Layout, Local, Rollback,
    clock::{Clock, TickerClock, TscClock},
};

use crate::{T, assert_distinct, isolated};

fn on_threads(threads: usize, mint: impl Fn(usize) -> Vec<Id> + Sync) -> Vec<Id> {
    let mint = &mint;
    thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|index| scope.spawn(move || mint(index))).collect();
        let each = threads.into_iter().map(|thread| thread.join().unwrap());
        each.inspect(|ids| assert!(ids.is_sorted())).flatten().collect()
    })
}

#[test]
#[ignore = "slow; .ci/run runs it"]
fn ten_million_ids_from_eight_threads_are_distinct() {
    let ids = Generator::new(Layout::BULK, 1).unwrap();
    let minted = on_threads(8, |_| (0..1_250_000).map(|_| ids.next_id().unwrap()).collect());
    assert_eq!(minted.len(), 10_000_000);
    assert_distinct(minted);
}

/// A lost CAS is retried with a new reading of the clock, so the clock can count the losses.
#[test]
fn calls_that_lose_a_race_still_get_distinct_ids() {
    struct Counting(Arc<AtomicU64>);
    impl Clock for Counting {
        fn unix_ms(&self) -> u64 {
            self.0.fetch_add(1, SeqCst);
            T
        }
    }
    let readings = Arc::new(AtomicU64::new(0));
    let lost_races = (0..500).any(|_| {
        let ids = isolated(Layout::BULK, Counting(readings.clone()), |builder| builder);
        // From here on the one tick is open, and an undisturbed call reads the clock once.
        ids.next_id().unwrap();
        readings.store(0, SeqCst);
        let minted = on_threads(8, |_| (0..50_000).map(|_| ids.next_id().unwrap()).collect());
        let calls = minted.len() as u64;
        assert_distinct(minted);
        readings.load(SeqCst) > calls
    });
    assert!(lost_races, "the threads never competed");
}

#[test]
fn mixed_calls_on_the_ticker_never_see_a_false_rollback() {
    let ids =
        isolated(Layout::CLASSIC, TickerClock::new(), |builder| builder.rollback(Rollback::Fail));
    assert_distinct(on_threads(6, |index| {
        let (mut buffer, mut local) = (vec![Id::default(); 200_000], ids.local());
        match index % 3 {
            0 => buffer.fill_with(|| ids.next_id().unwrap()),
            1 => buffer.fill_with(|| local.next_id().unwrap()),
            _ => buffer.chunks_mut(37).for_each(|chunk| ids.fill(chunk).unwrap()),
        }
        buffer
    }));
    assert_eq!(ids.health().rollbacks(), 0);
}

#[test]
fn a_call_that_starts_after_another_returned_gets_a_greater_id() {
    let ids = isolated(Layout::BULK, TscClock::new(), |builder| builder);
    let returned = AtomicU64::new(0);
    let mint = |_| {
        let before = returned.load(SeqCst);
        let id = ids.next_id().unwrap();
        assert!(id.get() > before);
        returned.fetch_max(id.get(), SeqCst);
        id
    };
    on_threads(4, |_| (0..200_000).map(mint).collect());
}

#[test]
fn handles_serve_tasks_that_move_between_threads() {
    static IDS: LazyLock<Generator> = LazyLock::new(|| Generator::new(Layout::BULK, 2).unwrap());
    thread_local!(static LOCAL: RefCell<Local> = RefCell::new(IDS.local()));

    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(3).build().unwrap();
    let task = || async {
        let (mut own, mut minted) = (IDS.local(), Vec::new());
        for _ in 0..2000 {
            minted.push([own.next_id().unwrap(), LOCAL.with_borrow_mut(Local::next_id).unwrap()]);
            tokio::task::yield_now().await;
        }
        assert!(minted.is_sorted_by_key(|[owned, _]| *owned));
        minted.concat()
    };
    let tasks: Vec<_> = (0..16).map(|_| runtime.spawn(task())).collect();
    assert_distinct(tasks.into_iter().flat_map(|task| runtime.block_on(task).unwrap()).collect());
}
