//! Servers whose clocks are wrong. libfaketime shifts the clock of the server's process alone.

use std::{
    sync::{
        Arc,
        atomic::{AtomicI64, Ordering::SeqCst},
    },
    time::Duration,
};

use snowmint::{
    BuildError, Builder, Generator, Layout, MintError,
    clock::{Clock, SystemClock},
    store::{
        self, Repair,
        StoreErrorKind::{ClockSkew, InUse},
    },
};

use crate::{
    assert_names, assert_refused, connect,
    formats::dump,
    on_both,
    proxy::Proxy,
    shared::{self, Shared},
    wait_until,
    worker::layout,
};

const HOUR: i64 = 3600;
const YEAR: i64 = 365 * 24 * HOUR;
const TERM: Duration = Duration::from_secs(6);

/// A server and a host whose clocks can be shifted, by seconds.
struct Shifted {
    shared: Shared,
    host: HostClock,
}

#[derive(Clone, Default)]
struct HostClock(Arc<AtomicI64>);

impl Clock for HostClock {
    fn unix_ms(&self) -> u64 {
        SystemClock::new().unix_ms().saturating_add_signed(self.0.load(SeqCst) * 1000)
    }
}

impl Shifted {
    fn new(mut shared: Shared) -> Self {
        shared.server().restart_with_its_own_clock();
        Self { shared, host: HostClock::default() }
    }

    fn shift_server(&mut self, seconds: i64) {
        self.shared.server().shift_its_clock(seconds);
    }

    fn shift_both(&mut self, seconds: i64) {
        self.shift_server(seconds);
        self.host.0.store(seconds, SeqCst);
    }

    fn builder(&self, url: &str) -> Builder<HostClock> {
        shared::builder(url, layout()).unwrap().node(0).term(TERM).clock(self.host.clone())
    }

    fn build(&self) -> Generator<HostClock> {
        self.builder(&self.shared.url()).build().unwrap()
    }

    /// How far node 0's mark is ahead of the true time, in seconds.
    fn mark_lead(&self) -> i64 {
        let mark = self.shared.list()[0].mark_unix_ms().cast_signed();
        (mark - SystemClock::new().unix_ms().cast_signed()) / 1000
    }
}

#[track_caller]
fn assert_on_time(ids: &Generator<HostClock>) {
    let time = layout().decode(ids.next_id().unwrap()).unwrap().unix_ms();
    assert!(time < SystemClock::new().unix_ms() + 35_000 && ids.health().is_ready());
}

#[test]
fn a_refused_build_leaves_nothing_in_a_new_store() {
    on_both(|shared| {
        let mut shifted = Shifted::new(shared);
        shifted.shift_server(HOUR);
        assert_refused(connect(&shifted.shared.url()), ClockSkew, "half a term");
        let contents = match &shifted.shared {
            Shared::Postgres(postgres) => {
                postgres.psql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
            }
            Shared::Redis(redis) => redis.cli(&["KEYS", "*"]),
        };
        assert_eq!(contents, "");
        shifted.shift_server(0);
        assert_on_time(&shifted.build());
    });
}

/// The store has lost data, so the next call that it accepts lifts the nodes.
#[test]
fn a_wrong_server_clock_lifts_nothing_and_holders_recover() {
    on_both(|shared| {
        let mut shifted = Shifted::new(shared);
        let (ids, leaver) =
            (shifted.build(), shifted.builder(&shifted.shared.url()).node(1).build().unwrap());
        shifted.shift_server(HOUR);
        match &shifted.shared {
            Shared::Postgres(postgres) => postgres.psql("TRUNCATE snowmint_nodes"),
            Shared::Redis(redis) => redis.cli(&["HSET", "snowmint:default", "server", "another"]),
        };
        let before = dump(&shifted.shared);
        wait_until("a renewal is refused", || {
            ids.health().store_error().is_some_and(|it| it.kind() == ClockSkew)
        });
        assert_refused(shifted.builder(&shifted.shared.url()).build(), ClockSkew, "half a term");
        leaver.close().unwrap();
        assert_eq!(dump(&shifted.shared), before);

        shifted.shift_server(0);
        wait_until("it renews again", || {
            ids.health().store_error().is_none() && ids.health().is_ready()
        });
        assert_on_time(&ids);
    });
}

