//! `snowmint serve`.

mod batch;
mod connections;
mod grants;
mod http;
mod limits;
mod log;
mod minter;
mod open;
mod overflow;
mod readiness;
mod refusal;
mod request;
mod routes;
mod signals;
mod socket;
mod token;

use std::{
    net::{SocketAddr, ToSocketAddrs},
    time::Duration,
};

use jiff::SignedDuration;
use snowmint::{Config, Layout, grants::ClientLeases};
use tokio::{runtime::Runtime, task};

use self::{routes::Routes, signals::StopSignals, token::Tokens};
use crate::{
    Result, generator, report,
    settings::{self, unwrapped},
};

/// Serve new IDs over HTTP
#[derive(clap::Args)]
#[command(after_help = "\
GET /id gives one ID, and GET /ids?n=N gives up to 100000. POST /grants lets the Java, Go and
JavaScript clients mint by themselves. /openapi.json describes every route.
If SNOWMINT_TOKEN is set, those three routes need the header `Authorization: Bearer TOKEN`.
It may hold several tokens, with spaces between. To listen beyond loopback, it must be set.

Give it the store of everything else that mints these IDs.

Example:
  snowmint serve --store postgres://ids@db.internal/shop")]
pub struct Args {
    /// Where to listen; port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7669", value_parser = address)]
    listen: SocketAddr,
    /// Listen beyond loopback with no token, so that anyone who can connect can take IDs and nodes
    #[arg(long)]
    no_token: bool,
    /// Close a connection that takes this long to send its next request. Behind a load balancer,
    /// make it longer than the balancer's own
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = idle_timeout)]
    idle_timeout: Duration,
    #[command(flatten)]
    generator: generator::Args,
}

fn address(text: &str) -> std::result::Result<SocketAddr, String> {
    const ADVICE: &str = "give a host and a port, as in 127.0.0.1:7669, 0.0.0.0:7669 or [::]:7669";
    let mut found =
        unwrapped(text).to_socket_addrs().map_err(|error| format!("{error}; {ADVICE}"))?;
    found.next().ok_or_else(|| ADVICE.into())
}

fn idle_timeout(text: &str) -> std::result::Result<Duration, String> {
    // It is written as the settings' times are, and so has their errors.
    let text = settings::checked("max_wait")(text)?;
    let time = unwrapped(&text).to_lowercase().parse().ok().map(SignedDuration::unsigned_abs);
    time.filter(|time| !time.is_zero() && *time <= limits::IDLE_TIME)
        .ok_or_else(|| "give a time that is above zero and at most 24h, such as 620s".into())
}

pub fn run(args: Args, layout: &Layout) -> Result {
    let config = args.generator.config(layout)?;
    let tokens = Tokens::from_env()?;
    token::check_exposure(args.listen.ip(), tokens.is_some(), args.no_token)?;
    log::start();
    #[cfg(unix)]
    open::allow_enough_files();
    let runtime = Runtime::new().map_err(|error| format!("cannot start the service: {error}"))?;
    let served = runtime.block_on(serve(args.listen, args.idle_timeout, config, tokens));
    // Dropping the runtime would wait for a claim that a signal has made pointless.
    runtime.shutdown_background();
    served
}

async fn serve(
    address: SocketAddr,
    idle_timeout: Duration,
    mut config: Config,
    tokens: Option<Tokens>,
) -> Result {
    let cannot_listen = |error| format!("cannot listen on {address}: {error}");
    let mut signals =
        StopSignals::catch().map_err(|error| format!("cannot catch signals: {error}"))?;
    // Binding comes first, so that a port in use is reported before a node is claimed. Listening
    // comes last, so that no client is kept waiting during the claim.
    let socket = socket::bind(address).map_err(cannot_listen)?;
    if let Some(term) = ClientLeases::term(&config) {
        config = config.set("term", &format!("{}ms", term.as_millis()))?;
    }
    let own = config.clone();
    let claim = task::spawn_blocking(|| generator::build(own).map_err(|e| e.to_string()));
    let ids = tokio::select! {
        built = claim => built??,
        () = signals.next() => return Ok(()),
    };
    let routes = Routes::new(ids.clone(), ClientLeases::new(&config, ids.clone())?, tokens)?;
    let listener = socket.listen(limits::CONNECTIONS).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    report(format_args!("node {} is listening on http://{address}", ids.health().node()));

    connections::serve(listener, routes, idle_timeout, signals).await;
    if let Err(error) = ids.close_async().await {
        report(format_args!("the IDs are good, but the node was not given back: {error}"));
    }
    Ok(())
}
