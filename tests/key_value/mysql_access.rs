//! Rights, passwords and TLS on MySQL and MariaDB.

use std::{
    fs,
    io::Write,
    net::TcpListener,
    sync::{Arc, Mutex},
};

use rustls::crypto::CryptoProvider;
use snowmint::{
    clock::{Clock, SystemClock},
    store::{
        MySqlStore, Store,
        StoreErrorKind::{Config, Denied, Unavailable},
        TlsMeaning,
    },
};

use crate::{
    SECRET, assert_refused,
    certificates::Certificates,
    lease, lease_at,
    mysql::{Flavor, MySql},
    proxy::Proxy,
};

const PAGE: &str = include_str!("../../docs/mysql.md");

#[test]
fn on_mysql() {
    every_case(Flavor::MySql);
}

#[test]
fn on_mariadb() {
    every_case(Flavor::MariaDb);
}

/// A server never blocks loopback, so this plays its part: an error in place of the greeting.
#[test]
fn a_blocked_host_is_a_refusal() {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("mysql://{}/ids", server.local_addr().unwrap());
    std::thread::spawn(move || {
        let error = [&[0xff][..], &1129_u16.to_le_bytes(), b"Host 'app' is blocked"].concat();
        let packet = [&[error.len() as u8, 0, 0, 0][..], &error].concat();
        server.incoming().flatten().for_each(|mut client| client.write_all(&packet).unwrap());
    });
    assert_refused(lease_at(&url), Denied, "Host 'app' is blocked");
}

fn every_case(flavor: Flavor) {
    let mut mysql = MySql::start(flavor);
    mysql.sql(&format!("CREATE USER ids IDENTIFIED BY '{SECRET}@/'"));
    let url = format!("mysql://ids:{SECRET}%40%2F@127.0.0.1:{}/ids", mysql.server.port());
    the_documented_tables_and_rights_are_enough(&mysql, &url);
    the_limit_on_rows_is_one_that_vitess_takes(&mysql, &url);
    mistakes_are_named(&mysql, &url);
    a_password_can_rotate(&mysql, &url);
    tls_verifies_unless_told_otherwise(&mut mysql, &url);
}

fn the_documented_tables_and_rights_are_enough(mysql: &MySql, url: &str) {
    let blocks = PAGE.split("```sql\n").skip(1).map(|rest| rest.split("```").next().unwrap());
    let [tables, rights, after_a_restore] = Vec::from_iter(blocks)[..] else { panic!() };
    assert_eq!(tables, include_str!("../../src/store/mysql/schema.sql"));
    assert_refused(lease_at(url), Denied, "SELECT, INSERT and UPDATE");
    mysql.sql(&format!("USE ids; {tables}{rights}"));
    lease_at(&url.replace("mysql:", "mysql+pymysql:")).unwrap();
    let lead = || {
        let mark = MySqlStore::new(url).unwrap().list("default").unwrap()[0].mark_unix_ms();
        mark.saturating_sub(SystemClock::new().unix_ms())
    };
    assert_eq!(lead(), 0);

    mysql.sql(&format!("USE ids; {after_a_restore}"));
    lease_at(url).unwrap();
    assert!(lead() > 10_000, "the page's statement did not lift the namespace");
}

/// Vitess keeps `sql_select_limit` in an `int64`. The server's log shows what the store asks for.
fn the_limit_on_rows_is_one_that_vitess_takes(mysql: &MySql, url: &str) {
    mysql.sql(
        "SET GLOBAL log_output = 'TABLE', GLOBAL general_log = 1, GLOBAL sql_select_limit = 1",
    );
    lease_at(url).unwrap();
    mysql.sql("SET GLOBAL general_log = 0, GLOBAL sql_select_limit = DEFAULT");
    let limit = mysql.sql(
        "SELECT DISTINCT SUBSTRING_INDEX(argument, 'sql_select_limit = ', -1) FROM mysql.general_log
         WHERE argument LIKE 'SET autocommit%sql_select_limit%'",
    );
    assert_eq!(limit.parse(), Ok(i64::MAX), "{limit}");
}

fn mistakes_are_named(mysql: &MySql, url: &str) {
    assert_refused(lease_at(&url.replace("%2F", "")), Denied, "password");
    assert_refused(lease_at(&(mysql.url() + "2")), Config, "create the database");
    mysql.sql("FLUSH PRIVILEGES");
    let socket = mysql.server.directory().join("socket");
    let through_socket = url.replace(&format!("127.0.0.1:{}", mysql.server.port()), "");
    for more in ["ssl=false", "charset=utf8mb4"] {
        lease_at(&format!("{through_socket}?socket={}&{more}", socket.display())).unwrap();
    }

    let proxy = Proxy::to(mysql.server.port());
    proxy.set_silent(true);
    let silent = format!("mysql://ids:{SECRET}@127.0.0.1:{}/ids", proxy.port());
    assert_refused(lease_at(&silent), Unavailable, "no answer in 3s");
}

