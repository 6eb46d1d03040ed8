//! A table of entries for the shipped [`KeyValueStore`] to run on. It loses, delays and repeats
//! swaps, gives stale reads, and lets the rest of the fleet go on in the middle of a call.

use std::{
    any::Any,
    cell::RefCell,
    collections::BTreeMap,
    rc::Rc,
    time::{Duration, Instant},
};

use fastrand::Rng;

use super::tally::Tally;
use crate::{
    layout::{Layout, UnixMs},
    store::{
        KeyValue, KeyValueStore, StoreError, StoreResult,
        key_value::{Entry, Keys, Reading, Swap},
        protocol::{HasBackend, Namespace, Scope, Sealed, Session},
    },
};

/// A duty that the table neglects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TableFlaw {
    SwapsWithoutComparing,
    HidesLosses,
    SwapsOnAnyIdentity,
}

/// Each value is its own version.
type Entries = BTreeMap<Rc<str>, Rc<str>>;

pub(super) struct Table {
    pub(super) has_clock: bool,
    /// Behind a proxy a connection outlives a loss, and each swap checks the identity. Otherwise a
    /// loss breaks every connection, and no swap checks.
    is_behind_a_proxy: bool,
    pub(super) flaw: Option<TableFlaw>,
    pub(super) is_calm: bool,
    entries: Entries,
    /// What a standby has, and what stale reads show.
    snapshot: Entries,
    /// Each entry's value before its last write, if it had one.
    previous: Entries,
    identity: u64,
    last_loss: Option<UnixMs>,
    late: Vec<Write>,
}

#[derive(Clone)]
struct Write {
    key: Rc<str>,
    value: Rc<str>,
    expected: Option<Rc<str>>,
    /// The identity that it can land on.
    identity: u64,
}

impl Table {
    pub(super) fn new(has_clock: bool, is_behind_a_proxy: bool) -> Self {
        Self {
            has_clock,
            is_behind_a_proxy,
            flaw: None,
            is_calm: false,
            entries: Entries::new(),
            snapshot: Entries::new(),
            previous: Entries::new(),
            identity: 0,
            last_loss: None,
            late: Vec::new(),
        }
    }

    pub(super) fn take_snapshot(&mut self) {
        self.snapshot = self.entries.clone();
    }

    pub(super) fn lose_commits(&mut self, all: bool, now: UnixMs) {
        if all {
            self.snapshot.clear();
        }
        self.entries = self.snapshot.clone();
        if self.flaw != Some(TableFlaw::HidesLosses) {
            (self.identity, self.last_loss) = (self.identity + 1, Some(now));
        }
    }

    /// Delivers one of the late swaps. `false` if there is none.
    pub(super) fn deliver_late(&mut self, rng: &mut Rng, tally: &mut Tally) -> bool {
        let Some(index) = rng.choice(0..self.late.len()) else { return false };
        let write = self.late.swap_remove(index);
        tally.late_swaps_that_landed += u64::from(self.apply(write));
        true
    }

    /// The latest mark, expiry or lift. No other number in a record has the size of a time.
    pub(super) fn furthest_time(&self) -> UnixMs {
        let words = self.entries.values().flat_map(|value| value.split(' '));
        let times = words.filter_map(|word| {
            let (name, number) = word.split_once('=').unwrap_or(("mark", word));
            number.parse().ok().filter(|_| ["mark", "expiry"].contains(&name))
        });
        UnixMs(times.max().unwrap_or(0))
    }

    fn apply(&mut self, Write { key, value, expected, identity }: Write) -> bool {
        let is_expected = self.entries.get(&key) == expected.as_ref()
            || self.flaw == Some(TableFlaw::SwapsWithoutComparing);
        let is_same_store =
            identity == self.identity || self.flaw == Some(TableFlaw::SwapsOnAnyIdentity);
        if is_expected && is_same_store {
            assert_ne!(expected.as_ref(), Some(&value), "a value was written twice");
            match self.entries.insert(key.clone(), value) {
                Some(old) => self.previous.insert(key, old),
                None => self.previous.remove(&key),
            };
        }
        is_expected && is_same_store
    }
}

/// The rest of the simulation, which goes on while a host makes a call.
pub(super) trait Surroundings: Any {
    fn table(&self) -> &Table;

