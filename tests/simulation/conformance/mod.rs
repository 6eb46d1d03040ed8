//! What the [protocol](crate::store::protocol) promises, checked on every store.

mod memory;
mod reservations;
pub(super) mod stores;

use std::{
    ops::Range,
    sync::{
        Barrier,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::Duration,
};

use crate::{
    clock::{Clock, ManualClock, SystemClock},
    engine::{Rollback, Rules},
    layout::{Layout, Node, Tick, UnixMs, millis},
    ownership::lease::{Cause, Renewal},
    simulation::host::Host,
    store::{
        Store, StoreErrorKind, StoreResult,
        protocol::{
            Backend, Found, Grant, GrantRequest, Loss, Namespace, Scope, Sealed, Session, Token,
        },
    },
};

/// What the suite must know of a store besides its protocol. The defaults suit a store on a server.
pub(crate) trait Setting: Sync {
    /// The store's time. It must be within the life of [`Layout::CLASSIC`].
    fn now(&self) -> UnixMs {
        UnixMs(SystemClock::new().unix_ms())
    }

    /// Lets at least this much of the store's time pass.
    fn wait(&self, time: Duration) {
        thread::sleep(time);
    }

    /// How far past its own time the store grants at most. `None` for a store with no clock, which
    /// has no cap, no expiry and no check of the host's clock.
    fn reach(&self, term: Duration) -> Option<Duration> {
        Some(term)
    }

    /// Makes a namespace that was just opened as if it were old: no node's floor is lifted.
    fn age(&self, _namespace: &str) {}
}

/// Panics unless `store` keeps the protocol. Each case has a namespace of its own.
pub(crate) fn conforms(store: &dyn Backend, setting: &dyn Setting) {
    let pool = |name| Pool::new(store, setting, name, Layout::CLASSIC, TERM);
    claims_take_the_lowest_node_until_the_pool_is_full(&pool("lowest"));
    extend_only_raises_and_repeats_the_floor(&pool("extend"));
    only_the_owner_extends_or_releases(&pool("owner"));
    an_extension_replaces_the_token_and_can_be_repeated(&pool("token"));
    release_leaves_the_mark_between_floor_and_ceiling(&pool("release"));
    claims_prefer_a_mark_that_has_passed(&pool("prefer"));
    claims_at_once_all_succeed(&pool("crowd"));
    another_layout_is_refused(&pool("layout"));
    reservations::a_reserved_node_is_not_granted_and_keeps_its_mark(&pool("reserved"));
    reservations::a_step_needs_a_free_node_with_the_expected_reason(&pool("relabel"));
    namespaces_are_text_and_apart(store, setting);
    a_huge_range_is_no_burden(store, setting);
    if setting.reach(TERM).is_some() {
        a_ceiling_is_capped_by_the_stores_clock(store, setting);
        a_far_clock_is_refused_and_changes_nothing(&pool("skew"));
        a_repeated_claim_finds_its_own_node(&pool("repeat"));
        of_two_copies_one_extends_and_the_other_sees_its_record(&pool("copies"));
        copies_of_a_process_part_at_their_first_renewal(&pool("snapshot"));
        a_lease_lasts_as_long_as_its_request_says(&pool("first term"));
        an_expired_node_goes_to_whoever_asks_first(store, setting);
        reservations::an_expired_owner_loses_a_node_that_is_reserved(store, setting);
    }
    a_client_is_served_by_any_session(&pool("client"));
    let has_a_fixed_term = setting.reach(TERM).is_some_and(|reach| reach != TERM);
    if !has_a_fixed_term {
        a_longer_term_does_not_reach_further_at_once(&pool("longer"));
    }
    // These come last, because a loss may also lift the namespaces that are made after it.
    a_forgotten_grant_lifts_every_node(&pool("forgotten"));
    a_loss_that_a_holder_reports_ends_every_ownership(&pool("reported"));
    if !has_a_fixed_term {
        a_lift_covers_the_greatest_term_that_a_holder_knows_of(&pool("greatest"));
    }
}

/// Long, so that a slow machine makes nothing expire.
const TERM: Duration = Duration::from_secs(20);

struct Pool<'a> {
    store: &'a dyn Backend,
    setting: &'a dyn Setting,
    scope: Scope,
    /// The tick at which the case began.
    start: u64,
}

