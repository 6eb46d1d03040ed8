//! postgres-types, through tokio-postgres.

use snowmint::Id;

use crate::{BrowserId, DAMAGE, OrderId, TABLE, assert_says, order, servers::Postgres};

fn read(
    row: &tokio_postgres::Row,
) -> Result<(OrderId, Id, Option<BrowserId>), tokio_postgres::Error> {
    Ok((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?))
}

#[tokio::test]
async fn ids_are_bigints() {
    let postgres = Postgres::start();
    let (client, connection) =
        tokio_postgres::connect(&postgres.url(), tokio_postgres::NoTls).await.unwrap();
    tokio::spawn(connection);
    postgres.psql(TABLE);

    let insert = "INSERT INTO orders VALUES ($1, $2, $3)";
    client.execute(insert, &[&order(1), &Id::MAX, &Some(BrowserId::MAX)]).await.unwrap();
    assert_eq!(postgres.psql("TABLE orders"), "1|9223372036854775807|9007199254740991");
    let select = "SELECT *, ARRAY[id] FROM orders WHERE id = ANY($1)";
    let keys = vec![order(1), order(2)];
    let row = client.query_one(select, &[&keys]).await.unwrap();
    assert_eq!(read(&row).unwrap(), (order(1), Id::MAX, Some(BrowserId::MAX)));
    assert_eq!(row.get::<_, Vec<OrderId>>(3), [order(1)]);

    for (damage, cause) in DAMAGE {
        postgres.psql(damage);
        assert_says(&read(&client.query_one(select, &[&keys]).await.unwrap()).unwrap_err(), cause);
    }

    let row = client.query_one("SELECT NULL::bigint, 1.0::float8", &[]).await.unwrap();
    assert_eq!(row.get::<_, Option<Id>>(0), None);
    assert_says(&row.try_get::<_, Id>(0).unwrap_err(), "NULL");
    assert_says(&row.try_get::<_, Id>(1).unwrap_err(), "float8");
    assert_says(&client.execute("SELECT $1::int", &[&order(1)]).await.unwrap_err(), "int4");
}
