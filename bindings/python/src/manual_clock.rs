//! The clock of `snowmint.for_tests`, in plain numbers, and the generators that read it.

use std::time::Duration;

use pyo3::prelude::*;
use snowmint::{
    Config,
    clock::{AnyClock, ManualClock},
};

use crate::{error, generator::Generator, layout::RawLayout, per_process::PerProcess};

#[pyclass(frozen, module = "snowmint._native")]
pub struct RawClock(ManualClock);

#[pymethods]
impl RawClock {
    #[new]
    fn new(unix_ms: u64) -> Self {
        Self(ManualClock::at_unix_ms(unix_ms))
    }

    fn set(&self, unix_ms: u64) {
        self.0.set_unix_ms(unix_ms);
    }

    /// When a tick is full, it goes on to the next without waiting.
    fn generator(&self, layout: &RawLayout, node: u64) -> PyResult<Generator> {
        let build = || {
            let config = Config::new().with_layout(layout.0).set("node", &node.to_string())?;
            let life = Duration::from_millis(layout.0.expiry_unix_ms() - layout.0.epoch_unix_ms());
            let builder = config.builder()?.clock(AnyClock::from(self.0.clone())).isolated();
            Ok(PerProcess::already_built(builder.max_lead(life).build()?, config))
        };
        build().map(Generator).map_err(error::from_config)
    }
}