impl<'a> Pool<'a> {
    fn new(
        store: &'a dyn Backend,
        setting: &'a dyn Setting,
        name: &str,
        layout: Layout,
        term: Duration,
    ) -> Self {
        let namespace = Namespace::new(name).unwrap();
        let scope = Scope {
            namespace,
            layout,
            term,
            holder: "7@host's \"name\"".into(),
            is_for_clients: false,
        };
        // A claim of no node makes the namespace.
        let request =
            GrantRequest { token: new_token(), until: Tick(0), now: setting.now(), term_ms: 0 };
        assert_eq!(store.open(&scope).unwrap().claim(Node(0)..Node(0), request), Ok(None));
        setting.age(name);
        Self { store, setting, scope, start: layout.geometry.tick_at(setting.now()).0 }
    }

    fn tick(&self, after_start: i64) -> Tick {
        Tick(self.start.checked_add_signed(after_start).unwrap())
    }

    fn holder(&self) -> Holder<'_> {
        Holder { pool: self, session: self.store.open(&self.scope).unwrap(), token: new_token() }
    }

    /// Leaves `node` free, with this mark.
    fn use_up_to(&self, node: u64, mark: i64) {
        let mut holder = self.holder();
        holder.claim(node..node + 1, mark).unwrap();
        holder.release(node, self.tick(mark));
    }

    /// The mark of a free node, which stays as it is.
    fn mark_of(&self, node: u64) -> Tick {
        let mut holder = self.holder();
        let floor = holder.claim(node..node + 1, 0).expect("the node is held").floor;
        holder.release(node, Tick(0));
        floor
    }
}

/// Its ticks count from the pool's start.
struct Holder<'a> {
    pool: &'a Pool<'a>,
    session: Box<dyn Session>,
    token: Token,
}

impl Holder<'_> {
    fn ask(&self, until: i64) -> GrantRequest {
        GrantRequest {
            token: self.token,
            until: self.pool.tick(until),
            now: self.pool.setting.now(),
            term_ms: millis(self.pool.scope.term),
        }
    }

    fn claim(&mut self, nodes: Range<u64>, until: i64) -> Option<Grant> {
        let request = self.ask(until);
        self.session.claim(Node(nodes.start)..Node(nodes.end), request).unwrap().map(without_limit)
    }

    fn extend(&mut self, node: u64, until: i64) -> Option<Grant> {
        let request = GrantRequest { token: new_token(), ..self.ask(until) };
        let grant = self.session.extend(Node(node), self.token, request).unwrap().ok()?;
        self.token = request.token;
        Some(without_limit(grant))
    }

    fn release(&mut self, node: u64, last: Tick) {
        self.session.release(Node(node), self.token, last).unwrap();
    }
}

/// Neighbours among the highest values, which a double cannot tell apart nor an `i64` hold.
fn new_token() -> Token {
    static NEXT: AtomicU64 = AtomicU64::new(u64::MAX);
    Token(NEXT.fetch_sub(1, Relaxed))
}

fn grant(node: u64, floor: Tick, ceiling: Tick) -> Option<Grant> {
    Some(Grant { node: Node(node), floor, ceiling, limit: None, greatest_term_ms: 0 })
}

/// The limit moves with the store's clock, and the greatest term differs between stores.
fn without_limit(grant: Grant) -> Grant {
    Grant { limit: None, greatest_term_ms: 0, ..grant }
}

