//! JSON Schemas of IDs, and of the serde adapters.

use schemars::{Schema, json_schema};

use super::serde::{AsBase32, AsNumber, AsString};
use crate::Id;

/// Implements `JsonSchema`, by default as a decimal string. An ID can also be read from an integer,
/// but the schema leaves that out, because a client generated from it would round the number.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_schemars {
    ($name:ident) => {
        $crate::__snowmint_schemars!($name, $crate::__private::decimal_schema());
    };
    ($name:ident, $schema:expr) => {
        const _: () = {
            use $crate::__private::{Cow, schemars};

            impl schemars::JsonSchema for $name {
                fn inline_schema() -> bool {
                    true
                }

                fn schema_name() -> Cow<'static, str> {
                    ::core::stringify!($name).into()
                }

                fn schema_id() -> Cow<'static, str> {
                    ::core::concat!(::core::module_path!(), "::", ::core::stringify!($name)).into()
                }

                fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                    $schema
                }
            }
        };
    };
}

/// The schema of an ID as it is written by default.
pub fn decimal_schema() -> Schema {
    json_schema!({
        "description": "A 64-bit ID in decimal. Keep it a string: a JavaScript number would round it.",
        "type": "string",
        "pattern": "^[0-9]{1,19}$",
    })
}

__snowmint_schemars!(Id);
__snowmint_schemars!(AsString);
__snowmint_schemars!(
    AsNumber,
    json_schema!({
        "description": "A 64-bit ID.",
        "type": "integer",
        "format": "int64",
        "minimum": 0,
        "maximum": i64::MAX,
    })
);
__snowmint_schemars!(
    AsBase32,
    json_schema!({
        "description": "A 64-bit ID in Crockford's base32.",
        "type": "string",
        "pattern": "^[0-7][0-9A-TV-Za-tv-z]{12}$",
    })
);
