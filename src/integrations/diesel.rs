//! IDs as diesel's `BigInt`, on every backend.

use diesel::{
    backend::Backend,
    serialize::{self, Output, ToSql},
    sql_types::BigInt,
};

use crate::Id;

/// Writes what diesel's derives `AsExpression` and `FromSqlRow` would, and the two conversions.
#[doc(hidden)]
#[macro_export]
macro_rules! __snowmint_diesel {
    ($name:ident $feature:literal) => {
        const _: () = {
            use $crate::__private::diesel::{backend::Backend, serialize, sql_types::BigInt};

            impl<DB: Backend> serialize::ToSql<BigInt, DB> for $name
            where
                $crate::Id: serialize::ToSql<BigInt, DB>,
            {
                fn to_sql<'b>(&'b self, out: &mut serialize::Output<'b, '_, DB>) -> serialize::Result {
                    serialize::ToSql::<BigInt, DB>::to_sql(&self.0, out)
                }
            }
        };

        $crate::__snowmint_diesel!($name);
    };
    // The impls that are the same for `Id` and for a typed ID.
    ($name:ident) => {
        const _: () = {
            use ::core::{convert::TryFrom, result::Result::Ok};
            use $crate::__private::diesel::{
                backend::Backend,
                deserialize::{self, FromSql, Queryable},
                expression::AsExpression,
                serialize::{self, ToSql},
                sql_types::{BigInt, Nullable},
            };

            impl<DB: Backend> ToSql<Nullable<BigInt>, DB> for $name
            where
                Self: ToSql<BigInt, DB>,
            {
                fn to_sql<'b>(&'b self, out: &mut serialize::Output<'b, '_, DB>) -> serialize::Result {
                    ToSql::<BigInt, DB>::to_sql(self, out)
                }
            }

            impl<DB: Backend> FromSql<BigInt, DB> for $name
            where
                i64: FromSql<BigInt, DB>,
            {
                fn from_sql(value: DB::RawValue<'_>) -> deserialize::Result<Self> {
                    Ok(TryFrom::try_from(<i64 as FromSql<BigInt, DB>>::from_sql(value)?)?)
                }
            }

            impl<DB: Backend> Queryable<BigInt, DB> for $name
            where
                Self: FromSql<BigInt, DB>,
            {
                type Row = Self;

                fn build(id: Self) -> deserialize::Result<Self> {
                    Ok(id)
                }
            }

            $crate::__snowmint_diesel!($name as BigInt);
            $crate::__snowmint_diesel!($name as Nullable<BigInt>);
        };
    };
    // diesel's derives bind a field by value, by reference, and by a reference to a reference.
    ($name:ident as $sql:ty) => {
        $crate::__snowmint_diesel!($name as $sql, from $name);
        $crate::__snowmint_diesel!($name as $sql, from &$name);
        $crate::__snowmint_diesel!($name as $sql, from &&$name);
    };
    ($name:ident as $sql:ty, from $value:ty) => {
        impl AsExpression<$sql> for $value {
            type Expression = <i64 as AsExpression<$sql>>::Expression;

            fn as_expression(self) -> Self::Expression {
                let id: &$name = &self;
                AsExpression::<$sql>::as_expression(i64::from(*id))
            }
        }
    };
}

impl<DB: Backend> ToSql<BigInt, DB> for Id
where
    i64: ToSql<BigInt, DB>,
{
    fn to_sql<'b>(&'b self, out: &mut Output<'b, '_, DB>) -> serialize::Result {
        // diesel borrows the number for as long as the ID, so a converted copy will not do. An ID's
        // top bit is clear, so its bits are the same number as an `i64`.
        bytemuck::cast_ref::<u64, i64>(&self.0).to_sql(out)
    }
}

__snowmint_diesel!(Id);
