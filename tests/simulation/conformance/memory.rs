//! The simulation's store passes the same suite as the real ones.

use std::{
    collections::BTreeMap,
    ops::Range,
    sync::{Arc, Mutex},
    time::Duration,
};

use super::{Setting, conforms};
use crate::{
    clock::{Clock, ManualClock},
    layout::{Layout, Node, Tick, UnixMs, millis},
    simulation::store::{GREATEST_TERM_MS, Kind, Memory},
    store::{
        StoreResult,
        protocol::{
            Backend, Change, Contents, Extension, Grant, GrantRequest, History, Loss, Namespace,
            Relabel, Scope, Session, Token,
        },
    },
};

#[derive(Clone, Debug)]
struct Server {
    kind: Kind,
    clock: ManualClock,
    /// Each with its layout.
    namespaces: Arc<Mutex<BTreeMap<String, (String, Memory)>>>,
}

struct Client(Server, Scope);

impl Client {
    fn call<T>(&self, call: impl FnOnce(&mut dyn Session) -> T) -> T {
        let Self(server, scope) = self;
        let mut namespaces = server.namespaces.lock().unwrap();
        let (_, store) = namespaces.get_mut(scope.namespace.as_str()).unwrap();
        store.now = server.now();
        let term_ms = millis(scope.term);
        call(&mut if scope.is_for_clients {
            store.client_session(term_ms)
        } else {
            store.session(term_ms)
        })
    }
}

impl Session for Client {
    fn claim(&mut self, nodes: Range<Node>, request: GrantRequest) -> StoreResult<Option<Grant>> {
        self.call(|session| session.claim(nodes, request))
    }

    fn extend(
        &mut self,
        node: Node,
        owner: Token,
        request: GrantRequest,
    ) -> StoreResult<Extension> {
        self.call(|session| session.extend(node, owner, request))
    }

    fn release(&mut self, node: Node, token: Token, last: Tick) -> StoreResult<()> {
        self.call(|session| session.release(node, token, last))
    }

    fn report_loss(&mut self, loss: Loss, now: UnixMs) -> StoreResult<()> {
        self.call(|session| session.report_loss(loss, now))
    }
}

impl Backend for Server {
    fn open(&self, scope: &Scope) -> StoreResult<Box<dyn Session>> {
        let new = (scope.layout.to_string(), Memory::new(self.kind, scope.layout, self.now()));
        let mut namespaces = self.namespaces.lock().unwrap();
        scope.check_layout(&namespaces.entry(scope.namespace.as_str().into()).or_insert(new).0)?;
        Ok(Box::new(Client(self.clone(), scope.clone())))
    }

    fn read_names(&self) -> StoreResult<Vec<String>> {
        unreachable!("the protocol's suite lists nothing")
    }

    fn read_namespace(&self, _: &Namespace) -> StoreResult<Option<Contents>> {
        unreachable!("the protocol's suite lists nothing")
    }

    fn change_namespace(&self, _: &Namespace, _: &Change) -> StoreResult<bool> {
        unreachable!("the protocol's suite repairs nothing")
    }

    fn relabel(&self, namespace: &Namespace, _: &Layout, steps: &[Relabel]) -> StoreResult<()> {
        let mut namespaces = self.namespaces.lock().unwrap();
        let (_, store) = namespaces.get_mut(namespace.as_str()).unwrap();
        store.now = self.now();
        steps.iter().for_each(|step| store.relabel(step));
        Ok(())
    }
}

impl Setting for Server {
    fn now(&self) -> UnixMs {
        UnixMs(self.clock.unix_ms())
    }

    fn wait(&self, time: Duration) {
        self.clock.set_unix_ms(self.now().0 + millis(time));
    }

    fn reach(&self, term: Duration) -> Option<Duration> {
        match self.kind {
            Kind::Locking => None,
            Kind::Expiring => Some(term),
            Kind::Forgetful => Some(Duration::from_millis(GREATEST_TERM_MS)),
        }
    }

    fn age(&self, namespace: &str) {
        let mut namespaces = self.namespaces.lock().unwrap();
        namespaces.get_mut(namespace).unwrap().1.data.history = Some(History::new("0".into()));
    }
}

#[test]
fn the_store_in_memory_conforms_in_each_kind() {
    for kind in [Kind::Locking, Kind::Expiring, Kind::Forgetful] {
        let clock = ManualClock::at_unix_ms(1_800_000_000_000);
        let server = Server { kind, clock, namespaces: Arc::default() };
        conforms(&server, &server);
    }
}