fn claims_take_the_lowest_node_until_the_pool_is_full(pool: &Pool<'_>) {
    let mut holders = [(); 5].map(|()| pool.holder());
    assert_eq!(holders[0].claim(10..11, 500), grant(10, Tick(0), pool.tick(500)));
    assert_eq!(holders[1].claim(9..12, 500), grant(9, Tick(0), pool.tick(500)));
    assert_eq!(holders[2].claim(9..12, 600), grant(11, Tick(0), pool.tick(600)));
    assert_eq!(holders[3].claim(9..12, 500), None);
    holders[0].release(10, pool.tick(7));
    assert_eq!(holders[4].claim(9..10, 500), None, "a free node outside the range");
    assert_eq!(holders[3].claim(9..12, 500), grant(10, pool.tick(7), pool.tick(500)));
}

fn extend_only_raises_and_repeats_the_floor(pool: &Pool<'_>) {
    pool.use_up_to(0, 300);
    let (mut holder, floor) = (pool.holder(), pool.tick(300));
    assert_eq!(holder.claim(0..1, 100), grant(0, floor, floor), "an empty grant");
    assert_eq!(holder.extend(0, 900), grant(0, floor, pool.tick(900)));
    assert_eq!(holder.extend(0, 400), grant(0, floor, pool.tick(900)));
}

fn only_the_owner_extends_or_releases(pool: &Pool<'_>) {
    let (mut owner, mut other) = (pool.holder(), pool.holder());
    owner.claim(0..1, 500).unwrap();
    assert_eq!(other.extend(0, 900), None);
    assert_eq!(owner.extend(1, 900), None, "a node that was never claimed");
    other.release(0, Tick(0));
    assert_eq!(other.claim(0..1, 900), None);
    assert_eq!(owner.extend(0, 0), grant(0, Tick(0), pool.tick(500)));

    owner.release(0, pool.tick(200));
    assert_eq!(owner.extend(0, 900), None, "an extension that comes after the release");
    assert_eq!(other.claim(0..1, 700), grant(0, pool.tick(200), pool.tick(700)));
    owner.release(0, Tick(0));
    assert_eq!(other.extend(0, 0), grant(0, pool.tick(200), pool.tick(700)), "a second release");
}

fn an_extension_replaces_the_token_and_can_be_repeated(pool: &Pool<'_>) {
    let mut holder = pool.holder();
    holder.claim(0..1, 500).unwrap();
    let request = GrantRequest { token: new_token(), ..holder.ask(700) };
    for _ in 0..2 {
        let extended = holder.session.extend(Node(0), holder.token, request).unwrap();
        assert_eq!(extended.ok().map(without_limit), grant(0, Tick(0), pool.tick(700)));
    }
    assert_eq!(holder.extend(0, 900), None, "the old token still extends");
    holder.release(0, Tick(0));
    holder.token = request.token;
    assert_eq!(holder.extend(0, 0), grant(0, Tick(0), pool.tick(700)), "the old token releases");
}

/// They ask at the same moment, so the loser's call may begin before the winner's has ended.
fn of_two_copies_one_extends_and_the_other_sees_its_record(pool: &Pool<'_>) {
    pool.use_up_to(0, 100);
    let (mut holder, together) = (pool.holder(), Barrier::new(2));
    holder.claim(0..1, 500).unwrap();
    for until in 600..610 {
        let (owner, request) = (holder.token, holder.ask(until));
        let extend = || {
            let (mut copy, token) = (pool.holder(), new_token());
            let connected = copy.session.extend(Node(1), owner, request);
            together.wait();
            connected.unwrap().unwrap_err();
            (token, copy.session.extend(Node(0), owner, GrantRequest { token, ..request }).unwrap())
        };
        let mut answers = thread::scope(|threads| {
            [(); 2].map(|()| threads.spawn(extend)).map(|copy| copy.join().unwrap())
        });
        answers.sort_by_key(|(_, answer)| answer.is_err());
        let [(winner, Ok(_)), (_, Err(found))] = answers else { panic!("{answers:?}") };
        assert_eq!(
            found,
            Found { owner: Some(winner), floor: pool.tick(100), mark: pool.tick(until) }
        );
        holder.token = winner;
    }
}

