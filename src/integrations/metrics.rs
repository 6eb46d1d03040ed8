//! Exports a [`Health`] through the `metrics` crate.

use std::time::Duration;

use metrics::{IntoLabels, Label, Unit, counter, describe_counter, describe_gauge, gauge};

use crate::Health;

impl Health {
    /// Gives this snapshot to the `metrics` crate's recorder, as metrics whose names start with
    /// `snowmint_`. Call it before each scrape, or every few seconds. `docs/operations.md` has them.
    ///
    /// ```
    /// # let ids = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// ids.health().record_metrics();
    /// # Ok::<(), snowmint::BuildError>(())
    /// ```
    pub fn record_metrics(&self) {
        self.record_metrics_with(Vec::<Label>::new());
    }

    /// As [`record_metrics`](Self::record_metrics), with labels that tell one of a process's
    /// generators from the others.
    ///
    /// ```
    /// # let orders = snowmint::Generator::new(snowmint::Layout::CLASSIC, 7)?;
    /// orders.health().record_metrics_with(&[("generator", "orders")]);
    /// # Ok::<(), snowmint::BuildError>(())
    /// ```
    pub fn record_metrics_with(&self, labels: impl IntoLabels) {
        let labels = labels.into_labels();
        let level = |name: &'static str, help: &'static str, value: f64| {
            describe_gauge!(name, help);
            gauge!(name, labels.iter()).set(value);
        };
        let time = |name: &'static str, help: &'static str, value: Duration| {
            describe_gauge!(name, Unit::Seconds, help);
            gauge!(name, labels.iter()).set(value);
        };
        let total = |name: &'static str, help: &'static str, value: u64| {
            describe_counter!(name, help);
            counter!(name, labels.iter()).absolute(value);
        };

        level("snowmint_ready", "1 if IDs can be minted, or else 0", self.is_ready().into());
        level("snowmint_node", "The node that IDs are minted on", self.node() as f64);
        time("snowmint_lead_seconds", "How far the IDs' time is ahead of the clock", self.lead());
        time("snowmint_expires_in_seconds", "Time until the layout runs out", self.expires_in());
        total("snowmint_rollbacks_total", "Times the clock stepped back", self.rollbacks());
        total("snowmint_full_ticks_total", "Ticks that ran out of IDs", self.full_ticks());
        // Without a store these are left out, so that an alert on a short grant stays quiet.
        if let Some(left) = self.grant_left() {
            let failing = self.store_error().is_some();
            time("snowmint_grant_left_seconds", "How long minting can outlast the store", left);
            level("snowmint_store_failing", "1 if the grant is not being extended", failing.into());
            total("snowmint_lost_nodes_total", "Times the node was lost", self.lost_nodes());
        }
    }
}
