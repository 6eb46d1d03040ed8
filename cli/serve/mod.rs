//! `snowmint serve`.

mod batch;
mod connections;
mod grants;
mod limits;
mod log;
mod minter;
mod overflow;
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
use snowmint::{Config, Layout, grants::Granter};
use tokio::{runtime::Runtime, task};

use self::{grants::Grants, routes::Routes, signals::StopSignals, token::Token};
use crate::{
    Result, generator, report,
    settings::{self, bare},
};

/// Serve new IDs over HTTP
#[derive(clap::Args)]
#[command(after_help = "\
GET /id gives one ID, and GET /ids?n=N gives up to 100000. POST /grants lets the Java, Go and
JavaScript clients mint by themselves. /openapi.json describes every route.
If SNOWMINT_TOKEN is set, those three routes need the header `Authorization: Bearer TOKEN`.

With no node and no store, a node is leased from the same directory as `mint` uses. That covers
one user on one host: copies on several hosts, or in containers, must share a store.

Example:
  snowmint serve --listen 0.0.0.0:7669 --store postgres://ids@db.internal/shop")]
pub struct Args {
    /// Where to listen; port 0 takes any free port
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:7669", value_parser = address)]
    listen: SocketAddr,
    /// Close a connection that takes this long to send its next request. Behind a load balancer,
    /// make it longer than the balancer's own
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = idle_timeout)]
    idle_timeout: Duration,
    #[command(flatten)]
    generator: generator::Args,
}

fn address(text: &str) -> std::result::Result<SocketAddr, String> {
    const ADVICE: &str = "give a host and a port, as in 127.0.0.1:7669, 0.0.0.0:7669 or [::]:7669";
    let mut found = bare(text).to_socket_addrs().map_err(|error| format!("{error}; {ADVICE}"))?;
    found.next().ok_or_else(|| ADVICE.into())
}

fn idle_timeout(text: &str) -> std::result::Result<Duration, String> {
    // It is written as the settings' times are, and so has their errors.
    let text = settings::checked("max_wait")(text)?;
    let time = bare(&text).to_lowercase().parse().ok().map(SignedDuration::unsigned_abs);
    time.filter(|time| !time.is_zero() && *time <= limits::IDLE_TIME)
        .ok_or_else(|| "give a time that is above zero and at most 24h, such as 620s".into())
}

pub fn run(args: Args, layout: &Layout) -> Result {
    let config = args.generator.config(layout)?;
    config.check_spelling()?;
    let token = Token::from_env()?;
    report_risks(args.listen, &config, token.as_ref());
    let config = generator::with_default_store(config)?;
    log::start();
    let runtime = Runtime::new().map_err(|error| format!("cannot start the service: {error}"))?;
    let served = runtime.block_on(serve(args.listen, args.idle_timeout, config, token));
    // Dropping the runtime would wait for a claim that a signal has made pointless.
    runtime.shutdown_background();
    served
}

fn report_risks(address: SocketAddr, config: &Config, token: Option<&Token>) {
    let is_exposed = !address.ip().to_canonical().is_loopback();
    if is_exposed && token.is_none() {
        report("warning: anyone who can reach this address can take IDs; set SNOWMINT_TOKEN");
    }
    if !config.has_store() && config.node().is_none() {
        // Loopback mostly means a developer's machine, but a sidecar in each pod listens there too.
        let level = if is_exposed { "warning" } else { "note" };
        report(format_args!(
            "{level}: no store is set, so a copy on another host or in another container would \
            repeat these IDs; for several copies, set SNOWMINT_STORE to a server's URL"
        ));
    }
}

async fn serve(
    address: SocketAddr,
    idle_timeout: Duration,
    config: Config,
    token: Option<Token>,
) -> Result {
    let cannot_listen = |error| format!("cannot listen on {address}: {error}");
    let mut signals =
        StopSignals::catch().map_err(|error| format!("cannot catch signals: {error}"))?;
    // Binding comes first, so that a port in use is reported before a node is claimed. Listening
    // comes last, so that no client is kept waiting during the claim.
    let socket = socket::bind(address).map_err(cannot_listen)?;
    let own_config = config.clone();
    let claim = task::spawn_blocking(|| generator::build(own_config).map_err(|e| e.to_string()));
    let ids = tokio::select! {
        built = claim => built??,
        () = signals.next() => return Ok(()),
    };
    let grants = Granter::new(&config)?.map(Grants::start).transpose()?;
    let routes = Routes::new(ids.clone(), grants, token)?;
    let listener = socket.listen(limits::CONNECTIONS).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    report(format_args!("node {} is listening on http://{address}", ids.health().node()));

    connections::serve(listener, routes, idle_timeout, signals).await;
    if let Err(error) = ids.close_async().await {
        report(format_args!("the IDs are good, but the node was not given back: {error}"));
    }
    Ok(())
}
