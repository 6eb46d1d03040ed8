//! How one node passes from an old store to a new one. Nothing here does I/O.
//!
//! A node can be claimed in at most one of the two. It is first *awaited* in the new store, then
//! *gone* from the old one, and only then opened in the new one, above its old mark. Both of those
//! are reservations, and their reasons are the only record of the move. So a move can stop at any
//! step, and the next one reads where it was.
//!
//! The two reasons share a random ticket. It keeps a step that comes late from opening a node that
//! has meanwhile moved on or back.

use crate::{
    layout::{Node, Tick},
    store::protocol::Relabel,
};

const AWAITED: &str = "not moved yet from ";
const GONE: &str = "moved to ";
const TICKET: &str = ", in move ";

/// The reason that a store shows where release 0.1.1 has overwritten the true one.
pub(crate) const UNKNOWN_REASON: &str = "an unknown reason, which an earlier release overwrote";

/// What one store says of a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Standing {
    pub(crate) reason: Option<String>,
    pub(crate) is_held: bool,
    /// The true mark, or the lift if that is higher.
    pub(crate) mark: Tick,
}

/// What a reason means to a move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Label<'a> {
    Open,
    /// By an operator.
    Reserved,
    Unknown,
    Awaited {
        ticket: &'a str,
    },
    Gone {
        to: &'a str,
        ticket: &'a str,
    },
}

impl<'a> Label<'a> {
    pub(super) fn of(reason: Option<&'a str>) -> Self {
        let Some(reason) = reason else { return Self::Open };
        let parts = |start| reason.strip_prefix(start)?.rsplit_once(TICKET);
        match (parts(AWAITED), parts(GONE)) {
            (Some((_, ticket)), _) => Self::Awaited { ticket },
            (_, Some((to, ticket))) => Self::Gone { to, ticket },
            _ if reason == UNKNOWN_REASON => Self::Unknown,
            _ => Self::Reserved,
        }
    }
}

/// The two stores' places, and a ticket that no other move has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Route<'a> {
    pub(crate) from: &'a str,
    pub(crate) to: &'a str,
    pub(crate) ticket: &'a str,
}

/// What a move does next about a node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Next {
    InOld(Relabel),
    InNew(Relabel),
    /// The old store has nothing more to hand over.
    Done,
    /// It was not asked for.
    Stays,
    Held,
    /// The old store can still grant it, and it has a holder in the new one.
    Contested,
    /// It went to another store than the new one.
    Elsewhere,
    /// The two records do not belong together, so only an operator can tell whose it is.
    Stranded,
}

impl Route<'_> {
    pub(crate) fn next(&self, node: Node, is_asked: bool, old: &Standing, new: &Standing) -> Next {
        use Label::*;
        let step = |from: &Standing, to| Relabel {
            node,
            from: from.reason.clone(),
            to,
            mark: old.mark.max(new.mark),
        };
        let gone =
            |ticket| Next::InOld(step(old, Some(format!("{GONE}{}{TICKET}{ticket}", self.to))));
        let awaited = || Some(format!("{AWAITED}{}{TICKET}{}", self.from, self.ticket));
        let has_mark = new.mark >= old.mark;
        match (Label::of(old.reason.as_deref()), Label::of(new.reason.as_deref())) {
            // The node is not the old store's.
            (Gone { to, .. }, _) if to != self.to => Next::Elsewhere,
            (Gone { ticket, .. }, Awaited { ticket: same }) if ticket == same => {
                Next::InNew(step(new, None))
            }
            (Gone { .. } | Awaited { .. } | Unknown, Open | Reserved) => Next::Done,
            (Gone { .. } | Awaited { .. } | Unknown, _) => Next::Stranded,

            // It is, so the new store must not grant it, whether it was asked for or not.
            (_, Open) if new.is_held => Next::Contested,
            (_, Open | Gone { .. } | Unknown) => Next::InNew(step(new, awaited())),

            _ if !is_asked => Next::Stays,
            _ if old.is_held => Next::Held,
            (Open, Awaited { ticket }) => gone(ticket),
            (Reserved, Awaited { .. }) => Next::InNew(step(new, old.reason.clone())),
            (_, Reserved) if !has_mark => Next::InNew(step(new, new.reason.clone())),
            (_, Reserved) => gone(self.ticket),
        }
    }
}
