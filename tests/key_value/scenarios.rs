//! Makes a test of each scenario on each kind of server, and lets those tests share the server.

use std::sync::{Arc, Mutex, PoisonError, RwLock, Weak};

use crate::on_key_value::OnKeyValue;

/// A server that runs for as long as some test uses it or waits for it.
pub struct SharedServer {
    start: fn() -> OnKeyValue,
    running: Mutex<Weak<RwLock<OnKeyValue>>>,
}

/// The locks ignore poison, so that one scenario's failure does not fail the next.
impl SharedServer {
    pub const fn new(start: fn() -> OnKeyValue) -> Self {
        Self { start, running: Mutex::new(Weak::new()) }
    }

    /// For a scenario that keeps to a namespace of its own.
    pub fn beside_others(&self, scenario: impl FnOnce(&OnKeyValue)) {
        scenario(&self.server().read().unwrap_or_else(PoisonError::into_inner));
    }

    /// For a scenario that needs the whole server. It gets an empty one, and leaves it empty, since
    /// a loss that it causes would give a lead to every new namespace.
    pub fn alone(&self, scenario: impl FnOnce(&mut OnKeyValue)) {
        let server = self.server();
        let mut server = server.write().unwrap_or_else(PoisonError::into_inner);
        server.wipe();
        scenario(&mut server);
        server.wipe();
    }

    fn server(&self) -> Arc<RwLock<OnKeyValue>> {
        let mut running = self.running.lock().unwrap_or_else(PoisonError::into_inner);
        let server = running.upgrade().unwrap_or_else(|| Arc::new(RwLock::new((self.start)())));
        *running = Arc::downgrade(&server);
        server
    }
}

/// Takes a list of scenarios, each after the method of [`SharedServer`] that runs it.
macro_rules! on_every_server {
    ($($how:ident: $scenario:ident,)+) => {
        on_every_server!(on_kubernetes, Kubernetes(kubernetes::Kubernetes::start()), $($how $scenario)+);
        on_every_server!(on_mariadb, MySql(mysql::MySql::start(mysql::Flavor::MariaDb)), $($how $scenario)+);
        on_every_server!(on_mysql, MySql(mysql::MySql::start(mysql::Flavor::MySql)), $($how $scenario)+);
    };
    ($module:ident, $kind:ident($start:expr), $($how:ident $scenario:ident)+) => {
        mod $module {
            use $crate::{on_key_value::OnKeyValue, scenarios::SharedServer, *};

            static SERVER: SharedServer = SharedServer::new(|| OnKeyValue::$kind($start));

            $(#[test]
            fn $scenario() {
                SERVER.$how(|server| super::$scenario(server));
            })+
        }
    };
}

pub(crate) use on_every_server;
