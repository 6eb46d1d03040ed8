//! Moving a namespace to another store, by the rule of [`handover`](super::handover).

use std::ops::Range;

use super::{
    Pool, RepairPlan,
    handover::{Label, Next, Route},
    node_set::NodeSet,
    plan::Work,
};
use crate::{
    layout::Node,
    store::{
        protocol::{Relabel, StoreError, StoreErrorKind, StoreResult},
        random,
    },
};

/// A node takes four rounds at most, unless holders come and go meanwhile.
const ROUNDS: usize = 12;

/// A reason must fit into a record, so no more of a store's place goes into it.
const LONGEST_PLACE: usize = 100;

pub(in crate::store) struct Move<'a> {
    old: Pool<'a>,
    new: Pool<'a>,
    all: Vec<Node>,
    /// In order.
    asked: Vec<Node>,
    ticket: String,
}

impl<'a> Move<'a> {
    pub(in crate::store) fn plan(
        mut old: Pool<'a>,
        mut new: Pool<'a>,
        nodes: Range<u64>,
    ) -> StoreResult<RepairPlan<'a>> {
        for place in [&mut old.place, &mut new.place] {
            *place = place.chars().filter(|c| !c.is_control()).take(LONGEST_PLACE).collect();
        }
        let (all, asked) = (old.nodes(0..old.contents.layout.node_count())?, old.nodes(nodes)?);
        let moving = Self { old, new, all, asked, ticket: format!("{:016x}", random()?) };
        let next = moving.survey()?;
        let is_finished = |(node, next): &(Node, Next)| match next {
            Next::Done | Next::Stays => true,
            Next::Stranded => !moving.is_asked(*node),
            _ => false,
        };
        if next.iter().all(is_finished) {
            let (asked, new) = (NodeSet::from_iter(moving.asked), moving.new.place);
            let description = format!("Nothing is left to move: {new} has {asked}.");
            return Ok(RepairPlan { work: None, description });
        }
        Ok(RepairPlan {
            description: moving.describe(&next),
            work: Some(Work::Move(Box::new(moving))),
        })
    }

    pub(super) fn apply(mut self) -> StoreResult<()> {
        self.old.refresh()?;
        self.new.refresh()?;
        self.rule_out_one_store()?;
        for _ in 0..ROUNDS {
            let (mut in_old, mut in_new) = (Vec::new(), Vec::new());
            for (_, next) in self.survey()? {
                match next {
                    Next::InOld(step) => in_old.push(step),
                    Next::InNew(step) => in_new.push(step),
                    _ => {}
                }
            }
            if in_old.is_empty() && in_new.is_empty() {
                break;
            }
            self.new.relabel(&in_new)?;
            self.old.relabel(&in_old)?;
        }
        let next = self.survey()?;
        let left = self.asked_where(&next, |next| *next != Next::Done);
        if left.is_empty() {
            return Ok(());
        }
        let lines = [format!("{left} did not move.")].into_iter().chain(self.obstacles(&next));
        Err(StoreError::new(StoreErrorKind::InUse, Vec::from_iter(lines).join("\n")))
    }

    fn is_asked(&self, node: Node) -> bool {
        self.asked.binary_search(&node).is_ok()
    }

    /// What is next for each node of the layout, unless one of them rules the whole move out.
    fn survey(&self) -> StoreResult<Vec<(Node, Next)>> {
        let Self { old, new, ticket, .. } = self;
        let route = Route { from: &old.place, to: &new.place, ticket };
        let survey = |&node: &Node| {
            let standing = old.standing(node);
            match route.next(node, self.is_asked(node), &standing, &new.standing(node)) {
                Next::Contested => Err(StoreError::new(
                    StoreErrorKind::InUse,
                    format!(
                        "node {} has the holder {:?} in {}, though it has not moved there. Stop the generators of that store. \
                     If it is a fresh copy, wait a term for the copied leases to end. It must not be the old store under another name",
                        node.0,
                        new.record(node).and_then(|it| it.holder()).unwrap_or_default(),
                        new.place
                    ),
                )),
                Next::Elsewhere => Err(StoreError::config(format!(
                    "node {} was {}; give that store, under that name, and not {}",
                    node.0,
                    standing.reason.unwrap_or_default(),
                    new.place
                ))),
                next => Ok((node, next)),
            }
        };
        self.all.iter().map(survey).collect()
    }

    /// Two URLs can lead to one store, where a move would reserve every node. So if they look
    /// alike, this reserves one in the new store, and looks for it in the old.
    fn rule_out_one_store(&mut self) -> StoreResult<()> {
        let differs =
            |&node: &Node| self.old.standing(node).reason != self.new.standing(node).reason;
        if self.all.iter().any(differs) {
            return Ok(());
        }
        let is_ours =
            |reason: Option<&str>| Label::of(reason) == Label::Awaited { ticket: &self.ticket };
        let first = self.survey()?.into_iter().find_map(|(_, next)| match next {
            Next::InNew(step) if is_ours(step.to.as_deref()) => Some(step),
            _ => None,
        });
        let Some(step) = first else { return Ok(()) };
        self.new.relabel(std::slice::from_ref(&step))?;
        self.old.refresh()?;
        if self.old.standing(step.node).reason != step.to {
            return Ok(());
        }
        self.new.relabel(&[Relabel { from: step.to, to: step.from, ..step }])?;
        let message = format!(
            "{} and {} are one store; give another to move to",
            self.old.place, self.new.place
        );
        Err(StoreError::config(message))
    }

    fn asked_where(&self, next: &[(Node, Next)], is_wanted: impl Fn(&Next) -> bool) -> NodeSet {
        let wanted = next.iter().filter(|(node, next)| self.is_asked(*node) && is_wanted(next));
        wanted.map(|(node, _)| *node).collect()
    }

    fn describe(&self, next: &[(Node, Next)]) -> String {
        let Self { old, new, .. } = self;
        let will_move = |node: Node| {
            let has_steps = matches!(next[node.0 as usize].1, Next::InOld(_) | Next::InNew(_));
            has_steps && self.is_asked(node) && !old.standing(node).is_held
        };
        let is_open = |pool: &Pool<'_>, node| pool.standing(node).reason.is_none();
        let moving = NodeSet::from_iter(self.all.iter().copied().filter(|node| will_move(*node)));
        let mut lines = Vec::from_iter(new.note_if_new());
        if !moving.is_empty() {
            let name = old.namespace.as_str();
            lines.push(format!(
                "Move {moving} of the namespace {name:?} from {} to {}, with any reservations.",
                old.place, new.place
            ));
        }
        lines.push("The new store will grant only the nodes that have moved, and the old one only the others.".to_string());
        lines.extend(self.obstacles(next));
        lines.extend(old.note_if_forgetful(|node| is_open(old, node) && !will_move(node)));
        lines.extend(new.note_if_forgetful(|node| match next[node.0 as usize].1 {
            Next::Done => is_open(new, node),
            _ => will_move(node) && is_open(old, node),
        }));
        lines.join("\n")
    }

    /// A line for each reason why nodes that were asked for cannot move now.
    fn obstacles(&self, next: &[(Node, Next)]) -> Vec<String> {
        let holders =
            self.asked.iter().filter_map(|&node| Some((node.0, self.old.record(node)?.holder()?)));
        let mut lines = Vec::from_iter(holders.map(|(node, holder)| {
            format!(
                "Node {node} is still held by {holder:?}. Move again once that process has stopped."
            )
        }));
        let stranded = self.asked_where(next, |next| *next == Next::Stranded);
        if !stranded.is_empty() {
            lines.push(format!(
                "Neither store grants {stranded}. Finish any move in the other direction, or else unreserve in one store only."
            ));
        }
        lines
    }
}
