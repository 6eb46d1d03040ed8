//! Writes a [`Health`].

use serde::ser::{Serialize, SerializeStruct, Serializer};

use crate::{Health, layout::millis};

/// A struct with a field for each method: `ready`, `reason`, `node`, `lead_ms`, `rollbacks`,
/// `full_ticks` and `expires_in_ms`, and with `std` also `grant_left_ms`, `store_error` and
/// `lost_nodes`. Later releases may add fields.
impl Serialize for Health {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let count = if cfg!(feature = "std") { 10 } else { 7 };
        let mut fields = serializer.serialize_struct("Health", count)?;
        fields.serialize_field("ready", &self.is_ready())?;
        fields.serialize_field("reason", &self.reason())?;
        fields.serialize_field("node", &self.node())?;
        fields.serialize_field("lead_ms", &millis(self.lead()))?;
        fields.serialize_field("rollbacks", &self.rollbacks())?;
        fields.serialize_field("full_ticks", &self.full_ticks())?;
        fields.serialize_field("expires_in_ms", &millis(self.expires_in()))?;
        #[cfg(feature = "std")]
        {
            fields.serialize_field("grant_left_ms", &self.grant_left().map(millis))?;
            fields.serialize_field("store_error", &self.store_error().map(ToString::to_string))?;
            fields.serialize_field("lost_nodes", &self.lost_nodes())?;
        }
        fields.end()
    }
}
