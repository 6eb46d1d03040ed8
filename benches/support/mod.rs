//! Ours and the rivals, each on `BULK`'s split (time 39, node 2, sequence 22) and a real clock.

mod handles;
pub mod mutex;
pub mod work;

use std::{
    collections::BTreeSet,
    hint::black_box,
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
    thread,
    time::Duration,
};

use ferroid::{generator::AtomicSnowflakeGenerator, time::MonotonicClock};
use snowmint::{
    Block, Config, Generator, Id, Layout,
    clock::{AnyClock, Clock, SystemClock, TickerClock, TscClock},
    store::DirStore,
};
use work::Work;

ferroid::define_snowflake_id!(
    FerroidBulk, u64, reserved: 1, timestamp: 39, machine_id: 2, sequence: 22
);

pub const BATCH: usize = 1024;

/// Every contender lives as long as the process, and is reached through one reference.
fn keep<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}

pub fn bulk<C: Clock>(clock: C) -> &'static Generator<C> {
    keep(Generator::builder(Layout::BULK).node(0).clock(clock).isolated().build().unwrap())
}

pub fn spread() -> &'static Generator {
    keep(Generator::builder(Layout::BULK).node(0).spread(true).isolated().build().unwrap())
}

pub fn bulk_on_store(directory: &Path) -> &'static Generator {
    keep(
        Generator::builder(Layout::BULK).nodes(..).store(DirStore::new(directory)).build().unwrap(),
    )
}

/// What a service gets from `Config` with a directory store.
pub fn configured(directory: &Path) -> &'static Generator<AnyClock> {
    keep(Config::new().with_layout(Layout::BULK).with_store(directory).build().unwrap())
}

/// The least that a shared generator can do: read the clock, and raise one word with a CAS.
fn floor(clock: impl Clock) -> impl Fn() -> u64 + Copy + Sync {
    let (clock, word) = (keep(clock), keep(AtomicU64::new(0)));
    move || {
        let start = clock.unix_ms() << 22;
        let raise = |last: u64| Some(start.max(last + 1));
        word.fetch_update(Ordering::AcqRel, Ordering::Acquire, raise).unwrap()
    }
}

/// `CLASSIC` with four node bits moved to the sequence.
pub const WIDE: Layout = Layout::CLASSIC.to_builder().widen_sequence(4).build_or_panic();

fn wide_classic() -> &'static Generator<TickerClock> {
    keep(Generator::builder(WIDE).node(0).clock(TickerClock::new()).isolated().build().unwrap())
}

fn shared<C: Clock>(name: &'static str, threads: usize, ids: &'static Generator<C>) -> Work {
    Work::single(name, threads, move || move || ids.next_id().unwrap())
}

pub fn textbook<C: Clock>(clock: C) -> &'static mutex::Textbook<C> {
    keep(mutex::Textbook::new(clock))
}

fn locked(name: &'static str, threads: usize, clock: impl Clock) -> Work {
    let ids = textbook(clock);
    Work::single(name, threads, move || move || ids.next_id().unwrap())
}

fn reading(name: &'static str, clock: impl Clock) -> Work {
    let clock = keep(clock);
    Work::unchecked(name, 1, move || move || clock.unix_ms())
}

fn ferroid_clock() -> MonotonicClock<1> {
    MonotonicClock::with_epoch(Duration::from_millis(Layout::BULK.epoch_unix_ms()))
}

pub fn ferroid_shared() -> &'static AtomicSnowflakeGenerator<FerroidBulk, MonotonicClock<1>> {
    keep(AtomicSnowflakeGenerator::new(0, ferroid_clock()))
}

fn ferroid_atomic(threads: usize) -> Work {
    let ids = ferroid_shared();
    Work::single("ferroid atomic", threads, move || {
        move || ids.next_id(|_| thread::yield_now()).to_raw()
    })
}

fn snowflake_me() -> &'static snowflake_me::Snowflake {
    let builder = snowflake_me::Snowflake::builder()
        .start_time(Layout::BULK.epoch_unix_ms().cast_signed())
        .bit_len_time(39)
        .bit_len_data_center_id(1)
        .bit_len_machine_id(1)
        .bit_len_sequence(22);
    keep(builder.machine_id(&|| Ok(0)).data_center_id(&|| Ok(0)).finalize().unwrap())
}