fn copies_of_a_process_part_at_their_first_renewal(pool: &Pool<'_>) {
    let (geometry, clock) = (pool.scope.layout.geometry, ManualClock::at_unix_ms(0));
    let renew = |host: &mut Host| {
        pool.setting.wait(Duration::from_millis(5));
        clock.set_unix_ms(pool.setting.now().0);
        host.renew_over(&mut *pool.holder().session, 0, &clock, Token(fastrand::u64(..)))
    };
    let rules = Rules::new(geometry, Rollback::Continue, Duration::ZERO, false);
    let mut first = Host::start(rules, Node(0)..Node(4), millis(TERM));
    renew(&mut first);
    let mut second = first.copy();
    assert!(matches!(renew(&mut first), Renewal::Granted(Grant { node: Node(0), .. })));
    assert_eq!(renew(&mut second), Renewal::Lost(Node(0), Cause::Copied));
    assert!(second.mint(&clock, 1).is_err());

    let Renewal::Granted(Grant { node, floor, .. }) = renew(&mut second) else { panic!() };
    assert_eq!((node, floor), (Node(1), Tick(0)), "the loser lifted the namespace");
    assert!(matches!(renew(&mut first), Renewal::Granted(Grant { node: Node(0), .. })));
}

fn a_longer_term_does_not_reach_further_at_once(pool: &Pool<'_>) {
    pool.use_up_to(1, 0);
    let scope = Scope { term: 9 * TERM, ..pool.scope.clone() };
    let mut holder = Holder { session: pool.store.open(&scope).unwrap(), ..pool.holder() };
    let cap = || scope.layout.geometry.tick_at(pool.setting.now().plus(millis(TERM)));
    let (before, request) =
        (cap(), GrantRequest { term_ms: millis(scope.term), ..holder.ask(170_000) });
    let Grant { ceiling, greatest_term_ms, .. } =
        holder.session.claim(Node(0)..Node(1), request).unwrap().unwrap();
    assert_eq!(greatest_term_ms, 2 * millis(TERM));
    assert!((before..=cap()).contains(&ceiling), "{ceiling:?} for {before:?}");
}

fn a_lease_lasts_as_long_as_its_request_says(pool: &Pool<'_>) {
    let mut young = pool.holder();
    let request = GrantRequest { term_ms: 50, ..young.ask(500) };
    young.session.claim(Node(0)..Node(1), request).unwrap().unwrap();
    pool.setting.wait(Duration::from_millis(60));
    assert_eq!(pool.holder().claim(0..1, 700), grant(0, pool.tick(500), pool.tick(700)));
}

fn a_client_is_served_by_any_session(pool: &Pool<'_>) {
    let scope = Scope { is_for_clients: true, ..pool.scope.clone() };
    let session = || pool.store.open(&scope).unwrap();
    let mut client = Holder { session: session(), ..pool.holder() };
    assert_eq!(client.claim(0..1, 500), grant(0, Tick(0), pool.tick(500)));
    client.session = session();
    assert_eq!(pool.holder().claim(0..1, 900), None);
    assert_eq!(client.extend(0, 700), grant(0, Tick(0), pool.tick(700)));
    client.session = session();
    client.release(0, pool.tick(600));
    assert_eq!(pool.mark_of(0), pool.tick(600));
}

fn a_lift_covers_the_greatest_term_that_a_holder_knows_of(pool: &Pool<'_>) {
    let (mut witness, greatest_term_ms) = (pool.holder(), 5 * millis(TERM));
    let loss = Loss { ceiling: pool.tick(500), greatest_term_ms };
    witness.session.report_loss(loss, pool.setting.now()).unwrap();
    assert!(pool.mark_of(0) >= pool.tick(greatest_term_ms.cast_signed()));
}

