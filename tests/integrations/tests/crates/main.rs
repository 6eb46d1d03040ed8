//! IDs with other crates. The database tests start a server each.

#[path = "../../../support/mysql.rs"]
mod mysql;
#[path = "../../../support/servers.rs"]
mod servers;

mod with_bson;
mod with_diesel;
mod with_postgres_types;
mod with_sea_orm;
mod with_sqlx_on_mysql;
mod with_utoipa;
mod without_options;

use snowmint::Layout;

snowmint::typed_id! {
    pub struct OrderId: Layout::CLASSIC,
        prefix = "ord",
        with = [diesel, postgres_types, sea_orm, utoipa];
    pub struct BrowserId: Layout::JS_SAFE, with = [diesel, postgres_types, sea_orm, utoipa];
}

const TABLE: &str =
    "CREATE TABLE orders (id BIGINT PRIMARY KEY, plain BIGINT NOT NULL, browser BIGINT)";

/// Changes to a row that leave a number that is not an ID, and what reading the row must then say.
const DAMAGE: [(&str, &str); 2] = [
    ("UPDATE orders SET browser = 9007199254740992", "53 bits"),
    ("UPDATE orders SET browser = NULL, plain = -1", "never negative"),
];

fn order(number: u64) -> OrderId {
    number.try_into().unwrap()
}

/// Checks the message of an error and of its causes.
#[track_caller]
fn assert_says(error: &dyn std::error::Error, cause: &str) {
    let causes = std::iter::successors(Some(error), |error| error.source());
    let messages: Vec<_> = causes.map(ToString::to_string).collect();
    assert!(messages.iter().any(|message| message.contains(cause)), "{messages:?} lack {cause:?}");
}
