use std::{
    process::Stdio,
    sync::{
        Arc,
        atomic::{AtomicIsize, Ordering::SeqCst},
    },
    thread,
    time::Duration,
};

use snowmint::{
    Layout,
    store::{self, StoreErrorKind::PoolFull},
};

use crate::{
    Place,
    checks::{SECRET, assert_refused},
    kubernetes::Kubernetes,
    mysql::{Flavor, MySql},
    proxy::Proxy,
    servers::{Postgres, Redis, run},
    shared::Shared,
    wait_until,
    worker::{Job, Worker, assert_no_duplicates, layout},
};

fn start(place: &Place) -> Worker {
    Job { waits: true, ..Job::new(place.url.clone(), 64) }.start()
}

/// Each node's reason, if it has one.
fn reasons(place: &Place) -> Vec<Option<String>> {
    let mut reasons = vec![None; 64];
    for record in store::open(&place.url).unwrap().list("default").unwrap() {
        reasons[record.node() as usize] = record.reservation().map(String::from);
    }
    reasons
}

/// A move between two servers, over a network that can stop it at any of its calls.
struct Route {
    old: Place,
    new: Place,
    _proxies: [Proxy; 2],
    connections_left: Arc<AtomicIsize>,
}

impl Route {
    fn new(old: (&Place, u16), new: (&Place, u16)) -> Self {
        let connections_left = Arc::new(AtomicIsize::new(isize::MAX));
        let [(old, first), (new, second)] = [old, new].map(|(place, port)| {
            let proxy = Proxy::to(port).with_budget(connections_left.clone());
            (
                Place::new(place.url.replace(&format!(":{port}"), &format!(":{}", proxy.port()))),
                proxy,
            )
        });
        Self { old, new, _proxies: [first, second], connections_left }
    }

    /// Whether the move succeeds. `None` if it was killed, at the connection after this many.
    fn try_within(&self, connections: isize) -> Option<bool> {
        self.connections_left.store(connections, SeqCst);
        let mut command = self.old.command(&format!("move --to {} --yes", self.new.url));
        let mut process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        while process.try_wait().unwrap().is_none() && self.connections_left.load(SeqCst) >= 0 {
            thread::sleep(Duration::from_millis(2));
        }
        process.kill().unwrap();
        let status = process.wait().unwrap();
        self.connections_left.store(isize::MAX, SeqCst);
        status.code().map(|code| code == 0)
    }

    /// Kills the move after each of its writes, until a run ends by itself. Returns how often a
    /// killed run had changed something.
    fn kill_at_each_step(&self) -> usize {
        let look = || [&self.old, &self.new].map(reasons);
        let (mut connections, mut before, mut steps) = (4, look(), 0);
        while self.try_within(connections).is_none() {
            let after = look();
            let [old, new] = &after;
            let is_in_both = old.iter().zip(new).any(|(old, new)| old.is_none() && new.is_none());
            assert!(!is_in_both || old.iter().all(Option::is_none), "{after:?}");
            (connections, steps) =
                if after == before { (connections + 1, steps) } else { (4, steps + 1) };
            before = after;
        }
        steps
    }
}

#[test]
fn a_fleet_at_its_cap_moves_twice_though_the_move_is_killed_at_each_step() {
    let (mut redis, postgres, mysql) =
        (Shared::Redis(Redis::start()), Postgres::start(), MySql::start(Flavor::MySql));
    redis.establish("default", layout());
    let places = [redis.url(), postgres.url(), mysql.url()].map(Place::new);
    let ports = [redis.server().port(), postgres.server.port(), mysql.server.port()];
    let (mut fleet, mut stopped) = ([(); 3].map(|()| start(&places[0])), Vec::new());

    for (old, new) in [(0, 1), (1, 2)] {
        let route = Route::new((&places[old], ports[old]), (&places[new], ports[new]));
        assert_eq!(route.kill_at_each_step(), 4);
        assert_eq!([places[old].counts(), places[new].counts()], [[3, 0, 61], [0, 61, 3]]);
        for (index, worker) in fleet.iter_mut().enumerate() {
            let mut replaced = std::mem::replace(worker, start(&places[new]));
            worker.mint_a_while();
            replaced.finish();
            stopped.push(replaced);
            assert_eq!(
                route.try_within(isize::MAX),
                Some(index == 2),
                "it succeeds once all has moved"
            );
        }
        assert_eq!([places[old].counts(), places[new].counts()], [[0, 0, 64], [3, 61, 0]]);
    }
    fleet.iter_mut().for_each(Worker::finish);
    stopped.extend(fleet);
    assert_no_duplicates(&stopped);
    assert_eq!(Vec::from_iter(stopped.iter().flat_map(Worker::refusals)), [""; 0]);
}