fn a_password_can_rotate(mysql: &MySql, url: &str) {
    let password = Arc::new(Mutex::new(Ok::<_, &str>(String::from("rotated\n"))));
    let source = password.clone();
    let store = MySqlStore::new(url).unwrap().password_from(move || source.lock().unwrap().clone());
    assert_refused(lease(store.clone()), Denied, "password");
    mysql.sql("ALTER USER ids IDENTIFIED BY 'rotated'");
    lease(store.clone()).unwrap();
    *password.lock().unwrap() = Err("the vault is sealed");
    assert_refused(lease(store), Unavailable, "the vault is sealed");
    mysql.sql(&format!("ALTER USER ids IDENTIFIED BY '{SECRET}@/'"));
}

fn tls_verifies_unless_told_otherwise(mysql: &mut MySql, url: &str) {
    let certificates = Certificates::new();
    let with = |query: &str| format!("{url}?{}", query.replace('$', &certificates.path("")));
    let relaxed = |query| lease(MySqlStore::new(&with(query)).unwrap().tls(TlsMeaning::Libpq));
    if mysql.flavor == Flavor::MariaDb {
        assert_refused(relaxed("ssl-mode=REQUIRED"), Config, "cannot use TLS");
    }
    // A restart empties MySQL's cache of logins, so the password must travel under RSA.
    mysql.server.restart_with(&[]);
    assert_refused(lease_at(&with("ssl-mode=DISABLED").replace("%2F", "")), Denied, "password");
    lease_at(&with("ssl-mode=DISABLED")).unwrap();
    let present = |mysql: &mut MySql, name: &str| {
        for (from, to) in [
            ("ca.pem".into(), "ca"),
            (format!("{name}.pem"), "cert"),
            (format!("{name}.key"), "key"),
        ] {
            mysql.server.write(to, &fs::read_to_string(certificates.path(&from)).unwrap());
            let path = mysql.server.directory().join(to);
            mysql.server.arguments.push(format!("--ssl-{to}={}", path.display()));
        }
        mysql.server.restart_with(&[]);
    };
    present(mysql, "server");
    mysql.sql("ALTER USER ids REQUIRE SSL");
    lease_at(url).expect("TLS is used when the server offers it");
    for query in [
        "ssl-mode=VERIFY_IDENTITY&ssl-ca=$ca.pem",
        "sslca=$ca.pem",
        "sslmode=require&sslrootcert=$ca.pem",
    ] {
        lease_at(&with(query)).unwrap();
    }
    for query in ["ssl-mode=REQUIRED", "sslMode=preferred", "ssl=true", "ssl-ca=$stranger.pem"] {
        assert_refused(lease_at(&with(query)), Config, "SNOWMINT_TLS=libpq");
    }
    assert_refused(lease_at(&with("ssl-ca=$missing.pem")), Config, "missing.pem");
    relaxed("ssl-mode=REQUIRED").unwrap();
    #[cfg(feature = "cli")]
    crate::servers::run(
        std::process::Command::new(env!("CARGO_BIN_EXE_snowmint"))
            .env_clear()
            .env("SNOWMINT_TLS", "libpq")
            .args(["mint", "--store", &with("ssl-mode=REQUIRED")]),
    );
    assert_refused(relaxed("ssl-mode=REQUIRED&ssl-ca=$stranger.pem"), Config, "UnknownIssuer");
    relaxed("ssl-mode=VERIFY_CA&ssl-ca=$ca.pem").unwrap();

    mysql.sql("ALTER USER ids REQUIRE X509");
    assert_refused(lease_at(&with("ssl-ca=$ca.pem")), Denied, "TLS");
    lease_at(&with("ssl-ca=$ca.pem&ssl-cert=$client.pem&ssl-key=$client.key")).unwrap();
    let stranger = with("ssl-ca=$ca.pem&ssl-cert=$stranger.pem&ssl-key=$stranger.key");
    assert_refused(lease_at(&stranger), Denied, "TLS");
    present(mysql, "misnamed");
    assert_refused(lease_at(&with("ssl-ca=$ca.pem")), Config, "not valid for name");

    present(mysql, "version-1");
    mysql.sql("ALTER USER ids REQUIRE SSL");
    lease_at(url).unwrap();
    assert_refused(lease_at(&with("ssl-ca=$ca.pem")), Config, "UnsupportedCertVersion");
    mysql.server.restart_with(&["--tls-version=TLSv1.2"]);
    relaxed("ssl-mode=REQUIRED").unwrap();
    lease_at(&with("ssl-ca=$version-1.pem")).unwrap();
    assert!(CryptoProvider::get_default().is_none(), "the process's default provider was set");
}
