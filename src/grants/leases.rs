//! Checks what clients ask for, and takes it to the store.

use std::{ops::Range, time::Duration};

use super::{
    pool::{Answer, Ask, Pool},
    receipt::{Receipt, StoreId},
};
use crate::{
    Config, ConfigError, Generator,
    clock::{AnyClock, SystemClock},
    layout::{Node, Tick, UnixMs, millis},
    ownership::{
        Log, Source, StoreSettings, caught, draw_token,
        lease::{FIRST_TERM, Renewal},
    },
    store::{
        StoreError, StoreResult, host_time,
        protocol::{DEFAULT_TERM, Sealed, Session, Token},
    },
};

const LONGEST_NAME: usize = 100;
const MOST_ATTEMPTS: usize = 16;

/// Leases a store's nodes to clients.
#[allow(missing_debug_implementations, reason = "only the command uses it")]
pub struct ClientLeases {
    source: Source,
    pool: Pool,
    /// The service's own generator. Its renewals see reservations even while no client calls.
    own: Generator<AnyClock>,
    spread: bool,
}

/// A request as it came. `docs/grants.md` describes each field.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the protocol's page has them")]
pub struct Asked<'a> {
    pub now: u64,
    pub receipt: Option<&'a str>,
    pub name: Option<&'a str>,
    pub attempts: Option<&'a str>,
}

/// A request that has passed [`ClientLeases::check`].
#[derive(Clone, Debug)]
pub struct Request {
    ask: Ask,
    name: String,
}

/// All that a client needs to mint in the ticks `floor < tick <= ceiling`. `docs/grants.md`
/// describes each field.
#[derive(Debug)]
#[allow(missing_docs, reason = "the protocol's page has them")]
pub struct ClientGrant {
    pub node: u64,
    pub node_bits: u64,
    pub node_mask: u64,
    pub floor: u64,
    pub ceiling: u64,
    pub epoch_ms: u64,
    pub tick_ms: u64,
    pub time_shift: u32,
    pub time_bits: u32,
    pub sequence_shift: u32,
    pub sequence_bits: u32,
    pub spread: bool,
    pub renew_ms: u64,
    pub receipt: String,
}

/// It connects when it needs to. It blocks, and must be used and dropped outside any async runtime.
#[allow(missing_debug_implementations, reason = "only the command uses it")]
pub struct Connection<'a> {
    leases: &'a ClientLeases,
    session: Option<Box<dyn Session>>,
}

impl ClientLeases {
    /// The clients' term. `None` unless `config` has a store, and more nodes than the one that the
    /// service's own generator holds.
    ///
    /// That generator should have this term too. If it made the namespace with a shorter one, the
    /// clients' grants would reach their full length only in steps.
    pub fn term(config: &Config) -> Option<Duration> {
        let Range { start, end } = nodes(config);
        // A directory's own term is short, because it has no outages. The service can have them.
        let usual = DEFAULT_TERM.max(Duration::from_millis(2 * config.layout().tick_ms()));
        (config.has_store() && config.node().is_none() && end.0.saturating_sub(start.0) > 1)
            .then(|| config.term().unwrap_or(usual))
    }

    /// `own` was built from `config`. It does not connect yet, and is `None` if there is no [`term`](Self::term).
    pub fn new(config: &Config, own: Generator<AnyClock>) -> Result<Option<Self>, ConfigError> {
        let (layout, Some(term)) = (config.layout(), Self::term(config)) else { return Ok(None) };
        let settings = StoreSettings {
            store: config.open_store()?.map(|store| Box::new(store) as _),
            namespace: Some(config.namespace().into()),
            term: Some(term),
        };
        Ok(settings.check(layout)?.map(|mut source| {
            source.scope.is_for_clients = true;
            let pool = Pool {
                store: StoreId::of(&source.store.place(Sealed)),
                nodes: nodes(config),
                open: nodes(config),
                geometry: layout.geometry,
                term: source.scope.term,
                first_term: FIRST_TERM,
                above: config.above().map_or(Tick(0), |id| layout.geometry.tick_in(id.get())),
            };
            Self { source, pool, own, spread: config.spread() }
        }))
    }

    /// Says what is wrong with a request, if anything. It does not call the store.
    pub fn check(&self, asked: Asked<'_>) -> Result<Request, String> {
        let (scope, now) = (&self.source.scope, host_time());
        if now.0.abs_diff(asked.now) > millis(scope.term) / 2 {
            return Err(format!(
                "the client's clock reads {} and the service's {now}, over half a term ({:?}) apart; correct the one that is wrong",
                UnixMs(asked.now),
                scope.term / 2
            ));
        }
        let name = match asked.name.map(str::trim).filter(|name| !name.is_empty()) {
            None => format!("a client of {}", scope.holder),
            Some(name) if name.len() <= LONGEST_NAME && !name.contains(char::is_control) => {
                name.into()
            }
            Some(_) => {
                return Err(format!(
                    "a client's name must be one line of at most {LONGEST_NAME} bytes"
                ));
            }
        };
        let ask = Ask {
            receipt: asked
                .receipt
                .map_or(Ok(Receipt::default()), |text| self.receipt(text, now))?,
            attempts: asked.attempts.map_or(Ok(Vec::new()), attempts)?,
            skew_ms: asked.now.wrapping_sub(now.0).cast_signed(),
        };
        Ok(Request { ask, name })
    }

