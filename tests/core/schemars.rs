//! The schemas agree with what serde writes.

#![cfg(feature = "schemars")]

use proptest::{prelude::*, string::string_regex, test_runner::TestRunner};
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Value, json};
use snowmint::{
    Id, Layout,
    serde::{AsBase32, AsNumber, AsString},
};

snowmint::typed_id! {
    struct OrderId: Layout::CLASSIC;
    struct InvoiceId: Layout::CLASSIC, prefix = "inv";
}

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

#[test]
fn a_prefixed_pattern_allows_only_what_is_read_and_written() {
    assert_eq!(schema::<InvoiceId>()["pattern"], "^inv_[0-7][0-9A-HJKMNP-TV-Z]{12}$");
    let outcome = TestRunner::default().run(&allowed_by::<InvoiceId>(), |text| {
        let id: InvoiceId = serde_json::from_value(json!(text)).unwrap();
        prop_assert_eq!(json!(id), text);
        Ok(())
    });
    outcome.unwrap();
}

#[cfg(feature = "mask")]
#[test]
fn a_masked_id_has_the_pattern_of_its_prefix() {
    use snowmint::Masked;

    assert_eq!(schema::<Masked<InvoiceId>>(), schema::<InvoiceId>());
    assert_eq!(schema::<Masked<OrderId>>()["pattern"], "^[0-7][0-9A-HJKMNP-TV-Z]{12}$");
}

#[test]
fn a_type_that_opts_out_can_have_its_own_schema() {
    snowmint::typed_id! { struct LegacyId: Layout::JS_SAFE, without = [serde, schemars]; }

    impl JsonSchema for LegacyId {
        fn schema_name() -> std::borrow::Cow<'static, str> {
            "LegacyId".into()
        }

        fn json_schema(generator: &mut SchemaGenerator) -> schemars::Schema {
            AsNumber::json_schema(generator)
        }
    }

    let root = SchemaGenerator::default().into_root_schema_for::<LegacyId>();
    assert_eq!(root.as_value()["type"], "integer");
}
