//! The conformance kit.

use std::{
    collections::BTreeMap,
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

use super::{KeyValue, Keys, Reading, Swap};
use crate::{
    layout::{UnixMs, millis},
    store::{
        StoreError, StoreErrorKind, StoreResult, host_time,
        protocol::{CALL_LIMIT, DEFAULT_TERM},
        remote::on_own_thread,
    },
};

const RACERS: usize = 8;
/// Each is a race to create an entry, and then one to replace it.
const RACES: usize = 60;

/// More than the usual sizes of a page: 100, 500 and 1,000.
const LONG_LIST: usize = 1025;

/// Tests a store against the contract of [`KeyValue`]. Call it from a test, on a real server.
///
/// It takes some seconds, opens ten connections, and leaves about 1,100 entries whose keys start with
/// `check/`. It cannot test that a write survives a crash, and a rare race can escape it.
///
/// ```
/// use snowmint::store::{KeyValue, key_value};
///
/// fn test_my_store(store: impl KeyValue) {
///     key_value::check(&store).unwrap();
/// }
/// ```
///
/// # Errors
///
/// One of the kind [`Damaged`](StoreErrorKind::Damaged) that names the first rule that the store
/// breaks, or any error of the store's own.
pub fn check(store: &impl KeyValue) -> Result<(), StoreError> {
    let root = format!("check/{:016x}", crate::store::random()?);
    on_own_thread(|| {
        let (mut writer, mut reader) = (Client::connect(store)?, Client::connect(store)?);
        swaps_compare(&mut writer, &mut reader, &format!("{root}/1"))?;
        reads_match_keys(&mut writer, &mut reader, &root)?;
        swaps_are_atomic(&mut reader, &format!("{root}-race/"))?;
        long_lists_are_whole(&mut writer, &mut reader, &format!("{root}-list/"))?;
        describes_itself(&mut writer, &mut reader, &root)
    })
}

fn swaps_compare<K: KeyValue>(
    writer: &mut Client<'_, K>,
    reader: &mut Client<'_, K>,
    key: &str,
) -> StoreResult<()> {
    let is_absent = writer.read(Keys::One(key))?.entries.is_empty();
    require(is_absent, "a read of a key that was never written must give no entry")?;
    // A new store's first swap may set it up, and so change its identity.
    let created = writer.swap(key, None, "first")? || {
        writer.read(Keys::One(key))?;
        writer.swap(key, None, "first")?
    };
    require(created, "a swap that expects no entry must create one")?;
    let first = reader.version_of(key, "first")?;
    require(
        !writer.swap(key, None, "again")?,
        "a swap that expects no entry must not replace one",
    )?;

    let replaced = writer.swap(key, Some(&first), "second")?;
    require(replaced, "a swap with the current version must succeed, whoever read that version")?;
    let second = reader.version_of(key, "second")?;
    require(!writer.swap(key, Some(&first), "stale")?, "a swap with an old version must fail")?;
    let created = writer.swap(&format!("{key}0"), Some(&second), "absent")?;
    require(!created, "a swap that expects a version must not create an entry")?;
    let is_intact = reader.swap(key, Some(&second), "third")?;
    require(is_intact, "a swap that fails must change nothing")
}

fn reads_match_keys<K: KeyValue>(
    writer: &mut Client<'_, K>,
    reader: &mut Client<'_, K>,
    root: &str,
) -> StoreResult<()> {
    let awkward = format!("{:-<1000}", "'a' \"B\" \\ %_ $1 ? ü=;");
    let [short, long, outside] =
        [format!("{root}/1"), format!("{:1<225}", format!("{root}/")), format!("{root}0/1")];
    for (key, value) in [(&long, &*awkward), (&outside, "outside")] {
        require(writer.swap(key, None, value)?, "a swap must create an entry of any valid key")?;
        reader.version_of(key, value)?;
    }
    let rule = "a read of one key must give only that entry";
    reader.expect(Keys::One(&short), &[(&short, "third")], rule)?;
    let rule = "a read of a prefix must give all entries under it, and no others";
    let both = [(&*short, "third"), (&*long, &*awkward)];
    reader.expect(Keys::Prefix(&format!("{root}/")), &both, rule).map(drop)
}

fn swaps_are_atomic<K: KeyValue>(judge: &mut Client<'_, K>, prefix: &str) -> StoreResult<()> {
    let store = judge.store;
    thread::scope(|threads| {
        let racers = [(); RACERS].map(|()| {
            let (order, orders) = mpsc::channel::<(String, Option<String>, String)>();
            let (report, reports) = mpsc::channel();
            threads.spawn(move || {
                let mut racer = Client::connect(store);
                for (key, expected, value) in orders {
                    let racer = racer.as_mut().map_err(|error| error.clone());
                    let won = racer.and_then(|it| it.swap(&key, expected.as_deref(), &value));
                    let _ = report.send(won.map(|won| won.then_some(value)));
                }
            });
            (order, reports)
        });
        for key in (0..RACES).map(|race| format!("{prefix}{race}")) {
            let mut version = None;
            for action in ["create", "replace"] {
                for (racer, (order, _)) in racers.iter().enumerate() {
                    let _ = order.send((key.clone(), version.clone(), format!("{action} {racer}")));
                }
                let mut winners = Vec::new();
                for (_, reports) in &racers {
                    // A racer that panicked has no report, and the scope passes its panic on.
                    winners.extend(reports.recv().unwrap_or(Ok(None))?);
                }
                let rule = format!(
                    "a swap must be atomic, but {} of {RACERS} at once could {action} one entry",
                    winners.len()
                );
                require(winners.len() == 1, &rule)?;
                version = Some(judge.version_of(&key, &winners[0])?);
            }
        }
        Ok(())
    })
}

fn long_lists_are_whole<K: KeyValue>(
    writer: &mut Client<'_, K>,
    reader: &mut Client<'_, K>,
    prefix: &str,
) -> StoreResult<()> {
    let keys = Vec::from_iter((0..LONG_LIST).map(|number| format!("{prefix}{number}")));
    for key in &keys {
        require(writer.swap(key, None, "listed")?, "a swap must create an entry of any valid key")?;
    }
    let all = Vec::from_iter(keys.iter().map(|key| (&**key, "listed")));
    let rule = "a read of a prefix must give every page of a long list";
    reader.expect(Keys::Prefix(prefix), &all, rule).map(drop)
}

fn describes_itself<K: KeyValue>(
    writer: &mut Client<'_, K>,
    reader: &mut Client<'_, K>,
    root: &str,
) -> StoreResult<()> {
    let before = writer.identity.clone();
    let Reading { unix_ms, identity, .. } = reader.read(Keys::One(&format!("{root}/absent")))?;
    let rule = "the identity must be the same on every connection, until writes may have been lost";
    require(identity == before, rule)?;
    let Some(time) = unix_ms.map(UnixMs) else {
        return require(
            identity.is_none(),
            "a store that gives an identity must give its time too",
        );
    };
    let now = host_time();
    let rule =
        format!("its time must be in ms since 1970, but it reads {time} and this host's {now}");
    require(time.0.abs_diff(now.0) <= millis(DEFAULT_TERM / 2), &rule)
}

fn require(holds: bool, rule: &str) -> StoreResult<()> {
    if holds {
        return Ok(());
    }
    Err(StoreError::new(StoreErrorKind::Damaged, format!("the store breaks a rule: {rule}")))
}

/// A connection, used as a generator uses it: it reads before it swaps.
struct Client<'a, K: KeyValue> {
    store: &'a K,
    connection: K::Connection,
    identity: Option<String>,
}

