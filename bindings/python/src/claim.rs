//! One attempt to get a node for this process. It runs in the background, and all callers share it.

use std::{
    sync::{Arc, OnceLock},
    time::{Duration, Instant},
};

use snowmint::{
    BuildError, Config, ConfigError,
    store::{StoreError, StoreErrorKind},
};

use crate::{
    ids::Ids,
    job::{Failure, Job},
};

/// A claim that fails sooner than this is not worth sparing an event loop.
const SLOW_FAILURE: Duration = Duration::from_millis(250);
/// For this long after a slow failure, the next claim takes the store to be in trouble still.
const TROUBLE_MEMORY: Duration = Duration::from_secs(10);

pub type Outcome = Result<Result<Ids, ConfigError>, Failure>;

#[derive(Clone)]
pub struct Claim {
    pub config: Config,
    /// With the time at which it ended.
    job: Job<(Result<Ids, ConfigError>, Instant)>,
    began: Instant,
    /// A failure that the claim is retrying. A caller that must not block raises it.
    setback: Arc<OnceLock<ConfigError>>,
    /// The suspended generator, if this claim resumes one.
    resumed: Option<Ids>,
}

impl Claim {
    /// Builds a generator. The claim has no setback, so even a caller on an event loop waits for it.
    pub fn build(config: Config) -> Result<Self, ConfigError> {
        Self::start(config, |config, _| config.build())
    }

    /// Builds a generator, and keeps the first failure as the setback. `Config::build` does not
    /// report the failures that it retries, so a single try comes first.
    pub fn build_with_setback(config: Config, earlier: Option<&Self>) -> Result<Self, ConfigError> {
        let trouble = earlier.and_then(Self::recent_trouble);
        let claim = Self::start(config, |config, setback| {
            match config.clone().set("claim_timeout", "0")?.build() {
                Err(error) if is_transient(&error) => _ = setback.set(error),
                built => return built,
            }
            config.build()
        })?;
        if let Some(error) = trouble {
            _ = claim.setback.set(error);
        }
        Ok(claim)
    }

    pub fn resume(config: Config, ids: &Ids) -> Result<Self, ConfigError> {
        let resumed = ids.clone();
        let claim = Self::start(config, |_, _| Ok(resumed.resume().map(|()| resumed)?))?;
        Ok(Self { resumed: Some(ids.clone()), ..claim })
    }

    /// `None` if the claim is still under way after `limit`.
    pub fn wait(&self, limit: Duration) -> Option<Outcome> {
        self.job.wait(limit).map(|ended| ended.map(|(built, _)| built))
    }

    pub fn has_failed(&self) -> bool {
        !matches!(self.wait(Duration::ZERO), None | Some(Ok(Ok(_))))
    }

    /// Why the claim is taking long, once that is known.
    pub fn setback(&self) -> Option<ConfigError> {
        match &self.resumed {
            Some(ids) => ids.health().store_error().cloned().map(Into::into),
            None => self.setback.get().cloned(),
        }
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.job.is_same(&other.job)
    }

    fn recent_trouble(&self) -> Option<ConfigError> {
        let (built, ended) = self.job.wait(Duration::ZERO)?.ok()?;
        built
            .err()
            .filter(|_| ended - self.began >= SLOW_FAILURE && ended.elapsed() < TROUBLE_MEMORY)
    }

    fn start<F>(config: Config, call: F) -> Result<Self, ConfigError>
    where
        F: FnOnce(Config, &OnceLock<ConfigError>) -> Result<Ids, ConfigError> + Send + 'static,
    {
        let setback = Arc::new(OnceLock::new());
        let (its_config, its_setback) = (config.clone(), setback.clone());
        let job = Job::start(move || (call(its_config, &its_setback), Instant::now()));
        let job = job.map_err(|error| {
            let message = format!("cannot start a thread to get a node: {error}");
            StoreError::new(StoreErrorKind::Unavailable, message)
        })?;
        Ok(Self { config, job, began: Instant::now(), setback, resumed: None })
    }
}

/// Whether `build` would try again.
fn is_transient(error: &ConfigError) -> bool {
    match error {
        ConfigError::Build(BuildError::Store(error)) => error.is_transient(),
        error => matches!(error, ConfigError::Build(BuildError::FloorAhead { .. })),
    }
}
