//! Passwords that come from a callback or a file.

use std::{
    fs,
    sync::{Mutex, mpsc},
    time::Duration,
};

use snowmint::{
    BuildError, Builder, Config, Generator, Layout,
    store::{
        PostgresStore, RedisStore,
        StoreErrorKind::{Denied, Unavailable},
    },
};
use tempfile::NamedTempFile;

use crate::{SECRET, assert_names, assert_refused, on_both, shared::Shared, wait_until};

/// Gives the user `app` this password alone, and ends its connections.
fn rotate(shared: &Shared, password: &str) {
    match shared {
        Shared::Postgres(postgres) => postgres.psql(&format!(
            "DROP USER IF EXISTS app; CREATE USER app SUPERUSER PASSWORD '{password}';
             ALTER USER app SET role = postgres; COMMIT;
             SELECT pg_terminate_backend(pid) FROM pg_stat_activity
             WHERE application_name = 'snowmint'"
        )),
        Shared::Redis(redis) => {
            redis.cli(&[
                "ACL",
                "SETUSER",
                "app",
                "reset",
                "on",
                &format!(">{password}"),
                "~*",
                "+@all",
            ]);
            redis.cli(&["CLIENT", "KILL", "USER", "app"])
        }
    };
}

fn url(shared: &Shared) -> String {
    shared.url().replace("postgres@", "").replace("//", "//app:outdated@")
}

fn build(
    shared: &Shared,
    callback: impl Fn() -> std::io::Result<String> + Send + Sync + 'static,
) -> Result<Generator, BuildError> {
    let url = url(shared);
    let builder: Builder = Generator::builder(Layout::CLASSIC).node(0).term(Duration::from_secs(6));
    match shared {
        Shared::Postgres(_) => builder.store(PostgresStore::new(&url)?.password_from(callback)),
        Shared::Redis(_) => builder.store(RedisStore::new(&url)?.password_from(callback)),
    }
    .build()
}

#[test]
fn each_new_connection_asks_for_the_password() {
    on_both(|shared| {
        let file = NamedTempFile::new().unwrap();
        let path = file.path().to_owned();
        rotate(&shared, SECRET);
        fs::write(&file, format!("{SECRET}\r\n")).unwrap();
        let ids = build(&shared, move || fs::read_to_string(&path)).unwrap();

        rotate(&shared, "second");
        wait_until("the old password is refused", || {
            ids.health().store_error().is_some_and(|error| error.kind() != Unavailable)
        });
        assert_names(ids.health().store_error().unwrap(), Denied, "password");
        fs::write(&file, "second").unwrap();
        wait_until("the new password is used", || ids.health().store_error().is_none());
        ids.close().unwrap();
    });
}

#[test]
fn a_callback_that_fails_panics_or_hangs_gives_an_error() {
    on_both(|shared| {
        let failing = || Err(std::io::Error::other("the vault is sealed"));
        assert_refused(
            build(&shared, failing),
            Unavailable,
            "callback failed: the vault is sealed",
        );
        assert_refused(build(&shared, || panic!("on purpose")), Unavailable, "callback panicked");

        let (_keep_waiting, never) = mpsc::channel();
        let never = Mutex::new(never);
        let hanging = move || never.lock().unwrap().recv().map_err(std::io::Error::other);
        assert_refused(build(&shared, hanging), Unavailable, "password callback");
    });
}

#[test]
fn the_password_file_is_read_for_each_connection_and_never_shown() {
    on_both(|shared| {
        let folder = tempfile::tempdir().unwrap();
        // As if someone had given the password itself.
        let file = folder.path().join(SECRET);
        let config = Config::new().with_store(url(&shared)).set("term", "6s").unwrap();
        let config = config.set("password_file", file.to_str().unwrap()).unwrap();
        let build = || config.builder().unwrap().build();
        assert!(!format!("{config:?}").contains(SECRET));
        assert_refused(build(), Unavailable, "password_file names cannot be used: No such file");
        fs::write(&file, "\n").unwrap();
        assert_refused(build(), Unavailable, "password_file names cannot be used: it is empty");

        rotate(&shared, SECRET);
        fs::write(&file, format!("\u{feff}{SECRET}\r\n")).unwrap();
        let ids = build().unwrap();
        rotate(&shared, " second ");
        wait_until("the old password is refused", || {
            ids.health().store_error().is_some_and(|error| error.kind() == Denied)
        });
        fs::write(&file, " second \n").unwrap();
        wait_until("the new password is used", || ids.health().store_error().is_none());
    });
}
