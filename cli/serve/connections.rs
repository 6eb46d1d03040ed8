//! Accepts connections, and ends them. `axum::serve` has no way to set limits on them.

use std::{pin::pin, time::Duration};

use axum::Router;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time,
};

use super::{
    http, limits, overflow::Overflow, routes::Routes, signals::StopSignals, socket::TimedStream,
};
use crate::report;

/// How long to wait after a failed `accept`, which mostly means that the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// Serves until a signal comes, and then until the requests in flight are answered.
pub async fn serve(
    listener: TcpListener,
    routes: Routes,
    idle_timeout: Duration,
    mut signals: StopSignals,
) {
    let overflow = Overflow::new(routes.probes);
    let open = routes.open;
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = signals.next() => break,
        };
        match accepted {
            Ok((stream, _)) if !open.is_full() => {
                tokio::spawn(answer(stream, routes.all.clone(), idle_timeout, open.add()));
            }
            Ok((stream, _)) => overflow.take(stream).await,
            Err(error) => {
                report(format_args!("warning: cannot accept a connection: {error}"));
                time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
    drop(listener);
    tokio::select! {
        () = open.end() => return,
        () = time::sleep(limits::STOP_TIME) => {}
        () = signals.next() => {}
    }
    report(format_args!("warning: requests cut off by the stop: {}", open.count()));
}

async fn answer(
    stream: TcpStream,
    routes: Router,
    idle_timeout: Duration,
    mut stop: watch::Receiver<()>,
) {
    let connection = http::settings()
        .timer(TokioTimer::new())
        // hyper counts this from the connection's start, and then from the end of each reply.
        .header_read_timeout(idle_timeout)
        .serve_connection(TokioIo::new(TimedStream::new(stream)), TowerToHyperService::new(routes));
    let mut connection = pin!(connection);
    // A connection's error is the client's doing, and a log of them could be filled at will.
    tokio::select! {
        // The connection goes first, so that a request that has already arrived is answered.
        biased;
        _ = &mut connection => return,
        _ = stop.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
