//! Accepts connections, and ends them. `axum::serve` has no way to set limits on them.

use std::{io::Write, pin::pin, time::Duration};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::{
    rt::{TokioIo, TokioTimer},
    service::TowerToHyperService,
};
use tokio::{
    net::{TcpListener, TcpStream},
    sync::watch,
    time,
};

use super::{limits, signals::StopSignals, socket::TimedWrites};
use crate::report;

/// How long to wait after a failed `accept`, which mostly means that the process is out of files.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// Serves until a signal comes, and then until the requests in flight are answered.
pub async fn serve(listener: TcpListener, routes: Router, mut signals: StopSignals) {
    // Each open connection holds one receiver, so the channel also counts them.
    let stop = watch::Sender::new(());
    loop {
        let accepted = tokio::select! {
            accepted = listener.accept() => accepted,
            () = signals.next() => break,
        };
        match accepted {
            Ok((stream, _)) if stop.receiver_count() < limits::CONNECTIONS as usize => {
                tokio::spawn(answer(stream, routes.clone(), stop.subscribe()));
            }
            Ok((stream, _)) => turn_away(stream),
            Err(error) => {
                report(format_args!("warning: cannot accept a connection: {error}"));
                time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
    drop(listener);
    stop.send_replace(());
    tokio::select! {
        () = stop.closed() => return,
        () = time::sleep(limits::STOP_TIME) => {}
        () = signals.next() => {}
    }
    report(format_args!("warning: requests cut off by the stop: {}", stop.receiver_count()));
}

async fn answer(stream: TcpStream, routes: Router, mut stop: watch::Receiver<()>) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(limits::READ_TIME)
        .max_buf_size(limits::REQUEST_BYTES)
        .max_header_size(limits::REQUEST_BYTES)
        // Otherwise hyper may copy a batch into a buffer of its own, which no limit covers.
        .writev(true)
        .serve_connection(TokioIo::new(TimedWrites::new(stream)), TowerToHyperService::new(routes));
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

/// Tells the client why, if that can be done without waiting, and closes the connection.
fn turn_away(stream: TcpStream) {
    let cause = format!("the limit of {} connections is reached\n", limits::CONNECTIONS);
    let reply = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
        content-type: text/plain; charset=utf-8\r\ncontent-length: {}\r\n\r\n{cause}",
        cause.len()
    );
    let _ = stream.into_std().and_then(|mut stream| stream.write_all(reply.as_bytes()));
}
