//! The `bson` crate, which is a binary format in one place and a readable one in another.

use bson::{Bson, doc};
use serde::{Deserialize, Serialize};

use crate::OrderId;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Order {
    #[serde(with = "snowmint::serde::AsNumber")]
    id: OrderId,
}

#[test]
fn with_the_adapter_a_filter_matches_what_was_inserted() {
    let order = Order { id: OrderId::MAX };
    let bytes = bson::serialize_to_vec(&order).unwrap();
    let inserted = bson::Document::from_reader(&bytes[..]).unwrap();
    assert_eq!(inserted["id"], Bson::Int64(i64::MAX));
    assert_eq!(bson::serialize_to_document(&order).unwrap(), inserted);
    assert_eq!(doc! { "id": i64::from(order.id) }, inserted);
    assert_eq!(bson::deserialize_from_slice::<Order>(&bytes).unwrap(), order);
    assert_eq!(bson::deserialize_from_document::<Order>(inserted).unwrap(), order);
}
