//! The flags of the commands that mint: one for each setting of [`Config`].

use snowmint::{__private::check_spelling_of, Config, Generator, Layout, clock::AnyClock};

use crate::{
    Result,
    settings::{self, checked},
    store,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// Mint on this node; without a store, no other live process may have it [env: SNOWMINT_NODE]
    #[arg(long, value_name = "N", conflicts_with = "nodes", allow_negative_numbers = true)]
    node: Option<String>,
    /// Lease one of these nodes, leaving out B [env: SNOWMINT_NODES] [default: all of the layout's]
    #[arg(long, value_name = "A..B", value_parser = checked("nodes"), allow_hyphen_values = true)]
    nodes: Option<String>,
    #[command(flatten)]
    store: store::Args,
    /// How long a lease lasts between renewals, such as 30s [env: SNOWMINT_TERM]
    /// [default: the store's]
    #[arg(long, value_name = "TIME", value_parser = checked("term"))]
    term: Option<String>,
    /// What to do when the clock steps back: continue, wait:TIME, fail or spare
    /// [env: SNOWMINT_ROLLBACK] [default: continue]
    #[arg(long, value_name = "POLICY", value_parser = checked("rollback"))]
    rollback: Option<String>,
    /// Where the time comes from: tsc, ticker, awake or system [env: SNOWMINT_CLOCK] [default: tsc]
    #[arg(long, value_name = "C", value_parser = checked("clock"))]
    clock: Option<String>,
    /// Start each tick at a random sequence, so that `id % shards` is even [env: SNOWMINT_SPREAD]
    #[arg(long, value_name = "BOOL", value_parser = checked("spread"))]
    #[arg(num_args = 0..=1, default_missing_value = "true")]
    spread: Option<String>,
    /// Mint only IDs greater than this one. Without a store, it waits for the clock to pass that ID
    /// [env: SNOWMINT_ABOVE]
    #[arg(long, value_name = "ID", value_parser = checked("above"), allow_negative_numbers = true)]
    above: Option<String>,
    /// How far a burst may run ahead of the clock [env: SNOWMINT_MAX_LEAD] [default: 0]
    #[arg(long, value_name = "TIME", value_parser = checked("max_lead"))]
    max_lead: Option<String>,
    /// How long to wait for one ID [env: SNOWMINT_MAX_WAIT] [default: a second and a tick]
    #[arg(long, value_name = "TIME", value_parser = checked("max_wait"))]
    max_wait: Option<String>,
    /// How long to wait for a node [env: SNOWMINT_CLAIM_TIMEOUT] [default: the term and 5s]
    #[arg(long, value_name = "TIME", value_parser = checked("claim_timeout"))]
    claim_timeout: Option<String>,
}

impl Args {
    /// The flags, and the variables of those that are absent.
    pub fn config(&self, layout: &Layout) -> Result<Config> {
        let mut config = Config::new().with_layout(*layout);
        for (name, flag) in [
            ("node", &self.node),
            ("nodes", &self.nodes),
            ("term", &self.term),
            ("rollback", &self.rollback),
            ("clock", &self.clock),
            ("spread", &self.spread),
            ("above", &self.above),
            ("max_lead", &self.max_lead),
            ("max_wait", &self.max_wait),
            ("claim_timeout", &self.claim_timeout),
        ] {
            if let Some(text) = flag {
                config = settings::set(config, name, text)?;
            }
        }
        let config = self.store.add_to(config)?.or_env()?;
        // It is no setting of the library, but a slip in it would leave the service open.
        check_spelling_of("SNOWMINT_TOKEN")?;
        if !config.has_store() && config.node().is_none() {
            let or_a_node = "or give --node N, with a node that no other process has";
            return Err(format!("{}\n{or_a_node}", store::NO_STORE).into());
        }
        Ok(config)
    }
}

pub fn build(config: Config) -> Result<Generator<AnyClock>> {
    store::check_new_namespace(&config)?;
    Ok(config.build()?)
}
