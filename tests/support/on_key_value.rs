//! Any server whose store is built on the open trait. The including target must have `kubernetes`,
//! `mysql` and `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::sync::Arc;

use snowmint::store::{self, Store};

use super::{kubernetes::Kubernetes, mysql::MySql, servers::Server};

pub enum OnKeyValue {
    MySql(MySql),
    Kubernetes(Kubernetes),
}

impl OnKeyValue {
    pub fn url(&self) -> String {
        match self {
            Self::MySql(mysql) => mysql.url(),
            Self::Kubernetes(kubernetes) => kubernetes.url(),
        }
    }

    /// The URL, with the port of a proxy.
    pub fn url_through(&self, port: u16) -> String {
        match self {
            Self::MySql(mysql) => {
                mysql.url().replace(&format!(":{}", mysql.server.port()), &format!(":{port}"))
            }
            Self::Kubernetes(kubernetes) => kubernetes.url_through(port),
        }
    }

    pub fn store(&self) -> Arc<dyn Store> {
        store::open(self.url()).unwrap()
    }

    /// The process that the store connects to.
    pub fn server(&self) -> &Server {
        match self {
            Self::MySql(mysql) => &mysql.server,
            Self::Kubernetes(kubernetes) => &kubernetes.server,
        }
    }

    /// Deletes all that the store has written, its tables included.
    pub fn wipe(&self) {
        match self {
            Self::MySql(mysql) => _ = mysql.sql("DROP DATABASE ids; CREATE DATABASE ids"),
            Self::Kubernetes(kubernetes) => kubernetes.delete("leases"),
        }
    }

    /// Kills every process of the server, and returns once it serves again.
    pub fn crash_and_restart(&mut self) {
        match self {
            Self::MySql(mysql) => mysql.server.restart_with(&[]),
            Self::Kubernetes(kubernetes) => {
                kubernetes.server.kill();
                kubernetes.etcd.restart_with(&[]);
                kubernetes.server.start();
                kubernetes.wait_until_ready();
            }
        }
    }
}
