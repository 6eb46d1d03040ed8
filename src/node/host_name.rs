//! A node from the number that ends a StatefulSet pod's host name.

use alloc::{format, vec::Vec};
use core::net::Ipv4Addr;

use super::{NodeError, input};
use crate::layout::Layout;

/// Adds `offset` to the ordinal of a StatefulSet's pod, which is the number that ends its host name.
/// The name may include a domain.
///
/// Every set counts its pods from 0, so give each set an offset of its own.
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
    let name = input::trimmed(host_name)?;
    let refuse = |why: &str| NodeError(format!("the host name {name:?} {why}"));
    if name.contains(|c: char| !c.is_ascii_alphanumeric() && !matches!(c, '-' | '_' | '.')) {
        return Err(refuse("has more than letters, digits, `-`, `_` and `.`; give one name alone"));
    }
    let host = name.split_once('.').map_or(name, |(host, _domain)| host);
    let words: Vec<_> = host.split('-').collect();
    // Cloud hosts have names like ip-10-0-1-5. That 5 is not unique: every subnet has one.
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
    input::fitting(
        layout,
        ordinal.saturating_add(offset),
        "lower the offset or the number of replicas",
    )
    .map_err(|error| refuse(&format!("with the offset {offset}: {error}")))
}

/// [`from_host_name`] for the variable `HOSTNAME`, which holds the pod's name in Kubernetes.
///
/// Do not use it in a pod with `hostNetwork: true`. There the variable holds the machine's name,
/// and the machines `pool-a-1` and `pool-b-1` would give the same node.
///
/// ```
/// use snowmint::{Layout, node};
///
/// # // SAFETY: the example runs in a process of its own, and no other thread reads the variables.
/// # unsafe { std::env::set_var("HOSTNAME", "orders-3") };
/// // In the pod orders-3:
/// assert_eq!(node::from_host_name_env(&Layout::CLASSIC, 100), Ok(103));
/// ```
///
/// # Errors
///
/// If the variable is not set, or [`from_host_name`] refuses its value.
#[cfg(feature = "std")]
pub fn from_host_name_env(layout: &Layout, offset: u64) -> Result<u64, NodeError> {
    input::from_variable("HOSTNAME", "the pod's name", |name| from_host_name(layout, name, offset))
}
