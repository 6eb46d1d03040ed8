//! The schemas agree with what serde writes.

#![cfg(feature = "schemars")]

use proptest::{prelude::*, string::string_regex, test_runner::TestRunner};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use snowmint::{
    Id, Layout,
    serde::{AsBase32, AsNumber, AsString},
};

snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }

fn schema<T: JsonSchema>() -> Value {
    SchemaGenerator::default().subschema_for::<T>().to_value()
}

/// Strings that the schema's pattern allows.
fn allowed_by<T: JsonSchema>() -> impl Strategy<Value = String> {
    string_regex(schema::<T>()["pattern"].as_str().unwrap().trim_matches(['^', '$'])).unwrap()
}

#[test]
fn each_schema_has_the_type_that_is_written() {
    for string in [schema::<Id>(), schema::<OrderId>(), schema::<AsString>(), schema::<AsBase32>()]
    {
        assert_eq!(string["type"], "string");
    }
    assert_eq!(schema::<Option<OrderId>>()["type"], json!(["string", "null"]));

    let number = schema::<AsNumber>();
    assert_eq!(number["type"], "integer");
    let read = |bound| AsNumber::deserialize::<Id, _>(&number[bound]).unwrap();
    assert_eq!((read("minimum"), read("maximum")), (Id::default(), Id::MAX));
}

#[test]
fn what_a_pattern_allows_is_read() {
    let texts = (allowed_by::<Id>(), allowed_by::<AsBase32>());
    let outcome = TestRunner::default().run(&texts, |(decimal, base32)| {
        // A pattern cannot say where in the 19-digit numbers the IDs end.
        prop_assert_eq!(decimal.parse::<Id>().is_ok(), decimal.parse::<i64>().is_ok());
        prop_assert!(AsBase32::deserialize::<Id, _>(json!(base32)).is_ok());
        Ok(())
    });
    outcome.unwrap();
}
