//! Node IDs from a process's surroundings, for [`Builder::node`](crate::Builder::node) and
//! [`Builder::nodes`](crate::Builder::nodes).
//!
//! Two holders of one node mint the same IDs. So a source here gives a node that is exactly as
//! unique as what it was read from, or an error: nothing is hashed, masked or defaulted. Where
//! nothing in the surroundings is unique, lease the node from a store.
//!
//! Spaces, line ends, a byte-order mark and a pair of quotes around a text are ignored.
//!
//! ```
//! use snowmint::{Generator, Layout, node};
//!
//! let layout = Layout::CLASSIC;
//! let ids = Generator::new(layout, node::from_host_name(&layout, "orders-3", 0)?)?;
//! assert_eq!(layout.decode(ids.next_id()?)?.node(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use alloc::{format, string::String, vec, vec::Vec};
use core::{
    fmt,
    net::{IpAddr, Ipv4Addr},
    ops::Range,
};

use crate::layout::{FieldError, Layout};

/// No host name is longer, and no number or network comes near.
const MAX_LEN: usize = 512;

/// A source gave no node. The message names the value, the limit and the way out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeError(String);

impl fmt::Display for NodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl core::error::Error for NodeError {}

/// The node written in `text` as a decimal number: a flag, a setting or a file's contents.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::from_text(&Layout::CLASSIC, "7\r\n"), Ok(7));
/// assert!(node::from_text(&Layout::CLASSIC, "1024").is_err());
/// ```
///
/// # Errors
///
/// If the text is empty, is no whole number, or does not fit the layout.
pub fn from_text(layout: &Layout, text: &str) -> Result<u64, NodeError> {
    let (text, last) = (value(text)?, layout.node_count() - 1);
    let node = text.parse().map_err(|_| {
        NodeError(format!("{text:?} is no node; give a whole number from 0 to {last}"))
    })?;
    fit(layout, node, "give a lower one")
}

/// The node in the environment variable `name`, read as by [`from_text`].
///
/// ```
/// use snowmint::{Layout, node};
///
/// let error = node::from_env(&Layout::CLASSIC, "ORDERS_NODE").unwrap_err();
/// assert!(error.to_string().starts_with("the variable ORDERS_NODE is not set"));
/// ```
///
/// # Errors
///
/// If the variable is not set, and as [`from_text`].
#[cfg(feature = "std")]
pub fn from_env(layout: &Layout, name: &str) -> Result<u64, NodeError> {
    from_variable(name, "a node that no other process has", |text| from_text(layout, text))
}

/// `offset` plus the ordinal that ends a StatefulSet pod's host name, with or without its domain.
///
/// Ordinals repeat from one set to the next, so give each set an offset of its own.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::from_host_name(&Layout::CLASSIC, "orders-3.orders.shop.svc", 100), Ok(103));
/// assert!(node::from_host_name(&Layout::CLASSIC, "orders-7d9f8b6c5-x2x4z", 0).is_err());
/// ```
///
/// # Errors
///
/// If the name does not end in an ordinal, or the sum does not fit the layout.
pub fn from_host_name(layout: &Layout, host_name: &str, offset: u64) -> Result<u64, NodeError> {
    let name = value(host_name)?;
    let refuse = |why: &str| NodeError(format!("the host name {name:?} {why}"));
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.')) {
        return Err(refuse("has more than letters, digits, `-`, `_` and `.`; give one name alone"));
    }
    let host = name.split_once('.').map_or(name, |(host, _domain)| host);
    let words: Vec<_> = host.split('-').collect();
    // Cloud hosts have names like ip-10-0-1-5, and every subnet has one that ends in 5.
    if words.last_chunk::<4>().is_some_and(|tail| tail.join(".").parse::<Ipv4Addr>().is_ok()) {
        return Err(refuse("ends in an address, not an ordinal; take the node from the address"));
    }
    let ordinal = match words[..] {
        [set, .., ordinal] if !set.is_empty() => ordinal.parse::<u64>().ok(),
        _ => None,
    };
    let ordinal = ordinal.ok_or_else(|| {
        refuse("does not end in an ordinal, as orders-3 does; outside a StatefulSet, use a store")
    })?;
    fit(layout, ordinal.saturating_add(offset), "lower the offset or the number of replicas")
        .map_err(|error| refuse(&format!("with the offset {offset}: {error}")))
}