fn a_loss_that_a_holder_reports_ends_every_ownership(pool: &Pool<'_>) {
    let (mut witness, mut other) = (pool.holder(), pool.holder());
    witness.claim(0..1, 500).unwrap();
    other.claim(1..2, 500).unwrap();
    // A loss in another namespace may have lifted this one, so the report must be above any lift.
    pool.setting.wait(Duration::from_millis(30));
    let reach = millis(pool.setting.reach(TERM).unwrap_or(TERM));
    let ceiling = pool.scope.layout.geometry.tick_at(pool.setting.now().plus(reach));
    let loss = Loss { ceiling, greatest_term_ms: reach };
    witness.session.report_loss(loss, pool.setting.now()).unwrap();
    assert_eq!(witness.extend(0, 900), None);
    assert_eq!(other.extend(1, 900), None);
    assert!(witness.claim(0..1, 900).unwrap().floor >= ceiling);
}

fn release_leaves_the_mark_between_floor_and_ceiling(pool: &Pool<'_>) {
    let last_tick = pool.scope.layout.geometry.last_tick();
    let cases = [(Tick(0), 100), (pool.tick(250), 250), (pool.tick(501), 500), (last_tick, 500)];
    for (node, (last, mark)) in (0..).zip(cases) {
        pool.use_up_to(node, 100);
        let mut holder = pool.holder();
        holder.claim(node..node + 1, 500).unwrap();
        holder.release(node, last);
        assert_eq!(pool.mark_of(node), pool.tick(mark), "released at {last:?}");
    }
}

fn claims_prefer_a_mark_that_has_passed(pool: &Pool<'_>) {
    for (node, mark) in [(0, 19_000), (1, 18_000), (2, -10), (4, -5_000), (5, 18_000)] {
        pool.use_up_to(node, mark);
    }
    let mut holders = [(); 6].map(|()| pool.holder());
    let order = holders.each_mut().map(|holder| holder.claim(0..6, 0).unwrap().node.0);
    assert_eq!(order, [2, 3, 4, 1, 5, 0]);
}

/// The first round makes the nodes' records, and the second finds them.
fn claims_at_once_all_succeed(pool: &Pool<'_>) {
    const CROWD: u64 = 16;
    let together = Barrier::new(CROWD as usize);
    let claim = || {
        // A panic before the second barrier would leave the others waiting.
        let session = pool.store.open(&pool.scope);
        let request = GrantRequest {
            token: new_token(),
            until: pool.tick(-1000),
            now: pool.setting.now(),
            term_ms: millis(TERM),
        };
        together.wait();
        let claimed = session.and_then(|mut session| {
            let mut claim = || {
                let now = pool.setting.now();
                session.claim(Node(0)..Node(CROWD), GrantRequest { now, ..request })
            };
            // The crowd can keep a server on a busy machine past a call's limit. A holder tries again.
            let grant = claim().or_else(|error| {
                if error.to_string().contains("no answer") { claim() } else { Err(error) }
            })?;
            Ok((grant, session))
        });
        together.wait();
        let (grant, mut session) = claimed.unwrap();
        let node = grant.expect("a full pool, though a node is free").node;
        session.release(node, request.token, request.until).unwrap();
        node.0
    };
    for _ in 0..2 {
        let mut nodes: Vec<u64> = thread::scope(|threads| {
            let claims: Vec<_> = (0..CROWD).map(|_| threads.spawn(claim)).collect();
            claims.into_iter().map(|claim| claim.join().unwrap()).collect()
        });
        nodes.sort();
        assert_eq!(nodes, Vec::from_iter(0..CROWD));
    }
}

fn another_layout_is_refused(pool: &Pool<'_>) {
    pool.use_up_to(0, 100);
    let scope = Scope { layout: Layout::TWITTER, ..pool.scope.clone() };
    let request = pool.holder().ask(500);
    let claimed =
        pool.store.open(&scope).and_then(|mut other| other.claim(Node(0)..Node(1), request));
    let shown = [Layout::CLASSIC, Layout::TWITTER].map(|layout| layout.to_string());
    refused(claimed, StoreErrorKind::LayoutMismatch, shown);
    assert_eq!(pool.mark_of(0), pool.tick(100));
}

