//! A receipt as a client holds it: `NODE.CEILING.CHECKSUM`.
//!
//! A ceiling that the store does not know is taken for a loss of data, which disturbs the whole
//! namespace. The checksum keeps a client's bug, or a grant of another namespace or layout, from
//! causing that. It is no secret: whoever may ask for grants is trusted.

use super::pool::Receipt;
use crate::{
    layout::{Node, Tick},
    store::protocol::Scope,
};

impl Receipt {
    pub(super) fn write(self, scope: &Scope) -> String {
        let numbers = format!("{}.{}", self.node.0, self.ceiling.0);
        let checked = format!("{numbers} {} {}", scope.layout, scope.namespace.as_str());
        format!("{numbers}.{:08x}", crc32fast::hash(checked.as_bytes()))
    }

    /// `None` unless [`write`](Self::write) gave this text in this scope.
    pub(super) fn read(text: &str, scope: &Scope) -> Option<Self> {
        let mut numbers = text.split('.').map_while(|part| part.parse().ok());
        let receipt = Self { node: Node(numbers.next()?), ceiling: Tick(numbers.next()?) };
        (receipt.write(scope) == text).then_some(receipt)
    }
}