impl<'a, K: KeyValue> Client<'a, K> {
    fn connect(store: &'a K) -> StoreResult<Self> {
        let connection = store.connect(Instant::now() + CALL_LIMIT)?;
        let mut client = Self { store, connection, identity: None };
        client.read(Keys::One("check/absent"))?;
        Ok(client)
    }

    fn read(&mut self, keys: Keys<'_>) -> StoreResult<Reading> {
        let reading = self.store.read(&mut self.connection, keys, Instant::now() + CALL_LIMIT)?;
        self.identity.clone_from(&reading.identity);
        Ok(reading)
    }

    fn swap(&mut self, key: &str, expected: Option<&str>, value: &str) -> StoreResult<bool> {
        let swap = Swap { key, value, expected, identity: self.identity.as_deref() };
        self.store.swap(&mut self.connection, swap, Instant::now() + CALL_LIMIT)
    }

    /// Waits until a read gives exactly these keys and values, since reads may lag a little.
    fn expect(
        &mut self,
        keys: Keys<'_>,
        wanted: &[(&str, &str)],
        rule: &str,
    ) -> StoreResult<Reading> {
        let (deadline, wanted) = (Instant::now() + CALL_LIMIT, wanted.iter().copied().collect());
        loop {
            let reading = self.read(keys)?;
            let found = reading.entries.iter().map(|entry| (&*entry.key, &*entry.value));
            if BTreeMap::from_iter(found) == wanted {
                return Ok(reading);
            }
            require(Instant::now() < deadline, rule)?;
            thread::sleep(Duration::from_millis(10));
        }
    }

    fn version_of(&mut self, key: &str, value: &str) -> StoreResult<String> {
        let rule = "a read must give one entry, with exactly the key and the value that were last written, on any connection";
        Ok(self.expect(Keys::One(key), &[(key, value)], rule)?.entries.remove(0).version)
    }
}
