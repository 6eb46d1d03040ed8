//! The log has each change of state, with the node and the namespace, and not each retry.

#![cfg(all(unix, feature = "tracing"))]

use std::{
    fmt::Debug,
    fs,
    sync::mpsc::{self, Sender},
    time::Duration,
};

use snowmint::{Generator, Layout, store::DirStore};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

/// Sends each event's fields as one line.
struct Warnings(Sender<String>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        let mut line = String::new();
        event
            .record(&mut |field: &Field, value: &dyn Debug| line += &format!("{field}={value:?} "));
        let _ = self.0.send(line);
    }

    fn new_span(&self, _: &span::Attributes<'_>) -> span::Id {
        span::Id::from_u64(1)
    }

    fn record(&self, _: &span::Id, _: &span::Record<'_>) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}

#[test]
fn a_lost_node_and_an_outage_are_logged_once_each() {
    let (sender, warnings) = mpsc::channel();
    tracing::subscriber::set_global_default(Warnings(sender)).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let store = DirStore::new(directory.path());
    let ids = Generator::builder(Layout::CLASSIC).node(7).store(store).build().unwrap();

    let namespace = directory.path().join("ns-default");
    fs::write(namespace.join("namespace"), "").unwrap();
    fs::remove_file(namespace.join("node-7")).unwrap();
    let next = || warnings.recv_timeout(Duration::from_secs(30)).unwrap();
    let expect = |start: &str| {
        let line = next();
        assert!(line.starts_with(&format!("message={start}")), "{line}");
    };
    expect("claimed a node node=7 namespace=\"default\" from=20");
    expect(
        "lost the node; claiming another node=7 namespace=\"default\" cause=\"the store has lost",
    );
    let start = next();
    assert!(start.contains("is damaged") && start.contains("node=7 namespace="), "{start}");

    // By then over ten retries have failed.
    expect("still cannot renew the grant node=7");
    fs::remove_file(namespace.join("namespace")).unwrap();
    expect("claimed a node node=7");
    expect("renewing the grant again node=7");
    ids.close().unwrap();
    expect("released the node node=7 namespace=\"default\" last=20");
}
