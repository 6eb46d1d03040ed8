//! IDs in an OpenAPI document.

#![allow(dead_code, reason = "the types are here to be described")]

use serde_json::{Value, json};
use snowmint::{Id, Masked, serde::AsNumber};
use utoipa::{OpenApi, ToSchema};

use crate::{BrowserId, OrderId};

type MaskedOrder = Masked<OrderId>;

#[derive(ToSchema)]
struct Order {
    id: OrderId,
    plain: Id,
    browsers: Vec<BrowserId>,
    #[schema(value_type = AsNumber)]
    number: Id,
    masked: Masked<OrderId>,
    masked_plain: Masked,
    aliased: MaskedOrder,
    page: Page<OrderId>,
}

#[derive(ToSchema)]
struct Page<T> {
    last: T,
}

#[utoipa::path(get, path = "/{id}", params(("id" = OrderId, Path)), responses((status = 200, body = Order)))]
fn get_order() {}

#[derive(OpenApi)]
#[openapi(paths(get_order))]
struct Api;

#[test]
fn each_id_has_the_schema_of_its_form() {
    let document = json!(Api::openapi());
    let follow = |schema: &Value| match schema["$ref"].as_str() {
        Some(path) => document.pointer(&path[1..]).expect(path).clone(),
        None => schema.clone(),
    };
    let fields = &document["components"]["schemas"]["Order"]["properties"];
    let prefixed = "^ord_[0-7][0-9A-HJKMNP-TV-Z]{12}$";
    for (schema, pattern) in [
        (&document["paths"]["/{id}"]["get"]["parameters"][0]["schema"], prefixed),
        (&fields["id"], prefixed),
        (&fields["plain"], "^[0-9]{1,19}$"),
        (&fields["browsers"]["items"], "^[0-9]{1,19}$"),
        (&fields["masked"], prefixed),
        (&fields["aliased"], prefixed),
        (&fields["masked_plain"], "^[0-7][0-9A-HJKMNP-TV-Z]{12}$"),
        (&follow(&fields["page"])["properties"]["last"], prefixed),
    ] {
        let schema = follow(schema);
        assert_eq!((&schema["type"], &schema["pattern"]), (&json!("string"), &json!(pattern)));
    }
    let number = follow(&fields["number"]);
    assert_eq!((&number["type"], &number["maximum"]), (&json!("integer"), &json!(i64::MAX)));
}