    /// Lets anything happen that comes before the request arrives.
    fn next_request(&mut self) -> Request<'_>;
}

thread_local! {
    /// A `KeyValue` cannot borrow, so the fleet is kept here while one of its hosts makes a call.
    static FLEET: RefCell<Option<Box<dyn Surroundings>>> = const { RefCell::new(None) };
}

pub(super) fn within<S: Surroundings, T>(fleet: S, call: impl FnOnce() -> T) -> (S, T) {
    FLEET.set(Some(Box::new(fleet)));
    let answer = call();
    let fleet: Box<dyn Any> = FLEET.take().unwrap();
    (*fleet.downcast().unwrap(), answer)
}

/// A session of the shipped store. It works only inside [`within`].
pub(super) fn session(layout: Layout, term_ms: u64) -> Box<dyn Session> {
    let (namespace, term) = (Namespace::new("simulated").unwrap(), Duration::from_millis(term_ms));
    let scope = Scope { namespace, layout, term, holder: String::new(), is_for_clients: false };
    KeyValueStore::new(Client).backend(Sealed).open(&scope).unwrap()
}

struct Client;

/// A request on its way to the table.
pub(super) struct Request<'a> {
    pub(super) table: &'a mut Table,
    pub(super) rng: &'a mut Rng,
    pub(super) tally: &'a mut Tally,
    pub(super) now: UnixMs,
    pub(super) goes_wrong: bool,
}

impl Client {
    /// `connected_to` is the identity at the time of connecting.
    fn send<T>(connected_to: u64, handle: impl FnOnce(Request<'_>) -> Option<T>) -> StoreResult<T> {
        let mut fleet = FLEET.take().unwrap();
        let request = fleet.next_request();
        let is_open = request.table.is_behind_a_proxy || connected_to == request.table.identity;
        let answer = is_open.then(|| handle(request)).flatten();
        FLEET.set(Some(fleet));
        answer.ok_or_else(|| StoreError::unavailable("no answer"))
    }
}

impl KeyValue for Client {
    type Connection = u64;

    fn connect(&self, _: Instant) -> StoreResult<u64> {
        Ok(FLEET.with_borrow(|fleet| fleet.as_ref().unwrap().table().identity))
    }

    fn read(&self, to: &mut u64, keys: Keys<'_>, _: Instant) -> StoreResult<Reading> {
        Self::send(*to, |Request { table, rng, tally, now, goes_wrong }| {
            let entries = match goes_wrong.then(|| rng.u8(..3)) {
                None => &table.entries,
                Some(0) => &table.snapshot,
                Some(1) => &table.previous,
                Some(_) => return None,
            };
            tally.stale_reads += u64::from(goes_wrong);
            let wanted = entries.iter().filter(|(key, _)| keys.contains(key));
            let mut reading =
                Reading::new(wanted.map(|(key, value)| Entry::new(&**key, &**value, &**value)));
            if table.has_clock {
                (reading.unix_ms, reading.identity) =
                    (Some(now.0), Some(table.identity.to_string()));
                reading.last_loss_unix_ms = table.last_loss.map(|time| time.0);
            }
            Some(reading)
        })
    }

    fn swap(&self, to: &mut u64, swap: Swap<'_>, _: Instant) -> StoreResult<bool> {
        Self::send(*to, |Request { table, rng, tally, goes_wrong, .. }| {
            let read_from = swap.identity.filter(|_| table.is_behind_a_proxy);
            let write = Write {
                key: swap.key.into(),
                value: swap.value.into(),
                expected: swap.expected.map(Rc::from),
                identity: read_from.map_or(*to, |identity| identity.parse().unwrap()),
            };
            let answer = match goes_wrong.then(|| rng.u8(..5)) {
                None => Some(table.apply(write)),
                // The request is lost, or the answer is.
                Some(0) => None,
                Some(1) => Some(table.apply(write)).and(None),
                // It arrives late, or once now and again later.
                Some(way @ (2 | 3)) => {
                    table.late.push(write.clone());
                    (way == 3).then(|| table.apply(write))
                }
                // The client sends it twice, and reports the second answer.
                Some(_) => {
                    table.apply(write.clone());
                    Some(table.apply(write))
                }
            };
            tally.lost_swaps += u64::from(answer == Some(false));
            answer
        })
    }
}