#[test]
fn a_glitch_under_an_idle_holder_leaves_nothing_behind() {
    on_both(|shared| {
        let mut shifted = Shifted::new(shared);
        shifted.shared.establish("default", layout());
        let ids = shifted.build();
        let first = ids.next_id().unwrap();
        shifted.shift_both(YEAR);
        wait_until("the mark is raised", || shifted.mark_lead() > HOUR);
        shifted.shift_both(0);
        wait_until("the mark is back", || shifted.mark_lead() < 10);
        assert!(ids.next_id().unwrap() > first);
        assert_on_time(&ids);
        assert_eq!(ids.health().lost_nodes(), 1, "its lease ended by its own clock");
    });
}

/// Being cut off for good stands for being killed.
#[test]
fn a_holder_that_dies_in_a_glitch_leaves_a_mark_that_can_be_reset() {
    on_both(|shared| {
        let mut shifted = Shifted::new(shared);
        let network = Proxy::to(shifted.shared.server().port());
        let url = shifted.shared.url_through(network.port());
        std::mem::forget(shifted.builder(&url).build().unwrap());
        shifted.shift_both(YEAR);
        wait_until("the mark is raised", || shifted.mark_lead() > HOUR);
        network.set_silent(true);
        let store = store::open(shifted.shared.url()).unwrap();
        assert_refused(store.plan_repair("default", Repair::DropNamespace), InUse, "node 0");
        shifted.shift_both(0);

        assert_eq!(shifted.shared.list()[0].holder(), None);
        let refusal = shifted.builder(&shifted.shared.url()).claim_timeout(Duration::ZERO).build();
        let refusal = refusal.unwrap_err();
        assert!(
            matches!(refusal, BuildError::FloorAhead { .. })
                && refusal.to_string().contains("repair reset")
        );
        assert!(shifted.mark_lead() > HOUR, "the mark must stay");

        // A generator that is waiting for the node gets it once the mark is reset.
        let waiting = shifted.builder(&shifted.shared.url()).claim_timeout(Duration::from_secs(60));
        let waiting = std::thread::spawn(|| waiting.build().unwrap());
        wait_until("the reset falls between two of its claims", || {
            let plan = store.plan_repair("default", Repair::ResetMarks(None));
            plan.inspect(|plan| assert!(plan.to_string().contains("can then repeat")))
                .and_then(|plan| plan.apply())
                .is_ok()
        });
        assert_on_time(&waiting.join().unwrap());
    });
}

#[test]
fn a_step_back_of_both_clocks_is_reported_and_recovered_from() {
    on_both(|shared| {
        let mut shifted = Shifted::new(shared);
        shifted.shared.establish("default", layout());
        let ids = shifted.build();
        ids.next_id().unwrap();
        shifted.shift_both(-HOUR);
        let last = std::iter::from_fn(|| ids.next_id().ok()).last().unwrap();
        assert!(matches!(ids.try_next_id(), Err(MintError::GrantEnded { .. })));

        wait_until("the cause is known", || {
            ids.health().reason().unwrap().contains("if that clock is behind")
        });
        assert!(!ids.health().is_ready());
        assert_names(ids.health().store_error().unwrap(), ClockSkew, "node 0");
        shifted.shift_both(0);
        wait_until("it is ready again", || {
            ids.health().is_ready() && ids.health().store_error().is_none()
        });
        assert!(ids.next_id().unwrap() > last);
    });
}

#[test]
fn an_id_for_above_that_is_ahead_is_named_and_not_the_clock() {
    on_both(|shared| {
        let now = SystemClock::new().unix_ms();
        for ahead_ms in [3_600_000, 16 * YEAR.cast_unsigned() * 1000] {
            let above = Layout::CLASSIC.compose(now + ahead_ms, 0, 0).unwrap();
            let builder = shared::builder(&shared.url(), Layout::CLASSIC).unwrap().nodes(..);
            let refusal = builder.above(above).claim_timeout(Duration::ZERO).build().unwrap_err();
            assert!(refusal.to_string().contains("`above`"), "{refusal}");
        }
        assert!(shared.list().iter().all(|record| record.mark_unix_ms() < now + 60_000));
    });
}
