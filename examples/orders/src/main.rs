//! A small order service: `cargo run -p orders -- DIRECTORY 127.0.0.1:3000`.
//!
//! Any number of copies can share the directory, which holds the database. It holds the ID store
//! too, unless the `SNOWMINT_` variables name another store or a node.
//!
//! | Request | Does |
//! |---|---|
//! | `POST /orders` with `{"item": "tea"}` | creates an order |
//! | `GET /orders/{id}` | fetches one |
//! | `GET /orders?from=TIME&to=TIME&after=ID` | lists a page of a time range; each part is optional |
//! | `GET /health` | shows the generator's state, with the status 503 if it is not ready |
//! | `GET /metrics` | gives the same to Prometheus |

use std::{env, error::Error, fs, io, ops::Bound, path::Path, time::SystemTime};

use axum::{
    Json, Router,
    extract::{self, Query, State},
    http::StatusCode,
    routing::get,
};
use jiff::Timestamp;
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use serde::{Deserialize, Serialize};
use snowmint::{Config, Health, Layout, TypedGenerator, clock::AnyClock};
use sqlx::{
    SqlitePool,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};

snowmint::typed_id! { struct OrderId: Layout::CLASSIC, prefix = "ord"; }

#[derive(Clone)]
struct Service {
    ids: TypedGenerator<OrderId, AnyClock>,
    database: SqlitePool,
    metrics: PrometheusHandle,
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

async fn health(State(service): State<Service>) -> (StatusCode, Json<Health>) {
    let health = service.ids.untyped().health();
    let status = if health.is_ready() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
    (status, Json(health))
}

async fn metrics(State(service): State<Service>) -> String {
    service.ids.untyped().health().record_metrics();
    service.metrics.render()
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

/// A future that ends at Ctrl-C or `SIGTERM`. Both are caught from this call on.
#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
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
    let ids = Config::from_env()?.or_store(directory.join("ids")).build_typed()?;
    let database = open_database(&directory.join("orders.db")).await?;
    let service = Service { ids, database, metrics: PrometheusBuilder::new().install_recorder()? };

    let routes = Router::new()
        .route("/orders", get(list).post(create))
        .route("/orders/{id}", get(fetch))
        .route("/health", get(health))
        .route("/metrics", get(metrics))
        .with_state(service.clone());
    let (listener, stop) = (tokio::net::TcpListener::bind(address).await?, stop_signal()?);
    println!("http://{}", listener.local_addr()?);
    axum::serve(listener, routes).with_graceful_shutdown(stop).await?;
    Ok(service.ids.untyped().close()?)
}

#[cfg(test)]
mod tests;
