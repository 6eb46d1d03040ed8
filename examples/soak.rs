//! A billion IDs from single calls, handles and batches, across threads and processes, under
//! clock steps and kills, checked exactly for duplicates.
//!
//! `cargo run --release --example soak -- [IDS]`. With `--no-store` every process takes one node
//! on trust, and the check must fail.

use std::{
    collections::HashMap,
    env, fs,
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
    sync::{
        Mutex,
        atomic::{AtomicI64, AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use snowmint::{
    Generator, Id, Layout, Rollback,
    clock::{Clock, TickerClock},
    store::DirStore,
};

/// The sequence is small enough for ticks to fill, so that IDs lie densely.
const LAYOUT: Layout =
    Layout::builder().time(42).spare(2).node(2).sequence(13).epoch_unix_ms(0).build_or_panic();
const PROCESSES: u64 = 4;
const BATCH: usize = 512;

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    if let Ok(store) = env::var("SOAK_WORKER_STORE") {
        return work(&store);
    }
    let count = arguments.iter().find(|argument| *argument != "--no-store");
    let goal = count.map_or(1_000_000_000, |count| count.parse().expect("a number of IDs"));
    let directory = tempfile::tempdir().unwrap();
    let with_store = !arguments.contains(&"--no-store".into());
    let store = if with_store { directory.path().to_str().unwrap() } else { "" };

    let (soak, start) = (Soak { goal, ..Soak::default() }, Instant::now());
    thread::scope(|scope| {
        // One process is never killed, so that a leak would have time to show.
        scope.spawn(|| soak.run_worker(store, Duration::MAX));
        for _ in 1..PROCESSES {
            scope.spawn(|| {
                while !soak.is_over() {
                    soak.run_worker(store, Duration::from_millis(fastrand::u64(..1500)));
                }
            });
        }
    });

    let [ids, duplicates, kills, growth] =
        [soak.ids, soak.duplicates, soak.kills, soak.growth_kib].map(AtomicU64::into_inner);
    println!("{ids} IDs in {:.0?}, {kills} kills: {duplicates} duplicates", start.elapsed());
    println!("after its first million IDs, no process grew by more than {growth} KiB");
    assert!(duplicates == 0 && growth < 1024);
}

#[derive(Default)]
struct Soak {
    goal: u64,
    /// A bit for each ID, in pages of 4,096.
    seen: Mutex<HashMap<u64, Box<[u64; 64]>>>,
    ids: AtomicU64,
    duplicates: AtomicU64,
    kills: AtomicU64,
    growth_kib: AtomicU64,
}

impl Soak {
    fn is_over(&self) -> bool {
        self.ids.load(Relaxed) >= self.goal
    }

    /// Starts a process, checks all that it mints, and kills it after `lifetime`.
    fn run_worker(&self, store: &str, lifetime: Duration) {
        let mut command = Command::new(env::current_exe().unwrap());
        let mut child =
            command.env("SOAK_WORKER_STORE", store).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, start) = (child.stdout.take().unwrap(), Instant::now());
        let (mut bytes, mut batches, mut warm_kib) = ([[0; 8]; BATCH], 0, None);
        while start.elapsed() < lifetime && !self.is_over() {
            if output.read_exact(bytes.as_flattened_mut()).is_err() {
                eprintln!("a worker ended by itself");
                std::process::exit(1);
            }
            self.check(&bytes);
            batches += 1;
            if batches == 1_000_000 / BATCH {
                warm_kib = resident_kib(&child);
            }
        }
        if let (Some(warm), Some(last)) = (warm_kib, resident_kib(&child)) {
            self.growth_kib.fetch_max(last.saturating_sub(warm), Relaxed);
        }
        child.kill().unwrap();
        while output.read_exact(bytes.as_flattened_mut()).is_ok() {
            self.check(&bytes);
        }
        child.wait().unwrap();
        self.kills.fetch_add(1, Relaxed);
    }

    fn check(&self, bytes: &[[u8; 8]; BATCH]) {
        let (mut seen, mut duplicates) = (self.seen.lock().unwrap(), 0);
        for ids in bytes.map(u64::from_le_bytes).chunk_by(|a, b| a / 4096 == b / 4096) {
            let page = seen.entry(ids[0] / 4096).or_insert_with(|| Box::new([0; 64]));
            for id in ids {
                let (word, bit) = (&mut page[(id / 64 % 64) as usize], id % 64);
                duplicates += *word >> bit & 1;
                *word |= 1 << bit;
            }
        }
        self.ids.fetch_add(BATCH as u64, Relaxed);
        self.duplicates.fetch_add(duplicates, Relaxed);
    }
}

/// Known only on Linux.
fn resident_kib(child: &Child) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).ok()?;
    status.split_once("VmRSS:")?.1.split_whitespace().next()?.parse().ok()
}

static OFFSET_MS: AtomicI64 = AtomicI64::new(0);

struct Stepping(TickerClock);

impl Clock for Stepping {
    fn unix_ms(&self) -> u64 {
        self.0.unix_ms().saturating_add_signed(OFFSET_MS.load(Relaxed))
    }

    fn fresh_unix_ms(&self) -> u64 {
        self.0.fresh_unix_ms().saturating_add_signed(OFFSET_MS.load(Relaxed))
    }
}

/// Mints on three threads, one for each kind of call, while this one steps the clock.
fn work(store: &str) {
    let rollback = if fastrand::bool() { Rollback::Continue } else { Rollback::Spare };
    let builder = Generator::builder(LAYOUT).rollback(rollback).spread(fastrand::bool());
    let builder = builder.max_wait(Duration::MAX).claim_timeout(Duration::MAX);
    let builder = match store {
        "" => builder.node(0),
        store => builder.nodes(0..PROCESSES).store(DirStore::new(store)),
    };
    let ids = builder.clock(Stepping(TickerClock::new())).build().unwrap();
    for kind in 0..3 {
        let (ids, mut local, mut batch) = (ids.clone(), ids.local(), [Id::default(); BATCH]);
        thread::spawn(move || {
            loop {
                match kind {
                    0 => batch.fill_with(|| ids.next_id().unwrap()),
                    1 => batch.fill_with(|| local.next_id().unwrap()),
                    _ => batch
                        .chunks_mut(fastrand::usize(1..=BATCH))
                        .for_each(|part| ids.fill(part).unwrap()),
                }
                if io::stdout()
                    .write_all(batch.map(|id| id.get().to_le_bytes()).as_flattened())
                    .is_err()
                {
                    std::process::exit(0);
                }
            }
        });
    }
    loop {
        thread::sleep(Duration::from_millis(fastrand::u64(..300)));
        OFFSET_MS.store(fastrand::i64(-2000..2000), Relaxed);
    }
}
