//! The servers that a PostgreSQL URL names, by libpq's rules.

use std::{fmt, net::IpAddr};

use crate::store::{
    StoreResult,
    remote::{Url, bad_url, host_and_port, parse_port},
};

const DEFAULT_PORT: u16 = 5432;

#[derive(Clone)]
pub(super) struct Host {
    /// A name, an IP address, or the directory of a Unix socket.
    pub(super) name: String,
    /// If given, it is used without looking up the name, which then serves only TLS.
    pub(super) address: Option<IpAddr>,
    pub(super) port: u16,
}

impl Host {
    /// Removes `host`, `hostaddr` and `port`, which replace what comes before the path.
    pub(super) fn take_all(url: &mut Url<'_>) -> StoreResult<Vec<Self>> {
        let (mut names, mut ports): (Vec<_>, Vec<_>) = url.hosts()?.into_iter().unzip();
        let [given_names, addresses, mut given_ports] =
            ["host", "hostaddr", "port"].map(|wanted| url.take_where(|name| name == wanted));
        // libpq keeps only the last of a repeated parameter. Here, as in tokio-postgres, several
        // `host=` are a list, and several `port=` then go with them.
        if given_names.len() < 2 && addresses.len() < 2 {
            given_ports = Vec::from_iter(given_ports.pop());
        }
        if !given_names.is_empty() {
            names = items(&given_names).map(String::from).collect();
        }
        if !given_ports.is_empty() {
            ports = items(&given_ports).map(parse_port).collect::<Result<_, _>>()?;
        }
        let addresses = items(&addresses).map(parse_address).collect::<Result<Vec<_>, _>>()?;

        if names == [""] && !addresses.is_empty() {
            names.resize(addresses.len(), String::new());
        }
        if addresses.len() != names.len() && addresses.iter().any(Option::is_some) {
            return Err(bad_url("its hosts and hostaddr differ in number; give one for each host"));
        }
        if ports.len() != names.len() && ports.len() != 1 {
            return Err(bad_url(
                "its hosts and ports differ in number; give one port, or one for each host",
            ));
        }
        let host = |(index, name): (usize, String)| {
            let address = addresses.get(index).copied().flatten();
            let name = match address {
                Some(address) if name.is_empty() || name.starts_with('/') => address.to_string(),
                None if name.is_empty() => {
                    return Err(bad_url(
                        "it names no host, and PGHOST is not read; give one, or host=DIRECTORY for a socket, such as host=/var/run/postgresql",
                    ));
                }
                _ => name,
            };
            Ok(Self { name, address, port: ports[index % ports.len()].unwrap_or(DEFAULT_PORT) })
        };
        names.into_iter().enumerate().map(host).collect()
    }

    pub(super) fn is_socket(&self) -> bool {
        self.name.starts_with('/')
    }
}

/// The items of parameters whose values are lists with commas.
fn items(parameters: &[(String, String)]) -> impl Iterator<Item = &str> {
    parameters.iter().flat_map(|(_, list)| list.split(','))
}

fn parse_address(text: &str) -> StoreResult<Option<IpAddr>> {
    let address = (!text.is_empty()).then(|| text.parse()).transpose();
    address.map_err(|_| bad_url("hostaddr is not an IP address; give a name as host=NAME"))
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&host_and_port(&self.name, self.port))
    }
}
