//! What a release's command wrote, in a folder for each release. Every later release must read
//! those files, so never edit them. The script `fill` says what is in each store.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use serde_json::Value;
use snowmint::{
    Generator, Layout,
    store::{NodeRecord, Store},
};

const NAMESPACE: &str = "Orders";
const BILLING: &str = "the old billing service";

/// Checks a store that has been loaded with a sample. `listings` is what `fill` printed for it.
pub fn assert_opens_whole(store: Arc<dyn Store>, listings: &str) {
    let listings = Vec::from_iter(listings.lines().map(|line| line.parse::<Value>().unwrap()));
    let marks = Vec::from_iter(listings.iter().flat_map(marks_in));
    let move_reason = listings[1]["reservations"][1]["reason"].as_str().unwrap();
    let record = |node| -> NodeRecord {
        store.list(NAMESPACE).unwrap().into_iter().find(|it| it.node() == node).unwrap()
    };
    let claim = |node| {
        let builder = Generator::builder(Layout::CLASSIC).store(store.clone()).namespace(NAMESPACE);
        builder.node(node).claim_timeout(Duration::from_secs(3)).build()
    };

    assert_eq!(store.namespaces().unwrap(), [NAMESPACE]);
    assert_eq!(store.layout_of(NAMESPACE).unwrap(), Some(Layout::CLASSIC));
    let records = store.list(NAMESPACE).unwrap();
    assert_eq!(
        Vec::from_iter(records.iter().map(|it| (it.node(), it.holder(), it.reservation()))),
        [
            (0, None, None),
            (1, None, None),
            (2, None, None),
            (4, None, Some(BILLING)),
            (5, None, Some(BILLING)),
            (6, None, None),
            (8, None, Some(move_reason)),
        ]
    );
    for &(node, mark) in &marks {
        assert_eq!(record(node).mark_unix_ms(), mark, "node {node}");
    }

    for node in [4, 8] {
        let refusal = claim(node).unwrap_err().to_string();
        assert!(refusal.contains("reserved") || refusal.contains("moved"), "{refusal}");
    }
    store.plan_unreserve(NAMESPACE, 4..5).unwrap().apply().unwrap();
    for (node, mark) in marks {
        // A holder that mints nothing lowers the mark to its floor, which must be the sample's mark
        // at least.
        claim(node).unwrap().close().unwrap();
        assert!(record(node).mark_unix_ms() >= mark, "node {node}");
    }
    assert_eq!(record(5).reservation(), Some(BILLING));
}

/// Each node of one output of `nodes --json`, with its mark in Unix milliseconds.
fn marks_in(listing: &Value) -> impl Iterator<Item = (u64, u64)> {
    listing["nodes"].as_array().unwrap().iter().map(|row| {
        let mark: Timestamp = row["mark"].as_str().unwrap().parse().unwrap();
        (row["node"].as_u64().unwrap(), mark.as_millisecond() as u64)
    })
}
