//! `Health` through the real Prometheus exporter, and as JSON.

#[allow(dead_code, reason = "only a part is used here")]
#[path = "../../../tests/support/checks.rs"]
mod checks;

use std::{collections::BTreeMap, time::Duration};

use checks::wait_until;
use metrics_exporter_prometheus::PrometheusBuilder;
use serde_json::json;
use snowmint::{Config, Generator, Layout, clock::ManualClock};

/// The samples that a scrape shows after `record`.
fn scrape(record: impl FnOnce()) -> BTreeMap<String, f64> {
    let recorder = PrometheusBuilder::new().with_recommended_naming(true).build_recorder();
    metrics::with_local_recorder(&recorder, record);
    let text = recorder.handle().render();
    let lines = text.lines().filter(|line| line.starts_with("snowmint"));
    let samples = lines.map(|line| line.rsplit_once(' ').unwrap());
    samples.map(|(name, value)| (name.into(), value.parse().unwrap())).collect()
}

#[test]
fn metrics_and_json_show_a_rollback_and_full_ticks() {
    let layout: Layout = "time=20,node=4,sequence=1,epoch=1970-01-01".parse().unwrap();
    let clock = ManualClock::at_unix_ms(48_000);
    let builder = Generator::builder(layout).node(7).clock(clock.clone()).isolated();
    let ids = builder.max_wait(Duration::ZERO).build().unwrap();
    for unix_ms in [49_000, 50_000] {
        clock.set_unix_ms(unix_ms);
        assert_eq!(std::iter::from_fn(|| ids.try_next_id().ok()).count(), 2);
    }
    clock.set_unix_ms(50_076);
    ids.try_next_id().unwrap();
    clock.set_unix_ms(48_576);
    ids.try_next_id().unwrap();

    let expected = [
        ("snowmint_expires_in_seconds", 1000.0),
        ("snowmint_full_ticks_total", 2.0),
        ("snowmint_lead_seconds", 1.5),
        ("snowmint_node", 7.0),
        ("snowmint_ready", 1.0),
        ("snowmint_rollbacks_total", 1.0),
    ];
    // Recording again must not add to the counters.
    let samples = scrape(|| (0..2).for_each(|_| ids.health().record_metrics()));
    assert_eq!(samples, expected.map(|(name, value)| (name.into(), value)).into());
    let expected = json!({
        "ready": true, "reason": null, "node": 7, "lead_ms": 1500, "rollbacks": 1, "full_ticks": 2,
        "expires_in_ms": 1_000_000, "grant_left_ms": null, "store_error": null, "lost_nodes": 0,
    });
    assert_eq!(json!(ids.health()), expected);
}

#[test]
fn labels_tell_generators_apart_and_a_store_adds_its_metrics() {
    let directory = tempfile::tempdir().unwrap();
    let config = Config::new().with_store(directory.path()).set("term", "1h").unwrap();
    let [open, closed] = [(); 2].map(|()| config.build().unwrap());
    closed.close().unwrap();
    wait_until("it has its full term", || {
        open.health().grant_left() > Some(Duration::from_secs(60))
    });
    let samples = scrape(|| {
        open.health().record_metrics_with(&[("pool", "open")]);
        closed.health().record_metrics_with(&[("pool", "closed")]);
    });
    let sample = |name, pool| samples[&format!("snowmint_{name}{{pool=\"{pool}\"}}")];
    assert_eq!([sample("ready", "open"), sample("ready", "closed")], [1.0, 0.0]);
    assert!((3000.0..3601.0).contains(&sample("grant_left_seconds", "open")));
    assert_eq!([sample("store_failing", "open"), sample("lost_nodes_total", "open")], [0.0, 0.0]);
    assert!(json!(closed.health())["reason"].as_str().unwrap().contains("closed"));
}
