//! A process that mints all it can and writes down everything: this test binary, run again.

use std::{
    collections::HashSet,
    env, fs,
    io::{self, Write},
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use snowmint::{
    Id, Layout, MintError,
    clock::{Clock, SystemClock},
};
use tempfile::NamedTempFile;

use crate::{
    servers::{Redis, signal},
    shared::{self, Shared},
    wait_until,
};

const JOB: &str = "SNOWMINT_TEST_JOB";
const LOG: &str = "SNOWMINT_TEST_LOG";

/// So few IDs a tick that a worker mints all of them: any overlap of two grants is a duplicate.
pub fn layout() -> Layout {
    "time=41,node=6,sequence=2,tick=10ms,epoch=2020-01-01T00:00:00Z".parse().unwrap()
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub url: String,
    pub namespace: String,
    pub pool: u64,
    pub term: Option<Duration>,
    pub claim_timeout: Duration,
    pub clock_ahead_ms: i64,
    /// Whether it calls `next_id` instead of `try_next_id`.
    pub waits: bool,
}

impl Job {
    pub fn new(url: String, pool: u64) -> Self {
        let (namespace, claim_timeout) = ("default".into(), Duration::from_secs(60));
        Self { url, namespace, pool, term: None, claim_timeout, clock_ahead_ms: 0, waits: false }
    }

    /// The worker waits for [`Worker::go`].
    pub fn spawn(&self) -> Worker {
        let log = NamedTempFile::new().unwrap();
        let mut command = Command::new(env::current_exe().unwrap());
        command.args(["--exact", "worker::the_check_finds_duplicates", "--nocapture"]);
        command.env(JOB, serde_json::to_string(self).unwrap()).env(LOG, log.path());
        let process = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        Worker { process, log }
    }

    /// Returns once the worker has minted, or failed to build its generator.
    pub fn try_start(&self) -> Worker {
        let mut worker = self.spawn();
        worker.go();
        worker.wait_for_start();
        worker
    }

    #[track_caller]
    pub fn start(&self) -> Worker {
        let worker = self.try_start();
        assert_eq!(worker.failure(), None);
        worker
    }

    /// For a worker that must outlive a slow step of a test, which the first term may not cover.
    pub fn start_with_full_term(&self) -> Worker {
        let worker = self.start();
        self.wait_for_full_term(&worker);
        worker
    }

    /// Each claim has a first term, also the one after a loss.
    pub fn wait_for_full_term(&self, worker: &Worker) {
        let most_of_the_term_ms = self.term.map_or(30_000, |term| term.as_millis() as u64) * 2 / 3;
        wait_until("the worker has its full term", || {
            let nodes = shared::list(&self.url, &self.namespace).unwrap();
            let own = nodes.iter().find(|it| it.node() == worker.node());
            own.and_then(|it| it.expiry_unix_ms())
                > Some(SystemClock::new().unix_ms() + most_of_the_term_ms)
        });
    }

    /// The child's side. It begins at a line on its input, and closes at the input's end.
    fn run(self, mut log: fs::File) {
        let mut write = |line: String| log.write_all((line + "\n").as_bytes()).unwrap();
        let builder = shared::builder(&self.url, layout()).unwrap();
        let mut builder = builder.namespace(self.namespace).nodes(0..self.pool);
        if let Some(term) = self.term {
            builder = builder.term(term);
        }
        let builder = builder.claim_timeout(self.claim_timeout).clock(Ahead(self.clock_ahead_ms));
        write("waiting ".into());
        io::stdin().read_line(&mut String::new()).unwrap();
        let ids = match builder.build() {
            Ok(ids) => ids,
            Err(error) => return write(format!("failed {error:?}")),
        };
        let input = thread::spawn(|| io::read_to_string(io::stdin()));
        let (mut lost_nodes, mut has_led) = (0, false);
        while !input.is_finished() {
            match if self.waits { ids.next_id() } else { ids.try_next_id() } {
                Ok(id) => write(format!("id {}", id.get())),
                Err(error) => {
                    let health = ids.health();
                    if health.lost_nodes() > lost_nodes {
                        lost_nodes = health.lost_nodes();
                        write(format!("lost {lost_nodes}"));
                    }
                    if health.lead() > Duration::from_millis(layout().tick_ms()) && !has_led {
                        has_led = true;
                        write("led ".into());
                    }
                    if self.waits || !matches!(error, MintError::TickFull { .. }) {
                        let cause = health.store_error().map(|error| error.kind());
                        write(format!("refused {error:?} {cause:?}"));
                    }
                    thread::sleep(error.retry_after().expect("an error that cannot be retried"));
                }
            }
        }
        ids.close().unwrap();
    }
}

struct Ahead(i64);

impl Clock for Ahead {
    fn unix_ms(&self) -> u64 {
        SystemClock::new().unix_ms().saturating_add_signed(self.0)
    }
}

pub struct Worker {
    process: Child,
    log: NamedTempFile,
}

impl Worker {
    pub fn wait_until_ready(&self) {
        wait_until("the worker is ready", || !self.lines("waiting ").is_empty());
    }

    pub fn go(&mut self) {
        self.process.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
    }

    pub fn wait_for_start(&self) {
        wait_until("the worker starts", || !self.ids().is_empty() || self.failure().is_some());
    }

    pub fn signal(&self, which: i32) {
        signal(&self.process, which);
    }

    /// Has the worker close its generator, which must succeed.
    pub fn finish(&mut self) {
        drop(self.process.stdin.take());
        assert!(self.process.wait().unwrap().success());
    }

    fn lines(&self, prefix: &str) -> Vec<String> {
        let log = fs::read_to_string(&self.log).unwrap();
        let lines = log.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        lines.filter_map(|line| line.strip_prefix(prefix)).map(String::from).collect()
    }

    /// Why the generator could not be built.
    pub fn failure(&self) -> Option<String> {
        self.lines("failed ").pop()
    }

    /// Every error but a full tick, each with the kind of the store's error at the time.
    pub fn refusals(&self) -> Vec<String> {
        self.lines("refused ")
    }

    pub fn lost_nodes(&self) -> u64 {
        self.lines("lost ").pop().map_or(0, |count| count.parse().unwrap())
    }

    /// Whether its IDs were ever ahead of the clock.
    pub fn has_led(&self) -> bool {
        !self.lines("led ").is_empty()
    }

    fn ids(&self) -> Vec<u64> {
        self.lines("id ").iter().map(|id| id.parse().unwrap()).collect()
    }

    /// The node and the time of each ID.
    pub fn minted(&self) -> Vec<(u64, u64)> {
        let layout = layout();
        let parts = |id| layout.decode(Id::try_from(id).unwrap()).unwrap();
        self.ids().into_iter().map(parts).map(|parts| (parts.node(), parts.unix_ms())).collect()
    }

    /// The node of the latest ID.
    pub fn node(&self) -> u64 {
        self.minted().last().unwrap().0
    }

    /// The time of the latest ID.
    pub fn time(&self) -> u64 {
        self.minted().last().unwrap().1
    }

    #[track_caller]
    pub fn mint_past(&self, unix_ms: u64) {
        wait_until("the worker mints on", || self.time() > unix_ms);
    }

    #[track_caller]
    pub fn mint_a_while(&self) {
        self.mint_past(self.time() + 300);
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

fn duplicates<'a>(workers: impl IntoIterator<Item = &'a Worker>) -> usize {
    let ids: Vec<u64> = workers.into_iter().flat_map(Worker::ids).collect();
    assert!(!ids.is_empty());
    ids.len() - HashSet::<_>::from_iter(&ids).len()
}

/// Compares every ID that the workers have written so far.
#[track_caller]
pub fn assert_no_duplicates<'a>(workers: impl IntoIterator<Item = &'a Worker>) {
    assert_eq!(duplicates(workers), 0, "duplicate IDs");
}

/// Ends the workers, and compares all of their IDs.
#[track_caller]
pub fn finish_with_no_duplicates(workers: impl IntoIterator<Item = Worker>) {
    let mut workers = Vec::from_iter(workers);
    workers.iter_mut().for_each(Worker::finish);
    assert_no_duplicates(&workers);
}

/// Two namespaces promise nothing about each other. In a child, this is the worker's entry point.
#[test]
fn the_check_finds_duplicates() {
    if let (Ok(job), Some(log)) = (env::var(JOB), env::var_os(LOG)) {
        return serde_json::from_str::<Job>(&job).unwrap().run(fs::File::create(log).unwrap());
    }
    let redis = Shared::Redis(Redis::start());
    let workers = ["left", "right"].map(|namespace| {
        redis.establish(namespace, layout());
        Job { namespace: namespace.into(), ..Job::new(redis.url(), 1) }.start()
    });
    workers[1].mint_a_while();
    workers[0].mint_past(workers[1].time());
    assert_ne!(duplicates(&workers), 0);
}
