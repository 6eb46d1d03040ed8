//! Gives each forked process a generator of its own, from the same settings.
//!
//! Python forks only while it holds the interpreter's lock. This file writes to its cells and takes
//! its mutexes only under that lock, so a child never inherits one of them half written or held.

use std::sync::{
    Mutex, MutexGuard, OnceLock, PoisonError,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use pyo3::prelude::*;
use snowmint::{Config, ConfigError, MintError, clock::AnyClock};

#[cfg(target_os = "linux")]
use crate::fixed_node::{self, NodeName};
use crate::{error, job::Job};

pub type Ids = snowmint::Generator<AnyClock>;
type Build = Job<Result<Ids, ConfigError>>;

pub struct PerProcess {
    config: Config,
    first: Generation,
    /// The build that a child has begun. All of its threads wait for this one, so that the child
    /// needs only one free node.
    pending: Mutex<Option<Build>>,
    /// In a child, an inherited generator says that it is forked, whether or not it was closed.
    is_closed: AtomicBool,
    #[cfg(target_os = "linux")]
    node_name: Mutex<Option<std::sync::Arc<NodeName>>>,
}

/// One process's generator, and then its descendants'. The list only grows, so reading needs no lock.
struct Generation {
    ids: Ids,
    child: OnceLock<Box<Generation>>,
}

impl Generation {
    fn new(ids: Ids) -> Self {
        Self { ids, child: OnceLock::new() }
    }
}

impl PerProcess {
    pub fn build(py: Python<'_>, config: Config) -> PyResult<Self> {
        let ids = start_build(&config)?.wait(py)?.map_err(error::from_config)?;
        let first = Generation::new(ids);
        Ok(Self {
            #[cfg(target_os = "linux")]
            node_name: Mutex::new(fixed_node::take_name(py, &config)?),
            config,
            first,
            pending: Mutex::new(None),
            is_closed: AtomicBool::new(false),
        })
    }

    pub fn config(&self) -> &Config {
        &self.config
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed.load(Relaxed)
    }

    /// The newest generator. If it is an ancestor's, it refuses to mint.
    #[inline]
    pub fn newest(&self) -> &Ids {
        &self.last().ids
    }

    /// This process's generator. A child's first call leases a node for it.
    pub fn own(&self, py: Python<'_>) -> PyResult<&Ids> {
        while !self.is_closed() {
            if !is_inherited(self.newest()) {
                return Ok(self.newest());
            }
            self.lease(py)?;
        }
        Err(error::from_mint(MintError::Closed))
    }

    /// In a child that has not leased, this gives nothing back: the node is the parent's.
    pub fn close(&self, py: Python<'_>) -> PyResult<()> {
        self.is_closed.store(true, Relaxed);
        #[cfg(target_os = "linux")]
        self.node_name.lock().unwrap_or_else(PoisonError::into_inner).take();
        let (ids, pending) = (self.newest().clone(), self.pending().take());
        let close = move || {
            drop(pending);
            ids.close()
        };
        Job::start(close)?.wait(py)?.map_err(error::from_store)
    }

    #[inline]
    fn last(&self) -> &Generation {
        let mut generation = &self.first;
        while let Some(child) = generation.child.get() {
            generation = child;
        }
        generation
    }

    fn lease(&self, py: Python<'_>) -> PyResult<()> {
        if !self.config.has_store() || self.config.node().is_some() {
            return Err(error::forked(format_args!(
                "node {} belongs to the parent of this forked process; set a store and no node, \
                 and each worker will lease its own",
                self.newest().health().node()
            )));
        }
        let last = self.last();
        let build = match &mut *self.pending() {
            Some(build) if !build.is_inherited() => build.clone(),
            pending => pending.insert(start_build(&self.config)?).clone(),
        };
        let built = build.wait(py)?;
        self.pending().take_if(|pending| pending.is_same(&build));
        let ids = built.map_err(error::from_config)?;
        if self.is_closed() {
            return py.detach(|| ids.close()).map_err(error::from_store);
        }
        // This fails if another thread that waited for the same build came first.
        let _ = last.child.set(Box::new(Generation::new(ids)));
        Ok(())
    }

    fn pending(&self) -> MutexGuard<'_, Option<Build>> {
        self.pending.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Dropping the fields would give the node back too, but would hold the interpreter's lock while
/// the store answers.
impl Drop for PerProcess {
    fn drop(&mut self) {
        if !self.is_closed() {
            Python::try_attach(|py| py.detach(|| self.newest().close()));
        }
    }
}

fn start_build(config: &Config) -> PyResult<Build> {
    let config = config.clone();
    Job::start(move || config.build())
}

/// Reserving no IDs only checks that the generator may mint.
pub fn is_inherited(ids: &Ids) -> bool {
    matches!(ids.try_reserve_up_to(0), Err(MintError::Forked))
}
