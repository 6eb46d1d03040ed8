//! Takes the requests for grants to the store, one at a time.
//!
//! They have a thread and a connection of their own, and a short queue. So a flood of them costs the
//! store no more than one busy client, and holds up no other route.

use std::{fmt::Display, io, sync::Arc, thread, time::Duration};

use serde_json::{Value, json};
use snowmint::{
    grants::{Asked, ClientGrant, ClientLeases, Request},
    store::StoreError,
};
use tokio::{
    sync::{mpsc, oneshot},
    time,
};

use super::{limits, refusal::Refusal, request::GrantQuery};

type Job = (Request, oneshot::Sender<Result<ClientGrant, StoreError>>);

pub struct Grants {
    granter: Arc<ClientLeases>,
    queue: mpsc::Sender<Job>,
}

impl Grants {
    pub fn start(granter: ClientLeases) -> io::Result<Self> {
        let (queue, mut jobs) = mpsc::channel::<Job>(limits::GRANT_QUEUE);
        let grants = Self { granter: Arc::new(granter), queue };
        let granter = grants.granter.clone();
        thread::Builder::new().name("snowmint-grants".into()).spawn(move || {
            let mut grant = granter.connect();
            while let Some((wish, answer)) = jobs.blocking_recv() {
                // A grant that nobody waits for would only use up ticks.
                if !answer.is_closed() {
                    let _ = answer.send(grant.renew(&wish));
                }
            }
        })?;
        Ok(grants)
    }

    pub async fn ask(&self, query: GrantQuery) -> Result<Value, Refusal> {
        let checked = self.granter.check(Asked {
            now: query.now,
            receipt: query.receipt.as_deref(),
            name: None,
            attempts: None,
        });
        let wish = checked.map_err(Refusal::BadRequest)?;
        // Clients that are starting, perhaps in a crash loop, must leave room for those that run.
        let waiting = self.queue.max_capacity() - self.queue.capacity();
        let has_room = wish.holds_lease() || waiting < limits::GRANT_QUEUE_FOR_NEW_CLIENTS;
        let (answer, answered) = oneshot::channel();
        if !has_room || self.queue.try_send((wish, answer)).is_err() {
            return Err(unavailable("too many clients are waiting for grants; retry"));
        }
        match time::timeout(limits::GRANT_WAIT, answered).await {
            Ok(Ok(granted)) => granted.map(to_json).map_err(unavailable),
            _ => Err(unavailable(format_args!(
                "the store gave no grant within {:?}",
                limits::GRANT_WAIT
            ))),
        }
    }
}

fn unavailable(cause: impl Display) -> Refusal {
    Refusal::Unavailable { cause: cause.to_string(), retry_in: Duration::ZERO }
}

/// Nodes and ticks are strings, because their fields can have more bits than JavaScript's numbers.
fn to_json(grant: ClientGrant) -> Value {
    json!({
        "node": grant.node.to_string(),
        "node_bits": grant.node_bits.to_string(),
        "floor": grant.floor.to_string(),
        "ceiling": grant.ceiling.to_string(),
        "epoch_ms": grant.epoch_ms,
        "tick_ms": grant.tick_ms,
        "time_shift": grant.time_shift,
        "sequence_shift": grant.sequence_shift,
        "sequence_bits": grant.sequence_bits,
        "receipt": grant.receipt,
    })
}
