//! Shows a change to a store, and makes it only with `--yes`.

use std::{io::Write, sync::Arc};

use snowmint::{
    Config,
    store::{RepairPlan, Store},
};

use crate::{Result, store};

#[derive(clap::Args)]
pub struct Change {
    #[command(flatten)]
    store: store::Args,
    /// Make the change
    #[arg(long)]
    yes: bool,
}

impl Change {
    pub fn open(&self) -> Result<(Config, Arc<dyn Store>)> {
        let config = self.store.add_to(Config::new())?;
        let store = store::open(&config)?;
        Ok((config, store))
    }

    pub fn with_tls(&self, config: Config) -> Result<Config> {
        self.store.with_tls(config)
    }

    pub fn carry_out(&self, plan: RepairPlan<'_>, out: &mut impl Write) -> Result {
        // A closed pipe ends other commands with success, which here would claim a change.
        let shown = writeln!(out, "{plan}").and_then(|()| out.flush());
        shown.map_err(|error| {
            format!("nothing was changed, because the plan cannot be shown: {error}")
        })?;
        if plan.is_empty() {
            return Ok(());
        }
        if !self.yes {
            return Err("nothing was changed; add --yes to do this".into());
        }
        plan.apply()?;
        Ok(writeln!(out, "Done.")?)
    }
}
