//! What a store makes of a URL before it connects.

use std::panic::{RefUnwindSafe, UnwindSafe};

use snowmint::store::{self, PostgresStore, RedisStore, StoreErrorKind::Config, TlsMeaning};

use crate::{assert_refused, assert_works, servers::Postgres};

#[test]
fn a_wrong_url_is_refused() {
    let after_the_scheme = [
        ("://app:hunter2@127.0.0.1:port/0", "port"),
        ("://app:hunter2@127.0.0.1:99999/0", "port"),
        ("://app:hunter2", "port"),
        ("://app:hunter2@", "host"),
        ("://app:hunter2@[::1/0", "URL"),
        ("://app:12/hunter2@127.0.0.1/0", "%2F"),
        ("://app:12?hunter2@127.0.0.1/0", "%3F"),
        ("://app:x@127.0.0.1/hunter2@127.0.0.1/0", "%40"),
        ("://app:hunter2@127.0.0.1/0#insecure", "sslrootcert"),
        ("://127.0.0.1,password=hunter2", "out of place"),
        ("://127.0.0.1/0&password=hunter2", "out of place"),
        ("://127.0.0.1/0?sslrootcert=ca.pem?password=hunter2", "out of place"),
        ("://127.0.0.1/0?password=a&hunter2=b", "%26"),
        ("://app:hunter2@127.0.0.1/0?db=3", "\"db\""),
        ("://app:hunter2@127.0.0.1/0?sslMode=require", "\"sslMode\""),
        ("://app:hunter2@127.0.0.1/0?sslmode=no-verify", "sslmode"),
        ("://app:hunter2@127.0.0.1/0?ssl=true&sslmode=disable", "both"),
        ("://app:hunter2@127.0.0.1/0?sslcert=me.pem", "sslkey"),
        (":app:hunter2@127.0.0.1", "scheme"),
        ("x://app:hunter2@127.0.0.1", "scheme"),
    ];
    for (rest, cause) in after_the_scheme {
        assert_refused(PostgresStore::new(&format!("postgres{rest}")), Config, cause);
        assert_refused(RedisStore::new(&format!("redis{rest}")), Config, cause);
    }
    for (url, cause) in [(" ", "empty"), ("host=127.0.0.1 password=hunter2", "scheme")] {
        assert_refused(PostgresStore::new(url), Config, cause);
        assert_refused(RedisStore::new(url), Config, cause);
    }
    assert_refused(PostgresStore::new("redis://:hunter2@127.0.0.1"), Config, "postgres://");
    assert_refused(RedisStore::new("redis://:hunter2@127.0.0.1/zero"), Config, "database");
    assert_refused(RedisStore::new("rediss://127.0.0.1?sslmode=disable"), Config, "both");
    assert_refused(RedisStore::new("redis+sentinel://:hunter2@a,b"), Config, "no service");
    assert_refused(RedisStore::new("redis+sentinel://a,/ids"), Config, "host is missing");
    assert_refused(
        RedisStore::new("redis+sentinel://a/ids?sentinel_password=a&hunter2=b"),
        Config,
        "%26",
    );
    assert_refused(RedisStore::new("unix:///redis.sock?tls=true"), Config, "TLS");
}

#[test]
fn a_url_without_its_colon_or_an_unexpanded_variable_is_no_directory() {
    for place in ["postgres//app:hunter2@db/shop", " 'Redis//cache'", "rediss;//cache:6380/0"] {
        assert_refused(store::open(place), Config, "start it with ./");
    }
    for place in ["$DATABASE_URL", "${REDIS_URL}", "\"$(DATABASE_URL)\"", "$HOME/ids", "~/ids"] {
        assert_refused(store::open(place), Config, "was not expanded");
    }
    for place in ["./postgres", "redis/ids", "state//ids", "./redis//ids", "./$IDS", "ids/~"] {
        assert!(format!("{:?}", store::open(place).unwrap()).starts_with("DirStore"), "{place}");
    }
}

#[test]
fn quotes_around_a_url_come_in_pairs() {
    let store = store::open("\"'redis://cache/1'\"\r\n").unwrap();
    assert_eq!(format!("{store:?}"), "RedisStore(Redis at cache:6379)");
    assert_refused(store::open("'redis://cache/1"), Config, "a quote");
}

