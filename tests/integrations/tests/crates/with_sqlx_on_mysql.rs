//! sqlx, on MySQL and MariaDB.

use snowmint::Id;
use sqlx::{Connection, MySqlConnection, query, query_as, query_scalar};

use crate::{
    BrowserId, DAMAGE, OrderId, TABLE, assert_says,
    mysql::{Flavor, MySql},
    order,
};

type Row = (OrderId, Id, Option<BrowserId>);

async fn ids_are_bigints(flavor: Flavor) {
    let mysql = MySql::start(flavor);
    let database = &mut MySqlConnection::connect(&mysql.url()).await.unwrap();
    query(TABLE).execute(&mut *database).await.unwrap();

    let row = (order(1), Id::MAX, Some(BrowserId::MAX));
    let insert = query("INSERT INTO orders VALUES (?, ?, ?)");
    insert.bind(row.0).bind(row.1).bind(row.2).execute(&mut *database).await.unwrap();
    assert_eq!(mysql.sql("SELECT * FROM ids.orders"), "1\t9223372036854775807\t9007199254740991");
    let select = || query_as::<_, Row>("SELECT * FROM orders WHERE id = ?").bind(row.0);
    assert_eq!(select().fetch_one(&mut *database).await.unwrap(), row);

    // A column must be a signed BIGINT, as for an `i64`.
    let unsigned = query_scalar::<_, Id>("SELECT CAST(plain AS UNSIGNED) FROM orders");
    assert_says(&unsigned.fetch_one(&mut *database).await.unwrap_err(), "BIGINT UNSIGNED");
    for (damage, cause) in DAMAGE {
        query(damage).execute(&mut *database).await.unwrap();
        assert_says(&select().fetch_one(&mut *database).await.unwrap_err(), cause);
    }
}

#[tokio::test]
async fn on_mysql() {
    ids_are_bigints(Flavor::MySql).await;
}

#[tokio::test]
async fn on_mariadb() {
    ids_are_bigints(Flavor::MariaDb).await;
}
