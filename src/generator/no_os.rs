//! Stands in for `os/` without `std`, where there is no store, no registry and no sleep.

use alloc::sync::Arc;

use super::plan::Plan;
use crate::{
    build_error::BuildError,
    clock::Clock,
    engine::{Engine, MintError, Rules, View},
    layout::Tick,
};

#[derive(Debug, Default)]
pub(super) struct OsSettings {}

pub(super) struct Startup;

pub(super) struct Holding;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct StoreHealth;

impl Startup {
    pub(super) fn new(_: OsSettings, _: &Plan) -> Result<Self, BuildError> {
        Ok(Self)
    }

    pub(super) fn has_store(&self) -> bool {
        false
    }

    pub(super) fn take_node<C: Clock>(
        &mut self,
        plan: &Plan,
        _: &Arc<C>,
    ) -> Result<(Engine, Holding), BuildError> {
        Ok((plan.vouched_engine()?, Holding))
    }

    /// It cannot wait, so the first calls are refused until the clock has passed the floor.
    pub(super) fn wait_to_pass(
        &mut self,
        _: Tick,
        _: &Plan,
        _: &impl Clock,
    ) -> Result<(), BuildError> {
        Ok(())
    }
}

impl StoreHealth {
    pub(super) fn cause(&self) -> Option<&dyn core::fmt::Display> {
        None
    }
}

impl Holding {
    pub(super) fn refused(&self, _: &MintError, _: &Engine) {}

    pub(super) fn is_stuck(&self, _: &Engine) -> bool {
        false
    }

    pub(super) fn health(&self, _: &Rules, _: View, _is_open: bool) -> StoreHealth {
        StoreHealth
    }
}