#[test]
fn debug_shows_the_server_and_not_the_password() {
    let postgres = |url| format!("{:?}", PostgresStore::new(url).unwrap());
    let redis = |url| format!("{:?}", RedisStore::new(url).unwrap());
    assert_eq!(postgres("postgres://a:b@hunter2@db/x"), "PostgresStore(PostgreSQL at db:5432)");
    assert_eq!(
        postgres("postgres://[::1]:1,db:2?password=hunter2"),
        "PostgresStore(PostgreSQL at [::1]:1,db:2)"
    );
    assert_eq!(redis("rediss://:hunter2@[::1]"), "RedisStore(Redis at [::1]:6379)");
    assert_eq!(redis("redis://:hunter2@a, [::1]:7000"), "RedisStore(Redis at a:6379,[::1]:7000)");
    assert_eq!(
        redis("rediss+sentinel://:hunter2@a,b:1/ids/2?sentinel_password=hunter2"),
        r#"RedisStore(Redis "ids" of the Sentinels at a:26379,b:1)"#
    );
    assert_eq!(redis("unix:///redis.sock?pass=hunter2"), "RedisStore(Redis at /redis.sock)");
}

#[test]
fn a_parameter_that_cannot_be_honoured_is_refused_with_its_remedy() {
    for (query, remedy) in [
        ("currentSchema=ids", "schema=NAME"),
        ("gssencmode=require", "sslmode=verify-full"),
        ("host=a,b&port=1,2,3", "one for each host"),
        ("hostaddr=127.0.0.1,127.0.0.2", "one for each host"),
        ("hostaddr=db", "host=NAME"),
        ("passfile=hunter2", "PGPASSWORD"),
        ("requiressl=1", "sslmode=require"),
        ("schema=a%00b", "control character"),
        ("service=shop", "in the URL"),
        ("ssl_min_protocol_version=TLSv1.3", "cannot make that check"),
        ("sslcrl=revoked.pem", "cannot make that check"),
        ("sslmode=no-verify", "SNOWMINT_TLS=libpq"),
        ("sslpassword=hunter2", "openssl pkey"),
        ("target_session_attrs=standby", "target_session_attrs=primary"),
    ] {
        assert_refused(PostgresStore::new(&format!("postgres://db/shop?{query}")), Config, remedy);
    }
    assert_refused(PostgresStore::new("postgres:///shop"), Config, "host=/var/run/postgresql");
}

#[test]
fn the_urls_of_sqlalchemy_and_supabase_work() {
    let postgres = Postgres::start();
    let url = postgres.url();
    let (_, rest) = url.split_once("://").unwrap();
    for scheme in ["postgresql+psycopg", "PostgreSQL+Psycopg2", "postgres+asyncpg"] {
        assert_works(&format!("{scheme}://{rest}"));
    }
    assert_works(&format!("{url}?supa=base-pooler.x&pgbouncer=true"));
    for scheme in ["postgresql+ssh", "redis+cluster"] {
        assert_refused(store::open(format!("{scheme}://{rest}")), Config, "not one that starts");
    }
}

/// As in libpq.
#[test]
fn a_host_parameter_replaces_the_host_before_the_path() {
    let (before, parameter) = (Postgres::start(), Postgres::start());
    assert_works(&format!("{}?host=127.0.0.1&port={}", before.url(), parameter.server.port()));
    let tables = |server: &Postgres| server.psql("SELECT to_regclass('snowmint_nodes')");
    assert_eq!([tables(&before), tables(&parameter)], ["", "snowmint_nodes"]);
    let store = PostgresStore::new("postgres://a/shop?host=b").unwrap();
    assert_eq!(format!("{store:?}"), "PostgresStore(PostgreSQL at b:5432)");
}

/// libpq would keep only the last.
#[test]
fn a_repeated_host_stays_a_list() {
    let store = PostgresStore::new("postgres:///shop?host=a&port=1&host=b&port=2").unwrap();
    assert_eq!(format!("{store:?}"), "PostgresStore(PostgreSQL at a:1,b:2)");
}

#[test]
fn the_tls_setting_is_read_as_people_type_it() {
    for text in ["libpq", "LibPQ", " \"libpq\"\r\n"] {
        assert_eq!(text.parse(), Ok(TlsMeaning::Libpq));
    }
    for meaning in [TlsMeaning::VerifyFull, TlsMeaning::Libpq] {
        assert_eq!(meaning.to_string().parse(), Ok(meaning));
    }
    for text in ["", "require", "off"] {
        assert_refused(text.parse::<TlsMeaning>(), Config, "verify-full or libpq");
    }
}

const _: () = {
    const fn keeps_its_traits<T: Clone + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}
    keeps_its_traits::<PostgresStore>();
    keeps_its_traits::<RedisStore>();
};