fn namespaces_are_text_and_apart(store: &dyn Backend, setting: &dyn Setting) {
    let names =
        ["a", "A", "{a}", "a'; DROP TABLE snowmint_nodes; --", "\"a\" \\' $$ $1 %s", "../ü*"];
    let pools = names.map(|name| Pool::new(store, setting, name, Layout::CLASSIC, TERM));
    let mut holders = pools.each_ref().map(Pool::holder);
    for holder in &mut holders {
        assert_eq!(holder.claim(0..1, 500), grant(0, Tick(0), holder.pool.tick(500)));
    }
    for pool in &pools {
        assert_eq!(pool.holder().claim(0..1, 500), None);
    }
}

/// A store that walked the range would not finish. The high nodes need 15 digits.
fn a_huge_range_is_no_burden(store: &dyn Backend, setting: &dyn Setting) {
    let epoch = UnixMs(setting.now().0 - 10_000);
    let layout = format!("time=13,node=49,sequence=1,tick=1s,epoch={epoch}");
    let pool = Pool::new(store, setting, "huge", layout.parse().unwrap(), TERM);
    let (high, end) = ((1 << 49) - 3, 1 << 49);
    let mut holders = Vec::new();
    for (start, node) in [(0, 0), (0, 1), (high, high), (high, high + 1), (0, 2)] {
        let mut holder = pool.holder();
        assert_eq!(holder.claim(start..end, -2), grant(node, Tick(0), pool.tick(-2)));
        assert_eq!(holder.extend(node, -1), grant(node, Tick(0), pool.tick(-1)));
        holders.push(holder);
    }
}

fn a_ceiling_is_capped_by_the_stores_clock(store: &dyn Backend, setting: &dyn Setting) {
    for (name, layout) in [("cap", Layout::CLASSIC), ("coarse cap", Layout::SONYFLAKE)] {
        let pool = Pool::new(store, setting, name, layout, TERM);
        let reach = millis(setting.reach(TERM).unwrap());
        let cap = || layout.geometry.tick_at(setting.now().plus(reach));
        let mut holder = pool.holder();
        let before = cap();
        let claimed = holder.claim(0..1, 3_600_000).unwrap().ceiling;
        assert!((before..=cap()).contains(&claimed), "{claimed:?} for {before:?}");
        setting.wait(Duration::from_millis(30));
        let (before, request) = (cap(), holder.ask(3_600_000));
        let Grant { ceiling: extended, limit, .. } =
            holder.session.extend(Node(0), holder.token, request).unwrap().unwrap();
        assert!(limit >= Some(extended) && limit <= Some(cap()));
        assert!((before..=cap()).contains(&extended), "{extended:?} for {before:?}");
    }
}

fn a_far_clock_is_refused_and_changes_nothing(pool: &Pool<'_>) {
    let mut holder = pool.holder();
    holder.claim(0..1, 500).unwrap();
    let off_by = |ms| UnixMs(pool.setting.now().0.saturating_add_signed(ms));
    for now in [off_by(15_000), off_by(-15_000), off_by(3_600_000), UnixMs(0), UnixMs(u64::MAX)] {
        let request = GrantRequest { now, ..holder.ask(9_000) };
        let claimed = holder.session.claim(Node(1)..Node(2), request);
        refused(claimed, StoreErrorKind::ClockSkew, [now.to_string()]);
        refused(
            holder.session.extend(Node(0), holder.token, request),
            StoreErrorKind::ClockSkew,
            [now.to_string()],
        );
    }
    assert_eq!(pool.mark_of(1), Tick(0));
    for now in [off_by(5_000), off_by(-5_000)] {
        let request = GrantRequest { now, ..holder.ask(0) };
        let extended =
            holder.session.extend(Node(0), holder.token, request).unwrap().ok().map(without_limit);
        assert_eq!(extended, grant(0, Tick(0), pool.tick(500)));
    }
}

