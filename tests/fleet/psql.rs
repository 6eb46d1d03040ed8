//! A table of addresses, each run through psql and through the store.
//!
//! Each client runs in a process of its own, with only the row's variables, and tries to add a
//! namespace. A trigger answers with an error that gives the server's port, the user, the database,
//! the schema and whether the connection has TLS.

use std::{env, process::Command};

use snowmint::{
    Generator, Layout,
    store::{PostgresStore, TlsMeaning},
};

use crate::{
    SECRET,
    certificates::Certificates,
    servers::{Port, Postgres, find},
    shared::Shared,
};

/// What the default setting makes of a row. Under `TlsMeaning::Libpq` every row must match psql.
#[derive(Clone, Copy, PartialEq)]
enum ByDefault {
    Same,
    /// psql connects, and the store refuses with a message that has this remedy.
    Refused(&'static str),
}
use ByDefault::{Refused, Same};

const RELAX: ByDefault = Refused("SNOWMINT_TLS=libpq");

/// The variables and the URL, what psql reaches, and what the store does by default.
///
/// `PLAIN` has no TLS. `TLS` offers it, with a certificate for 127.0.0.1 from `ca`. It takes the
/// user `secure` only with TLS, `clear` only without, and `app` only with a password.
#[rustfmt::skip]
const ROWS: &[(&str, &str, ByDefault)] = &[
    // Which server
    ("postgres@127.0.0.1:PLAIN/shop", "PLAIN postgres shop public text", Same),
    ("postgres@127.0.0.1:PLAIN", "PLAIN postgres postgres public text", Same),
    ("postgres@127.0.0.1:PLAIN/shop?host=SOCKET&port=TLS", "TLS postgres shop public text", Same),
    ("postgres@127.0.0.1:PLAIN/shop?port=TLS", "TLS postgres shop public tls", Same),
    ("postgres@127.0.0.1/shop?port=TLS&port=PLAIN", "PLAIN postgres shop public text", Same),
    ("postgres@127.0.0.1:TLS/shop?host=SOCKET", "TLS postgres shop public text", Same),
    ("postgres@:TLS/shop?host=127.0.0.1", "TLS postgres shop public tls", Same),
    ("postgres@ENCODED:TLS/shop", "TLS postgres shop public text", Same),
    ("postgres@/shop?hostaddr=127.0.0.1&port=TLS", "TLS postgres shop public tls", Same),
    ("postgres@db.example:PLAIN/shop?hostaddr=127.0.0.1", "PLAIN postgres shop public text", Same),
    ("postgres@127.0.0.1:DEAD,127.0.0.1:TLS,127.0.0.1:PLAIN/shop", "TLS postgres shop public tls", Same),
    ("postgres@/shop?host=127.0.0.1,127.0.0.1&port=DEAD,PLAIN", "PLAIN postgres shop public text", Same),
    ("postgres@/shop?host=SOCKET,127.0.0.1&port=PLAIN", "PLAIN postgres shop public text", Same),
    ("postgres@127.0.0.1:PLAIN/shop?port=PLAIN,TLS", "", Same),
    ("postgres@127.0.0.1:PLAIN/shop?target_session_attrs=primary", "PLAIN postgres shop public text", Same),
    ("PGHOST=SOCKET PGPORT=TLS PGUSER=app PGDATABASE=postgres postgres@127.0.0.1:PLAIN/shop", "PLAIN postgres shop public text", Same),
    // Which user, database and schema
    ("app@127.0.0.1:PLAIN/postgres?user=postgres&dbname=shop", "PLAIN postgres shop public text", Same),
    ("postgres@127.0.0.1:PLAIN/sh%6Fp?%6Fptions=-c%20search_path%3Dids", "PLAIN postgres shop ids text", Same),
    ("postgres@127.0.0.1:PLAIN/shop?client_encoding=LATIN1&gssencmode=disable&keepalives_count=3&sslsni=1&sslcompression=0&fallback_application_name=x", "PLAIN postgres shop public text", Same),
    // Passwords
    ("app:hunter2@127.0.0.1:TLS/shop", "TLS app shop public tls", Same),
    ("app:hunter2@127.0.0.1:TLS/shop?channel_binding=require", "TLS app shop public tls", Same),
    ("app:wrong@127.0.0.1:TLS/shop?password=hunter2", "TLS app shop public tls", Same),
    ("PGPASSWORD=hunter2 app@127.0.0.1:TLS/shop", "TLS app shop public tls", Same),
    ("PGPASSWORD=hunter2 app:@127.0.0.1:TLS/shop", "TLS app shop public tls", Same),
    ("PGPASSWORD=wrong app:hunter2@127.0.0.1:TLS/shop", "TLS app shop public tls", Same),
    ("PGPASSWORD=hunter2 app:wrong@127.0.0.1:TLS/shop", "", Same),
    // TLS with no sslmode
    ("secure@127.0.0.1:TLS/shop", "TLS secure shop public tls", Same),
    ("clear@127.0.0.1:TLS/shop", "TLS clear shop public text", Same),
    ("PGSSLMODE=disable postgres@127.0.0.1:TLS/shop", "TLS postgres shop public text", Same),
    ("PGSSLMODE=prefer postgres@127.0.0.1:PLAIN/shop", "PLAIN postgres shop public text", Same),
    ("PGSSLMODE=require postgres@127.0.0.1:TLS/shop", "TLS postgres shop public tls", Same),
    ("PGSSLMODE=require postgres@127.0.0.1:PLAIN/shop", "", Same),
    ("PGSSLMODE=require postgres@/shop?host=SOCKET&port=TLS", "TLS postgres shop public text", Same),
    ("PGSSLMODE=require PGSSLROOTCERT=FILES/stranger.pem postgres@127.0.0.1:TLS/shop", "", Same),
    ("PGSSLMODE=require PGSSLROOTCERT=FILES/missing.pem postgres@127.0.0.1:TLS/shop", "TLS postgres shop public tls", Same),
    ("PGSSLMODE=verify-full postgres@127.0.0.1:TLS/shop", "", Same),
    ("PGSSLMODE=verify-full postgres@127.0.0.1:PLAIN/shop", "", Same),
    ("PGSSLMODE=verify-full PGSSLROOTCERT=FILES/ca.pem postgres@127.0.0.1:TLS/shop", "TLS postgres shop public tls", Same),
    ("PGSSLMODE=verify-full PGSSLROOTCERT=FILES/ca.pem postgres@db.example:TLS/shop?hostaddr=127.0.0.1", "", Same),
    ("PGSSLMODE=verify-ca PGSSLROOTCERT=FILES/ca.pem postgres@db.example:TLS/shop?hostaddr=127.0.0.1", "TLS postgres shop public tls", Same),
    ("PGSSLMODE=always postgres@127.0.0.1:TLS/shop", "", Same),
    ("PGSSLROOTCERT=FILES/ca.pem postgres@127.0.0.1:PLAIN/shop", "PLAIN postgres shop public text", Same),
    ("PGSSLROOTCERT=FILES/stranger.pem postgres@127.0.0.1:TLS/shop", "TLS postgres shop public text", Same),
    ("PGSSLMODE=disable postgres@127.0.0.1:TLS/shop?sslrootcert=FILES/stranger.pem", "TLS postgres shop public text", RELAX),
    // TLS as the URL says
    ("PGSSLMODE=require postgres@127.0.0.1:TLS/shop?sslmode=disable", "TLS postgres shop public text", Same),
    ("postgres@127.0.0.1:TLS/shop?sslmode=allow", "TLS postgres shop public text", Same),
    ("secure@127.0.0.1:TLS/shop?sslmode=allow", "TLS secure shop public tls", Same),
    ("postgres@127.0.0.1:TLS/shop?sslmode=prefer", "TLS postgres shop public tls", RELAX),
    ("postgres@127.0.0.1:PLAIN/shop?sslmode=prefer", "PLAIN postgres shop public text", Refused("sslmode=disable")),
    ("PGSSLMODE=disable postgres@127.0.0.1:TLS/shop?sslmode=require", "TLS postgres shop public tls", RELAX),
    ("postgres@127.0.0.1:TLS/shop?ssl=true", "TLS postgres shop public tls", RELAX),
    ("clear@127.0.0.1:TLS/shop?sslmode=require", "", Same),
    ("postgres@db.example:TLS/shop?hostaddr=127.0.0.1&sslmode=verify-ca&sslrootcert=FILES/ca.pem", "TLS postgres shop public tls", RELAX),
    ("PGSSLROOTCERT=FILES/ca.pem postgres@127.0.0.1:TLS/shop?sslmode=verify-full", "TLS postgres shop public tls", Same),
    ("PGSSLROOTCERT=FILES/ca.pem postgres@127.0.0.1:TLS/shop?sslmode=verify-full&sslrootcert=FILES/stranger.pem", "", Same),
];

/// Addresses on which the store must differ from psql, and what it reaches.
#[rustfmt::skip]
const OTHER_ROWS: &[(&str, &str)] = &[
    // The spellings of sqlx and Prisma
    ("postgres@127.0.0.1:TLS/shop?ssl-mode=verify-full&ssl-root-cert=FILES/ca.pem", "TLS postgres shop public tls"),
    ("postgres@127.0.0.1:TLS/shop?ssl-mode=disable&statement-cache-capacity=0", "TLS postgres shop public text"),
    ("postgres@127.0.0.1:PLAIN/shop?options[search_path]=ids", "PLAIN postgres shop ids text"),
    ("postgres@127.0.0.1:PLAIN/shop?options%5Bsearch_path%5D=none,+ids&options[work_mem]=1MB", "PLAIN postgres shop ids text"),
    ("postgres@127.0.0.1:PLAIN/shop?options=-c+search_path%3Dids", "PLAIN postgres shop ids text"),
    ("postgres@127.0.0.1:PLAIN/shop?schema=ids&connection_limit=5", "PLAIN postgres shop ids text"),
    // No variable leads a URL to another store, or stops it from connecting.
    ("PGDATABASE=shop postgres@127.0.0.1:PLAIN", "PLAIN postgres postgres public text"),
    ("PGOPTIONS=-csearch_path=ids postgres@127.0.0.1:PLAIN/shop", "PLAIN postgres shop public text"),
    ("SSL_CERT_FILE=FILES/ca.pem PGSSLROOTCERT=FILES/stranger.pem postgres@127.0.0.1:TLS/shop?sslmode=require", "TLS postgres shop public tls"),
];

const TRIGGER: &str = "
    CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        RAISE '<% % % % %>', current_setting('port'), session_user, current_database(),
            TG_TABLE_SCHEMA, (SELECT CASE WHEN ssl THEN 'tls' ELSE 'text' END
                              FROM pg_stat_ssl WHERE pid = pg_backend_pid());
    END $$;
    CREATE TRIGGER tell BEFORE INSERT ON snowmint_namespaces EXECUTE FUNCTION tell();";

const ACCESS: &str = "local all all trust
    hostnossl all secure 127.0.0.1/32 reject
    hostssl all clear 127.0.0.1/32 reject
    host all app 127.0.0.1/32 scram-sha-256
    host all all 127.0.0.1/32 trust";

const CHILD_URL: &str = "SNOWMINT_TEST_URL";
const CHILD_MEANING: &str = "SNOWMINT_TEST_MEANING";

/// The two servers, and what the capital words of a row stand for.
struct World {
    words: Vec<(&'static str, String)>,
    _alive: ([Shared; 2], Certificates, Port),
}

impl World {
    fn new() -> Self {
        let (certificates, dead) = (Certificates::new(), Port::reserve());
        let start = || {
            let postgres = Postgres::start_with(&["unix_socket_directories=."]);
            let schema = include_str!("../../src/store/postgres/schema.sql");
            postgres.psql(&format!(
                "CREATE USER app SUPERUSER PASSWORD '{SECRET}';
                 CREATE USER secure SUPERUSER; CREATE USER clear SUPERUSER;
                 {schema} {TRIGGER} CREATE SCHEMA ids; SET search_path = ids; {schema} {TRIGGER}"
            ));
            postgres.psql("CREATE DATABASE shop TEMPLATE postgres");
            Shared::Postgres(postgres)
        };
        let (mut plain, mut tls) = (start(), start());
        certificates.secure(&mut tls, "server", false);
        tls.server().write("data/pg_hba.conf", ACCESS);
        tls.server().restart_with(&[]);
        let socket = tls.server().directory().join("data").display().to_string();
        let words = vec![
            ("PLAIN", plain.server().port().to_string()),
            ("TLS", tls.server().port().to_string()),
            ("DEAD", dead.number().to_string()),
            ("ENCODED", socket.replace('/', "%2F")),
            ("SOCKET", socket),
            ("FILES/", certificates.path("")),
        ];
        Self { words, _alive: ([plain, tls], certificates, dead) }
    }

