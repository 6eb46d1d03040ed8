//! Freeing a node, resetting marks, and dropping a namespace.

use std::{thread, time::Duration};

use super::{NodeRecord, RepairPlan, node_set::NodeSet, plan::Work};
use crate::{
    layout::{Node, UnixMs},
    store::protocol::{
        Backend, CALL_LIMIT, Change, Contents, LONGEST_PAUSE, Namespace, StoreError,
        StoreErrorKind, StoreResult,
    },
};

/// A change to one namespace, for [`Store::plan_repair`](crate::store::Store::plan_repair).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Repair {
    /// Frees the node of a holder that died, without waiting for its lease to expire. Planning it
    /// watches the holder for eight seconds, to be sure that it no longer renews.
    FreeNode(u64),
    /// Brings back the marks that a wrong clock put in the future: this node's, or with `None`
    /// every node's. They are set to a term from now. Reserved nodes are left alone.
    ResetMarks(Option<u64>),
    /// Deletes the namespace, with its layout, its marks and its reservations.
    DropNamespace,
}

/// A [`Repair`] that is ready to be made.
pub(in crate::store) struct Fix<'a> {
    store: &'a dyn Backend,
    namespace: Namespace,
    change: Change,
    /// The marks that the change would lower or forget, as they were when it was planned.
    marks: Vec<(Node, UnixMs)>,
}

/// A change, or `None` if there is nothing to do, and the words for it.
type Planned = StoreResult<(Option<Change>, String)>;

impl<'a> Fix<'a> {
    pub(in crate::store) fn plan(
        store: &'a dyn Backend,
        namespace: Namespace,
        repair: Repair,
    ) -> StoreResult<RepairPlan<'a>> {
        let read = || store.read_namespace(&namespace)?.ok_or_else(|| namespace.not_found());
        let contents = read()?;
        let (change, description) = match repair {
            Repair::FreeNode(node) => free(Node(node), read),
            Repair::ResetMarks(node) => reset(node.map(Node), &contents),
            Repair::DropNamespace => drop_namespace(&namespace, &contents),
        }?;
        let work = change.map(|change| {
            let marks = marks_at_stake(change, &contents.nodes);
            Work::Fix(Self { store, namespace, change, marks })
        });
        Ok(RepairPlan { work, description })
    }

    pub(super) fn apply(self) -> StoreResult<()> {
        let change = self.change;
        // A holder may have come, minted and gone while the plan was being read.
        let nodes = self.store.read_namespace(&self.namespace)?.map_or(Vec::new(), |it| it.nodes);
        if marks_at_stake(change, &nodes) == self.marks
            && self.store.change_namespace(&self.namespace, &change)?
        {
            return Ok(());
        }
        let message = "a holder has come or renewed since the repair was planned, or its lease has not ended yet; stop it, and try again";
        Err(StoreError::new(StoreErrorKind::InUse, message))
    }
}

fn marks_at_stake(change: Change, nodes: &[NodeRecord]) -> Vec<(Node, UnixMs)> {
    let is_at_stake = |&(node, mark): &(Node, UnixMs)| match change {
        Change::Free { .. } => false,
        Change::Reset { only, latest, .. } => mark > latest && only.is_none_or(|only| only == node),
        Change::Drop => true,
    };
    nodes.iter().map(|record| (record.node, record.mark)).filter(is_at_stake).collect()
}

