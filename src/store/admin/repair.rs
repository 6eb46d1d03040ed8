//! An operator's changes to a store. Each is planned and shown before it is made.

use std::{
    fmt, format,
    string::{String, ToString},
    thread,
    time::Duration,
    vec::Vec,
};

use super::NodeRecord;
use crate::{
    layout::{Node, UnixMs},
    store::protocol::{
        Backend, CALL_LIMIT, Change, Contents, LONGEST_PAUSE, Namespace, StoreError, StoreErrorKind,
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
    /// every node's. They are set to a term from now.
    ResetMarks(Option<u64>),
    /// Deletes the namespace, with its layout and its marks.
    DropNamespace,
}

/// A repair that has been checked but not made. It prints as what it would do, and what could
/// repeat if it is misused.
///
/// ```
/// use snowmint::{Generator, Layout, store::{DirStore, Repair, Store}};
///
/// # let directory = tempfile::tempdir()?;
/// let store = DirStore::new(directory.path());
/// let ids = Generator::builder(Layout::TSID).node(0).store(store.clone()).namespace("trial").build()?;
/// assert!(store.plan_repair("trial", Repair::DropNamespace).is_err(), "it has a live holder");
/// ids.close()?;
///
/// let plan = store.plan_repair("trial", Repair::DropNamespace)?;
/// println!("{plan}");
/// plan.apply()?;
/// assert!(store.namespaces()?.is_empty());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[must_use = "nothing is changed until the plan is applied"]
pub struct RepairPlan<'a> {
    store: &'a dyn Backend,
    namespace: Namespace,
    change: Option<Change>,
    /// The marks that the change would lower or forget, as they were when it was planned.
    marks: Vec<(Node, UnixMs)>,
    description: String,
}

/// A change, or `None` if there is nothing to do, and the words for it.
type Planned = Result<(Option<Change>, String), StoreError>;

impl<'a> RepairPlan<'a> {
    pub(in crate::store) fn new(
        store: &'a dyn Backend,
        namespace: Namespace,
        repair: Repair,
    ) -> Result<Self, StoreError> {
        let read = || {
            store.read_namespace(&namespace)?.ok_or_else(|| {
                let message = format!("the store has no namespace {:?}", namespace.as_str());
                StoreError::new(StoreErrorKind::Config, message)
            })
        };
        let contents = read()?;
        let (change, description) = match repair {
            Repair::FreeNode(node) => free(Node(node), read),
            Repair::ResetMarks(node) => reset(node.map(Node), &contents),
            Repair::DropNamespace => drop_namespace(&namespace, &contents),
        }?;
        let marks = change.map_or(Vec::new(), |change| marks_at_stake(change, &contents.nodes));
        Ok(Self { store, namespace, change, marks, description })
    }

    /// Whether there is nothing to repair.
    pub fn is_empty(&self) -> bool {
        self.change.is_none()
    }

    /// Makes the change.
    ///
    /// # Errors
    ///
    /// [`InUse`](StoreErrorKind::InUse) if a holder has come or renewed since the plan was made,
    /// and nothing is changed then. Also if the store cannot be reached or written.
    pub fn apply(self) -> Result<(), StoreError> {
        let Some(change) = self.change else { return Ok(()) };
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

impl fmt::Debug for RepairPlan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RepairPlan").field(&self.namespace).field(&self.change).finish()
    }
}

impl fmt::Display for RepairPlan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.description)
    }
}

/// An unexpired record does not say whether its holder lives, so this watches for a renewal.
fn free(node: Node, read: impl Fn() -> Result<Contents, StoreError>) -> Planned {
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
    let to = geometry.tick_at(contents.now.plus(contents.reach_ms)).min(geometry.last_tick());
    let latest = geometry.start_of(to);
    let mut marks: Vec<(String, UnixMs)> = Vec::new();
    for record in &contents.nodes {
        if record.mark > latest && only.is_none_or(|node| node == record.node) {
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
    let description = format!(
        "Drop the namespace {name:?}, with its layout {layout} and the marks of {nodes} node(s).\n{risk}"
    );
    Ok((Some(Change::Drop), description))
}

fn in_use(record: &NodeRecord) -> StoreError {
    let (node, holder) = (record.node(), record.holder().unwrap_or_default());
    let remedy = match record.expiry {
        Some(_) => "stop that process, or free the node if it has died",
        None => "stop that process, and any child that it forked",
    };
    let message = format!("node {node} has the live holder {holder:?}; {remedy}");
    StoreError::new(StoreErrorKind::InUse, message)
}