    fn fill(&self, text: &str) -> String {
        self.words.iter().fold(text.into(), |text, (word, value)| text.replace(word, value))
    }

    /// What a client reached, which is empty if nothing, and all that it printed.
    fn visit(&self, row: &str, client: impl FnOnce(&str) -> Command) -> (String, String) {
        let row = self.fill(row);
        let (variables, url) = row.rsplit_once(' ').unwrap_or(("", &row));
        let mut command = client(&format!("postgres://{url}"));
        let output = command.envs(variables.split(' ').filter_map(|pair| pair.split_once('=')));
        let said = String::from_utf8(output.output().unwrap().stderr).unwrap();
        let reached = said.split_once('<').and_then(|(_, rest)| rest.split_once('>'));
        (reached.unwrap_or_default().0.into(), said)
    }
}

fn psql(url: &str) -> Command {
    let mut psql = Command::new(find("psql", "postgresql"));
    let sql = "INSERT INTO snowmint_namespaces VALUES ('default', 1, '')";
    psql.env_clear().env("HOME", "/nonexistent").args(["-Xwc", sql, url]);
    psql
}

/// This test binary, run again.
fn store(meaning: TlsMeaning) -> impl FnOnce(&str) -> Command {
    move |url| {
        let mut child = Command::new(env::current_exe().unwrap());
        child.args(["--exact", "psql::the_store_reaches_what_psql_reaches", "--nocapture"]);
        child.env_clear().env(CHILD_URL, url).env(CHILD_MEANING, meaning.to_string());
        child
    }
}

/// In a child, this is the store's side of one row.
#[test]
fn the_store_reaches_what_psql_reaches() {
    if let (Ok(url), Ok(meaning)) = (env::var(CHILD_URL), env::var(CHILD_MEANING)) {
        let built = PostgresStore::new(&url).map_err(Into::into).and_then(|store| {
            let store = store.tls(meaning.parse().unwrap());
            Generator::builder(Layout::CLASSIC).node(0).store(store).build()
        });
        return eprintln!("refused: {}", built.unwrap_err());
    }
    let world = World::new();
    let check = |client: &str, row, (reached, said): (String, String), expected| {
        assert_eq!(reached, world.fill(expected), "{client} with {row}: {said}");
        assert!(
            client == "psql" || said.starts_with("refused") && !said.contains(SECRET),
            "{said}"
        );
        said
    };
    for &(row, expected, by_default) in ROWS {
        check("psql", row, world.visit(row, psql), expected);
        check("libpq's meanings", row, world.visit(row, store(TlsMeaning::Libpq)), expected);
        let visit = world.visit(row, store(TlsMeaning::default()));
        let said = check("the default", row, visit, if by_default == Same { expected } else { "" });
        if let Refused(remedy) = by_default {
            assert!(said.contains(remedy), "{row}: {said}");
        }
    }
    for &(row, expected) in OTHER_ROWS {
        check("the default", row, world.visit(row, store(TlsMeaning::default())), expected);
    }
}
