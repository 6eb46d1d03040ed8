//! IDs in JSON, CSV, XML and postcard.

#![cfg(feature = "serde")]

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::json;
use snowmint::{Id, IdError, Layout};

snowmint::typed_id! {
    struct OrderId: Layout::CLASSIC;
    struct BrowserId: Layout::JS_SAFE;
    struct InvoiceId: Layout::CLASSIC, prefix = "inv";
}

/// The first integer that JavaScript cannot hold.
const UNSAFE: u64 = (1 << 53) + 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Row {
    plain: Id,
    typed: OrderId,
    #[serde(with = "snowmint::serde::AsString")]
    string: OrderId,
    #[serde(with = "snowmint::serde::AsNumber")]
    number: Id,
    #[serde(with = "snowmint::serde::AsBase32")]
    base32: Option<OrderId>,
    #[serde(with = "snowmint::serde::AsString")]
    none: Option<Id>,
}

fn row() -> Row {
    let (id, order) = (UNSAFE.try_into().unwrap(), UNSAFE.try_into().unwrap());
    Row { plain: id, typed: order, string: order, number: id, base32: Some(order), none: None }
}

fn refusal<T: DeserializeOwned + std::fmt::Debug>(json: &str) -> String {
    serde_json::from_str::<T>(json).unwrap_err().to_string()
}

#[test]
fn json_holds_each_form_exactly() {
    let expected = json!({
        "plain": "9007199254740993",
        "typed": "9007199254740993",
        "string": "9007199254740993",
        "number": 9007199254740993_u64,
        "base32": "0080000000001",
        "none": null,
    });
    assert_eq!(serde_json::to_value(row()).unwrap(), expected);
    assert_eq!(serde_json::from_str::<Row>(&expected.to_string()).unwrap(), row());
}

#[test]
fn csv_holds_each_form_exactly() {
    let mut writer = csv::Writer::from_writer(Vec::new());
    writer.serialize(row()).unwrap();
    let file = String::from_utf8(writer.into_inner().unwrap()).unwrap();
    let line = format!("{UNSAFE},{UNSAFE},{UNSAFE},{UNSAFE},0080000000001,");
    assert_eq!(file.lines().nth(1), Some(&*line));
    let mut reader = csv::Reader::from_reader(file.as_bytes());
    assert_eq!(reader.deserialize::<Row>().next().unwrap().unwrap(), row());
}

#[test]
fn a_binary_format_holds_an_integer_unless_an_adapter_says_otherwise() {
    let bytes = postcard::to_allocvec(&row()).unwrap();
    let plain = (UNSAFE, UNSAFE, "9007199254740993", UNSAFE, Some("0080000000001"), None::<&str>);
    assert_eq!(bytes, postcard::to_allocvec(&plain).unwrap());
    assert_eq!(postcard::from_bytes::<Row>(&bytes).unwrap(), row());
    assert!(postcard::from_bytes::<Id>(&postcard::to_allocvec(&u64::MAX).unwrap()).is_err());
}

#[test]
fn a_string_and_either_kind_of_integer_are_the_same_id() {
    use serde::de::{IntoDeserializer, value::Error};

    let read: [Result<Id, Error>; 3] = [
        Id::deserialize(123_u64.into_deserializer()),
        Id::deserialize(123_i64.into_deserializer()),
        Id::deserialize("123".into_deserializer()),
    ];
    assert_eq!(read.map(|id| id.unwrap().get()), [123; 3]);
}

#[test]
fn what_is_no_id_is_refused_with_its_cause() {
    for (text, cause) in [
        ("1.5", IdError::Float),
        ("1.59357E+18", IdError::Float),
        ("\"1.0\"", IdError::Float),
        ("-1", IdError::Negative),
        ("9223372036854775808", IdError::TooLarge),
        ("99999999999999999999", IdError::TooLarge),
        ("\"\"", IdError::Empty),
    ] {
        let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(text.as_bytes());
        let in_csv = reader.deserialize::<Id>().next().unwrap().unwrap_err().to_string();
        for message in [refusal::<Id>(text), refusal::<OrderId>(text), in_csv] {
            assert!(message.contains(&cause.to_string()), "{text}: {message}");
        }
    }
    assert!(refusal::<Id>("true").contains("expected an ID as a decimal string or an integer"));
    assert!(refusal::<BrowserId>(&UNSAFE.to_string()).contains("53 bits"));
}

#[test]
fn an_adapter_takes_only_its_own_form() {
    /// Flattening hides from an adapter which type it asked for.
    #[derive(Debug, Deserialize)]
    struct Flattened {
        #[serde(flatten)]
        _row: Row,
    }

    for (field, value, expected) in [
        ("string", json!(5), "expected an ID as a decimal string"),
        ("none", json!(5), "expected an ID as a decimal string"),
        ("number", json!("5"), "expected an ID as an integer"),
        ("number", json!(5.0), "floating"),
        ("base32", json!(5), "expected an ID as a base32 string"),
        ("base32", json!("5"), "13 characters"),
    ] {
        let mut object = serde_json::to_value(row()).unwrap();
        object[field] = value;
        let text = object.to_string();
        for message in [refusal::<Row>(&text), refusal::<Flattened>(&text)] {
            assert!(message.contains(expected), "{field}: {message}");
        }
    }
}