#[test]
fn the_lead_of_a_new_redis_namespace_moves_with_it() {
    let (redis, postgres) = (Redis::start(), Postgres::start());
    postgres.psql(&format!("CREATE ROLE ids SUPERUSER LOGIN PASSWORD '{SECRET}'"));
    let (old, new) = (
        Place::new(redis.url()),
        Place::new(postgres.url().replace("postgres@", &format!("ids:{SECRET}@"))),
    );
    let last = old.first_time(0);

    let plan = old.refuses(&format!("move --to {} --nodes 0..16", new.url), "add --yes");
    assert!(
        plan.contains("Move the nodes 0..16") && plan.contains("SNOWMINT_NODES=16..64"),
        "{plan}"
    );
    assert_eq!(new.ok("namespaces"), "");
    let done = old.ok(&format!("move --to {} --yes", new.url));
    assert!(new.first_time(0) > last && new.first_time(63) >= last - layout().tick_ms());

    let advice =
        format!("has moved to PostgreSQL at 127.0.0.1:{}/postgres", postgres.server.port());
    assert_refused(old.build(0..64), PoolFull, &advice);
    assert!(
        ![plan, done, old.ok("nodes"), redis.cli(&["HGETALL", "snowmint:default"])]
            .concat()
            .contains(SECRET)
    );
}

#[test]
fn a_copy_that_a_dump_made_warns_and_can_be_moved_to() {
    let postgres = Postgres::start();
    let (old, copy) = (Place::new(postgres.url()), Place::new(postgres.url() + "?dbname=copy"));
    let mut before =
        Job { term: Some(Duration::from_secs(8)), ..Job::new(old.url.clone(), 64) }.start();
    old.ok("reserve --nodes 60..64 --for billing --yes");
    let dump = run(postgres.client("pg_dump", "postgres").arg("--inserts"));
    let dump = String::from_iter(dump.split_inclusive('\n').filter(|line| !line.starts_with('\\')));
    for database in ["copy", "stray"] {
        postgres.psql(&format!("CREATE DATABASE {database}"));
        postgres.psql_in(database, &dump);
    }

    let mut stray =
        Place::new(postgres.url() + "?dbname=stray").command("serve --listen 127.0.0.1:0");
    let log = tempfile::NamedTempFile::new().unwrap();
    let mut service = stray.stdout(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
    wait_until("it warns", || {
        std::fs::read_to_string(&log).unwrap().contains("restored, promoted or copied")
    });
    service.kill().unwrap();
    service.wait().unwrap();

    let line = format!("move --to {} --yes", copy.url);
    wait_until("the copied lease ends", || copy.counts()[0] == 0);
    old.refuses(&line, "Node 0 is still held by");
    let mut after = start(&copy);
    assert_eq!((before.node(), after.node()), (0, 1));
    before.finish();
    old.ok(&line);
    after.finish();
    assert!(copy.first_time(0) > before.time());
    assert_eq!(
        (copy.counts(), &copy.nodes()["reservations"][0]["reason"]),
        ([0, 60, 4], &"billing".into())
    );
}

#[test]
fn a_namespace_moves_to_kubernetes_and_back_with_its_reservations() {
    let (directory, kubernetes) = (tempfile::tempdir().unwrap(), Kubernetes::start());
    let (first, second) = (Place::directory(directory.path()), Place::new(kubernetes.url()));
    first.ok("reserve --nodes 0..4 --for billing --yes");
    for (old, new) in [(&first, &second), (&second, &first)] {
        let (last, line) = (old.first_time(4), format!("move --to {}", new.url));
        old.ok(&format!("{line} --nodes 2..32 --yes"));
        assert_eq!([old.counts(), new.counts()], [[0, 32, 32], [0, 28, 36]]);
        old.ok(&format!("{line} --yes"));
        assert!(old.ok(&line).contains("Nothing is left to move"));
        assert!(new.ok("nodes").ends_with("\n0..4      billing") && new.first_time(4) > last);
    }
}

#[test]
fn a_wrong_target_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let [old, new, third, busy] =
        ["old", "new", "third", "busy"].map(|name| Place::directory(&directory.path().join(name)));
    let to = |place: &Place| format!("move --to {} --yes", place.url);
    old.refuses(&to(&new), "no namespace");
    old.first_time(0);

    let other = Place { layout: Layout::TSID, ..Place::directory(&directory.path().join("other")) };
    other.first_time(0);
    old.refuses(&to(&other), &format!("has the layout {}", Layout::TSID));
    let _holder = busy.build(5..6).unwrap();
    old.refuses(&to(&busy), "node 5 has the holder");
    let alias = Place::directory(&directory.path().join("alias"));
    std::os::unix::fs::symlink(&old.url, &alias.url).unwrap();
    old.refuses(&to(&alias), "are one store");
    old.refuses(&to(&old), "are one store");
    assert_eq!([old.counts(), busy.counts()], [[0, 64, 0], [1, 63, 0]]);

    old.ok(&(to(&new) + " --nodes 0..8"));
    old.refuses(&to(&third), &format!("node 0 was moved to the directory {}", new.url));
    assert!(old.refuses("unreserve --nodes 0..8", "add --yes").contains("part of a move"));
}
