//! One PostgreSQL database gets no second store by accident.

use std::thread;

use snowmint::store::StoreErrorKind::Config;

use crate::{
    SECRET, assert_refused, assert_works, connect,
    servers::Postgres,
    setup::{TABLES, documented},
    wait_until,
};

fn schemas_with_tables(postgres: &Postgres) -> String {
    postgres.psql(
        "SELECT string_agg(DISTINCT schemaname, ' ') FROM pg_tables WHERE tablename LIKE 'snowmint%'",
    )
}

/// Makes a role that can log in, and returns its URL.
fn add_role(postgres: &Postgres, name: &str) -> String {
    postgres.psql(&format!("CREATE USER {name} PASSWORD '{SECRET}'"));
    postgres.url().replace("postgres@", &format!("{name}:{SECRET}@"))
}

#[test]
fn only_a_url_that_names_its_schema_makes_a_second_pair_of_tables() {
    let postgres = Postgres::start();
    postgres.psql(r#"CREATE SCHEMA "Fleet's"; CREATE SCHEMA tenant"#);
    assert_works(&(postgres.url() + "?schema=Fleet%27s"));
    for query in ["", "?schema=", "?options=-csearch_path%3Dtenant"] {
        assert_refused(connect(&(postgres.url() + query)), Config, r#"the schema "Fleet's""#);
    }
    assert_eq!(schemas_with_tables(&postgres), "Fleet's");

    assert_works(&(postgres.url() + "?schema=tenant"));
    assert_refused(connect(&postgres.url()), Config, r#""Fleet's" and "tenant""#);
    // Tables that are there already go on serving a URL that finds them.
    assert_works(&(postgres.url() + "?options=-csearch_path%3Dtenant"));
}

/// It must not be told to make tables, as a role that may not do so is otherwise.
#[test]
fn a_role_with_the_least_rights_is_told_where_the_tables_are() {
    let postgres = Postgres::start();
    let url = add_role(&postgres, "ids");
    postgres.psql(&format!(
        "REVOKE CREATE ON SCHEMA public FROM PUBLIC; CREATE SCHEMA fleet; SET search_path = fleet;
         {TABLES} {}",
        documented("GRANT SELECT")
    ));
    assert_refused(connect(&url), Config, r#"the schema "fleet""#);
    postgres.psql("GRANT USAGE ON SCHEMA fleet TO ids");
    assert_refused(connect(&url), Config, "schema=NAME");
    assert_works(&(url + "?schema=fleet"));
}

/// The roles and the default rights are those of a new Supabase project.
#[test]
fn a_web_api_gets_no_right_on_new_tables() {
    let postgres = Postgres::start();
    postgres.psql(
        "CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE service_role;
         ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, authenticated, service_role",
    );
    assert_works(&postgres.url());
    let grantees = "SELECT DISTINCT grantee FROM information_schema.table_privileges
        WHERE table_name LIKE 'snowmint%' ORDER BY 1";
    assert_eq!(postgres.psql(grantees), "postgres\nservice_role");
}

#[cfg(feature = "cli")]
#[test]
fn nodes_and_the_log_show_the_schema() {
    use std::{
        io::{BufRead, BufReader},
        process::{Command, Stdio},
    };

    let postgres = Postgres::start();
    let url = add_role(&postgres, "orders");
    postgres.psql("CREATE SCHEMA AUTHORIZATION orders");
    let snowmint = |arguments: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.env_clear().args(arguments);
        command
    };
    let mut serve = snowmint(&["serve", "--listen", "127.0.0.1:0", "--store", &url]);
    let mut service = serve.stderr(Stdio::piped()).spawn().unwrap();
    let lines = BufReader::new(service.stderr.take().unwrap()).lines().map(Result::unwrap);
    let log = Vec::from_iter(lines.take_while(|line| !line.contains("claimed a node")));
    service.kill().unwrap();
    service.wait().unwrap();
    assert!(log.iter().any(|line| line.contains(r#"schema="orders""#)), "{log:?}");

    for (url, is_found) in [(url, true), (postgres.url(), false)] {
        let output = snowmint(&["nodes", "--store", &url]).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.contains(r#"the schema "orders""#), "{said}");
        assert_eq!(output.status.success(), is_found, "{said}");
    }
}

/// Starts a generator for each URL, and lets none make tables until all have found none.
/// Returns each one's node, or its error.
fn start_at_once(postgres: &Postgres, urls: [&str; 2]) -> [Result<u64, String>; 2] {
    let lock = format!("SELECT pg_advisory_lock({})", i64::from_be_bytes(*b"snowmint"));
    let gate = postgres.open_session(&lock);
    let built = thread::scope(|threads| {
        let starts = urls.map(|url| threads.spawn(move || connect(url)));
        let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
        wait_until("both want the lock", || postgres.psql(waiting) == "2");
        drop(gate);
        starts.map(|start| start.join().unwrap())
    });
    built.each_ref().map(|it| it.as_ref().map(|ids| ids.health().node()).map_err(|e| e.to_string()))
}

/// The default `search_path` leads each role to the schema of its name, and then to `public`.
#[test]
fn two_first_starts_make_one_pair_of_tables() {
    let postgres = Postgres::start();
    let [orders, billing] = ["orders", "billing"].map(|name| {
        let url = add_role(&postgres, name);
        postgres.psql(&format!("CREATE SCHEMA AUTHORIZATION {name}"));
        url
    });
    let [first, second] = start_at_once(&postgres, [&orders, &billing]);
    let winner = schemas_with_tables(&postgres);
    assert!(["orders", "billing"].contains(&&*winner), "{winner}");
    let refusal = first.err().xor(second.err()).expect("exactly one must be refused");
    assert!(refusal.contains(&format!("the schema \"{winner}\"")), "{refusal}");

    // If the other's tables are on its path, the later one shares them.
    postgres.psql(&format!("DROP SCHEMA {winner} CASCADE; CREATE SCHEMA AUTHORIZATION {winner}"));
    postgres
        .psql("ALTER USER orders SUPERUSER; ALTER USER postgres SET search_path = public, orders");
    let nodes = start_at_once(&postgres, [&postgres.url(), &orders]);
    assert!(matches!(nodes, [Ok(0), Ok(1)] | [Ok(1), Ok(0)]), "{nodes:?}");
    assert_eq!(schemas_with_tables(&postgres).split(' ').count(), 1);
}
