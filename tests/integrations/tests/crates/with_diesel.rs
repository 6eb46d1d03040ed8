//! diesel, on PostgreSQL and on SQLite, whose backend borrows the values that it binds.

use diesel::{
    connection::SimpleConnection,
    prelude::*,
    sql_types::{BigInt, Nullable},
};
use snowmint::Id;

use crate::{BrowserId, DAMAGE, OrderId, TABLE, assert_says, order, servers::Postgres};

diesel::table! {
    orders {
        id -> BigInt,
        plain -> BigInt,
        browser -> Nullable<BigInt>,
    }
}

#[derive(
    Debug, PartialEq, AsChangeset, Identifiable, Insertable, Queryable, QueryableByName, Selectable,
)]
struct Order {
    id: OrderId,
    plain: Id,
    browser: Option<BrowserId>,
}

/// A macro, because diesel's bounds for a function over both backends run to many lines.
macro_rules! check {
    ($database:expr, $by_key:literal) => {
        let database = $database;
        database.batch_execute(TABLE).unwrap();
        let mut rows = [
            Order { id: order(1), plain: Id::MAX, browser: None },
            Order { id: OrderId::MAX, plain: Id::default(), browser: Some(BrowserId::MAX) },
        ];
        diesel::insert_into(orders::table).values(&rows).execute(database).unwrap();
        let all = orders::table.select(Order::as_select()).order(orders::id);
        assert_eq!(all.load(database).unwrap(), rows);
        let numbers = orders::table.order(orders::id).load::<(i64, i64, Option<i64>)>(database);
        assert_eq!(numbers.unwrap(), [(1, i64::MAX, None), (i64::MAX, 0, Some((1 << 53) - 1))]);

        rows[0].browser = Some(BrowserId::default());
        diesel::update(&rows[0]).set(&rows[0]).execute(database).unwrap();
        assert_eq!(orders::table.find(order(1)).first::<Order>(database).unwrap(), rows[0]);

        let found = orders::table
            .filter(orders::id.eq_any([order(2), OrderId::MAX]))
            .filter(orders::browser.eq(BrowserId::MAX));
        assert_eq!(found.load::<Order>(database).unwrap(), rows[1..]);
        let raw = diesel::sql_query($by_key)
            .bind::<BigInt, _>(order(1))
            .bind::<Nullable<BigInt>, _>(Id::MAX);
        assert_eq!(raw.load::<Order>(database).unwrap(), rows[..1]);

        for (damage, cause) in DAMAGE {
            database.batch_execute(damage).unwrap();
            assert_says(&all.load(database).unwrap_err(), cause);
        }
        let null = orders::table.select(orders::browser.assume_not_null()).first::<Id>(database);
        assert_says(&null.unwrap_err(), "Unexpected null");
    };
}

#[test]
fn ids_are_bigints_on_postgresql() {
    let postgres = Postgres::start();
    let mut database = PgConnection::establish(&postgres.url()).unwrap();
    check!(&mut database, "SELECT * FROM orders WHERE id = $1 AND plain = $2");
}

#[test]
fn ids_are_bigints_on_sqlite() {
    let mut database = SqliteConnection::establish(":memory:").unwrap();
    check!(&mut database, "SELECT * FROM orders WHERE id = ? AND plain = ?");
}