fn bare_cas() -> Work {
    let word = keep(AtomicU64::new(0));
    let add = |last| Some(last + 1);
    Work::single("bare CAS loop", 1, move || {
        move || word.fetch_update(Ordering::AcqRel, Ordering::Acquire, add).unwrap()
    })
}

fn buffer() -> Vec<Id> {
    vec![Id::default(); BATCH]
}

pub fn fill(name: &'static str) -> Work {
    let ids = bulk(TickerClock::new());
    Work::batch(name, buffer, |buffer| ids.fill(buffer).unwrap())
}

fn blocks(
    name: &'static str,
    collect: impl Fn(Block, &mut Vec<Id>) + Clone + Sync + 'static,
) -> Work {
    let ids = bulk(TickerClock::new());
    Work::batch(name, Vec::new, move |buffer| {
        buffer.clear();
        while buffer.len() < BATCH {
            if let Ok(block) = ids.try_reserve_up_to(BATCH - buffer.len()) {
                collect(block, buffer);
            }
        }
    })
}

/// The most that `extend` gives for an iterator whose length std does not trust, as with any crate's.
fn plain_extend() -> Work {
    let start = || {
        let mut buffer = Vec::new();
        move || {
            let buffer = black_box(&mut buffer);
            buffer.clear();
            buffer.extend(black_box(0..BATCH).take_while(|_| true));
        }
    };
    Work::unchecked("extend by 1,024 plain numbers", 1, start).yielding(BATCH)
}

pub fn slice_fill() -> Work {
    let start = || {
        let mut buffer = buffer();
        move || black_box(&mut buffer).fill(black_box(Id::MAX))
    };
    Work::unchecked("slice::fill of 1,024", 1, start).yielding(BATCH)
}

/// The powers of two up to the number of cores or to 8, whichever is more, and the number of cores.
pub fn thread_counts() -> BTreeSet<usize> {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    (0..=cores.max(8).ilog2()).map(|power| 1 << power).chain([cores]).collect()
}

/// Everything that runs flat out. `store` is a directory for a `DirStore`.
pub fn contenders(store: &Path) -> Vec<Work> {
    let mut all = Vec::new();
    for threads in thread_counts() {
        all.extend([
            locked("mutex, system time", threads, SystemClock::new()),
            shared("next_id, TscClock", threads, bulk(TscClock::new())),
            shared("next_id, TickerClock", threads, bulk(TickerClock::new())),
            ferroid_atomic(threads),
        ]);
    }
    for threads in [1, 2] {
        let peer = snowflake_me();
        all.extend([
            locked("mutex, TscClock", threads, TscClock::new()),
            Work::single("snowflake_me", threads, move || move || peer.next_id().unwrap().as_u64()),
            Work::single("UUID v7", threads, || uuid::Uuid::now_v7),
        ]);
    }
    all.extend(handles::contenders());
    let (peer, floor) = (snowflake_me(), floor(TscClock::new()));
    all.extend([
        shared("next_id, TscClock, DirStore", 1, bulk_on_store(store)),
        shared("next_id, AnyClock", 1, bulk(AnyClock::default())),
        shared("next_id, SystemClock", 1, bulk(SystemClock::new())),
        shared("next_id, TickerClock, 41/6/16", 1, wide_classic()),
        bare_cas(),
        Work::single("TscClock and a bare CAS", 1, move || floor),
        fill("fill of 1,024, TickerClock"),
        blocks("blocks of 1,024 by append_to", Block::append_to),
        blocks("blocks of 1,024 by for_each", |block, buffer| block.for_each(|id| buffer.push(id))),
        blocks("blocks of 1,024 by extend", |block, buffer| buffer.extend(block)),
        blocks("blocks of 1,024 by collect", |block, buffer| *buffer = block.collect()),
        plain_extend(),
        Work::batch("snowflake_me batch of 1,024", Vec::new, |buffer| {
            buffer.clear();
            peer.next_ids_into(BATCH, buffer).unwrap();
        }),
        reading("SystemClock alone", SystemClock::new()),
        reading("TscClock alone", TscClock::new()),
        reading("TickerClock alone", TickerClock::new()),
    ]);
    all
}
