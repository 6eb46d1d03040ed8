//! SeaORM, on PostgreSQL.

use sea_orm::{Database, IntoActiveModel, QueryOrder, Schema, Set, TryFromU64, entity::prelude::*};
use snowmint::Id;

use crate::{BrowserId, DAMAGE, OrderId, assert_says, order, servers::Postgres};

#[derive(Clone, Debug, PartialEq, DeriveEntityModel)]
#[sea_orm(table_name = "orders")]
pub struct Model {
    #[sea_orm(primary_key, auto_increment = false)]
    id: OrderId,
    plain: Id,
    browser: Option<BrowserId>,
}

#[derive(Clone, Copy, Debug, DeriveRelation, EnumIter)]
pub enum Relation {}

impl ActiveModelBehavior for ActiveModel {}

#[derive(DeriveIntoActiveModel)]
struct NewOrder {
    id: OrderId,
    plain: Id,
}

#[tokio::test]
async fn ids_are_keys_and_fields_in_bigint_columns() {
    let postgres = Postgres::start();
    let database = &Database::connect(postgres.url()).await.unwrap();
    let schema = Schema::new(database.get_database_backend());
    database.execute(&schema.create_table_from_entity(Entity)).await.unwrap();
    let types = "SELECT data_type, is_nullable FROM information_schema.columns \
                 WHERE table_name = 'orders' ORDER BY ordinal_position";
    assert_eq!(postgres.psql(types), "bigint|NO\nbigint|NO\nbigint|YES");

    let first = NewOrder { id: order(1), plain: Id::MAX }.into_active_model();
    let first = first.insert(database).await.unwrap();
    assert_eq!(first, Model { id: order(1), plain: Id::MAX, browser: None });
    let last = Model { id: OrderId::MAX, plain: Id::default(), browser: None };
    let inserted = Entity::insert(last.clone().into_active_model()).exec(database).await.unwrap();
    assert_eq!(inserted.last_insert_id, OrderId::MAX);

    let changed = ActiveModel { browser: Set(Some(BrowserId::MAX)), ..last.into_active_model() };
    let last = changed.update(database).await.unwrap();
    assert_eq!(
        postgres.psql("TABLE orders ORDER BY id"),
        "1|9223372036854775807|\n9223372036854775807|0|9007199254740991"
    );
    assert_eq!(Entity::find_by_id(order(1)).one(database).await.unwrap(), Some(first.clone()));
    let found = Entity::find().filter(Column::Id.is_in([order(1), order(2), OrderId::MAX]));
    assert_eq!(found.order_by_asc(Column::Id).all(database).await.unwrap(), [first, last]);

    for (damage, cause) in DAMAGE {
        postgres.psql(damage);
        assert_says(&Entity::find().all(database).await.unwrap_err(), cause);
    }
}

#[test]
fn a_value_is_an_id_only_if_it_fits() {
    let read = <BrowserId as sea_orm::sea_query::ValueType>::try_from;
    assert_eq!(read(BrowserId::MAX.into()).unwrap(), BrowserId::MAX);
    for value in [Value::from(-1_i64), Value::from(1_i64 << 53), Value::BigInt(None)] {
        assert!(read(value.clone()).is_err(), "{value:?}");
    }
    assert_eq!(OrderId::try_from_u64(1).unwrap(), order(1));
    assert_says(&Id::try_from_u64(u64::MAX).unwrap_err(), "too large");
}
