//! Answers the connections that come when the limit is reached, so that probes always have room.
//!
//! Each gets one of a few spare places, for one request. A probe is answered as usual, and any other
//! request is refused. Both take no time, so only a client that is slow to ask can keep a place,
//! and it must give way as soon as another connection needs one.

use std::{io::Write, sync::Arc, time::Duration};

use axum::Router;
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::{
    net::TcpStream,
    sync::{Semaphore, watch},
    time,
};

use super::{http, limits, refusal::Refusal};

pub struct Overflow {
    routes: Router,
    places: Arc<Semaphore>,
    /// Whether a connection is waiting for a place.
    is_crowded: watch::Sender<bool>,
}

impl Overflow {
    pub fn new(probes: Router) -> Self {
        let refuse = async || Refusal::Unavailable { cause: cause(), retry_in: Duration::ZERO };
        Self {
            routes: probes.fallback(refuse),
            places: Arc::new(Semaphore::new(limits::SPARE_CONNECTIONS)),
            is_crowded: watch::Sender::new(false),
        }
    }

    /// Returns once the connection has a place, which takes [`limits::SPARE_TIME_IN_CROWD`] at most.
    pub async fn take(&self, mut stream: TcpStream) {
        self.is_crowded.send_replace(self.places.available_permits() == 0);
        let place = self.places.clone().acquire_owned().await;
        self.is_crowded.send_replace(false);

        let (routes, is_crowded) = (self.routes.clone(), self.is_crowded.subscribe());
        tokio::spawn(async move {
            let exchange = http::settings()
                .keep_alive(false)
                .serve_connection(TokioIo::new(&mut stream), TowerToHyperService::new(routes));
            tokio::select! {
                // A request that has already arrived is answered, however late this task runs.
                biased;
                _ = exchange => drop(stream),
                () = time_is_up(is_crowded) => turn_away(stream),
            }
            drop(place);
        });
    }
}

async fn time_is_up(mut is_crowded: watch::Receiver<bool>) {
    let crowd = async {
        time::sleep(limits::SPARE_TIME_IN_CROWD).await;
        let _ = is_crowded.wait_for(|is_crowded| *is_crowded).await;
    };
    let _ = time::timeout(limits::SPARE_TIME, crowd).await;
}

fn cause() -> String {
    format!("the limit of {} connections is reached", limits::CONNECTIONS)
}

/// Tells a client that has not asked anything why, if that can be done without waiting, and closes
/// the connection.
fn turn_away(stream: TcpStream) {
    let body = cause() + "\n";
    let reply = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
        content-type: text/plain; charset=utf-8\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let _ = stream.into_std().and_then(|mut stream| stream.write_all(reply.as_bytes()));
}
