//! Checks what clients ask for, and takes it to the store.

use std::time::Duration;

use super::pool::{Pool, Receipt};
use crate::{
    Config, ConfigError,
    clock::{Clock, SystemClock},
    layout::{Node, Tick, UnixMs, millis},
    ownership::{Source, StoreSettings, caught, draw_token},
    store::{
        StoreError,
        protocol::{DEFAULT_TERM, Grant, Sealed},
    },
};

/// Gives clients ranges of ticks from a store.
#[allow(missing_debug_implementations, reason = "only the command uses it")]
pub struct Granter {
    source: Source,
    pool: Pool,
}

/// A request that has passed [`Granter::check`].
#[derive(Clone, Copy, Debug)]
pub struct Wish(Option<Receipt>);

/// All that a client needs to mint in the ticks `floor < tick <= ceiling`. `docs/grants.md`
/// describes each field.
#[derive(Debug)]
#[allow(missing_docs, reason = "the protocol's page has them")]
pub struct ClientGrant {
    pub node: u64,
    pub node_bits: u64,
    pub floor: u64,
    pub ceiling: u64,
    pub epoch_ms: u64,
    pub tick_ms: u64,
    pub time_shift: u32,
    pub sequence_shift: u32,
    pub sequence_bits: u32,
    pub receipt: String,
}

impl Granter {
    /// It does not connect yet. `None` unless `config`, which must have built a generator, has a
    /// store and more nodes than the one that the generator holds.
    pub fn new(config: &Config) -> Result<Option<Self>, ConfigError> {
        let layout = config.layout();
        let nodes = config.nodes().unwrap_or(0..layout.node_count());
        if !config.has_store() || config.node().is_some() || nodes.end - nodes.start == 1 {
            return Ok(None);
        }
        // A directory's own term is short, because it has no outages. The service can have them.
        let usual_term = DEFAULT_TERM.max(Duration::from_millis(2 * layout.tick_ms()));
        let settings = StoreSettings {
            store: config.open_store()?.map(|store| Box::new(store) as _),
            namespace: Some(config.namespace().into()),
            term: Some(config.term().unwrap_or(usual_term)),
        };
        Ok(settings.check(layout)?.map(|source| {
            let pool = Pool {
                nodes: Node(nodes.start)..Node(nodes.end),
                geometry: layout.geometry,
                term_ms: millis(source.scope.term),
                above: config.above().map_or(Tick(0), |id| layout.geometry.tick_in(id.get())),
            };
            Self { source, pool }
        }))
    }

    /// Says what is wrong with a request, if anything. It does not call the store, and the client's
    /// clock goes no further than this.
    pub fn check(&self, client_unix_ms: u64, receipt: Option<&str>) -> Result<Wish, String> {
        let (scope, now) = (&self.source.scope, now());
        if now.0.abs_diff(client_unix_ms) > self.pool.term_ms / 2 {
            return Err(format!(
                "the client's clock reads {} and the service's {now}, over half a term ({:?}) apart; correct the one that is wrong",
                UnixMs(client_unix_ms),
                scope.term / 2
            ));
        }
        let Some(text) = receipt else { return Ok(Wish(None)) };
        let receipt = Receipt::read(text, scope).ok_or(
            "the receipt is not from this namespace and layout; send it as it came, or restart the client if the service has changed",
        )?;
        if !self.pool.can_have_granted(receipt.ceiling, now) {
            return Err(
                "the receipt's grant reaches further than any can by the service's clock; \
                check the clocks, and restart the client if they were ahead"
                    .into(),
            );
        }
        Ok(Wish(Some(receipt)))
    }

    /// A function that grants wishes over one connection, which it makes when it needs to. It blocks,
    /// and must be called and dropped outside any async runtime.
    pub fn connection(&self) -> impl FnMut(Wish) -> Result<ClientGrant, StoreError> {
        let mut session = None;
        move |Wish(last)| {
            let session = match &mut session {
                Some(session) => session,
                none => none.insert(self.source.store.backend(Sealed).open(&self.source.scope)?),
            };
            let grant = caught(|| self.pool.grant(&mut **session, last, now(), draw_token))??;
            Ok(self.describe(grant))
        }
    }

    fn describe(&self, Grant { node, floor, ceiling, .. }: Grant) -> ClientGrant {
        let geometry = &self.pool.geometry;
        ClientGrant {
            node: node.0,
            node_bits: geometry.place(Tick(0), node),
            floor: floor.0,
            ceiling: ceiling.0,
            epoch_ms: geometry.epoch.0,
            tick_ms: geometry.tick_ms,
            time_shift: geometry.time.shift,
            sequence_shift: geometry.sequence.shift,
            sequence_bits: geometry.sequence.mask.count_ones(),
            receipt: Receipt { node, ceiling }.write(&self.source.scope),
        }
    }
}

impl Wish {
    /// Whether it comes from a client that is minting already.
    pub fn has_receipt(self) -> bool {
        self.0.is_some()
    }
}

fn now() -> UnixMs {
    UnixMs(SystemClock::new().unix_ms())
}
