//! IDs as `BIGINT` for the `postgres` and `tokio-postgres` crates.

use crate::Id;

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_postgres_types {
    ($name:ident $($feature:literal)?) => {
        const _: () = {
            use ::core::{convert::TryFrom, result::Result};
            use $crate::__private::{Box, BytesMut, postgres_types};

            type BoxedError = Box<dyn ::core::error::Error + Send + Sync>;

            impl postgres_types::ToSql for $name {
                fn to_sql(
                    &self,
                    column: &postgres_types::Type,
                    out: &mut BytesMut,
                ) -> Result<postgres_types::IsNull, BoxedError> {
                    postgres_types::ToSql::to_sql(&i64::from(*self), column, out)
                }

                fn accepts(column: &postgres_types::Type) -> bool {
                    <i64 as postgres_types::ToSql>::accepts(column)
                }

                postgres_types::to_sql_checked!();
            }

            impl postgres_types::FromSql<'_> for $name {
                fn from_sql(column: &postgres_types::Type, raw: &[u8]) -> Result<Self, BoxedError> {
                    let number: i64 = postgres_types::FromSql::from_sql(column, raw)?;
                    Result::Ok(TryFrom::try_from(number)?)
                }

                fn accepts(column: &postgres_types::Type) -> bool {
                    <i64 as postgres_types::FromSql>::accepts(column)
                }
            }
        };
    };
}

__snowmint_postgres_types!(Id);
