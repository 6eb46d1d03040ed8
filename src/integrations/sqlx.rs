//! IDs as `BIGINT`, on every database whose sqlx driver has an `i64`.

use crate::Id;

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_sqlx {
    ($name:ident) => {
        const _: () = {
            use ::core::result::Result;
            use $crate::__private::sqlx::{self, error::BoxDynError, postgres};

            impl<DB: sqlx::Database> sqlx::Type<DB> for $name
            where
                i64: sqlx::Type<DB>,
            {
                fn type_info() -> DB::TypeInfo {
                    i64::type_info()
                }

                fn compatible(column: &DB::TypeInfo) -> bool {
                    i64::compatible(column)
                }
            }

            impl<'q, DB: sqlx::Database> sqlx::Encode<'q, DB> for $name
            where
                i64: sqlx::Encode<'q, DB>,
            {
                fn encode_by_ref(
                    &self,
                    buffer: &mut DB::ArgumentBuffer,
                ) -> Result<sqlx::encode::IsNull, BoxDynError> {
                    i64::from(*self).encode(buffer)
                }
            }

            impl<'r, DB: sqlx::Database> sqlx::Decode<'r, DB> for $name
            where
                i64: sqlx::Decode<'r, DB>,
            {
                fn decode(value: DB::ValueRef<'r>) -> Result<Self, BoxDynError> {
                    // SQLite's driver would read NULL as 0.
                    if sqlx::ValueRef::is_null(&value) {
                        return Result::Err(sqlx::error::UnexpectedNullError.into());
                    }
                    Result::Ok(Self::try_from(i64::decode(value)?)?)
                }
            }

            impl postgres::PgHasArrayType for $name {
                fn array_type_info() -> postgres::PgTypeInfo {
                    <i64 as postgres::PgHasArrayType>::array_type_info()
                }
            }
        };
    };
}

__snowmint_sqlx!(Id);
