//! Gives each process a generator of its own, from the same settings, when it first needs one.

use std::{
    process,
    sync::{Mutex, MutexGuard, OnceLock, PoisonError},
    time::Duration,
};

use pyo3::prelude::*;
use snowmint::{Config, ConfigError, MintError, store::StoreError};

#[cfg(target_os = "linux")]
use crate::fixed_node::{self, NodeName};
use crate::{
    claim::Claim,
    error,
    ids::{Ids, is_inherited, why_stopped},
    job::{self, SIGNAL_INTERVAL},
    lineage::Lineage,
    log,
    settings::Settings,
};

pub struct PerProcess {
    generators: Lineage<Ids>,
    settings: Settings,
    /// What the first generator was built from. Until then, each claim reads the environment again.
    config: OnceLock<Config>,
    /// The ID of the process that made this.
    made_in: u32,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// In a child, an inherited generator says that it is forked, whatever else was done to it.
    stopped: Option<MintError>,
    /// All threads wait for this one claim, so that the process needs only one free node. One that
    /// has failed stays here until the next begins.
    claim: Option<Claim>,
    /// The process in which a claim on a store last began.
    claimed_in: Option<u32>,
    #[cfg(target_os = "linux")]
    node_name: Option<std::sync::Arc<NodeName>>,
}

pub enum Access<'a> {
    Ready(&'a Ids),
    /// `is_first` is for this process's first claim on a store.
    Claiming {
        claim: Box<Claim>,
        is_first: bool,
    },
}

/// Why no claim can begin. It becomes an exception only once the state is unlocked.
enum Refusal {
    Stopped(MintError),
    Config(ConfigError),
    ParentsNode(u64),
}

impl From<ConfigError> for Refusal {
    fn from(error: ConfigError) -> Self {
        Self::Config(error)
    }
}

impl PerProcess {
    pub fn new(settings: Settings) -> Self {
        let (generators, config, state) = (Lineage::new(), OnceLock::new(), Mutex::default());
        Self { generators, settings, config, made_in: process::id(), state }
    }

    /// `ids` has the node and the layout of `config`.
    pub fn already_built(ids: Ids, config: Config) -> Self {
        let this = Self::new(Settings::Own(config.clone()));
        this.generators.push(ids);
        let _ = this.config.set(config);
        this
    }

    pub fn config(&self) -> Result<Config, ConfigError> {
        self.config.get().cloned().map_or_else(|| self.settings.with_environment(), Ok)
    }

    /// Whether it is closed or suspended.
    pub fn stopped(&self) -> Option<MintError> {
        self.state().stopped
    }

    /// The newest generator. If it is an ancestor's, it refuses to mint.
    #[inline]
    pub fn newest(&self) -> Option<&Ids> {
        self.generators.newest()
    }