/// [`from_host_name`] for the variable `HOSTNAME`, which holds the pod's name in Kubernetes.
///
/// ```
/// use snowmint::{Layout, node};
///
/// match node::from_host_name_env(&Layout::CLASSIC, 100) {
///     Ok(node) => assert!(node >= 100),
///     Err(error) => assert!(error.to_string().contains("HOSTNAME")),
/// }
/// ```
///
/// # Errors
///
/// If the variable is not set, and as [`from_host_name`].
#[cfg(feature = "std")]
pub fn from_host_name_env(layout: &Layout, offset: u64) -> Result<u64, NodeError> {
    from_variable("HOSTNAME", "the pod's name", |name| from_host_name(layout, name, offset))
}

/// The host bits of `address` within `network`, an IPv4 or IPv6 network such as `"10.0.4.0/22"`.
///
/// State the one network that holds every host, and mint in one process for each address.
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
/// // Every host has a loopback address, so it tells none apart.
/// assert!(node::from_local_address(&Layout::CLASSIC, "127.0.0.0/24").is_err());
/// ```
///
/// # Errors
///
/// If the host has no address in the network or several, and as [`from_address`].
#[cfg(feature = "local-ip")]
pub fn from_local_address(layout: &Layout, network: &str) -> Result<u64, NodeError> {
    let network = Network::new(layout, network)?;
    let interfaces = if_addrs::get_if_addrs().map_err(|error| {
        NodeError(format!("cannot list the network interfaces: {error}; give the address instead"))
    })?;
    let running = interfaces.iter().filter(|interface| interface.is_oper_up());
    network.node_among(running.map(if_addrs::Interface::ip))
}

/// The node made of these parts, in any order.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::from_parts(&Layout::TWITTER, &[("datacenter", 2), ("worker", 5)]), Ok(69));
/// ```
///
/// # Errors
///
/// Unless each of the layout's node parts is given once, with a value that fits.
pub fn from_parts(layout: &Layout, parts: &[(&str, u64)]) -> Result<u64, NodeError> {
    first_node(layout, parts, layout.node_parts().count())
}

/// All nodes whose top parts have these values, such as those of one datacenter, to lease from.
///
/// ```
/// use snowmint::{Layout, node};
///
/// assert_eq!(node::range_of(&Layout::TWITTER, &[("datacenter", 2)]), Ok(64..96));
/// ```
///
/// # Errors
///
/// If a part is unknown, given twice or too large, or one above it is left out: those nodes are
/// not consecutive.
pub fn range_of(layout: &Layout, parts: &[(&str, u64)]) -> Result<Range<u64>, NodeError> {
    let first = first_node(layout, parts, parts.len())?;
    let open_bits: u64 = layout.node_parts().skip(parts.len()).map(|(_, span)| span.mask).sum();
    Ok(first..first + open_bits + 1)
}

/// The lowest node with the `given` parts, which must be the layout's top `count`.
fn first_node(layout: &Layout, given: &[(&str, u64)], count: usize) -> Result<u64, NodeError> {
    let known: Vec<_> = layout.node_parts().map(|(name, _)| name).collect();
    let refuse = |why| NodeError(format!("{why}; the node's parts are {known:?}, from the top"));
    let mut values = vec![None; known.len()];
    for &(name, number) in given {
        let name = value(name)?;
        let index = known.iter().position(|part| part.eq_ignore_ascii_case(name));
        let index = index.ok_or_else(|| refuse(format!("the layout has no part {name:?}")))?;
        if values[index].replace(number).is_some() {
            return Err(refuse(format!("the part {name:?} is given twice")));
        }
    }
    let placed = layout.node_parts().zip(values).take(count).map(|((name, span), number)| {
        let number = number.ok_or_else(|| refuse(format!("give the part {name:?} too")))?;
        let fitting = FieldError::check(name, number, span.max());
        Ok(span.place(fitting.map_err(|error| too_large(error, "give a lower one"))?))
    });
    placed.sum()
}

