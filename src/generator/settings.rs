//! What the builder collects.

use core::{ops::Bound, time::Duration};

use super::os::OsSettings;
use crate::{engine::Rollback, id::Id, layout::Layout};

#[derive(Debug)]
pub(super) struct Settings {
    pub(super) layout: Layout,
    pub(super) nodes: Option<(Bound<u64>, Bound<u64>)>,
    pub(super) rollback: Rollback,
    pub(super) max_lead: Duration,
    pub(super) above: Option<Id>,
    pub(super) spread: bool,
    pub(super) isolated: bool,
    pub(super) os: OsSettings,
}

impl Settings {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            nodes: None,
            rollback: Rollback::default(),
            max_lead: Duration::ZERO,
            above: None,
            spread: false,
            isolated: false,
            os: OsSettings::default(),
        }
    }
}
