//! Takes clients' requests for grants to the store.
//!
//! Clients that hold a lease and clients that need one wait in separate lanes, each with its own
//! share of the threads. So neither kind can starve the other, and a flood of either holds up no
//! other route.

mod lane;
mod query;
mod repeats;
mod tally;
mod workers;

use std::time::Duration;

use axum::http::{HeaderMap, Uri};
use serde_json::{Value, json};
use snowmint::{
    grants::{Asked, ClientGrant, ClientLeases, Connection, Request},
    store::StoreError,
};
use tokio::time;

use self::{lane::Lane, query::Query, repeats::Repeats, tally::Denial, workers::Workers};
use super::{limits, refusal::Refusal};

pub struct Grants {
    workers: Workers,
    holders: Lane,
    newcomers: Lane,
    repeats: Repeats,
}

impl Grants {
    pub fn new(leases: ClientLeases) -> Self {
        tally::start();
        Self {
            workers: Workers::new(leases),
            holders: Lane::new("holders", limits::HOLDERS),
            newcomers: Lane::new("newcomers", limits::NEWCOMERS),
            repeats: Repeats::default(),
        }
    }

    pub async fn renew(&self, uri: &Uri, headers: &HeaderMap) -> Result<Value, Refusal> {
        let query = query::renewal(uri, headers).map_err(Denial::BadRequest)?;
        let request = self.check(&query)?;
        let receipt = query.receipt.as_deref();
        receipt.map(|receipt| self.repeats.admit(receipt)).transpose()?;
        let lane = if request.holds_lease() { &self.holders } else { &self.newcomers };
        let granted = self.call(lane, move |connection| connection.renew(&request)).await;
        // In an outage, a client must be able to send its receipt for as long as it takes.
        if let (Err(_), Some(receipt)) = (&granted, receipt) {
            self.repeats.refund(receipt);
        }
        let grant = granted?;
        tally::grant(lane.name);
        Ok(to_json(grant))
    }

    pub async fn release(&self, uri: &Uri, headers: &HeaderMap) -> Result<(), Refusal> {
        let (query, last) = query::release(uri, headers).map_err(Denial::BadRequest)?;
        let request = self.check(&query)?;
        Ok(self.call(&self.holders, move |connection| connection.release(&request, last)).await?)
    }

    /// Whether the store answers, and yet renewals pile up.
    ///
    /// An outage does not count: it would take every copy away from `/id`, which can outlast it. Nor
    /// does a crowd of newcomers, or one program's crash loop could cut off the clients that run.
    pub fn is_behind(&self) -> bool {
        self.holders.is_behind()
    }

    /// How long the oldest request that waits for a thread has waited.
    pub fn longest_wait(&self) -> Duration {
        self.holders.backlog().wait.max(self.newcomers.backlog().wait)
    }

    pub fn record_metrics(&self) {
        for lane in [&self.holders, &self.newcomers] {
            tally::lane(lane.name, lane.backlog());
        }
    }

    fn check(&self, query: &Query) -> Result<Request, Denial> {
        let asked = Asked {
            now: query.now,
            receipt: query.receipt.as_deref(),
            name: query.name.as_deref(),
            attempts: query.attempts.as_deref(),
        };
        self.workers.leases().check(asked).map_err(Denial::BadRequest)
    }

    /// A request that runs out of time in its lane never reaches the store.
    async fn call<T: Send + 'static>(
        &self,
        lane: &Lane,
        call: impl FnOnce(&mut Connection<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Denial> {
        let in_turn = async { self.workers.run(lane.turn().await?, call).await };
        let outcome = time::timeout(limits::GRANT_WAIT, in_turn).await;
        outcome.unwrap_or(Err(Denial::Timeout))
    }
}

/// Nodes and ticks are strings, because their fields can have more bits than JavaScript's numbers.
fn to_json(grant: ClientGrant) -> Value {
    json!({
        "node": grant.node.to_string(),
        "node_bits": grant.node_bits.to_string(),
        "node_mask": grant.node_mask.to_string(),
        "floor": grant.floor.to_string(),
        "ceiling": grant.ceiling.to_string(),
        "epoch_ms": grant.epoch_ms,
        "tick_ms": grant.tick_ms,
        "time_shift": grant.time_shift,
        "time_bits": grant.time_bits,
        "sequence_shift": grant.sequence_shift,
        "sequence_bits": grant.sequence_bits,
        "spread": grant.spread,
        "renew_ms": grant.renew_ms,
        "receipt": grant.receipt,
    })
}
