//! A node from the host part of an IP address.

use alloc::format;
use core::net::IpAddr;

use ipnet::IpNet;

use super::{NodeError, input};
use crate::layout::Layout;

/// The host bits of `address` within `network`, an IPv4 or IPv6 network such as `"10.0.4.0/22"`.
///
/// Give every host the same network, which must contain them all. Only one process at each address
/// may mint IDs.
///
/// ```
/// use snowmint::{Layout, node};
///
/// let address = "10.0.5.5".parse()?;
/// assert_eq!(node::from_address(&Layout::CLASSIC, address, "10.0.4.0/22"), Ok(256 + 5));
/// // Ten bits cannot tell the hosts of a /16 apart.
/// assert!(node::from_address(&Layout::CLASSIC, address, "10.0.0.0/16").is_err());
/// # Ok::<(), std::net::AddrParseError>(())
/// ```
///
/// # Errors
///
/// If the network has more host bits than the layout has node bits, or the address is outside it,
/// loopback or unspecified.
pub fn from_address(layout: &Layout, address: IpAddr, network: &str) -> Result<u64, NodeError> {
    Network::new(layout, network)?.node_of(address)
}

/// [`from_address`] for the one address that this host's running interfaces have in `network`.
///
/// ```
/// use snowmint::{Layout, node};
///
/// // Every host has a loopback address, so it cannot tell hosts apart.
/// assert!(node::from_local_address(&Layout::CLASSIC, "127.0.0.0/24").is_err());
/// ```
///
/// # Errors
///
/// If the host has no address in the network or more than one, or [`from_address`] refuses it.
#[cfg(feature = "local-ip")]
pub fn from_local_address(layout: &Layout, network: &str) -> Result<u64, NodeError> {
    let network = Network::new(layout, network)?;
    let interfaces = if_addrs::get_if_addrs().map_err(|error| {
        NodeError(format!("cannot list the network interfaces: {error}; give the address instead"))
    })?;
    let running = interfaces.iter().filter(|interface| interface.is_oper_up());
    network.node_among(running.map(if_addrs::Interface::ip))
}

/// A network that is small enough for each of its hosts to have a node of its own.
struct Network<'a> {
    text: &'a str,
    range: IpNet,
}

impl<'a> Network<'a> {
    fn new(layout: &Layout, text: &'a str) -> Result<Self, NodeError> {
        let text = input::trimmed(text)?;
        // `IpNet`'s own parser refuses a padded prefix such as /022, which must keep working.
        let range = text
            .split_once('/')
            .and_then(|(base, prefix)| IpNet::new(base.parse().ok()?, prefix.parse().ok()?).ok());
        let range = range.ok_or_else(|| {
            NodeError(format!("{text:?} is no network; write one like 10.0.4.0/22 or fd00::/118"))
        })?;
        let host_bits = u32::from(range.max_prefix_len() - range.prefix_len());
        let node_bits = layout.node_count().ilog2();
        if host_bits > node_bits {
            let widest = u32::from(range.max_prefix_len()) - node_bits;
            return Err(NodeError(format!(
                "the network {text} has {host_bits} host bits and the node only {node_bits}, so hosts would share nodes; \
                 put them in a /{widest} or narrower, or use a store"
            )));
        }
        Ok(Self { text, range })
    }

    /// The host part of `address`, or `None` if the address is outside the network.
    fn host(&self, address: IpAddr) -> Option<u64> {
        let address = address.to_canonical();
        let host = low_bits(address) & low_bits(self.range.hostmask());
        self.range.contains(&address).then_some(host)
    }

    fn node_of(&self, address: IpAddr) -> Result<u64, NodeError> {
        if is_on_every_host(address) {
            return Err(NodeError(format!(
                "{address} is a loopback or unspecified address, which every host has; give the host's own"
            )));
        }
        self.host(address).ok_or_else(|| {
            NodeError(format!(
                "the address {address} is outside {}; state the network that holds every host",
                self.text
            ))
        })
    }

    /// The node of the only one of a host's `addresses` that is in the network.
    #[cfg(any(feature = "local-ip", test))]
    fn node_among(&self, addresses: impl Iterator<Item = IpAddr>) -> Result<u64, NodeError> {
        let own: alloc::collections::BTreeSet<_> =
            addresses.filter(|address| !is_on_every_host(*address)).collect();
        let inside: alloc::vec::Vec<_> =
            own.iter().filter(|address| self.host(**address).is_some()).collect();
        let network = self.text;
        Err(NodeError(match inside[..] {
            [address] => return self.node_of(*address),
            [] if own.is_empty() => format!(
                "this host has only loopback addresses, which every host has; give it one in {network}, or use a store"
            ),
            [] => format!(
                "apart from loopback this host has {own:?}, and none is in {network}; state the network that holds every host"
            ),
            _ => format!(
                "this host has several addresses in {network}, {inside:?}; give the one to use"
            ),
        }))
    }
}

/// The last 64 bits of an address, which is more than any node has.
fn low_bits(address: IpAddr) -> u64 {
    match address {
        IpAddr::V4(address) => address.to_bits().into(),
        IpAddr::V6(address) => address.to_bits() as u64,
    }
}

fn is_on_every_host(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback() || address.is_unspecified()
}

#[cfg(test)]
mod tests {
    use alloc::string::String;

    use super::*;

    fn among(addresses: &[&str]) -> Result<u64, String> {
        let network = Network::new(&Layout::CLASSIC, "10.0.4.0/22").unwrap();
        let addresses = addresses.iter().map(|address| address.parse().unwrap());
        network.node_among(addresses).map_err(|error| error.0)
    }

    #[test]
    fn the_one_address_in_the_network_is_chosen_even_if_two_interfaces_have_it() {
        assert_eq!(among(&["127.0.0.1", "172.17.0.1", "10.0.5.5", "fd00::1", "10.0.5.5"]), Ok(261));
    }

    #[test]
    fn no_address_in_the_network_or_several_is_an_error() {
        for (addresses, cause) in [
            (&["127.0.0.1", "::1"][..], "only loopback"),
            (&["127.0.0.1", "172.17.0.1"], "{172.17.0.1}, and none is in 10.0.4.0/22"),
            (&["10.0.5.5", "10.0.4.1"], "several addresses in 10.0.4.0/22, [10.0.4.1, 10.0.5.5]"),
        ] {
            let message = among(addresses).unwrap_err();
            assert!(message.contains(cause), "{message}");
        }
    }
}
