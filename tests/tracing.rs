//! Lost nodes and failed renewals are reported as warnings.

#![cfg(all(unix, feature = "tracing"))]

use std::{
    fmt::Debug,
    fs,
    sync::mpsc::{self, Sender},
    time::Duration,
};

use snowmint::{Generator, Layout, store::DirStore};
use tracing::{Event, Level, Metadata, Subscriber, field::Field, span};

/// Sends each warning's fields as one line.
struct Warnings(Sender<String>);

impl Subscriber for Warnings {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        *metadata.level() == Level::WARN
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
fn a_lost_node_and_a_failed_renewal_are_warned_of() {
    let (sender, warnings) = mpsc::channel();
    tracing::subscriber::set_global_default(Warnings(sender)).unwrap();
    let directory = tempfile::tempdir().unwrap();
    let store = DirStore::new(directory.path());
    let _ids = Generator::builder(Layout::CLASSIC).node(7).store(store).build().unwrap();

    let namespace = directory.path().join("ns-default");
    fs::write(namespace.join("namespace"), "").unwrap();
    fs::remove_file(namespace.join("node-7")).unwrap();
    let next = || warnings.recv_timeout(Duration::from_secs(30)).unwrap();
    assert_eq!(next(), "message=lost the node; claiming another node=7 namespace=\"default\" ");
    assert!(next().contains("is damaged"));
}
