//! Each mistake and fault gives an error that names its cause and hides the password.

use std::time::Duration;

use snowmint::{Layout, clock::ManualClock, store::StoreErrorKind::*};

use crate::{
    SECRET, assert_names, assert_refused, assert_works, connect, on_both,
    proxy::Proxy,
    servers::{Port, Postgres, Redis},
    shared::{self, Shared},
    wait_until,
};

#[test]
fn a_refused_password_is_named_and_an_awkward_one_works() {
    on_both(|mut shared| {
        let port = shared.server().port();
        let (scheme, path) = match &shared {
            Shared::Postgres(postgres) => {
                postgres.psql("CREATE USER app SUPERUSER PASSWORD 'p@s:s#/+ 1'");
                ("postgresql", "postgres")
            }
            Shared::Redis(redis) => {
                redis.cli(&["ACL", "SETUSER", "app", "on", ">p@s:s#/+ 1", "~*", "+@all"]);
                redis.cli(&["CONFIG", "SET", "requirepass", "other"]);
                ("redis", "3")
            }
        };
        let url = |credentials: &str| format!("{scheme}://{credentials}@127.0.0.1:{port}/{path}");
        assert_refused(connect(&url(&format!("app:{SECRET}"))), Denied, "password");
        assert_refused(shared::list(&url(&format!("app:{SECRET}")), "a"), Denied, "password");
        assert_refused(connect(&url("app")), Denied, "wants a password");
        assert_refused(connect(url("app").trim_end_matches("/3")), Denied, "wants a password");
        assert_works(&url("app:p%40s%3As%23%2F%2B%201"));
        assert_works(&format!("\u{feff} \"{}\"\n", url("app:p@s:s#%2F+%201")));
    });
}

/// Its error for an unknown command quotes the arguments.
#[test]
fn a_redis_that_repeats_the_password_is_not_quoted() {
    let redis = Redis::start_with(&["--rename-command", "AUTH", ""]);
    let url = redis.url().replace("//", &format!("//:{SECRET}@"));
    assert_refused(connect(&url), Denied, "password");
}

#[test]
fn a_server_that_is_down_is_named() {
    let closed = Port::reserve();
    let address = format!("127.0.0.1:{}", closed.number());
    for scheme in ["postgres", "redis"] {
        let url = format!("{scheme}://app:{SECRET}@{address}");
        assert_refused(connect(&url), Unavailable, &address);
        assert_refused(shared::list(&url, "default"), Unavailable, "refused");
    }
}

#[test]
fn a_server_that_is_silent_is_given_up_on() {
    on_both(|mut shared| {
        let proxy = Proxy::to(shared.server().port());
        proxy.set_silent(true);
        let url = shared.url_through(proxy.port());
        std::thread::scope(|threads| {
            threads.spawn(|| assert_refused(connect(&url), Unavailable, "no answer in 3s"));
            assert_refused(shared::list(&url, "default"), Unavailable, "no answer in 3s");
        });
    });
}

#[test]
fn a_missing_database_is_named() {
    let postgres = Postgres::start();
    assert_refused(connect(&(postgres.url() + "_2")), Config, "\"postgres_2\" does not exist");
    assert_refused(connect(&(Redis::start().url() + "/99")), Config, "DB index");
}

#[test]
fn redis_refuses_what_it_cannot_keep_safe() {
    let redis = Redis::start();
    let builder = |layout| shared::builder(&redis.url(), layout).unwrap().node(0);
    let long = builder(Layout::CLASSIC).term(Duration::from_millis(30_001));
    assert_refused(long.build(), Config, "at most 30s");

    let wide = "time=8,node=54,sequence=1,tick=1s,epoch=2026-01-01T00:00:00Z".parse().unwrap();
    let at_its_epoch = ManualClock::at_unix_ms(1_767_225_600_000);
    assert_refused(builder(wide).clock(at_its_epoch).build(), Config, "fewer bits");

    let unused = Port::reserve();
    redis.cli(&["REPLICAOF", "127.0.0.1", &unused.number().to_string()]);
    assert_refused(connect(&redis.url()), Unavailable, "primary");
}

/// The clocks agree, so blaming them would send the operator the wrong way.
#[test]
fn a_request_that_comes_late_is_not_blamed_on_a_clock() {
    let redis = Redis::start();
    let builder = shared::builder(&redis.url(), Layout::CLASSIC).unwrap();
    let ids = builder.node(0).term(Duration::from_secs(2)).build().unwrap();
    let mut error = None;
    wait_until("a renewal is held up for over a second", || {
        redis.cli(&["CLIENT", "PAUSE", "2000"]);
        redis.cli(&["PING"]);
        error = ids.health().store_error().cloned();
        error.is_some()
    });
    assert_names(&error.unwrap(), Unavailable, "late");
}
