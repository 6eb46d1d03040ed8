//! Runs each contender in a process of its own, so that it pays for its background thread and for
//! nobody else's.

use std::{
    env,
    hint::spin_loop,
    io::{self, Write},
    process::{Command, Stdio},
};

use snowmint::clock::{SystemClock, TickerClock, TscClock};

use crate::support;

pub const TSC: &str = "TscClock";
pub const TICKER: &str = "TickerClock";
pub const AWAKE: &str = "TickerClock::awake";
pub const CONFIGURED: &str = "Config with a store";
pub const SPREAD: &str = "spread";
pub const MUTEX: &str = "mutex";
pub const FERROID: &str = "ferroid";
pub const NOTHING: &str = "no generator";

/// The first argument of a child. The part's name and the contender's follow.
pub const CHILD: &str = "--child";

/// A part of the benchmark that a child runs.
pub trait Part {
    fn name(&self) -> &'static str;

    /// One round. It returns a list of samples for each of its points.
    fn round(&self, mint: impl Fn() -> u64 + Copy + Sync) -> Vec<Vec<u32>>;
}

/// For each contender, and then each point, the samples of all rounds. The contenders take turns,
/// so that a slow spell of the machine falls on all of them.
pub fn measure(part: &impl Part, contenders: &[&str], rounds: usize) -> Vec<Vec<Vec<u32>>> {
    let mut samples = vec![Vec::<Vec<u32>>::new(); contenders.len()];
    let mut order = Vec::from_iter(0..contenders.len());
    for _ in 0..rounds {
        fastrand::shuffle(&mut order);
        for &index in &order {
            let mut child = Command::new(env::current_exe().unwrap());
            child.args([CHILD, part.name(), contenders[index]]).stderr(Stdio::inherit());
            let round: Vec<Vec<u32>> =
                postcard::from_bytes(&child.output().unwrap().stdout).expect("a child failed");
            samples[index].resize(round.len(), Vec::new());
            samples[index].iter_mut().zip(round).for_each(|(all, new)| all.extend(new));
        }
    }
    samples
}

/// What the child does.
pub fn run_round(part: &impl Part, contender: &str) {
    let store = tempfile::tempdir().unwrap();
    let samples = match contender {
        TSC => ours(part, support::bulk(TscClock::new())),
        TICKER => ours(part, support::bulk(TickerClock::new())),
        AWAKE => ours(part, support::bulk(TickerClock::awake())),
        CONFIGURED => ours(part, support::configured(store.path())),
        SPREAD => ours(part, support::spread()),
        MUTEX => {
            let ids = support::textbook(SystemClock::new());
            part.round(move || ids.next_id().unwrap())
        }
        FERROID => {
            // Between pieces of work its best way to wait is to spin.
            let ids = support::ferroid_shared();
            part.round(move || ids.next_id(|_| spin_loop()).to_raw())
        }
        NOTHING => part.round(|| 0),
        _ => panic!("no contender is named {contender}"),
    };
    io::stdout().write_all(&postcard::to_allocvec(&samples).unwrap()).unwrap();
}

fn ours(part: &impl Part, ids: &snowmint::Generator<impl snowmint::clock::Clock>) -> Vec<Vec<u32>> {
    part.round(move || ids.next_id().unwrap().get())
}

/// The sample that this share of them do not exceed.
pub fn quantile(samples: &mut [u32], share: f64) -> u32 {
    let rank = (samples.len() - 1) as f64 * share;
    *samples.select_nth_unstable(rank as usize).1
}