    fn receipt(&self, text: &str, now: UnixMs) -> Result<Receipt, &'static str> {
        let scope = &self.source.scope;
        let receipt = Receipt::read(text, scope).ok_or(
            "the receipt is not from this namespace and layout; send it as it came, or restart the client if the service has changed",
        )?;
        // The store's clock caps each grant at the greatest term, and may be half a term ahead of this one.
        let is_possible = receipt.0.iter().all(|(_, held)| {
            let reach_ms = held.greatest_term_ms.max(millis(scope.term)) + millis(scope.term) / 2;
            held.ceiling <= scope.layout.geometry.nearest_tick(now.plus(reach_ms))
        });
        is_possible.then_some(receipt).ok_or(
            "the receipt's grant reaches further than any can by the service's clock; \
             check the clocks, and restart the client if they were ahead",
        )
    }

    /// For one thread.
    pub fn connect(&self) -> Connection<'_> {
        Connection { leases: self, session: None }
    }

    fn describe(&self, Answer { grant, receipt, pause, .. }: Answer) -> ClientGrant {
        let geometry = &self.source.scope.layout.geometry;
        ClientGrant {
            node: grant.node.0,
            node_bits: geometry.place(Tick(0), grant.node),
            node_mask: geometry.node_mask,
            floor: grant.floor.0,
            ceiling: grant.ceiling.0,
            epoch_ms: geometry.epoch.0,
            tick_ms: geometry.tick_ms,
            time_shift: geometry.time.shift,
            time_bits: geometry.time.mask.count_ones(),
            sequence_shift: geometry.sequence.shift,
            sequence_bits: geometry.sequence.mask.count_ones(),
            spread: self.spread,
            renew_ms: millis(pause),
            receipt: receipt.write(&self.source.scope),
        }
    }
}

impl Request {
    /// Whether it comes from a client that is minting already.
    pub fn holds_lease(&self) -> bool {
        self.ask.receipt.0.iter().any(|(_, held)| !held.has_ended(host_time()))
    }
}

impl Connection<'_> {
    /// Extends the client's lease, or claims a node for it.
    pub fn renew(&mut self, request: &Request) -> Result<ClientGrant, StoreError> {
        let answer = self.call(request, |pool, session, log| {
            let answer = pool.renew(session, &request.ask, &SystemClock::new(), draw_token)?;
            let lost = answer.lost.map(|(node, cause)| Renewal::Lost(node, cause));
            let claimed = answer.is_claim.then_some(Renewal::Granted(answer.grant));
            lost.iter().chain(&claimed).for_each(|renewal| log.note(renewal, host_time()));
            Ok(answer)
        });
        answer.map(|answer| self.leases.describe(answer))
    }

    /// Gives the client's node back. It has minted nothing after `last_tick`.
    pub fn release(&mut self, request: &Request, last_tick: u64) -> Result<(), StoreError> {
        self.call(request, |pool, session, log| {
            let last = Tick(last_tick).min(pool.geometry.last_tick());
            let released =
                pool.release(session, &request.ask, last, &SystemClock::new(), draw_token);
            log.note_release(&released, last);
            released.map(drop)
        })
    }

    fn call<T>(
        &mut self,
        request: &Request,
        work: impl FnOnce(&Pool, &mut dyn Session, &mut Log) -> StoreResult<T>,
    ) -> StoreResult<T> {
        let Source { store, scope } = &self.leases.source;
        let session = match &mut self.session {
            Some(session) => session,
            none => none.insert(store.backend(Sealed).open(scope)?),
        };
        session.set_holder(&request.name);
        let _in_the_log = tracing::warn_span!("client", name = request.name).entered();
        let own = self.leases.own.renewer().expect("a generator with a store has a lease");
        let pool = Pool { open: own.open_nodes(&[]), ..self.leases.pool.clone() };
        let outcome = caught(|| work(&pool, &mut **session, &mut Log::new(scope))).flatten();
        own.open_nodes(session.fragile_reservations());
        outcome
    }
}

fn nodes(config: &Config) -> Range<Node> {
    let Range { start, end } = config.nodes().unwrap_or(0..config.layout().node_count());
    Node(start)..Node(end)
}

fn attempts(text: &str) -> Result<Vec<Token>, String> {
    let number = |hex: &str| u64::from_str_radix(hex.trim(), 16).ok().map(Token);
    let numbers: Option<Vec<_>> = text.split(',').take(MOST_ATTEMPTS + 1).map(number).collect();
    numbers.filter(|all| all.len() <= MOST_ATTEMPTS).ok_or_else(|| {
        format!("the attempts must be 1 to {MOST_ATTEMPTS} numbers of 16 hex digits, with commas between")
    })
}
