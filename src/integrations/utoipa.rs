//! OpenAPI schemas of IDs, and of the serde adapters.

use utoipa::openapi::{KnownFormat, ObjectBuilder, RefOr, Schema, SchemaFormat, Type};

use super::{
    schema::Form,
    serde::{AsBase32, AsNumber, AsString},
};
use crate::Id;
#[cfg(feature = "mask")]
use crate::{Masked, mask::Maskable};

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_utoipa {
    ($name:ident $feature:literal) => {
        $crate::__snowmint_utoipa!(
            $name,
            $crate::__private::Form::default_for(<$name as $crate::TypedId>::__PREFIX)
        );
    };
    ($name:ident, $form:expr) => {
        const _: () = {
            use $crate::__private::utoipa::{PartialSchema, ToSchema, openapi};

            impl PartialSchema for $name {
                fn schema() -> openapi::RefOr<openapi::Schema> {
                    $crate::__private::openapi_schema($form)
                }
            }

            impl ToSchema for $name {}
        };
    };
}

/// A form of ID as an OpenAPI schema.
pub fn openapi_schema(form: Form) -> RefOr<Schema> {
    let object = ObjectBuilder::new().description(Some(form.description));
    let object = match form.pattern {
        None => object
            .schema_type(Type::Integer)
            .format(Some(SchemaFormat::KnownFormat(KnownFormat::Int64)))
            .minimum(Some(0))
            .maximum(Some(i64::MAX)),
        pattern => object.schema_type(Type::String).pattern(pattern),
    };
    object.into()
}

__snowmint_utoipa!(Id, Form::decimal());
__snowmint_utoipa!(AsString, Form::decimal());
__snowmint_utoipa!(AsNumber, Form::number());
__snowmint_utoipa!(AsBase32, Form::base32());

/// utoipa's derive needs this hidden trait on the type of any field with a type argument.
/// `PartialSchema` follows from it.
#[cfg(feature = "mask")]
impl<T: Maskable> utoipa::__dev::ComposeSchema for Masked<T> {
    fn compose(_: alloc::vec::Vec<RefOr<Schema>>) -> RefOr<Schema> {
        openapi_schema(Form::strict(T::PREFIX))
    }
}

#[cfg(feature = "mask")]
impl<T: Maskable> utoipa::ToSchema for Masked<T> {
    fn name() -> alloc::borrow::Cow<'static, str> {
        super::schema::masked_name(T::PREFIX).into()
    }
}