/// An unexpired record does not say whether its holder lives, so this watches for a renewal.
fn free(node: Node, read: impl Fn() -> StoreResult<Contents>) -> Planned {
    const LOOK_EVERY: Duration = Duration::from_millis(500);
    let held = || {
        Ok::<_, StoreError>(
            read()?.nodes.into_iter().find(|it| it.node == node && it.holder.is_some()),
        )
    };
    let nothing =
        Ok((None, format!("Node {} has no holder, so there is nothing to free.", node.0)));
    let Some(first) = held()? else { return nothing };
    // In a directory the holder's lock is the proof that it lives.
    let Some(expiry) = first.expiry else { return Err(in_use(&first)) };
    let watch = LONGEST_PAUSE + CALL_LIMIT;
    for _ in 0..watch.as_millis() / LOOK_EVERY.as_millis() {
        thread::sleep(LOOK_EVERY);
        match held()? {
            None => return nothing,
            Some(record) if record != first => return Err(in_use(&record)),
            Some(_) => {}
        }
    }
    let description = format!(
        "Free node {}. Its holder {:?} has not renewed for {watch:?}, and its lease runs until {expiry}.\n\
         The mark stays, so the next holder starts above every ID of this one. An ID could repeat only if \
         this holder is still alive and the store also loses data before {expiry}.",
        node.0,
        first.holder().unwrap_or_default(),
    );
    Ok((Some(Change::Free { node, expiry }), description))
}

fn reset(only: Option<Node>, contents: &Contents) -> Planned {
    let geometry = &contents.layout.geometry;
    // A grant that was made on the right clock can reach this far.
    let to = geometry.nearest_tick(contents.now.plus(contents.reach_ms));
    let latest = geometry.start_of(to);
    let mut marks: Vec<(String, UnixMs)> = Vec::new();
    for record in &contents.nodes {
        let is_chosen = only.is_none_or(|node| node == record.node) && record.reservation.is_none();
        if is_chosen && record.mark > latest {
            if record.holder.is_some() {
                return Err(in_use(record));
            }
            marks.push((format!("the mark of node {}", record.node.0), record.mark));
        }
    }
    if contents.lift > to {
        marks.push((
            "the lift, which is every node's least mark,".into(),
            geometry.start_of(contents.lift),
        ));
    }
    let Some(furthest) = marks.iter().map(|(_, mark)| *mark).max() else {
        return Ok((
            None,
            format!("No mark is later than {latest}, so there is nothing to reset."),
        ));
    };
    let lines =
        marks.iter().map(|(name, mark)| format!("Move {name} from {mark} back to {latest}.\n"));
    let description = lines.collect::<String>()
        + &format!(
            "IDs that were minted with a time from {latest} to {furthest} can then repeat when the clock gets there. \
             Go on only if your data has no such ID, if the clock ({}) is right, and if the last holders have ended and are not just paused.",
            contents.now
        );
    Ok((Some(Change::Reset { only, to, now: contents.now, latest }), description))
}

fn drop_namespace(namespace: &Namespace, contents: &Contents) -> Planned {
    if let Some(held) = contents.nodes.iter().find(|record| record.holder.is_some()) {
        return Err(in_use(held));
    }
    let risk = match contents.nodes.iter().map(|record| record.mark).max() {
        Some(mark) => format!(
            "Its IDs carry times up to {mark}. A new namespace starts from the clock, so it can repeat them \
             until the clock has passed that time, and at any time if it has another layout."
        ),
        None => "No node of it was ever claimed, so no ID can repeat.".to_string(),
    };
    let (name, layout, nodes) = (namespace.as_str(), contents.layout, contents.nodes.len());
    let mut description = format!(
        "Drop the namespace {name:?}, with its layout {layout} and the marks of {nodes} node(s).\n{risk}"
    );
    let reserved = contents.nodes.iter().filter(|record| record.reservation.is_some());
    let reserved = NodeSet::from_iter(reserved.map(|record| record.node));
    if !reserved.is_empty() {
        description +=
            &format!("\nThe store will grant {reserved} again, in spite of the reservations.");
    }
    Ok((Some(Change::Drop), description))
}

pub(super) fn in_use(record: &NodeRecord) -> StoreError {
    let (node, holder) = (record.node(), record.holder().unwrap_or_default());
    let remedy = match record.expiry {
        Some(_) => "stop that process, or free the node if it has died",
        None => "stop that process, and any child that it forked",
    };
    let message = format!("node {node} has the live holder {holder:?}; {remedy}");
    StoreError::new(StoreErrorKind::InUse, message)
}
