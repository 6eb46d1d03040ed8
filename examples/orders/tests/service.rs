//! The service, run as its own process and reached over loopback.

#[allow(dead_code, reason = "only a part is used here")]
#[path = "../../../tests/support/checks.rs"]
mod checks;

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader},
    path::Path,
    process::{Child, Command, Stdio},
    sync::mpsc,
    thread,
    time::Duration,
};

use checks::wait_until;
use jiff::Timestamp;
use serde_json::{Value, json};
use snowmint::{
    Id, Layout,
    store::{DirStore, Store},
};
use sqlx::{ConnectOptions, sqlite::SqliteConnectOptions};

/// A copy of the service, killed when dropped.
struct Running {
    process: Child,
    client: Client,
}

impl Running {
    fn start(directory: &Path) -> Self {
        Self::spawn(Command::new(env!("CARGO_BIN_EXE_orders")).env_clear().arg(directory))
    }

    fn spawn(command: &mut Command) -> Self {
        let mut process = command.arg("127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines();
        let url = lines.next().expect("the service did not start").unwrap();
        let agent = ureq::Agent::config_builder().proxy(None).http_status_as_error(false).build();
        Self { process, client: Client { url, agent: agent.into() } }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[derive(Clone)]
struct Client {
    url: String,
    agent: ureq::Agent,
}

impl Client {
    /// `None` if the service has gone. Any refusal, such as of a repeated key, fails the test.
    fn create(&self, item: &str) -> Option<Value> {
        let request = self.agent.post(format!("{}/orders", self.url));
        let request = request.content_type("application/json");
        let mut response = request.send(json!({ "item": item }).to_string()).ok()?;
        let body = response.body_mut().read_to_string().ok()?;
        assert_eq!(response.status(), 201, "{body}");
        Some(serde_json::from_str(&body).unwrap())
    }

    fn get(&self, path: &str) -> (u16, String) {
        let mut response = self.agent.get(format!("{}{path}", self.url)).call().unwrap();
        (response.status().as_u16(), response.body_mut().read_to_string().unwrap())
    }

    fn json(&self, path: &str) -> Value {
        let (status, body) = self.get(path);
        assert_eq!(status, 200, "{path}: {body}");
        serde_json::from_str(&body).unwrap()
    }
}

fn text<'a>(order: &'a Value, field: &str) -> &'a str {
    order[field].as_str().unwrap_or_else(|| panic!("{field} is not a string in {order}"))
}

#[tokio::test]
async fn ids_stay_distinct_and_exact_while_one_of_two_copies_is_killed_and_restarted() {
    const KILLS: usize = 3;
    const ORDERS_PER_LIFE: usize = 100;

    let directory = tempfile::tempdir().unwrap();
    let steady = Running::start(directory.path());
    let mut orders = Vec::new();
    for life in 0..=KILLS {
        let doomed = Running::start(directory.path());
        assert_ne!(doomed.client.json("/health")["node"], steady.client.json("/health")["node"]);
        let (victim, (created, by_doomed)) = (doomed.client.clone(), mpsc::channel());
        let items = |copy| (0..).map(move |n| format!("{copy} {life} {n}"));
        thread::scope(|scope| {
            let by_steady = scope.spawn(|| {
                let items = items("steady").take(2 * ORDERS_PER_LIFE);
                items.map(|item| steady.client.create(&item).unwrap()).collect::<Vec<_>>()
            });
            scope.spawn(move || {
                let orders = items("doomed").map_while(|item| victim.create(&item));
                orders.for_each(|order| created.send(order).unwrap());
            });
            orders.extend((0..ORDERS_PER_LIFE).map(|_| by_doomed.recv().unwrap()));
            // Its client is still sending.
            drop(doomed);
            orders.extend(by_doomed.iter().chain(by_steady.join().unwrap()));
        });
    }

    let by_id: BTreeMap<_, _> = orders.iter().map(|order| (text(order, "id"), order)).collect();
    assert_eq!(by_id.len(), orders.len(), "an ID was repeated");

    let options = SqliteConnectOptions::new().filename(directory.path().join("orders.db"));
    let mut database = options.connect().await.unwrap();
    let rows = sqlx::query_as::<_, (String, i64)>("SELECT item, id FROM orders");
    let stored = BTreeMap::from_iter(rows.fetch_all(&mut database).await.unwrap());
    for (id, order) in by_id {
        let key = stored[text(order, "item")];
        assert!(key > 1 << 53, "{key} would be exact even as a JavaScript number");
        assert_eq!(id, format!("ord_{}", Id::try_from(key).unwrap().to_base32()));
        assert_eq!(&steady.client.json(&format!("/orders/{id}")), order);
    }
}

#[test]
fn a_time_range_lists_the_orders_made_in_it() {
    let directory = tempfile::tempdir().unwrap();
    let service = Running::start(directory.path());
    // Each order has a tick of its own, with a time from this process's clock before it.
    let [(_, tea), (from, milk), (_, jam), (to, rye)] = ["tea", "milk", "jam", "rye"].map(|item| {
        thread::sleep(Duration::from_millis(3));
        let before = Timestamp::now();
        thread::sleep(Duration::from_millis(3));
        (before, service.client.create(item).unwrap())
    });
    let list = |query: &str| service.client.json(&format!("/orders?{query}"));

    assert_eq!(list(""), json!([tea, milk, jam, rye]));
    assert_eq!(list(&format!("from={from}&to={to}")), json!([milk, jam]));
    assert_eq!(list(&format!("from={from}&after={}", text(&milk, "id"))), json!([jam, rye]));
    assert_eq!(list(&format!("to={}", text(&milk, "created"))), json!([tea]));
    assert_eq!(list(&format!("after=ord_{}", Id::MAX.to_base32())), json!([]));
    assert_eq!(list("to=1999-01-01T00:00:00Z"), json!([]));
}

#[test]
fn a_bad_id_in_a_path_or_a_query_is_refused_with_its_cause() {
    let directory = tempfile::tempdir().unwrap();
    let service = Running::start(directory.path());
    for (id, cause) in [
        ("5", "must start with \"ord_\""),
        ("usr_0000000000005", "but it starts with \"usr_\""),
        ("ord_8000000000000", "too large"),
        ("ord_000000000000U", "'U' at position 17"),
    ] {
        for path in [format!("/orders/{id}"), format!("/orders?after={id}")] {
            let (status, body) = service.client.get(&path);
            assert!(status == 400 && body.contains(cause), "{path}: {status} {body}");
        }
    }
    let missing = service.client.get("/orders/ord_0000000000005");
    assert_eq!(missing, (404, "there is no order ord_0000000000005".into()));
}

#[cfg(unix)]
#[test]
fn it_follows_the_variables_reports_its_health_and_gives_its_node_back_on_sigterm() {
    let directory = tempfile::tempdir().unwrap();
    let store = directory.path().join("elsewhere");
    let mut command = Command::new(env!("CARGO_BIN_EXE_orders"));
    command.env_clear().arg(directory.path()).env("SNOWMINT_STORE", &store);
    let mut service =
        Running::spawn(command.env("SNOWMINT_NODES", "40..50").env("SNOWMINT_TERM", "1h"));

    let health = service.client.json("/health");
    assert_eq!((&health["ready"], &health["node"]), (&json!(true), &json!(40)));
    let (_, metrics) = service.client.get("/metrics");
    assert!(metrics.contains("\nsnowmint_ready 1\n") && metrics.contains("\nsnowmint_node 40\n"));

    // After a crash the node's mark would stay most of a term ahead.
    let lead_ms = || {
        let mark = DirStore::new(&store).list("default").unwrap()[0].mark_unix_ms();
        mark as i64 - Timestamp::now().as_millisecond()
    };
    wait_until("it has its full term", || lead_ms() > 600_000);
    // SAFETY: the process is this test's child, and has not been waited for.
    assert_eq!(unsafe { libc::kill(service.process.id() as i32, libc::SIGTERM) }, 0);
    assert!(service.process.wait().unwrap().success());
    assert!(lead_ms() < 1000);
}

#[test]
fn the_simple_service_mints_on_its_node_and_refuses_a_bad_id_with_its_cause() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_simple"));
    let service = Running::spawn(command.env_clear().env("SNOWMINT_NODE", "7"));
    let mut reply =
        service.client.agent.post(format!("{}/orders", service.client.url)).send_empty().unwrap();
    let id: Id = serde_json::from_str(&reply.body_mut().read_to_string().unwrap()).unwrap();
    assert_eq!(Layout::CLASSIC.decode(id).unwrap().node(), 7);
    assert_eq!(service.client.json("/orders/5"), "2026-01-01T00:00:00Z");
    for (id, cause) in [
        ("-1", "never negative"),
        ("1.59357e18", "floating-point"),
        ("9223372036854775808", "too large"),
        ("12x", "'x' at position 3"),
    ] {
        let (status, body) = service.client.get(&format!("/orders/{id}"));
        assert!(status == 400 && body.contains(cause), "{id}: {status} {body}");
    }
}
