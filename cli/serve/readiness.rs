//! What `/ready` says.

use serde_json::{Value, json};
use snowmint::Health;

pub struct Readiness {
    health: Health,
}

impl Readiness {
    pub fn new(health: Health) -> Self {
        Self { health }
    }

    pub fn is_ready(&self) -> bool {
        self.fault().is_none()
    }

    /// For a caller without the token. A reason can name the store's host.
    pub fn in_brief(&self) -> Value {
        json!({ "ready": self.is_ready(), "kind": self.fault() })
    }

    pub fn in_full(&self) -> Value {
        let mut all = json!(self.health);
        all["kind"] = self.fault().into();
        all
    }

    fn fault(&self) -> Option<&'static str> {
        let health = &self.health;
        if health.is_ready() {
            None
        } else if health.expires_in().is_zero() {
            Some("expired")
        } else if health.grant_left().is_some_and(|left| left.is_zero()) {
            Some("store")
        } else {
            Some("clock")
        }
    }
}
