//! IDs as the fields and primary keys of SeaORM's entities, in `BIGINT` columns.

use alloc::sync::Arc;
use core::any;

use sea_orm::DbErr;

use crate::{Id, IdError};

#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_sea_orm {
    ($name:ident $($feature:literal)?) => {
        const _: () = {
            use ::core::{convert::From, result::Result};
            use $crate::__private::{
                String, id_from_column,
                sea_orm::{self, sea_query},
            };

            impl From<$name> for sea_orm::Value {
                fn from(id: $name) -> Self {
                    i64::from(id).into()
                }
            }

            impl sea_query::Nullable for $name {
                fn null() -> sea_orm::Value {
                    <i64 as sea_query::Nullable>::null()
                }
            }

            impl sea_query::ValueType for $name {
                fn try_from(value: sea_orm::Value) -> Result<Self, sea_query::ValueTypeErr> {
                    let number = <i64 as sea_query::ValueType>::try_from(value)?;
                    id_from_column(number).map_err(|_| sea_query::ValueTypeErr)
                }

                fn type_name() -> String {
                    ::core::stringify!($name).into()
                }

                fn array_type() -> sea_query::ArrayType {
                    sea_query::ArrayType::BigInt
                }

                fn column_type() -> sea_query::ColumnType {
                    sea_query::ColumnType::BigInteger
                }
            }

            impl sea_orm::TryGetable for $name {
                fn try_get_by<I: sea_orm::ColIdx>(
                    row: &sea_orm::QueryResult,
                    column: I,
                ) -> Result<Self, sea_orm::TryGetError> {
                    let number = <i64 as sea_orm::TryGetable>::try_get_by(row, column)?;
                    id_from_column(number).map_err(sea_orm::TryGetError::DbErr)
                }
            }

            impl sea_orm::TryFromU64 for $name {
                fn try_from_u64(number: u64) -> Result<Self, sea_orm::DbErr> {
                    id_from_column(number)
                }
            }

            impl sea_orm::IntoActiveValue<$name> for $name {
                fn into_active_value(self) -> sea_orm::ActiveValue<Self> {
                    sea_orm::ActiveValue::Set(self)
                }
            }
        };
    };
}

/// Converts a number that came from the database, or says why it is not an ID of the type `T`.
pub fn id_from_column<N, T: TryFrom<N, Error = IdError>>(number: N) -> Result<T, DbErr> {
    T::try_from(number).map_err(|error| DbErr::TryIntoErr {
        from: any::type_name::<N>(),
        into: any::type_name::<T>(),
        source: Arc::new(error),
    })
}

__snowmint_sea_orm!(Id);
