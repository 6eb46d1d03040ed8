//! The records are kept for good, so those that a release's command wrote still open.

#[path = "../samples/mod.rs"]
mod by_release;

use snowmint::{Generator, Layout, store::StoreErrorKind::LayoutMismatch};

use crate::{assert_refused, on_key_value::OnKeyValue};

const NAMESPACE: &str = "Orders";

/// Returns the marks of the sample's nodes.
fn load_sample(server: &OnKeyValue) -> [u64; 2] {
    match server {
        OnKeyValue::MySql(mysql) => {
            mysql.sql(concat!("USE ids;\n", include_str!("samples/mysql-1.sql")));
            [1_798_354_230_488, 1_798_354_260_517]
        }
        OnKeyValue::Kubernetes(kubernetes) => {
            kubernetes.apply(include_str!("samples/kubernetes-1.yaml"));
            [1_798_354_235_690, 1_798_354_265_725]
        }
    }
}

pub fn a_stored_sample_of_format_1_opens(server: &OnKeyValue) {
    the_sample_of_0_1_1_opens(server);
    server.wipe();
    the_sample_of_0_2_0_opens(server);
}

fn the_sample_of_0_2_0_opens(server: &OnKeyValue) {
    let listings = match server {
        OnKeyValue::MySql(mysql) => {
            mysql.sql(concat!("USE ids;\n", include_str!("../samples/0.2.0/mysql.sql")));
            include_str!("../samples/0.2.0/mysql.jsonl")
        }
        OnKeyValue::Kubernetes(kubernetes) => {
            kubernetes.apply(include_str!("../samples/0.2.0/kubernetes.yaml"));
            include_str!("../samples/0.2.0/kubernetes.jsonl")
        }
    };
    by_release::assert_opens_whole(server.store(), listings);
}

/// In it, the holder of node 0 closed, and the holder of node 1 was killed.
fn the_sample_of_0_1_1_opens(server: &OnKeyValue) {
    let (marks, store) = (load_sample(server), server.store());
    assert_eq!(store.namespaces().unwrap(), [NAMESPACE]);
    let records = store.list(NAMESPACE).unwrap();
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| (it.node(), it.mark_unix_ms(), it.holder()))),
        [(0, marks[0], None), (1, marks[1], None)]
    );

    let builder = |layout| Generator::builder(layout).store(store.clone()).namespace(NAMESPACE);
    assert_refused(builder(Layout::TWITTER).node(0).build(), LayoutMismatch, "epoch=2026-01-01");
    for (node, mark) in (0..).zip(marks) {
        // A holder that mints nothing lowers the mark to its floor, which must be the sample's mark
        // at least.
        builder(Layout::CLASSIC).node(node).build().unwrap().close().unwrap();
        assert!(store.list(NAMESPACE).unwrap()[node as usize].mark_unix_ms() >= mark);
    }
}
