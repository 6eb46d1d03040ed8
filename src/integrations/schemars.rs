//! JSON Schemas of IDs, and of the serde adapters.

use schemars::Schema;

use super::{
    schema::Form,
    serde::{AsBase32, AsNumber, AsString},
};
use crate::Id;
#[cfg(feature = "mask")]
use crate::{Masked, mask::Maskable};

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_schemars {
    ($name:ident) => {
        $crate::__snowmint_schemars!(
            $name,
            $crate::__private::Form::default_for(<$name as $crate::TypedId>::__PREFIX)
        );
    };
    ($name:ident, $form:expr) => {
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
                    $crate::__private::json_schema($form)
                }
            }
        };
    };
}

/// A form of ID as a JSON Schema.
pub fn json_schema(Form { description, pattern }: Form) -> Schema {
    match pattern {
        None => schemars::json_schema!({
            "description": description,
            "type": "integer",
            "format": "int64",
            "minimum": 0,
            "maximum": i64::MAX,
        }),
        Some(pattern) => schemars::json_schema!({
            "description": description,
            "type": "string",
            "pattern": pattern,
        }),
    }
}

__snowmint_schemars!(Id, Form::decimal());
__snowmint_schemars!(AsString, Form::decimal());
__snowmint_schemars!(AsNumber, Form::number());
__snowmint_schemars!(AsBase32, Form::base32());

#[cfg(feature = "mask")]
impl<T: Maskable> schemars::JsonSchema for Masked<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> alloc::borrow::Cow<'static, str> {
        super::schema::masked_name(T::PREFIX).into()
    }

    fn json_schema(_: &mut schemars::SchemaGenerator) -> Schema {
        json_schema(Form::strict(T::PREFIX))
    }
}
