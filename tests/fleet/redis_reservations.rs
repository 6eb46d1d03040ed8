//! A restart makes Redis forget its reservations. Nobody mints on those nodes afterwards.

use std::{ops::Range, time::Duration};

use snowmint::{
    BuildError, Config, Generator,
    clock::{Clock, SystemClock},
    grants::{Asked, ClientGrant, ClientLeases, Connection},
    store::{self, DirStore, Store, StoreErrorKind},
};

use crate::{
    assert_refused,
    servers::Redis,
    shared::{self, Shared},
    wait_until,
    worker::{Job, finish_with_no_duplicates, layout},
};

fn build(url: &str, nodes: Range<u64>) -> Result<Generator, BuildError> {
    shared::builder(url, layout())?.nodes(nodes).build()
}

/// The service's side of its clients' leases. Its own generator takes a node.
fn service(url: &str, nodes: &str) -> ClientLeases {
    let config = Config::new().with_layout(layout()).with_store(url).set("nodes", nodes).unwrap();
    ClientLeases::new(&config, config.clone().build().unwrap()).unwrap().unwrap()
}

/// Asks until there is a grant, since for a moment after a loss there are no ticks to give.
fn ask(service: &ClientLeases, to: &mut Connection<'_>, last: Option<&ClientGrant>) -> ClientGrant {
    let mut grant = None;
    wait_until("the client has a grant", || {
        let (now, receipt) = (SystemClock::new().unix_ms(), last.map(|it| &*it.receipt));
        let request = service.check(Asked { now, receipt, name: None, attempts: None }).unwrap();
        grant = to.renew(&request).ok();
        grant.is_some()
    });
    grant.unwrap()
}

fn restart(redis: &mut Shared) {
    redis.server().restart_with(&[]);
    // A running holder may have claimed again already.
    assert!(redis.list().iter().all(|node| node.reservation().is_none()), "nothing was forgotten");
}

#[test]
fn half_a_pool_moves_to_redis_and_stays_apart_from_the_other_half() {
    let (directory, mut redis) = (tempfile::tempdir().unwrap(), Shared::Redis(Redis::start()));
    let (old, url) = (DirStore::new(directory.path()), redis.url());
    let stays = Generator::builder(layout()).nodes(..).store(old.clone()).build().unwrap();
    old.plan_move("default", &store::open(&url).unwrap(), 32..64).unwrap().apply().unwrap();
    for nodes in [0..64, 31..64] {
        assert_refused(build(&url, nodes), StoreErrorKind::Config, "SNOWMINT_NODES=32..64");
    }

    let (running, service) = (build(&url, 32..64).unwrap(), service(&url, "32..64"));
    let mut connection = service.connect();
    let before = ask(&service, &mut connection, None);
    restart(&mut redis);
    let newcomer = ask(&service, &mut connection, None);
    let after = ask(&service, &mut connection, Some(&before));
    wait_until("the holder has claimed again", || {
        running.health().lost_nodes() > 0 && running.try_next_id().is_ok()
    });
    let nodes = [newcomer.node, after.node, running.health().node()];
    assert!(nodes.iter().all(|node| *node >= 32), "{nodes:?}");
    assert_eq!(stays.health().node(), 0);
}

/// Their ranges cover the whole pool, since nothing was reserved when they started.
#[test]
fn a_running_holder_and_a_running_client_keep_off_the_nodes_that_they_saw_reserved() {
    let mut redis = Shared::Redis(Redis::start());
    redis.establish("default", layout());
    let url = redis.url();
    let lowest = [(); 2].map(|()| build(&url, 0..2).unwrap());
    let holder = Job { term: Some(Duration::from_secs(6)), ..Job::new(url.clone(), 64) }.start();
    let service = service(&url, "0..64");
    let mut connection = service.connect();
    let client = ask(&service, &mut connection, None);
    assert_eq!([holder.node(), client.node], [2, 4]);

    lowest.iter().for_each(|ids| ids.close().unwrap());
    let store = store::open(&url).unwrap();
    store.plan_reserve("default", layout(), 0..2, "an old writer").unwrap().apply().unwrap();
    let client = ask(&service, &mut connection, Some(&client));
    // The second renewal shows that the holder has read the answer to the first.
    for _ in 0..2 {
        let mark = redis.list()[2].mark_unix_ms();
        wait_until("the holder has renewed", || redis.list()[2].mark_unix_ms() > mark);
    }

    // Others take their nodes first, so that both must choose again, and 0 and 1 are the lowest.
    holder.signal(libc::SIGSTOP);
    restart(&mut redis);
    let _others = [2..3, 4..5].map(|nodes| build(&url, nodes).unwrap());
    let node = ask(&service, &mut connection, Some(&client)).node;
    assert!(node == 3 || node > 4, "the client took node {node}");
    holder.signal(libc::SIGCONT);
    wait_until("the holder has another node", || holder.node() != 2);
    assert!(holder.node() > 2, "it took node {}", holder.node());
    finish_with_no_duplicates([holder]);
}

#[test]
fn a_service_that_no_client_has_called_keeps_them_off_the_nodes_that_it_saw_reserved() {
    let mut redis = Shared::Redis(Redis::start());
    redis.establish("default", layout());
    let url = redis.url();
    let lowest = build(&url, 0..1).unwrap();
    let service = service(&url, "0..64");
    lowest.close().unwrap();
    let store = store::open(&url).unwrap();
    store.plan_reserve("default", layout(), 0..1, "an old writer").unwrap().apply().unwrap();
    // The second renewal shows that the service has read the answer to the first.
    for _ in 0..2 {
        let mark = redis.list()[1].mark_unix_ms();
        wait_until("the service has renewed", || redis.list()[1].mark_unix_ms() > mark);
    }

    restart(&mut redis);
    assert_ne!(ask(&service, &mut service.connect(), None).node, 0);
}
