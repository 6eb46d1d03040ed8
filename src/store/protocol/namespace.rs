//! A namespace's name, and the checks of what a store recorded under it.

use super::{StoreError, StoreErrorKind, StoreResult};
use crate::layout::Layout;

/// Names a set of nodes within a store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Namespace(String);

impl Namespace {
    const MAX_LEN: usize = 64;

    /// Space around the name is dropped: it would silently make a second pool of the same nodes.
    /// Quotes stay, unlike in other input, because stores may already hold names that have them.
    pub(crate) fn new(name: &str) -> StoreResult<Self> {
        let name = crate::id::trim::unpadded(name);
        let refuse = |message| Err(StoreError::config(message));
        if !(1..=Self::MAX_LEN).contains(&name.len()) {
            return refuse(format!(
                "the namespace has {} bytes; give it 1 to {}",
                name.len(),
                Self::MAX_LEN
            ));
        }
        if name.contains(char::is_control) {
            return refuse(format!("the namespace {name:?} has a control character; remove it"));
        }
        Ok(Self(name.into()))
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn not_found(&self) -> StoreError {
        StoreError::config(format!("the store has no namespace {:?}", self.0))
    }

    /// Refuses a record of any format but `known`.
    pub(crate) fn check_format(&self, found: u64, known: u64) -> StoreResult<()> {
        if found == known {
            return Ok(());
        }
        let message = format!(
            "the namespace {:?} is in format {found}, and this release knows format {known}; upgrade snowmint",
            self.0
        );
        Err(StoreError::new(StoreErrorKind::NewerFormat, message))
    }

    /// Reads the layout that a store recorded.
    pub(crate) fn stored_layout(&self, text: &str) -> StoreResult<Layout> {
        text.parse().map_err(|error| {
            let message =
                format!("the record of the namespace {:?} holds a {error}; restore it", self.0);
            StoreError::new(StoreErrorKind::Damaged, message)
        })
    }
}