/// A network whose hosts a layout can tell apart.
struct Network<'a> {
    text: &'a str,
    base: IpAddr,
    host_bits: u32,
}

impl<'a> Network<'a> {
    fn new(layout: &Layout, text: &'a str) -> Result<Self, NodeError> {
        let text = value(text)?;
        let parsed = text.split_once('/').and_then(|(base, prefix)| {
            let base: IpAddr = base.parse().ok()?;
            let prefix: u32 = prefix.parse().ok()?;
            Some((base, prefix, if base.is_ipv4() { 32_u32 } else { 128 }.checked_sub(prefix)?))
        });
        let (base, prefix, host_bits) = parsed.ok_or_else(|| {
            NodeError(format!("{text:?} is no network; write one like 10.0.4.0/22 or fd00::/118"))
        })?;
        let node_bits = layout.node_count().ilog2();
        if host_bits > node_bits {
            let widest = prefix + host_bits - node_bits;
            return Err(NodeError(format!(
                "the network {text} has {host_bits} host bits and the node only {node_bits}, so hosts would share nodes; \
                 put them in a /{widest} or narrower, or use a store"
            )));
        }
        Ok(Self { text, base, host_bits })
    }

    /// `None` for an address outside the network.
    fn host(&self, address: IpAddr) -> Option<u64> {
        let (base, address): (u128, u128) = match (self.base, address.to_canonical()) {
            (IpAddr::V4(base), IpAddr::V4(host)) => (base.to_bits().into(), host.to_bits().into()),
            (IpAddr::V6(base), IpAddr::V6(host)) => (base.to_bits(), host.to_bits()),
            _ => return None,
        };
        let hosts = 1 << self.host_bits;
        (address / hosts == base / hosts).then_some((address % hosts) as u64)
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

    #[cfg(any(feature = "local-ip", test))]
    fn node_among(&self, addresses: impl Iterator<Item = IpAddr>) -> Result<u64, NodeError> {
        let own: alloc::collections::BTreeSet<_> =
            addresses.filter(|address| !is_on_every_host(*address)).collect();
        let inside: Vec<_> = own.iter().filter(|address| self.host(**address).is_some()).collect();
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

fn is_on_every_host(address: IpAddr) -> bool {
    let address = address.to_canonical();
    address.is_loopback() || address.is_unspecified()
}

#[cfg(feature = "std")]
fn from_variable(
    name: &str,
    wanted: &str,
    read: impl FnOnce(&str) -> Result<u64, NodeError>,
) -> Result<u64, NodeError> {
    let text = std::env::var_os(name)
        .ok_or_else(|| NodeError(format!("the variable {name} is not set; set it to {wanted}")))?;
    read(&text.to_string_lossy()).map_err(|error| NodeError(format!("{name}: {error}")))
}

fn value(text: &str) -> Result<&str, NodeError> {
    match text.len() {
        ..=MAX_LEN => Ok(crate::id::unwrapped(text)),
        len => Err(NodeError(format!("the text has {len} bytes, and the limit is {MAX_LEN}"))),
    }
}

fn fit(layout: &Layout, node: u64, remedy: &str) -> Result<u64, NodeError> {
    layout.check_node(node).map(|node| node.0).map_err(|error| too_large(error, remedy))
}

fn too_large(error: FieldError, remedy: &str) -> NodeError {
    NodeError(format!("{error}; {remedy}, or use a layout with more bits for it"))
}

#[cfg(test)]
mod tests {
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
