//! One namespace of one store, as a reservation or a move works on it.

use std::{ops::Range, time::Duration};

use super::{NodeRecord, handover::Standing, node_set::NodeSet};
use crate::{
    layout::{Layout, Node, Tick, millis},
    store::{
        host_time,
        protocol::{
            Backend, Contents, GrantRequest, HasBackend, Namespace, Relabel, Scope, Sealed,
            StoreError, StoreResult, Token,
        },
        random,
        remote::on_own_thread,
    },
};

/// Each reserved node has a record, and each claim reads them all.
const MOST_NODES: u64 = 1 << 16;

/// So many steps fit into the time of one call to a server.
const BATCH: usize = 512;

pub(in crate::store) struct Pool<'a> {
    store: &'a dyn Backend,
    pub(super) namespace: Namespace,
    pub(super) place: String,
    /// As last read. A namespace that does not exist yet reads as an empty one.
    pub(super) contents: Contents,
    pub(super) exists: bool,
}

impl<'a> Pool<'a> {
    /// Reads a namespace, and changes nothing. With `like`, it need not exist, but if it does it
    /// must have that layout. A new one starts with that term, as far as the store's default allows.
    pub(in crate::store) fn read(
        store: &'a (impl HasBackend + ?Sized),
        namespace: &str,
        like: Option<(Layout, Duration)>,
    ) -> StoreResult<Self> {
        let (backend, namespace) = (store.backend(Sealed), Namespace::new(namespace)?);
        let stored = backend.read_namespace(&namespace)?;
        let exists = stored.is_some();
        let empty = like.map(|(layout, term)| Contents {
            layout,
            now: host_time(),
            reach_ms: millis(term.min(backend.default_term())),
            lift: Tick(0),
            nodes: Vec::new(),
        });
        let contents = stored.or(empty).ok_or_else(|| namespace.not_found())?;
        let pool = Self { store: backend, namespace, place: store.place(Sealed), contents, exists };
        if let Some((layout, _)) = like {
            Scope { layout, ..pool.scope() }.check_layout(&pool.contents.layout.to_string())?;
        }
        Ok(pool)
    }

    /// The layout and the term, for a namespace that is to take this one's place.
    pub(in crate::store) fn likeness(&self) -> (Layout, Duration) {
        (self.contents.layout, Duration::from_millis(self.contents.reach_ms))
    }

    fn scope(&self) -> Scope {
        let (layout, term) = self.likeness();
        let term = term.max(Scope::shortest_term(&layout));
        Scope {
            namespace: self.namespace.clone(),
            layout,
            term,
            holder: String::new(),
            is_for_clients: false,
        }
    }

    /// Reads the namespace again. A claim of no node comes first, because that makes the namespace,
    /// and brings its lift up to date after a loss.
    pub(super) fn refresh(&mut self) -> StoreResult<()> {
        let (store, scope) = (self.store, self.scope());
        on_own_thread(|| {
            let (token, now) = (Token(random()?), host_time());
            let request = GrantRequest { token, until: Tick(0), now, term_ms: 0 };
            store.open(&scope)?.claim(Node(0)..Node(0), request)
        })?;
        let contents = self.store.read_namespace(&self.namespace)?;
        (self.contents, self.exists) = (contents.ok_or_else(|| self.namespace.not_found())?, true);
        Ok(())
    }

    /// Takes the steps, and reads what came of them.
    pub(super) fn relabel(&mut self, steps: &[Relabel]) -> StoreResult<()> {
        let layout = &self.contents.layout;
        steps
            .chunks(BATCH)
            .try_for_each(|part| self.store.relabel(&self.namespace, layout, part))?;
        self.refresh()
    }

    pub(super) fn record(&self, node: Node) -> Option<&NodeRecord> {
        let records = &self.contents.nodes;
        records.binary_search_by_key(&node, |record| record.node).ok().map(|index| &records[index])
    }

    pub(super) fn standing(&self, node: Node) -> Standing {
        let (record, Contents { layout, lift, .. }) = (self.record(node), &self.contents);
        Standing {
            reason: record.and_then(|record| record.reservation.clone()),
            is_held: record.is_some_and(|record| record.holder.is_some()),
            mark: record.map_or(*lift, |record| layout.geometry.tick_at(record.mark).max(*lift)),
        }
    }

    /// Each node of a range that a user gave.
    pub(super) fn nodes(&self, Range { start, end }: Range<u64>) -> StoreResult<Vec<Node>> {
        let count = self.contents.layout.node_count();
        let fault = if start >= end {
            "is empty; the end is not included".into()
        } else if end > count {
            format!("goes past the layout's nodes, which are 0..{count}")
        } else if end - start > MOST_NODES {
            format!("has over {MOST_NODES} nodes, which is the most that can be reserved or moved")
        } else {
            return Ok((start..end).map(Node).collect());
        };
        Err(StoreError::config(format!("the range {start}..{end} {fault}")))
    }

    /// The line for a plan that makes the namespace, if it does.
    pub(super) fn note_if_new(&self) -> Option<String> {
        let (name, place, layout) = (self.namespace.as_str(), &self.place, self.contents.layout);
        (!self.exists)
            .then(|| format!("Make the namespace {name:?} in {place}, with the layout {layout}."))
    }

    /// The line for a store that can forget reservations. `is_open` tells how a node will be left.
    pub(super) fn note_if_forgetful(&self, is_open: impl Fn(Node) -> bool) -> Option<String> {
        if !self.store.is_forgetful() {
            return None;
        }
        let count = self.contents.layout.node_count();
        let open = NodeSet::from_iter(
            (0..count.min(2 * MOST_NODES)).map(Node).filter(|node| is_open(*node)),
        );
        let guard = match open.widest() {
            Some(Range { start, end }) if end - start == count => return None,
            Some(Range { start, end }) => {
                format!(
                    "its generators will not start until they have SNOWMINT_NODES={start}..{end}"
                )
            }
            None => "make sure that no generator is started on it".into(),
        };
        Some(format!("A restart of {} can forget reservations, so {guard}.", self.place))
    }
}
