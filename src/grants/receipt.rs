//! What a client carries from one request to the next.

use crate::{
    layout::{Node, Tick, UnixMs, millis},
    ownership::lease::Held,
    store::protocol::{LONGEST_TERM, Scope, Token},
};

/// Tells apart the stores behind one balancer, as during a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StoreId(u64);

impl StoreId {
    const UNKNOWN: Self = Self(0);

    pub(crate) fn of(place: &str) -> Self {
        Self(1 + u64::from(crc32fast::hash(place.as_bytes())))
    }
}

/// A client's last lease in each store. It mints under the first.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Receipt(pub(crate) Vec<(StoreId, Held)>);

impl Receipt {
    /// A move has two stores. A third place is for a copy that names one of them differently.
    const MOST_STORES: usize = 3;

    pub(crate) fn lease_in(&self, store: StoreId) -> Option<Held> {
        self.0.iter().find(|(id, _)| *id == store).map(|(_, held)| *held)
    }

    /// The leases that other stores still keep for this client.
    pub(super) fn running_elsewhere(&self, store: StoreId, now: UnixMs) -> Vec<(StoreId, Held)> {
        let others = self.0.iter().filter(|(id, held)| *id != store && !held.has_ended(now));
        others.take(Self::MOST_STORES - 1).copied().collect()
    }

    /// Each lease is seven numbers with dots between. `_` parts the leases, and a checksum follows.
    pub(crate) fn write(&self, scope: &Scope) -> String {
        let numbers = |(StoreId(store), held): &(StoreId, Held)| {
            let Held { node, ceiling, token, expiry, greatest_term_ms, is_on_first_term, .. } =
                *held;
            let (expiry, first) = (expiry.map_or(0, |time| time.0), is_on_first_term.into());
            let numbers = [node.0, ceiling.0, *store, token.0, expiry, greatest_term_ms, first];
            numbers.map(|number| number.to_string()).join(".")
        };
        sealed(&Vec::from_iter(self.0.iter().map(numbers)).join("_"), scope)
    }

    /// `None` unless the service wrote this text in this scope.
    pub(crate) fn read(text: &str, scope: &Scope) -> Option<Self> {
        let (leases, _) =
            text.rsplit_once('.').filter(|(leases, _)| sealed(leases, scope) == text)?;
        let lease = |text: &str| {
            let numbers: Option<Vec<u64>> =
                text.split('.').map(|number| number.parse().ok()).collect();
            let [node, ceiling, store, token, expiry, greatest_term_ms, first] = match numbers?[..]
            {
                // A copy of release 0.2.0 gives no lease. That still shows a client that is running.
                [node, ceiling] => {
                    let end = scope
                        .layout
                        .geometry
                        .end_of(Tick(ceiling).min(scope.layout.geometry.last_tick()));
                    [node, ceiling, StoreId::UNKNOWN.0, 0, end.0, 0, 0]
                }
                ref numbers => numbers.try_into().ok()?,
            };
            let held = Held {
                node: Node(node),
                token: Token(token),
                proposed: None,
                ceiling: Tick(ceiling),
                expiry: Some(UnixMs(expiry)),
                greatest_term_ms,
                is_on_first_term: first != 0,
            };
            (greatest_term_ms <= millis(LONGEST_TERM)).then_some((StoreId(store), held))
        };
        leases.split('_').map(lease).collect::<Option<_>>().map(Self)
    }
}

/// A lease that the store does not know is taken for a loss of data, which disturbs the whole
/// namespace. The checksum keeps a client's bug, or a receipt of another namespace or layout, from
/// causing that. It is no secret: whoever may ask for grants is trusted.
fn sealed(leases: &str, scope: &Scope) -> String {
    let checked = format!("{leases} {} {}", scope.layout, scope.namespace.as_str());
    format!("{leases}.{:08x}", crc32fast::hash(checked.as_bytes()))
}
