//! What every store does with a [`Relabel`].

use std::time::Duration;

use super::{Pool, Setting};
use crate::{
    layout::{Layout, Node},
    store::protocol::{Backend, Relabel},
};

/// It has all that could end a text in SQL, in Lua or in a record.
const REASON: &str = "Zoë's \"old\" one; -- %s \\ holder=1";

fn relabel(pool: &Pool<'_>, node: u64, from: Option<&str>, to: Option<&str>, mark: i64) {
    let [from, to] = [from, to].map(|reason| reason.map(String::from));
    let step = Relabel { node: Node(node), from, to, mark: pool.tick(mark) };
    pool.store.relabel(&pool.scope.namespace, &pool.scope.layout, &[step]).unwrap();
}

pub(super) fn a_reserved_node_is_not_granted_and_keeps_its_mark(pool: &Pool<'_>) {
    pool.use_up_to(0, 500);
    for node in 0..2 {
        relabel(pool, node, None, Some(REASON), 100);
    }
    assert_eq!(pool.holder().claim(0..2, 900), None);
    assert_eq!(pool.holder().claim(0..3, 900).map(|grant| grant.node), Some(Node(2)));

    relabel(pool, 1, Some(REASON), Some("another"), 300);
    assert_eq!(pool.holder().claim(0..2, 900), None);
    relabel(pool, 0, Some(REASON), None, 200);
    relabel(pool, 1, Some("another"), None, 200);
    assert_eq!([0, 1].map(|node| pool.mark_of(node)), [500, 300].map(|mark| pool.tick(mark)));
}

pub(super) fn a_step_needs_a_free_node_with_the_expected_reason(pool: &Pool<'_>) {
    let mut holder = pool.holder();
    holder.claim(0..1, 100).unwrap();
    relabel(pool, 0, None, Some(REASON), 900);
    assert_eq!(holder.extend(0, 200).map(|grant| grant.ceiling), Some(pool.tick(200)));
    holder.release(0, pool.tick(200));

    relabel(pool, 0, Some(REASON), Some("another"), 900);
    assert_eq!(pool.mark_of(0), pool.tick(200));
    relabel(pool, 0, None, Some(REASON), 0);
    for from in [None, Some("another")] {
        relabel(pool, 0, from, None, 0);
        assert_eq!(pool.holder().claim(0..1, 900), None);
    }
}

pub(super) fn an_expired_owner_loses_a_node_that_is_reserved(
    store: &dyn Backend,
    setting: &dyn Setting,
) {
    let term = Duration::from_secs(2);
    let pool = Pool::new(store, setting, "reserved late", Layout::CLASSIC, term);
    let mut paused = pool.holder();
    paused.claim(0..1, 500).unwrap();
    setting.wait(term + Duration::from_millis(10));
    relabel(&pool, 0, None, Some(REASON), 0);

    let found = paused.session.extend(Node(0), paused.token, paused.ask(900)).unwrap().unwrap_err();
    assert!(found.is_above(pool.tick(500)), "it would take {found:?} for a loss");
    assert!(!found.is_above(pool.tick(501)), "it would miss a loss in {found:?}");
    paused.release(0, pool.tick(0));
    relabel(&pool, 0, Some(REASON), None, 0);
    assert_eq!(pool.mark_of(0), pool.tick(500));
}
