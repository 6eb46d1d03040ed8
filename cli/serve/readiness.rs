//! What `/ready` says.

use std::time::Duration;

use serde_json::{Value, json};
use snowmint::Health;

use super::grants::Grants;

pub struct Readiness {
    health: Health,
    is_behind: bool,
    grant_wait: Duration,
}

impl Readiness {
    pub fn new(health: Health, grants: Option<&Grants>) -> Self {
        let grant_wait = grants.map(Grants::longest_wait).unwrap_or_default();
        Self { health, is_behind: grants.is_some_and(Grants::is_behind), grant_wait }
    }

    pub fn is_ready(&self) -> bool {
        self.fault().is_none()
    }

    /// For a caller without the token. A reason can name the store's host.
    pub fn in_brief(&self) -> Value {
        json!({ "ready": self.is_ready(), "kind": self.fault() })
    }

    pub fn in_full(&self) -> Value {
        const BEHIND: &str =
            "clients' renewals come faster than this copy can take them to the store; add a copy";
        let mut all = json!(self.health);
        all["ready"] = self.is_ready().into();
        all["kind"] = self.fault().into();
        all["reason"] = self.health.reason().or(self.is_behind.then(|| BEHIND.into())).into();
        all["grant_queue_ms"] = json!(self.grant_wait.as_millis());
        all
    }

    fn fault(&self) -> Option<&'static str> {
        let health = &self.health;
        if health.is_ready() {
            self.is_behind.then_some("behind")
        } else if health.expires_in().is_zero() {
            Some("expired")
        } else if health.grant_left().is_some_and(|left| left.is_zero()) {
            Some("store")
        } else {
            Some("clock")
        }
    }
}
