//! What a store makes of a URL before it connects.

use snowmint::store::{PostgresStore, RedisStore, StoreErrorKind::Config};

use crate::assert_refused;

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
    assert_refused(RedisStore::new("unix:///redis.sock?tls=true"), Config, "TLS");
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
    assert_eq!(redis("unix:///redis.sock?pass=hunter2"), "RedisStore(Redis at /redis.sock)");
}
