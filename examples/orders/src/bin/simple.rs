//! The least that a service needs: `SNOWMINT_STORE=./ids cargo run -p orders --bin simple -- 127.0.0.1:3000`.
//!
//! `POST /orders` answers with a new ID, and `GET /orders/{id}` with the time at which it was made.

use std::{env, error::Error};

use axum::{
    Json, Router,
    extract::{Path, State},
    http::StatusCode,
    routing::{get, post},
};
use jiff::Timestamp;
use snowmint::{Config, Layout, TypedGenerator, clock::AnyClock};

snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }
type Ids = TypedGenerator<OrderId, AnyClock>;

type Reply<T> = Result<Json<T>, (StatusCode, String)>;

fn unavailable(error: impl Error) -> (StatusCode, String) {
    (StatusCode::SERVICE_UNAVAILABLE, error.to_string())
}

async fn create(State(ids): State<Ids>) -> Reply<OrderId> {
    ids.next_id_async().await.map(Json).map_err(unavailable)
}

async fn created(Path(id): Path<OrderId>) -> Reply<Timestamp> {
    id.time().try_into().map(Json).map_err(unavailable)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let address = env::args().nth(1).ok_or("usage: simple HOST:PORT")?;
    let ids: Ids = Config::from_env()?.build_typed()?;
    let routes = Router::new().route("/orders", post(create)).route("/orders/{id}", get(created));
    let listener = tokio::net::TcpListener::bind(address).await?;
    println!("http://{}", listener.local_addr()?);
    Ok(axum::serve(listener, routes.with_state(ids)).await?)
}
