//! Nodes as a message shows them.

use std::{fmt, ops::Range};

use crate::layout::Node;

/// It prints as `node 5`, or as `the nodes 0..4, 7`.
#[derive(Debug, Default)]
pub(super) struct NodeSet(Vec<Range<u64>>);

impl NodeSet {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The longest run of adjacent nodes.
    pub(super) fn widest(&self) -> Option<&Range<u64>> {
        self.0.iter().max_by_key(|run| run.end - run.start)
    }
}

/// The nodes must be in order.
impl FromIterator<Node> for NodeSet {
    fn from_iter<I: IntoIterator<Item = Node>>(nodes: I) -> Self {
        let mut runs: Vec<Range<u64>> = Vec::new();
        for Node(node) in nodes {
            match runs.last_mut() {
                Some(run) if run.end == node => run.end += 1,
                _ => runs.push(node..node + 1),
            }
        }
        Self(runs)
    }
}

impl fmt::Display for NodeSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_one = |run: &Range<u64>| run.end - run.start == 1;
        f.write_str(if matches!(&self.0[..], [run] if is_one(run)) {
            "node"
        } else {
            "the nodes"
        })?;
        for (index, run) in self.0.iter().enumerate() {
            write!(f, "{} {}", if index == 0 { "" } else { "," }, run.start)?;
            if !is_one(run) {
                write!(f, "..{}", run.end)?;
            }
        }
        Ok(())
    }
}
