//! The causes for which a client is refused, and the metrics of grants.

use std::time::Duration;

use metrics::{Unit, counter, describe_counter, describe_gauge, gauge};
use snowmint::store::{StoreError, StoreErrorKind};

use crate::serve::{limits, refusal::Refusal};

const GRANTS: &str = "snowmint_grants_total";
const REFUSALS: &str = "snowmint_grant_refusals_total";
const QUEUE_LENGTH: &str = "snowmint_grant_queue_length";
const QUEUE_TIME: &str = "snowmint_grant_queue_seconds";

/// Every value of [`Denial::label`].
const CAUSES: [&str; 6] =
    ["bad_request", "repeated_receipt", "queue_full", "timeout", "pool_full", "store"];

/// It is counted when it becomes a [`Refusal`].
pub enum Denial {
    BadRequest(String),
    RepeatedReceipt,
    QueueFull,
    Timeout,
    NoThread,
    Store(StoreError),
}

/// The requests that wait in one lane.
pub struct Backlog {
    pub length: usize,
    /// That of the oldest, so far.
    pub wait: Duration,
}

impl Denial {
    fn label(&self) -> &'static str {
        match self {
            Self::BadRequest(_) => "bad_request",
            Self::RepeatedReceipt => "repeated_receipt",
            Self::QueueFull => "queue_full",
            Self::Timeout => "timeout",
            Self::Store(error) if error.kind() == StoreErrorKind::PoolFull => "pool_full",
            Self::Store(_) | Self::NoThread => "store",
        }
    }
}

impl From<Denial> for Refusal {
    fn from(denial: Denial) -> Self {
        counter!(REFUSALS, "cause" => denial.label()).increment(1);
        let cause = match denial {
            Denial::BadRequest(cause) => return Self::BadRequest(cause),
            // After a 400, a clone whose grant has ended asks with no receipt, and so need not wait.
            Denial::RepeatedReceipt => {
                return Self::BadRequest(format!(
                    "this receipt has been sent over {} times in {:?}; send that of the latest grant, or none",
                    limits::RECEIPT_USES,
                    limits::RECEIPT_PERIOD
                ));
            }
            Denial::QueueFull => "too many clients are waiting for grants; retry".into(),
            Denial::Timeout => format!("the store gave no answer within {:?}", limits::GRANT_WAIT),
            Denial::NoThread => "no thread could call the store; check the process's limits".into(),
            Denial::Store(error) => error.to_string(),
        };
        Self::Unavailable { cause, retry_in: Duration::ZERO }
    }
}

/// The counts start at zero, because an alert on a rise would miss a series that begins at one.
pub fn start() {
    describe_counter!(GRANTS, "Grants given to clients");
    describe_counter!(REFUSALS, "Requests to /grants that were refused");
    describe_gauge!(QUEUE_LENGTH, "Requests that wait for their turn at the store");
    describe_gauge!(QUEUE_TIME, Unit::Seconds, "How long the oldest of them has waited");
    for cause in CAUSES {
        counter!(REFUSALS, "cause" => cause).increment(0);
    }
}

pub fn grant(lane: &'static str) {
    counter!(GRANTS, "lane" => lane).increment(1);
}

pub fn lane(lane: &'static str, backlog: Backlog) {
    counter!(GRANTS, "lane" => lane).increment(0);
    gauge!(QUEUE_LENGTH, "lane" => lane).set(backlog.length as f64);
    gauge!(QUEUE_TIME, "lane" => lane).set(backlog.wait);
}
