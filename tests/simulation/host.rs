//! One process: a real engine and lease, driven as the renewal thread drives them.

use std::{ops::Range, time::Duration};

use super::network::Network;
use crate::{
    clock::{Clock, ManualClock},
    engine::{Engine, MintError, Rules, Run},
    layout::{Node, UnixMs, millis},
    ownership::lease::{Lease, Renewal},
    store::{
        StoreError,
        protocol::{Session, Token},
    },
};

pub(super) struct Host {
    pub(super) engine: Engine,
    lease: Lease,
    pub(super) term_ms: u64,
    /// In true time: when the thread wakes by itself, and when it could if a caller woke it.
    due_ms: u64,
    earliest_ms: u64,
    /// The tokens of its claims.
    pub(super) tokens: Vec<Token>,
    /// The last ID minted.
    pub(super) last: u64,
    pub(super) is_idle: bool,
    /// Whether its grant came from a store that had been restored, and did not know it yet.
    pub(super) is_misled: bool,
    /// What `health().store_error()` would show.
    store_error: Option<StoreError>,
    /// Its session with the shipped key-value store. Without one it uses the network that it is given.
    pub(super) session: Option<Box<dyn Session>>,
}

impl Host {
    pub(super) fn start(rules: Rules, nodes: Range<Node>, term_ms: u64) -> Self {
        let lease = Lease::new(nodes, Duration::from_millis(term_ms));
        let engine = Engine::new(rules);
        Self {
            engine,
            lease,
            term_ms,
            due_ms: 0,
            earliest_ms: 0,
            tokens: Vec::new(),
            last: 0,
            is_idle: false,
            is_misled: false,
            store_error: None,
            session: None,
        }
    }

    pub(super) fn is_due(&self, true_ms: u64) -> bool {
        true_ms >= self.due_ms
    }

    /// Runs the renewal thread, if it is due.
    pub(super) fn renew(
        &mut self,
        true_ms: u64,
        clock: &ManualClock,
        network: &mut Network,
        token: Token,
    ) -> Option<Renewal> {
        let mut link = network.session(self.term_ms);
        self.is_due(true_ms).then(|| self.renew_over(&mut link, true_ms, clock, token))
    }

    pub(super) fn renew_over(
        &mut self,
        session: &mut dyn Session,
        true_ms: u64,
        clock: &ManualClock,
        token: Token,
    ) -> Renewal {
        self.tokens.push(token);
        let (renewal, pause) = self.lease.renew(session, &self.engine, clock, token);
        self.due_ms = true_ms + millis(pause.at_most);
        self.earliest_ms = true_ms + millis(pause.at_least);
        renewal.update_error(&mut self.store_error);
        renewal
    }

    pub(super) fn mint(&mut self, clock: &ManualClock, want: u64) -> Result<Run, MintError> {
        self.engine.take(clock, want).inspect_err(|refusal| {
            if let MintError::GrantEnded { .. } = refusal {
                self.due_ms = self.earliest_ms;
            }
        })
    }

    /// Checks the time in IDs that were just minted, and that no rollback was imagined.
    pub(super) fn check_time(&self, run: Run, clock: &ManualClock, clock_went_back: bool) {
        let Rules { geometry, rollback, lead_ms, .. } = self.engine.rules;
        let (minted, now) = (geometry.start_of(geometry.tick_in(run.first)).0, clock.unix_ms());
        assert!(minted + geometry.tick_ms > now, "an ID is behind the clock");
        assert!(minted <= now + lead_ms || rollback.mints_ahead(), "an ID is ahead of the clock");
        assert!(clock_went_back || self.engine.tallies().0 == 0, "a false rollback");
    }

    /// Whether `health()` would be not ready, with a cause that an operator can act on.
    pub(super) fn explains_its_stop(&self, clock: &ManualClock) -> bool {
        match self.engine.refusal(self.engine.view(clock)) {
            Some(MintError::GrantEnded { .. }) => self.store_error.is_some(),
            refusal => matches!(refusal, Some(MintError::ClockBehind { .. })),
        }
    }

    pub(super) fn furthest_time(&self) -> UnixMs {
        self.engine.rules.geometry.start_of(self.engine.highest())
    }

    pub(super) fn close(&mut self, network: &mut Network, clock: &ManualClock) {
        self.close_over(&mut network.session(self.term_ms), clock);
    }

    pub(super) fn close_over(&mut self, session: &mut dyn Session, clock: &ManualClock) {
        let _ = self.lease.release(session, self.engine.close(), UnixMs(clock.unix_ms()));
    }

    /// The process as a snapshot restores it: with the same memory, and no connection.
    pub(super) fn copy(&self) -> Self {
        let engine = Engine::new(self.engine.rules);
        engine.load(self.engine.save());
        let (lease, tokens) = (self.lease.clone(), self.tokens.clone());
        Self { engine, lease, tokens, store_error: None, session: None, ..*self }
    }
}
