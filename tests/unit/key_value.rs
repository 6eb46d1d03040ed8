//! The races and faults that need an exact order of events. The simulation covers the rest.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    sync::{Arc, Mutex, MutexGuard},
    thread,
    time::{Duration, Instant},
};

use super::{Entry, KeyValue, KeyValueStore, Keys, Reading, Swap, check};
use crate::{
    clock::{Clock, SystemClock},
    layout::{Layout, Node, Tick, UnixMs},
    store::{
        Repair, Store, StoreError, StoreErrorKind, StoreResult,
        protocol::{
            Change, Grant, GrantRequest, HasBackend, Loss, Namespace, Scope, Sealed, Session, Token,
        },
    },
};

/// A table in memory, whose next calls can be made to go wrong.
#[derive(Clone, Default)]
pub(crate) struct Memory(Arc<Mutex<State>>);

type Event = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct State {
    entries: BTreeMap<String, String>,
    /// A change ends every connection. Swaps do not check it.
    identity: u64,
    swaps: usize,
    /// What the next so many reads show.
    stale: (usize, BTreeMap<String, String>),
    loses_answers: bool,
    /// Runs just before the next swap of a key with this prefix.
    interruption: Option<(&'static str, Event)>,
    flaw: Option<Flaw>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Flaw {
    ComparesAndThenWrites,
    IgnoresVersions,
    CreatesOnUpdate,
    CutsValuesShort,
    ReadsEverything,
    CountsSeconds,
    ListsOnePage,
}

impl Memory {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    fn before_swap_of(&self, prefix: &'static str, event: impl FnOnce(Self) + Send + 'static) {
        let table = self.clone();
        self.state().interruption = Some((prefix, Box::new(|| event(table))));
    }

    fn store(&self) -> KeyValueStore<Self> {
        KeyValueStore::new(self.clone())
    }

    fn holder(&self, token: u64) -> Holder {
        self.holder_with(Layout::CLASSIC, token)
    }

    fn holder_with(&self, layout: Layout, token: u64) -> Holder {
        let scope = Scope {
            namespace: shop(),
            layout,
            term: TERM,
            holder: "7@a b".into(),
            is_for_clients: false,
        };
        Holder {
            session: self.store().backend(Sealed).open(&scope).unwrap(),
            layout,
            token: Token(token),
        }
    }

    fn change(&self, change: Change) -> StoreResult<bool> {
        self.store().backend(Sealed).change_namespace(&shop(), &change)
    }
}

fn cut_off() -> StoreError {
    StoreError::unavailable("cut off")
}

impl KeyValue for Memory {
    type Connection = u64;

    fn connect(&self, _: Instant) -> StoreResult<u64> {
        Ok(self.state().identity)
    }

    fn read(&self, to: &mut u64, keys: Keys<'_>, _: Instant) -> StoreResult<Reading> {
        let State { entries, identity, stale, flaw, .. } = &mut *self.state();
        if to != identity {
            return Err(cut_off());
        }
        let entries = if stale.0 > 0 { &stale.1 } else { entries };
        let wanted = entries
            .iter()
            .filter(|(key, _)| keys.contains(key) || *flaw == Some(Flaw::ReadsEverything))
            .take(if *flaw == Some(Flaw::ListsOnePage) { 1000 } else { usize::MAX });
        let mut reading = Reading::new(wanted.map(|(key, value)| Entry::new(key, value, value)));
        stale.0 = stale.0.saturating_sub(1);
        reading.unix_ms = Some(now().0 / if *flaw == Some(Flaw::CountsSeconds) { 1000 } else { 1 });
        reading.identity = Some(identity.to_string());
        Ok(reading)
    }

    fn swap(&self, to: &mut u64, swap: Swap<'_>, _: Instant) -> StoreResult<bool> {
        let interruption = self.state().interruption.take_if(|(key, _)| swap.key.starts_with(*key));
        interruption.into_iter().for_each(|(_, event)| event());
        let mut state = self.state();
        if *to != state.identity {
            return Err(cut_off());
        }
        state.swaps += 1;
        let old = state.entries.get(swap.key).map(String::as_str);
        let matches = match state.flaw {
            Some(Flaw::IgnoresVersions) => old.is_some() == swap.expected.is_some(),
            Some(Flaw::CreatesOnUpdate) => old == swap.expected || old.is_none(),
            _ => old == swap.expected,
        };
        if state.flaw == Some(Flaw::ComparesAndThenWrites) {
            drop(state);
            thread::sleep(Duration::from_micros(100));
            state = self.state();
        }
        let length = if state.flaw == Some(Flaw::CutsValuesShort) { 255 } else { usize::MAX };
        if matches {
            state.entries.insert(swap.key.into(), swap.value.chars().take(length).collect());
        }
        if state.loses_answers { Err(cut_off()) } else { Ok(matches) }
    }
}

const TERM: Duration = Duration::from_secs(20);

fn shop() -> Namespace {
    Namespace::new("My shop").unwrap()
}

fn now() -> UnixMs {
    UnixMs(SystemClock::new().unix_ms())
}

fn tick_in(seconds: u64) -> Tick {
    Layout::CLASSIC.geometry.tick_at(now().plus(seconds * 1000))
}

struct Holder {
    session: Box<dyn Session>,
    layout: Layout,
    token: Token,
}

impl Holder {
    fn request(&self) -> GrantRequest {
        let until = self.layout.geometry.tick_at(now().plus(10_000));
        GrantRequest { token: self.token, until, now: now(), term_ms: 20_000 }
    }

    fn try_claim(&mut self, nodes: Range<u64>) -> StoreResult<Option<Grant>> {
        self.session.claim(Node(nodes.start)..Node(nodes.end), self.request())
    }

    fn claim(&mut self, nodes: Range<u64>) -> Grant {
        self.try_claim(nodes).unwrap().expect("the pool is full")
    }

    fn extend(&mut self, node: u64) -> Option<Grant> {
        self.session.extend(Node(node), self.token, self.request()).unwrap().ok()
    }

    /// Leaves the node free, with a mark ten seconds ahead, which it returns.
    fn use_up(&mut self, node: u64) -> Tick {
        let mark = self.claim(node..node + 1).ceiling;
        self.session.release(Node(node), self.token, mark).unwrap();
        mark
    }
}

#[test]
fn the_kit_passes_a_sound_store_and_names_each_broken_rule() {
    assert_eq!(check(&Memory::default()), Ok(()));
    for (flaw, rule) in [
        (Flaw::ComparesAndThenWrites, "must be atomic"),
        (Flaw::IgnoresVersions, "an old version must fail"),
        (Flaw::CreatesOnUpdate, "must not create"),
        (Flaw::CutsValuesShort, "exactly the key and the value"),
        (Flaw::ReadsEverything, "one entry"),
        (Flaw::CountsSeconds, "ms since 1970"),
        (Flaw::ListsOnePage, "every page"),
    ] {
        let table = Memory::default();
        table.state().flaw = Some(flaw);
        let error = check(&table).unwrap_err();
        assert!(error.to_string().contains(rule), "{flaw:?}: {error}");
    }
}

#[test]
fn a_claim_whose_answer_was_lost_finds_its_own_node() {
    let table = Memory::default();
    let (mark, mut holder) = (table.holder(1).use_up(0), table.holder(2));
    table.state().loses_answers = true;
    assert!(holder.try_claim(0..1).unwrap_err().is_transient(), "`build` would give up");
    table.state().loses_answers = false;
    assert_eq!(holder.claim(0..1).floor, mark);
}

/// The new primary missed another's claim, so the swap's version would still match there.
#[test]
fn a_new_connection_starts_the_whole_call_again() {
    let table = Memory::default();
    let mut holder = table.holder(1);
    holder.use_up(0);
    table.before_swap_of("nodes/", |table| table.state().identity += 1);
    let lift = tick_in(20);
    assert!(holder.claim(0..1).floor >= lift);
}

/// The first read goes to another server, whose record of the namespace has no lift.
#[test]
fn records_of_two_identities_are_not_mixed() {
    struct BehindAProxy(Memory);
    impl KeyValue for BehindAProxy {
        type Connection = ();

        fn connect(&self, _: Instant) -> StoreResult<()> {
            Ok(())
        }

        fn read(&self, (): &mut (), keys: Keys<'_>, by: Instant) -> StoreResult<Reading> {
            let is_first = self.0.state().stale.0 > 0;
            let mut reading = self.0.read(&mut self.0.connect(by)?, keys, by)?;
            reading.identity = reading.identity.filter(|_| !is_first).or(Some("standby".into()));
            Ok(reading)
        }

        fn swap(&self, (): &mut (), swap: Swap<'_>, by: Instant) -> StoreResult<bool> {
            self.0.swap(&mut self.0.connect(by)?, swap, by)
        }
    }
    let table = Memory::default();
    table.holder(1).use_up(0);
    let before_the_lift = table.state().entries.clone();
    let mut noticer = table.holder(2);
    noticer.session.report_loss(Loss { ceiling: tick_in(5), greatest_term_ms: 0 }, now()).unwrap();
    let lift = noticer.claim(1..2).floor;

    table.state().stale = (1, before_the_lift);
    let scope = Scope {
        namespace: shop(),
        layout: Layout::CLASSIC,
        term: TERM,
        holder: "".into(),
        is_for_clients: false,
    };
    let session =
        KeyValueStore::new(BehindAProxy(table.clone())).backend(Sealed).open(&scope).unwrap();
    assert_eq!(Holder { session, ..table.holder(3) }.claim(2..3).floor, lift);
}

#[test]
fn a_first_start_costs_no_lead_and_a_refused_call_lifts_nothing() {
    let table = Memory::default();
    let mut holder = table.holder(1);
    assert_eq!(holder.claim(0..1).floor, Tick(0));
    table.state().identity += 1;
    let before = table.state().entries.clone();
    let wrong = GrantRequest { now: now().plus(3_600_000), ..holder.request() };
    assert_eq!(
        holder.session.extend(Node(0), holder.token, wrong).unwrap_err().kind(),
        StoreErrorKind::ClockSkew
    );
    assert_eq!(table.state().entries, before);

    let lift = tick_in(20);
    assert_eq!(holder.extend(0).unwrap().floor, Tick(0), "an owner who survives keeps its floor");
    assert!(table.holder(2).claim(0..2).floor >= lift);
}

#[test]
fn a_namespace_that_lost_only_its_own_record_is_lifted() {
    let table = Memory::default();
    table.holder(1).use_up(0);
    table.state().entries.remove("namespaces/-4dy-20shop").unwrap();
    let lift = tick_in(20);
    assert!(table.holder(2).claim(1..2).floor >= lift);
}

#[test]
fn a_stale_read_is_not_taken_for_a_loss() {
    let table = Memory::default();
    table.holder(1).use_up(0);
    let old = table.state().entries.clone();
    let mut holder = table.holder(2);
    holder.claim(0..1);
    for stale in [old.clone(), BTreeMap::new()] {
        table.state().stale = (2, stale);
        assert!(holder.extend(0).is_some());
    }
    table.state().stale = (1, old);
    holder.session.release(Node(0), holder.token, Tick(0)).unwrap();
    assert!(table.holder(3).claim(0..1).floor < tick_in(11));
}

/// Every claimer's first read is from before the first claim, as in a mass start.
#[test]
fn claimers_that_lose_a_swap_spread_out() {
    let table = Memory::default();
    table.holder(0).claim(100..101);
    let (at_the_start, mut nodes) = (table.state().entries.clone(), BTreeSet::new());
    for token in 1..=16 {
        table.state().stale = (8, at_the_start.clone());
        nodes.insert(table.holder(token).claim(0..64).node.0);
    }
    assert!(nodes.len() == 16 && nodes.last() < Some(&64), "{nodes:?}");
    let swaps = table.state().swaps;
    assert!(swaps < 2 + 16 * 3, "{swaps} swaps");
}

#[test]
fn a_lost_swap_of_the_namespace_still_leads_to_the_lowest_node() {
    for token in 1..=4 {
        let table = Memory::default();
        table.before_swap_of("namespaces/", |table| _ = table.holder(9).claim(100..101));
        assert_eq!(table.holder(token).claim(0..64).node, Node(0));
    }
}

#[test]
fn no_answer_of_the_store_leads_to_a_node_that_was_not_asked_for() {
    let table = Memory::default();
    table.holder(1).use_up(900);
    table.holder(2).claim(3..4);
    let free = table.state().entries["nodes/-4dy-20shop/900"].clone();
    table.state().entries.insert("nodes/-4dy-20shop/03".into(), free);
    table.state().flaw = Some(Flaw::ReadsEverything);
    assert_eq!(table.holder(3).try_claim(3..4), Ok(None));
    assert_eq!(table.holder(2).try_claim(4..5).unwrap().unwrap().node, Node(4));
}

#[test]
fn records_of_the_first_format_stay_readable_and_others_are_refused() {
    let head = format!(
        "format=1 serial=1 writer=00000000000000ab drops=0 layout={} history=0000000000000000000 0 30000 {} 0",
        "time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z",
        now().0
    );
    let node = "format=1 serial=9 writer=00000000000000ab void=0 floor=1767225600100 mark=1767225600500 owner=00000000000000ab expiry=1767225600500 holder=7@a b";
    let claim = |head: &str, node: &str| {
        let table = Memory::default();
        let entries = [("namespaces/-4dy-20shop", head), ("nodes/-4dy-20shop/5", node)];
        table.state().entries = entries.map(|(key, value)| (key.into(), value.into())).into();
        let claimed = table.holder(1).try_claim(5..6);
        assert!(claimed.is_ok() || table.state().swaps == 0, "a refused call wrote");
        claimed.map(|grant| grant.unwrap().floor).map_err(|error| error.kind())
    };
    assert_eq!(claim(&head, node), Ok(Tick(500)));
    assert_eq!(claim("format=2 anything", node), Err(StoreErrorKind::NewerFormat));
    assert_eq!(claim(&head, "format=2"), Err(StoreErrorKind::NewerFormat));
    for length in 0..node.find("holder=").unwrap() {
        assert_eq!(claim(&head, &node[..length]), Err(StoreErrorKind::Damaged), "{length}");
    }
}

#[test]
fn a_drop_forgets_the_layout_and_every_mark() {
    let (table, mut holders) = (Memory::default(), Vec::new());
    for node in 0..40 {
        table.holder(node + 1).use_up(node);
    }
    for layout in [Layout::TWITTER, Layout::CLASSIC] {
        table.store().plan_repair("My shop", Repair::DropNamespace).unwrap().apply().unwrap();
        assert_eq!(table.store().namespaces(), Ok(Vec::new()));
        assert_eq!(table.store().list("My shop"), Ok(Vec::new()));
        assert!(holders.iter_mut().all(|old: &mut Holder| old.extend(39).is_none()));

        let mut holder = table.holder_with(layout, 100);
        assert_eq!(holder.claim(39..40).floor, Tick(0));
        assert_eq!(table.store().list("My shop").unwrap().len(), 1);
        assert_eq!(table.change(Change::Drop), Ok(false), "it has a live holder");
        holder.use_up(39);
        holders.push(holder);
    }
}

#[test]
fn a_drop_that_a_claim_interrupts_changes_nothing() {
    let table = Memory::default();
    let marks = [0, 1].map(|node| table.holder(1).use_up(node));
    table.before_swap_of("nodes/-4dy-20shop/1", |table| _ = table.holder(2).claim(1..2));
    assert_eq!(table.change(Change::Drop), Ok(false));
    assert_eq!(table.holder(3).claim(0..1).floor, marks[0]);
}

#[test]
fn a_claim_that_lands_in_the_last_moment_of_a_drop_keeps_its_node() {
    let table = Memory::default();
    table.holder(1).use_up(0);
    table.before_swap_of("namespaces/", |table| _ = table.holder(2).claim(0..1));
    assert_eq!(table.change(Change::Drop), Ok(true));
    assert_eq!(table.holder(3).try_claim(0..1), Ok(None));
}

#[test]
fn a_reset_lowers_free_marks_and_the_lift_and_yields_to_a_holder() {
    let table = Memory::default();
    table.holder(1).use_up(0);
    table.state().identity += 1;
    (1..40).for_each(|node| _ = table.holder(1).use_up(node));
    let to = tick_in(1);
    let latest = Layout::CLASSIC.geometry.start_of(to);
    let reset = |only| table.change(Change::Reset { only, to, latest, now: now() });

    table.before_swap_of("nodes/-4dy-20shop/1", |table| _ = table.holder(2).claim(1..2));
    assert!(reset(None).unwrap_err().to_string().contains("only some of them"));
    assert_eq!(reset(None), Ok(false));
    assert_eq!(reset(Some(Node(2))), Ok(true));

    let expiry = UnixMs(table.store().list("My shop").unwrap()[1].expiry_unix_ms().unwrap());
    assert_eq!(table.change(Change::Free { node: Node(1), expiry: expiry.plus(1) }), Ok(false));
    assert_eq!(table.change(Change::Free { node: Node(1), expiry }), Ok(true));
    assert!(table.store().list("My shop").unwrap()[1].mark_unix_ms() > latest.0);
    assert_eq!(reset(None), Ok(true));
    assert_eq!([39, 40].map(|node| table.holder(3).claim(node..node + 1).floor), [to; 2]);
}
