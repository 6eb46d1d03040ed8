//! A piece of work that can be timed on some number of threads.

use std::{
    hint::black_box,
    sync::Barrier,
    thread,
    time::{Duration, Instant},
};

pub struct Work {
    pub name: &'static str,
    pub threads: usize,
    /// How many IDs one call yields.
    pub ids_per_call: usize,
    time: Box<dyn Fn(u64) -> Duration>,
}

impl Work {
    /// Work that is no generator: `start` gives each thread the call to repeat.
    pub fn unchecked<T, F: FnMut() -> T>(
        name: &'static str,
        threads: usize,
        start: impl Fn() -> F + Sync + 'static,
    ) -> Self {
        let time = move |calls| {
            let spans = on_threads(threads, &start, |mut call| {
                let began = Instant::now();
                for _ in 0..calls {
                    black_box(call());
                }
                (began, Instant::now())
            });
            let began = spans.iter().map(|span| span.0).min().unwrap();
            spans.iter().map(|span| span.1).max().unwrap() - began
        };
        Self { name, threads, ids_per_call: 1, time: Box::new(time) }
    }

    /// Work whose calls mint one ID each. They are first checked to be distinct.
    pub fn single<T: Ord + Send, F: FnMut() -> T>(
        name: &'static str,
        threads: usize,
        start: impl Fn() -> F + Sync + 'static,
    ) -> Self {
        let mint = |mut call: F| (0..50_000).map(|_| call()).collect::<Vec<_>>();
        assert_distinct(name, on_threads(threads, &start, mint).into_iter().flatten().collect());
        Self::unchecked(name, threads, start)
    }

    /// Work whose calls each write `len` IDs to a buffer. They are first checked to be distinct.
    pub fn batch<T: Ord + Clone + 'static>(
        name: &'static str,
        empty: fn() -> Vec<T>,
        write: impl Fn(&mut Vec<T>) + Clone + Sync + 'static,
    ) -> Self {
        let mut buffer = empty();
        let batches = (0..50).flat_map(|_| {
            write(&mut buffer);
            buffer.clone()
        });
        assert_distinct(name, batches.collect());
        let start = move || {
            let (mut buffer, write) = (empty(), write.clone());
            move || write(black_box(&mut buffer))
        };
        Self::unchecked(name, 1, start).yielding(buffer.len())
    }

    pub fn yielding(self, ids_per_call: usize) -> Self {
        Self { ids_per_call, ..self }
    }

    /// From the first thread's start to the last one's end, with `calls` calls on each.
    pub fn time(&self, calls: u64) -> Duration {
        (self.time)(calls)
    }
}

/// Runs `run` on that many threads at once, each with what `start` gave it.
pub fn on_threads<S, R: Send>(
    threads: usize,
    start: impl Fn() -> S + Sync,
    run: impl Fn(S) -> R + Sync,
) -> Vec<R> {
    let barrier = Barrier::new(threads);
    let work = |index| {
        if threads > 1 {
            pin(index);
        }
        let state = start();
        barrier.wait();
        run(state)
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..threads).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Deals the threads out to the cores. Left alone, Linux can keep two on one core for a whole round,
/// where they would never compete.
#[cfg(target_os = "linux")]
#[allow(unsafe_code, reason = "std cannot set a thread's affinity")]
fn pin(index: usize) {
    // SAFETY: all zeros is an empty set, each call gets its true size, and every core is inside it.
    unsafe {
        let (mut set, size) = (std::mem::zeroed(), size_of::<libc::cpu_set_t>());
        assert_eq!(libc::sched_getaffinity(0, size, &raw mut set), 0);
        let cores = Vec::from_iter((0..8 * size).filter(|core| libc::CPU_ISSET(*core, &set)));
        libc::CPU_ZERO(&mut set);
        libc::CPU_SET(cores[index % cores.len()], &mut set);
        assert_eq!(libc::sched_setaffinity(0, size, &raw const set), 0);
    }
}

#[cfg(not(target_os = "linux"))]
fn pin(_: usize) {}

fn assert_distinct<T: Ord>(name: &str, mut ids: Vec<T>) {
    ids.sort_unstable();
    assert!(ids.is_sorted_by(|a, b| a < b), "{name} repeats an ID");
}
