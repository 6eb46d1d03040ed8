//! All that a real store has granted, and the two promises about it: no tick is granted twice, and
//! no claim is under a grant whose loss the store has heard of.
//!
//! It knows nothing of how a store keeps them. The exceptions are those that the manual lists as
//! not covered.

use std::collections::HashMap;

use super::LAYOUT;
use crate::{
    layout::{Node, Tick, UnixMs},
    store::protocol::{Grant, Loss, Token},
};

/// The ticks `floor < tick <= ceiling` of a node.
#[derive(Clone, Copy, Debug)]
struct Ticks {
    node: Node,
    floor: Tick,
    ceiling: Tick,
}

impl Ticks {
    fn shared_with(self, other: Self) -> Option<Self> {
        let (floor, ceiling) = (self.floor.max(other.floor), self.ceiling.min(other.ceiling));
        (self.node == other.node && floor < ceiling).then_some(Self { floor, ceiling, ..self })
    }
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    grant: Grant,
    token: Token,
    /// Those of the grant that its holder has not given back.
    ticks: Ticks,
    made_at: UnixMs,
    /// How many losses came before it.
    era: u32,
    /// How many reports did.
    reports: u32,
    /// The write that keeps others from its ticks: at first its own, and after a loss the lift.
    /// `None` while the store has forgotten it, and need not know of that.
    kept_by: Option<Write>,
}

impl Entry {
    /// Whether a lift must reach above this grant, if the last that was heard of the namespace's
    /// greatest term came with `known`.
    fn is_within_reach_of(&self, known: &Self) -> bool {
        let (own_ms, known_ms) = (self.grant.greatest_term_ms, known.grant.greatest_term_ms);
        // A longer term is not granted until the shorter one has passed, except after a lift.
        let is_soon_after = (self.era, self.reports) == (known.era, known.reports)
            && (known.made_at..known.made_at.plus(known_ms)).contains(&self.made_at);
        // A directory grants past the greatest term to a process whose IDs lead the clock.
        let is_uncapped = self.grant.limit.is_none()
            && self.grant.ceiling
                > LAYOUT.geometry.tick_at(self.made_at.plus(own_ms.min(known_ms)));
        (own_ms <= known_ms || is_soon_after) && !is_uncapped
    }
}

/// Numbers the store's writes, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Write(u64);

#[derive(Default)]
pub(super) struct Ledger {
    entries: Vec<Entry>,
    /// The ceilings of forgotten grants that the store has heard of, and since when.
    known_losses: Vec<(Write, Tick)>,
    /// What was granted again before the store could know better.
    excused: Vec<Ticks>,
    /// Who has minted in each tick.
    minted: HashMap<(Node, Tick), usize>,
    last_write: Write,
    era: u32,
    reports: u32,
}

impl Ledger {
    /// A backup that is taken now has the writes up to this one.
    pub(super) fn last_write(&self) -> Write {
        self.last_write
    }

    fn write(&mut self) -> Write {
        self.last_write.0 += 1;
        self.last_write
    }

    pub(super) fn claimed(&mut self, grant: Grant, token: Token, now: UnixMs) {
        let lost = self.known_losses.iter().map(|(_, ceiling)| *ceiling).max().unwrap_or_default();
        assert!(grant.floor >= lost, "{grant:?} starts under {lost:?}, which was forgotten");
        self.granted(grant, token, now);
    }

    pub(super) fn granted(&mut self, grant: Grant, token: Token, made_at: UnixMs) {
        let ticks = Ticks { node: grant.node, floor: grant.floor, ceiling: grant.ceiling };
        for other in self.entries.iter().filter(|other| !other.token.has_lineage_of(token)) {
            let Some(shared) = ticks.shared_with(other.ticks) else { continue };
            assert!(other.kept_by.is_none(), "{shared:?} was granted twice: {other:?}, {grant:?}");
            self.excused.push(shared);
        }
        let (era, reports, kept_by) = (self.era, self.reports, Some(self.write()));
        self.entries.push(Entry { grant, token, ticks, made_at, era, reports, kept_by });
    }

    pub(super) fn released(&mut self, node: Node, token: Token, last: Tick) {
        let is_own = |it: &&mut Entry| it.grant.node == node && it.token.has_lineage_of(token);
        let own = Vec::from_iter(self.entries.iter_mut().filter(is_own));
        // A holder can claim again with its old token, and then gives back only the new claim.
        let floor = own.last().map_or(Tick(0), |entry| entry.grant.floor);
        for Entry { ticks, .. } in own {
            ticks.ceiling = ticks.ceiling.min(last.max(floor));
        }
    }

    /// `is_news` is whether the grant was above the store's lift. If not, the store takes the report
    /// for one more of the loss that it has lifted for.
    pub(super) fn reported(&mut self, loss: Loss, is_news: bool) {
        let write = self.write();
        self.known_losses.push((write, loss.ceiling));
        self.reports += 1;
        let is_reporters = |Entry { grant, .. }: &Entry| {
            (grant.ceiling, grant.greatest_term_ms) == (loss.ceiling, loss.greatest_term_ms)
        };
        let reporters = Vec::from_iter(self.entries.iter().copied().filter(is_reporters));
        if let Some(first) = reporters.first().filter(|_| is_news) {
            // If a lost extension left the mark as it was, its record looks like an older one.
            let has_cause = self.era > 0 || reporters.len() > 1;
            assert!(has_cause, "{loss:?} was reported, though nothing was lost");
            self.lift_above(|entry| entry.is_within_reach_of(first));
        }
    }

    /// The store has gone back to the write `backup`. `is_shown` is whether its identity has changed.
    pub(super) fn lost(&mut self, backup: Write, is_shown: bool) {
        self.known_losses.retain(|(write, _)| *write <= backup);
        for entry in &mut self.entries {
            entry.kept_by = entry.kept_by.filter(|write| *write <= backup);
        }
        // The identity tells nothing of an earlier loss that went unnoticed.
        let era = self.era;
        let last_kept = self.entries.iter().rfind(|it| it.era == era && it.kept_by.is_some());
        if let Some(known) = last_kept.copied().filter(|_| is_shown) {
            self.lift_above(|entry| entry.era == era && entry.is_within_reach_of(&known));
        }
        self.era += 1;
    }

    fn lift_above(&mut self, is_covered: impl Fn(&Entry) -> bool) {
        let write = self.write();
        for entry in self.entries.iter_mut().filter(|it| it.kept_by.is_none() && is_covered(it)) {
            entry.kept_by = Some(write);
            self.known_losses.push((write, entry.ticks.ceiling));
        }
    }

    /// What the holders make of their grants counts too, as when one gives back ticks that it has used.
    pub(super) fn minted(&mut self, holder: usize, node: Node, tick: Tick) {
        let first = *self.minted.entry((node, tick)).or_insert(holder);
        let ticks = Ticks { node, floor: Tick(tick.0 - 1), ceiling: tick };
        assert!(
            first == holder || self.excused.iter().any(|it| it.shared_with(ticks).is_some()),
            "the holders {first} and {holder} both minted in {tick:?} of {node:?}"
        );
    }
}