    /// This process's generator, or else the claim to wait for, which begins now if need be.
    pub fn access(&self, py: Python<'_>) -> PyResult<Access<'_>> {
        self.try_access(py).map_err(|refusal| match refusal {
            Refusal::Stopped(error) => error::from_mint(error, None),
            Refusal::Config(error) => error::from_config(error),
            Refusal::ParentsNode(node) => error::forked(format_args!(
                "node {node} belongs to the parent of this forked process; set a store and no \
                 node, and each worker will lease its own"
            )),
        })
    }

    fn try_access(&self, py: Python<'_>) -> Result<Access<'_>, Refusal> {
        let mut state = self.state();
        if let Some(error) = state.stopped {
            return Err(Refusal::Stopped(error));
        }
        if let Some(ids) = self.newest().filter(|ids| why_stopped(ids).is_none()) {
            return Ok(Access::Ready(ids));
        }
        let claim = match &state.claim {
            Some(claim) if !claim.has_failed() => claim.clone(),
            failed => self.begin_claim(py, failed.as_ref())?,
        };
        state.claim = Some(claim.clone());
        let here = process::id();
        let is_first = claim.config.has_store() && state.claimed_in.replace(here) != Some(here);
        Ok(Access::Claiming { claim: claim.into(), is_first })
    }

    fn begin_claim(&self, py: Python<'_>, failed: Option<&Claim>) -> Result<Claim, Refusal> {
        log::start(py);
        let config = self.config()?;
        // With no store to tell them apart, all children would take the node, even if the parent has not.
        let is_unguarded = !config.has_store() && self.made_in != process::id();
        Ok(match (self.newest(), config.node()) {
            (Some(ids), _) if why_stopped(ids) == Some(MintError::Suspended) => {
                Claim::resume(config, ids)?
            }
            (parents, Some(node)) if parents.is_some() || is_unguarded => {
                return Err(Refusal::ParentsNode(node));
            }
            // `Generator(...)` is called at start-up, when it should wait out an outage.
            (None, _) if !self.settings.is_default() => Claim::build(config)?,
            _ => Claim::build_with_setback(config, failed)?,
        })
    }

    /// Takes the generator that `claim` has got, unless another waiter or a `close` came first.
    #[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
    pub fn adopt(&self, py: Python<'_>, claim: &Claim, ids: Ids) -> PyResult<()> {
        #[cfg(target_os = "linux")]
        let name = fixed_node::take_name(py, &claim.config)?;
        let mut state = self.state();
        if state.claim.take_if(|ours| ours.is_same(claim)).is_some() {
            #[cfg(target_os = "linux")]
            (state.node_name = name);
            let _ = self.config.set(claim.config.clone());
            if self.newest().is_none_or(is_inherited) {
                self.generators.push(ids);
            }
        }
        Ok(())
    }

    /// In a child that has not leased, this gives nothing back: the node is the parent's.
    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        let mut state = self.state();
        state.stopped = Some(MintError::Closed);
        #[cfg(target_os = "linux")]
        (state.node_name = None);
        let (ids, claim) = (self.newest().cloned(), state.claim.take());
        drop(state);
        let close = move || {
            let unused = claim.and_then(|claim| claim.wait(Duration::ZERO)?.ok()?.ok());
            ids.iter().chain(&unused).try_for_each(Ids::close)
        };
        job::run(py, close)?.map_err(error::from_store)
    }

    pub fn suspend(&self, py: Python<'_>) -> PyResult<()> {
        // The settings decide, since a generator that is built after the snapshot has that node too.
        let config = self.config().map_err(error::from_config)?;
        let is_open = self.stopped() != Some(MintError::Closed);
        if let Some(node) = config.node().filter(|_| is_open && !config.has_store()) {
            return Err(error::bad_setting(format_args!(
                "a generator with no store cannot be suspended, because every copy of it would have \
                 node {node}; set a store and no node"
            )));
        }
        let mut state = self.state();
        state.stopped.get_or_insert(MintError::Suspended);
        let (ids, claim) = (self.newest().cloned(), state.claim.take());
        drop(state);
        let suspend = move || -> Result<(), StoreError> {
            // A snapshot must not hold a claim that is under way either.
            let unused = claim.and_then(|claim| {
                std::iter::repeat_with(|| claim.wait(SIGNAL_INTERVAL)).flatten().next()?.ok()?.ok()
            });
            ids.iter().chain(&unused).try_for_each(Ids::suspend)
        };
        job::run(py, suspend)?.map_err(error::from_store)
    }

    /// Lets the next call claim a node again after `suspend`.
    pub fn resume_at_next_call(&self) {
        self.state().stopped.take_if(|stopped| *stopped == MintError::Suspended);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping the fields would give the node back too, but would hold the interpreter's lock while
/// the store answers.
impl Drop for PerProcess {
    fn drop(&mut self) {
        if let Some(ids) = self.newest().filter(|_| self.stopped() != Some(MintError::Closed)) {
            Python::try_attach(|py| py.detach(|| ids.close()));
        }
    }
}