#[test]
fn an_adapter_keeps_a_typed_id_within_its_layout() {
    let read = snowmint::serde::AsNumber::deserialize::<BrowserId, _>(json!(UNSAFE));
    assert!(read.unwrap_err().to_string().contains("53 bits"));
}

#[test]
fn ids_can_key_a_json_object() {
    let text = r#"{"9007199254740993":true}"#;
    let map: std::collections::BTreeMap<OrderId, bool> = serde_json::from_str(text).unwrap();
    assert_eq!(serde_json::to_string(&map).unwrap(), text);
}

#[test]
fn a_prefixed_id_is_its_text_when_readable_and_an_integer_when_binary() {
    let invoice = InvoiceId::try_from(UNSAFE).unwrap();
    let json = r#""inv_0080000000001""#;
    assert_eq!(serde_json::to_string(&invoice).unwrap(), json);
    assert_eq!(serde_json::from_str::<InvoiceId>(json).unwrap(), invoice);

    let bytes = postcard::to_allocvec(&UNSAFE).unwrap();
    assert_eq!(postcard::to_allocvec(&invoice).unwrap(), bytes);
    assert_eq!(postcard::from_bytes(&bytes), Ok(invoice));

    let decimal = snowmint::serde::AsString::serialize(&invoice, serde_json::value::Serializer);
    assert_eq!(decimal.unwrap(), UNSAFE.to_string());
}

#[test]
fn a_prefixed_id_is_read_from_nothing_else() {
    for (json, cause) in [
        ("7", "expected an ID as a string with a prefix"),
        (r#""7""#, r#"must start with "inv_""#),
        (r#""usr_0080000000001""#, r#""inv_", but it starts with "usr_""#),
        (r#"" inv_0080000000001""#, "no quotes or spaces"),
    ] {
        let message = refusal::<InvoiceId>(json);
        assert!(message.contains(cause), "{json}: {message}");
    }
}

#[test]
fn a_type_that_opts_out_can_have_its_own_impls() {
    snowmint::typed_id! {
        #[derive(Serialize)]
        #[serde(into = "u64")]
        struct LegacyId: Layout::JS_SAFE, without = [serde];
    }

    impl<'de> Deserialize<'de> for LegacyId {
        fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            snowmint::serde::AsNumber::deserialize(from)
        }
    }

    let id: LegacyId = serde_json::from_str("7").unwrap();
    assert_eq!(serde_json::to_string(&id).unwrap(), "7");
    assert!(refusal::<LegacyId>(r#""7""#).contains("expected an ID as an integer"));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Document {
    #[serde(rename = "@id")]
    attribute: Id,
    plain: Id,
    typed: OrderId,
    prefixed: InvoiceId,
    #[serde(with = "snowmint::serde::AsString")]
    string: Id,
    #[serde(with = "snowmint::serde::AsNumber")]
    number: Id,
    some: Option<Id>,
    #[serde(skip_serializing_if = "Option::is_none")]
    none: Option<Id>,
    list: Vec<OrderId>,
}

#[test]
fn xml_reads_what_it_wrote() {
    let Row { plain: id, typed, .. } = row();
    let document = Document {
        attribute: id,
        plain: id,
        typed,
        prefixed: id.try_into().unwrap(),
        string: id,
        number: id,
        some: Some(id),
        none: None,
        list: vec![typed, OrderId::MAX],
    };
    let xml = quick_xml::se::to_string(&document).unwrap();
    assert!(xml.contains("<plain>9007199254740993</plain>"), "{xml}");
    assert_eq!(quick_xml::de::from_str::<Document>(&xml).unwrap(), document);
}

#[test]
fn an_xml_element_is_an_id_only_if_it_holds_one_and_nothing_else() {
    let read = |xml| quick_xml::de::from_str::<Id>(xml).map(Id::get).map_err(|e| e.to_string());
    assert_eq!(read("<id kind='order'>\n  7\n</id>"), Ok(7));
    assert_eq!(read("<id>1.5</id>"), Err(IdError::Float.to_string()));
    for xml in ["<id/>", "<id><part>7</part></id>", "<id>7<part/>8</id>"] {
        assert!(read(xml).unwrap_err().contains("expected an ID"), "{xml}");
    }
    for json in ["{}", r#"{"id":"7"}"#] {
        assert!(refusal::<Id>(json).starts_with("invalid type: map, expected an ID"), "{json}");
    }
}
