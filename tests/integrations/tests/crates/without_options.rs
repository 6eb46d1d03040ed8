//! Every feature is on here. A type that does not ask for a crate can still have its own impls for
//! that crate: if the macro wrote one of them too, this file would not compile.

use diesel::{deserialize::FromSqlRow, expression::AsExpression, sql_types::BigInt};
use snowmint::Layout;
use tokio_postgres::types::{FromSql, Type};
use utoipa::PartialSchema;

snowmint::typed_id! {
    #[derive(AsExpression, FromSqlRow)]
    #[diesel(sql_type = BigInt)]
    struct OwnId: Layout::CLASSIC;
    struct TextId: Layout::CLASSIC, without = [sqlx];
}

impl FromSql<'_> for OwnId {
    fn from_sql(_: &Type, raw: &[u8]) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        Ok(str::from_utf8(raw)?.parse()?)
    }

    fn accepts(column: &Type) -> bool {
        *column == Type::TEXT
    }
}

impl From<OwnId> for sea_orm::Value {
    fn from(id: OwnId) -> Self {
        id.to_string().into()
    }
}

impl PartialSchema for OwnId {
    fn schema() -> utoipa::openapi::RefOr<utoipa::openapi::Schema> {
        String::schema()
    }
}

impl utoipa::ToSchema for OwnId {}

impl sqlx::Type<sqlx::Postgres> for TextId {
    fn type_info() -> sqlx::postgres::PgTypeInfo {
        <String as sqlx::Type<sqlx::Postgres>>::type_info()
    }
}

#[test]
fn a_users_own_impls_are_the_ones_in_use() {
    let id = OwnId::from_sql(&Type::TEXT, b"7").unwrap();
    assert_eq!(sea_orm::Value::from(id), "7".into());
    assert!(OwnId::schema() == String::schema());
    assert_eq!(<TextId as sqlx::Type<sqlx::Postgres>>::type_info().to_string(), "TEXT");
}
