//! A small order service: `cargo run -p orders -- DIRECTORY 127.0.0.1:3000`.
//!
//! Any number of copies can share the directory, which holds the database and the ID store.
//!
//! | Request | Does |
//! |---|---|
//! | `POST /orders` with `{"item": "tea"}` | creates an order |
//! | `GET /orders/{id}` | fetches one |
//! | `GET /orders?from=TIME&to=TIME&after=ID` | lists a page of a time range; each part is optional |
//! | `GET /health` | shows the generator's state |

use std::{env, error::Error, fs, ops::Bound, path::Path, time::SystemTime};

use axum::{
    Json, Router,
    extract::{self, Query, State},
    http::StatusCode,
    routing::get,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use snowmint::{Generator, Layout, TypedGenerator, store::DirStore};
use sqlx::{
    SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }

#[derive(Clone)]
struct Service {
    ids: TypedGenerator<OrderId>,
    database: SqlitePool,
}

#[derive(Serialize)]
struct Order {
    id: OrderId,
    item: String,
    created: Timestamp,
}

impl Order {
    /// The table needs no column for the time, which is in the ID.
    fn reply((id, item): (OrderId, String)) -> Reply<Self> {
        Ok(Self { id, item, created: id.time().try_into().map_err(unavailable)? })
    }
}

#[derive(Deserialize)]
struct NewOrder {
    item: String,
}

/// From `from` up to but not including `to`.
#[derive(Deserialize)]
struct Page {
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    after: Option<OrderId>,
}

type Reply<T> = Result<T, (StatusCode, String)>;

fn unavailable(error: impl Error) -> (StatusCode, String) {
    (StatusCode::SERVICE_UNAVAILABLE, error.to_string())
}

async fn create(
    State(service): State<Service>,
    Json(NewOrder { item }): Json<NewOrder>,
) -> Reply<(StatusCode, Json<Order>)> {
    let id = service.ids.next_id_async().await.map_err(unavailable)?;
    let insert = sqlx::query("INSERT INTO orders VALUES (?, ?)").bind(id).bind(&item);
    insert.execute(&service.database).await.map_err(unavailable)?;
    Ok((StatusCode::CREATED, Json(Order::reply((id, item))?)))
}

async fn fetch(
    State(service): State<Service>,
    extract::Path(id): extract::Path<OrderId>,
) -> Reply<Json<Order>> {
    let select = sqlx::query_as("SELECT id, item FROM orders WHERE id = ?").bind(id);
    let row = select.fetch_optional(&service.database).await.map_err(unavailable)?;
    Order::reply(row.ok_or((StatusCode::NOT_FOUND, format!("there is no order {id}")))?).map(Json)
}

async fn list(State(service): State<Service>, Query(page): Query<Page>) -> Reply<Json<Vec<Order>>> {
    let bad_time = |error: jiff::Error| (StatusCode::BAD_REQUEST, error.to_string());
    let time = |at: Option<Timestamp>| at.map(SystemTime::try_from).transpose().map_err(bad_time);
    let from = time(page.from)?.map_or(Bound::Unbounded, Bound::Included);
    let to = time(page.to)?.map_or(Bound::Unbounded, Bound::Excluded);
    let Some(keys) = OrderId::bounds((from, to)) else { return Ok(Json(Vec::new())) };
    let select = sqlx::query_as(
        "SELECT id, item FROM orders WHERE id BETWEEN max(?, ? + 1) AND ? ORDER BY id LIMIT 100",
    );
    let select = select.bind(keys.start()).bind(page.after.unwrap_or_default()).bind(keys.end());
    let rows = select.fetch_all(&service.database).await.map_err(unavailable)?;
    rows.into_iter().map(Order::reply).collect::<Reply<_>>().map(Json)
}

async fn health(State(service): State<Service>) -> Json<Value> {
    let health = service.ids.untyped().health();
    Json(json!({
        "node": health.node(),
        "lead_ms": health.lead().as_millis(),
        "store_error": health.store_error().map(ToString::to_string),
    }))
}

async fn open_database(file: &Path) -> sqlx::Result<SqlitePool> {
    let options = SqliteConnectOptions::new()
        .filename(file)
        .create_if_missing(true)
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Normal);
    let database = SqlitePool::connect_with(options).await?;
    let table = "CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, item TEXT NOT NULL)";
    sqlx::query(table).execute(&database).await?;
    Ok(database)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = env::args().collect();
    let [_, directory, address] = &arguments[..] else {
        return Err("usage: orders DIRECTORY HOST:PORT".into());
    };
    let directory = Path::new(directory);
    fs::create_dir_all(directory)?;

    // Building blocks the thread, which is harmless before the service has started.
    let store = DirStore::new(directory.join("ids"));
    let ids = Generator::builder(OrderId::LAYOUT).nodes(..).store(store).build()?.typed()?;
    let service = Service { ids, database: open_database(&directory.join("orders.db")).await? };

    let routes = Router::new()
        .route("/orders", get(list).post(create))
        .route("/orders/{id}", get(fetch))
        .route("/health", get(health))
        .with_state(service);
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    let interrupted = async { tokio::signal::ctrl_c().await.expect("Ctrl-C can be caught") };
    Ok(axum::serve(listener, routes).with_graceful_shutdown(interrupted).await?)
}