fn a_repeated_claim_finds_its_own_node(pool: &Pool<'_>) {
    let (mut first, mut holder) = (pool.holder(), pool.holder());
    pool.use_up_to(1, -100);
    first.claim(0..2, 500).unwrap();
    assert_eq!(holder.claim(0..2, 500), grant(1, pool.tick(-100), pool.tick(500)));
    first.release(0, Tick(0));
    assert_eq!(holder.claim(0..2, 600), grant(1, pool.tick(-100), pool.tick(600)));
}

fn a_forgotten_grant_lifts_every_node(pool: &Pool<'_>) {
    pool.use_up_to(1, -100);
    let claim_after_a_loss = || {
        let mut holder = pool.holder();
        let loss = Loss { ceiling: pool.tick(500), greatest_term_ms: millis(TERM) };
        holder.session.report_loss(loss, pool.setting.now()).unwrap();
        holder.claim(3..5, 500).unwrap().floor
    };
    let lift = claim_after_a_loss();
    assert!(lift >= pool.tick(millis(TERM).cast_signed()));
    pool.setting.wait(Duration::from_millis(30));
    assert_eq!(claim_after_a_loss(), lift, "one loss was lifted for twice");
    assert_eq!([pool.mark_of(1), pool.mark_of(2)], [lift; 2]);
}

fn an_expired_node_goes_to_whoever_asks_first(store: &dyn Backend, setting: &dyn Setting) {
    let term = Duration::from_secs(3);
    let pool = Pool::new(store, setting, "expiry", Layout::CLASSIC, term);
    let [mut slow, mut late, mut next] = [(); 3].map(|()| pool.holder());
    slow.claim(0..1, 500).unwrap();
    late.claim(1..2, 600).unwrap();
    assert_eq!(next.claim(0..2, 700), None);
    setting.wait(term + Duration::from_millis(10));

    assert_eq!(slow.extend(0, 800), grant(0, Tick(0), pool.tick(800)), "nobody took it");
    assert_eq!(next.claim(0..2, 700), grant(1, pool.tick(600), pool.tick(700)));
    assert_eq!(late.extend(1, 900), None);
    late.release(1, Tick(0));
    assert_eq!(next.extend(1, 0), grant(1, pool.tick(600), pool.tick(700)));
}

fn refused<const N: usize>(
    answer: StoreResult<impl std::fmt::Debug>,
    kind: StoreErrorKind,
    shown: [String; N],
) {
    let error = answer.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(shown.iter().all(|text| error.to_string().contains(text)), "{error}");
}

/// Panics unless `store` lists what its sessions did.
fn lists(store: &impl Store, setting: &dyn Setting) {
    assert_eq!(store.list("list's"), Ok(Vec::new()));
    let pool = Pool::new(store.backend(Sealed), setting, "list's", Layout::CLASSIC, TERM);
    pool.use_up_to(10, 100);
    let (mut holder, before) = (pool.holder(), setting.now());
    holder.claim(9..10, 500).unwrap();
    let expiries = before.plus(millis(TERM)).0..=setting.now().plus(millis(TERM)).0;

    let records = store.list(" list's ").unwrap();
    let time = |tick| 1_767_225_600_000 + pool.tick(tick).0;
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| (it.node(), it.holder(), it.mark_unix_ms()))),
        [(9, Some(&*pool.scope.holder), time(500)), (10, None, time(100))]
    );
    let in_time = records[0].expiry_unix_ms().map(|expiry| expiries.contains(&expiry));
    assert_eq!(in_time, setting.reach(TERM).map(|_| true), "{records:?}");
    assert_eq!(records[1].expiry_unix_ms(), None);
    assert_eq!(store.list("other"), Ok(Vec::new()));
    assert_eq!(store.namespaces().unwrap(), ["list's"]);
}

fn conforms_and_lists(store: &impl Store, setting: &dyn Setting) {
    lists(store, setting);
    conforms(store.backend(Sealed), setting);
}
