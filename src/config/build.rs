//! From settings to a generator.

use std::{any, ops::RangeInclusive};

use super::{ClockKind, Config, ConfigError, Nodes, Origin};
use crate::{
    Builder, Generator, Layout, TypedGenerator, TypedId,
    clock::{AnyClock, SystemClock, TickerClock},
    node,
};

impl Config {
    /// Makes a generator. Like [`Builder::build`] it blocks, with a store until a node is granted.
    /// With a store, each call leases a node of its own, so a forked worker can build again.
    ///
    /// # Errors
    ///
    /// If there is neither a store nor a node, the store cannot be opened, or the builder fails.
    /// With no store it waits for the clock to pass `above`, and fails if that would take longer than
    /// `claim_timeout`.
    pub fn build(&self) -> Result<Generator<AnyClock>, ConfigError> {
        if self.store.is_none() && self.nodes.is_none() {
            let message = "neither a store nor a node is set; set `store` (SNOWMINT_STORE) to a \
                directory or a URL, or `node` (SNOWMINT_NODE) to a node that no other process has";
            return Err(ConfigError::setting("store", message));
        }
        Ok(self.builder()?.build()?)
    }

    /// As [`build`](Self::build), on tokio's pool for blocking work.
    ///
    /// ```
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// let ids = snowmint::Config::new().set("node", "7")?.build_async().await?;
    /// ids.next_id_async().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    ///
    /// As `build`.
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    #[cfg(feature = "tokio")]
    pub async fn build_async(&self) -> Result<Generator<AnyClock>, ConfigError> {
        let config = self.clone();
        crate::integrations::tokio::off_the_runtime(move || config.build()).await?
    }

    /// Makes a generator of a type declared by [`typed_id!`](crate::typed_id). The layout is the
    /// type's, and need not be set.
    ///
    /// ```
    /// use snowmint::{Config, Layout};
    ///
    /// snowmint::typed_id! { struct OrderId: Layout::TWITTER; }
    ///
    /// let config = Config::new().set("node", "7")?;
    /// let id: OrderId = config.build_typed()?.next_id()?;
    /// assert!(config.set("layout", "discord")?.build_typed::<OrderId>().is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`build`](Self::build), or if another layout is set. That is found before the store is
    /// reached, which would record the wrong layout for good.
    pub fn build_typed<T: TypedId>(&self) -> Result<TypedGenerator<T, AnyClock>, ConfigError> {
        let (layout, origin) = self.layout.unwrap_or((T::LAYOUT, Origin::Program));
        if layout.geometry != T::LAYOUT.geometry {
            let (name, wanted) = (any::type_name::<T>(), T::LAYOUT);
            let problem =
                format!("{name} has the layout {wanted}, not {layout}; unset this setting");
            return Err(ConfigError::bad_value(&origin.name_of("layout"), problem));
        }
        self.clone().with_layout(layout).build().map(TypedGenerator::of_matching)
    }

    /// A builder with these settings, to which you can add what text cannot say, such as a store
    /// or a clock of your own. With a store of any kind, it takes any node unless one is set. It
    /// has the checks of [`build`](Self::build).
    ///
    /// # Errors
    ///
    /// If a node does not fit the layout, or the store's URL cannot be used.
    pub fn builder(&self) -> Result<Builder<AnyClock>, ConfigError> {
        let layout = self.layout();
        let mut builder = Generator::builder(layout).of_config(self.above);
        if let Some((nodes, origin)) = &self.nodes {
            builder = builder.nodes(fitting(nodes, *origin, &layout)?);
        }
        builder = apply(builder, self.open_store()?, Builder::store);
        builder = apply(builder, self.namespace.clone(), Builder::namespace);
        builder = apply(builder, self.term, Builder::term);
        builder = apply(builder, self.rollback, Builder::rollback);
        builder = apply(builder, self.spread, Builder::spread);
        builder = apply(builder, self.max_lead, Builder::max_lead);
        builder = apply(builder, self.max_wait, Builder::max_wait);
        builder = apply(builder, self.claim_timeout, Builder::claim_timeout);
        // The clock is made now, so that a forked child starts a ticker thread of its own.
        Ok(builder.clock(match self.clock {
            None | Some(ClockKind::Tsc) => AnyClock::default(),
            Some(ClockKind::Ticker) => TickerClock::new().into(),
            Some(ClockKind::Awake) => TickerClock::awake().into(),
            Some(ClockKind::System) => SystemClock::new().into(),
        }))
    }
}

/// Leaves the builder's own default in place if there is no `value`.
fn apply<T>(builder: Builder, value: Option<T>, set: fn(Builder, T) -> Builder) -> Builder {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

/// The builder would refuse nodes that do not fit too, but it cannot name their variable.
fn fitting(
    nodes: &Nodes,
    origin: Origin,
    layout: &Layout,
) -> Result<RangeInclusive<u64>, ConfigError> {
    let (range, problem) = match *nodes {
        Nodes::One(node) => {
            let error = node::from_text(layout, &node.to_string()).err();
            (node..=node, error.map(|error| error.to_string()))
        }
        Nodes::AnyOf(ref range) => {
            let (first, last) = (range.start, range.end - 1);
            let error = layout.check_node(first).and(layout.check_node(last)).err();
            (first..=last, error.map(|error| error.to_string()))
        }
    };
    let name = &origin.name_of(nodes.setting());
    match (problem, origin) {
        (None, _) => Ok(range),
        (Some(problem), Origin::Variable) => Err(ConfigError::bad_value(name, problem)),
        // The problem starts with the word "node" already.
        (Some(problem), Origin::Program) => Err(ConfigError::setting(name, problem)),
    }
}
