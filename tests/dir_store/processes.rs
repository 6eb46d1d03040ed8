//! Real processes on one directory. Each is this test program, run again as `worker`.

use std::{
    collections::{BTreeSet, VecDeque},
    env,
    io::{self, Read, Write},
    ops::Range,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use snowmint::{
    Generator, Id, Layout,
    clock::{Clock, SystemClock},
    store::DirStore,
};
use tempfile::tempdir;

const LAYOUT: Layout = Layout::JS_SAFE;

struct SetBack(u64);

impl Clock for SetBack {
    fn unix_ms(&self) -> u64 {
        SystemClock::new().unix_ms() - self.0
    }
}

/// Mints flat out until it is killed, and writes each ID to standard error.
#[test]
#[ignore = "the other tests run it as their child process"]
fn worker() {
    let Some(directory) = env::var_os("WORKER_STORE") else { return };
    let number = |name| env::var(name).unwrap().parse().unwrap();
    let builder = Generator::builder(LAYOUT).nodes(0..number("WORKER_NODES"));
    let builder = builder.store(DirStore::new(directory)).max_wait(Duration::from_secs(30));
    let ids = builder.clock(SetBack(number("WORKER_SET_BACK_MS"))).build().unwrap();
    let mut batch = [Id::default(); 32];
    loop {
        ids.fill(&mut batch).unwrap();
        io::stderr().write_all(batch.map(|id| id.get().to_le_bytes()).as_flattened()).unwrap();
    }
}

struct Worker(Child);

impl Worker {
    fn start(directory: &Path, nodes: u64, set_back_ms: u64) -> Self {
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--ignored", "--exact", "processes::worker"]).env("WORKER_STORE", directory);
        command
            .env("WORKER_NODES", nodes.to_string())
            .env("WORKER_SET_BACK_MS", set_back_ms.to_string());
        command.stdout(Stdio::null()).stderr(Stdio::piped());
        // On a busy machine, wine now and then fails to start a process.
        Self(command.spawn().or_else(|_| command.spawn()).unwrap())
    }

    /// Waits for its next `count` IDs.
    fn read(&mut self, count: usize) -> Vec<Id> {
        let ids = self.read_up_to(count as u64 * 8);
        assert_eq!(ids.len(), count, "the worker ended");
        ids
    }

    /// Ends it with `SIGKILL` or `TerminateProcess`, and returns the IDs that have not been read.
    fn kill(mut self) -> Vec<Id> {
        assert_eq!(self.0.try_wait().unwrap(), None, "the worker ended");
        self.0.kill().unwrap();
        self.read_up_to(u64::MAX)
    }

    fn read_up_to(&mut self, len: u64) -> Vec<Id> {
        let mut bytes = Vec::new();
        self.0.stderr.as_mut().unwrap().take(len).read_to_end(&mut bytes).unwrap();
        bytes.as_chunks().0.iter().map(|id| u64::from_le_bytes(*id).try_into().unwrap()).collect()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[track_caller]
fn assert_rising(ids: &[Id]) {
    assert_eq!(ids.windows(2).find(|pair| pair[0] >= pair[1]), None);
}

/// Starts and kills a worker on node 0 for each round. Every other one is killed at a random
/// moment from its start, which may fall within its claim; the rest once they have minted.
fn crash_loop(directory: &Path, rounds: Range<u64>, set_back_ms: impl Fn(u64) -> u64) -> Vec<Id> {
    let mut minted = Vec::new();
    for round in rounds {
        let mut worker = Worker::start(directory, 1, set_back_ms(round));
        if round % 2 == 0 {
            minted.extend(worker.read(32));
        }
        thread::sleep(Duration::from_micros(fastrand::Rng::with_seed(round).u64(..20_000)));
        minted.extend(worker.kill());
    }
    minted
}

#[test]
fn two_hundred_kills_at_random_moments_repeat_nothing() {
    let directory = tempdir().unwrap();
    // Each start is further back, so a mark that was lost would show.
    assert_rising(&crash_loop(directory.path(), 0..200, |round| round * 100));
}

#[test]
fn a_restart_with_the_clock_set_back_mints_above_every_old_id() {
    let directory = tempdir().unwrap();
    let mut minted = Vec::new();
    for set_back_ms in [0, 2000, 3_600_000] {
        let mut worker = Worker::start(directory.path(), 1, set_back_ms);
        // More than one margin's worth of ticks, so that the grant has to follow the word.
        minted.extend(worker.read(128 * 600));
        minted.extend(worker.kill());
    }
    assert_rising(&minted);
}

#[test]
fn sixty_crashes_leave_timestamps_under_thirty_seconds_ahead() {
    let directory = tempdir().unwrap();
    let minted: Vec<_> = (0..=60)
        .flat_map(|crash| crash_loop(directory.path(), 2 * crash..2 * crash + 1, |_| 0))
        .collect();
    assert_rising(&minted);
    let newest_ms = LAYOUT.decode(*minted.last().unwrap()).unwrap().unix_ms();
    let lead_ms = newest_ms.saturating_sub(SystemClock::new().unix_ms());
    println!("{lead_ms} ms ahead");
    assert!(lead_ms < 30_000);
}

#[test]
fn twelve_processes_share_twelve_nodes_through_kills() {
    let directory = tempdir().unwrap();
    let start = |set_back_ms| Worker::start(directory.path(), 12, set_back_ms);
    let mut workers: VecDeque<_> = (0..12).map(|_| start(0)).collect();
    let mut minted = Vec::new();
    for _ in 0..6 {
        minted.extend(workers.iter_mut().flat_map(|worker| worker.read(32)));
        for _ in 0..4 {
            minted.extend(workers.pop_front().unwrap().kill());
            // With the clock set back, two holders of one node would soon mint on the same ticks.
            workers.push_back(start(3_600_000));
        }
    }
    let latest: Vec<_> = workers.iter_mut().flat_map(|worker| worker.read(128 * 400)).collect();
    let nodes: BTreeSet<_> = latest.iter().map(|id| LAYOUT.decode(*id).unwrap().node()).collect();
    minted.extend(workers.into_iter().flat_map(Worker::kill).chain(latest));
    minted.sort();
    assert_rising(&minted);
    assert!(nodes.into_iter().eq(0..12));
}

#[test]
#[ignore = "slow; .ci/run runs it"]
fn a_pool_of_four_outlasts_two_thousand_kills_with_three_alive() {
    let directory = tempdir().unwrap();
    let start = || {
        let mut worker = Worker::start(directory.path(), 4, 0);
        (worker.read(32), worker)
    };
    let (mut minted, _alive): (Vec<_>, Vec<_>) = (0..3).map(|_| start()).unzip();
    for _ in 0..2000 {
        let (first, worker) = start();
        minted.extend([first, worker.kill()]);
    }
    let mut minted = minted.concat();
    minted.sort();
    assert_rising(&minted);
}
