//! MySQL and MariaDB servers. The including target must have `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::{format, path::PathBuf, string::String, vec::Vec};

use super::servers::{Server, find, from_conda, run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    MySql,
    MariaDb,
}

/// A server with the database `ids`. The user `root` needs no password.
pub struct MySql {
    pub server: Server,
    pub flavor: Flavor,
}

impl MySql {
    pub fn start(flavor: Flavor) -> Self {
        Self::start_with(flavor, &[])
    }

    /// The arguments go to the server.
    pub fn start_with(flavor: Flavor, arguments: &[&str]) -> Self {
        let mysql = Self::start_empty(flavor, arguments);
        mysql.sql("CREATE DATABASE ids");
        mysql
    }

    /// Without the database, which a replica gets from its primary.
    pub fn start_empty(flavor: Flavor, arguments: &[&str]) -> Self {
        let (program, ready, own) = match flavor {
            Flavor::MySql => (
                from_conda("mysqld", "mysql-server"),
                "ready for connections. Version",
                "--mysqlx=OFF --performance-schema=OFF --innodb-redo-log-capacity=8M",
            ),
            Flavor::MariaDb => (
                find("mariadbd", "mariadb-server"),
                "ready for connections",
                "--innodb-log-file-size=8M",
            ),
        };
        let mut server = Server::new(&program, ready);
        let directory = server.directory().display();
        let files = format!("--no-defaults --datadir={directory}/data --tmpdir={directory} {own}");
        let (installer, install): (PathBuf, _) = match flavor {
            Flavor::MySql => (program, "--initialize-insecure --innodb-flush-method=nosync"),
            Flavor::MariaDb => (
                find("mariadb-install-db", "mariadb-server"),
                "--auth-root-authentication-method=normal --skip-name-resolve --skip-test-db",
            ),
        };
        let mut installer = server.command(&installer);
        run(installer.env("PATH", "/usr/bin:/bin").args(files.split(' ')).args(install.split(' ')));

        let place = format!(
            "--bind-address=127.0.0.1 --port={} --socket={directory}/socket",
            server.port()
        );
        let all = files.split(' ').chain(place.split(' ')).chain(arguments.iter().copied());
        server.arguments = all.map(String::from).collect();
        server.start();
        Self { server, flavor }
    }

    pub fn url(&self) -> String {
        let scheme = if self.flavor == Flavor::MySql { "mysql" } else { "mariadb" };
        format!("{scheme}://root@127.0.0.1:{}/ids", self.server.port())
    }

    /// Runs SQL as `root`, and returns its rows a line each, with tabs between the columns.
    pub fn sql(&self, sql: &str) -> String {
        let mut client = self.server.command(&find("mariadb", "mariadb-client"));
        let socket = format!("--socket={}/socket", self.server.directory().display());
        let sql = format!("SET autocommit = 1; {sql}");
        run(client.args(["--no-defaults", "--user=root", "-BN", &socket, "--execute", &sql]))
    }

    /// The database `ids`, as SQL that puts it back.
    pub fn dump(&self) -> String {
        let mut dump = self.server.command(&find("mariadb-dump", "mariadb-client"));
        let socket = format!("--socket={}/socket", self.server.directory().display());
        let sql =
            run(dump.args(["--no-defaults", "--user=root", "--skip-comments", &socket, "ids"]));
        format!("USE ids; {sql}")
    }

    /// Makes this a replica of a primary that has a binary log. It returns once it has caught up.
    pub fn follow(&self, primary: &Self) {
        let port = primary.server.port();
        self.sql(&match self.flavor {
            Flavor::MySql => format!(
                "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = {port},
                 SOURCE_USER = 'root', SOURCE_SSL = 1"
            ),
            Flavor::MariaDb => format!(
                "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = {port},
                 MASTER_USER = 'root', MASTER_USE_GTID = slave_pos"
            ),
        });
        self.sql("SET GLOBAL read_only = 1; START REPLICA");
        self.catch_up(primary);
    }

    pub fn catch_up(&self, primary: &Self) {
        let (position, wait) = match self.flavor {
            Flavor::MySql => ("@@global.gtid_executed", "WAIT_FOR_EXECUTED_GTID_SET"),
            Flavor::MariaDb => ("@@gtid_binlog_pos", "MASTER_GTID_WAIT"),
        };
        let position = primary.sql(&format!("SELECT {position}"));
        assert_eq!(self.sql(&format!("SELECT {wait}('{position}', 30)")), "0");
    }

    /// The arguments of a server that can replicate. Its commits are flushed.
    pub fn replicating(flavor: Flavor, server_id: &'static str) -> Vec<&'static str> {
        let own: &[_] = match flavor {
            Flavor::MySql => &["--gtid-mode=ON", "--enforce-gtid-consistency=ON"],
            Flavor::MariaDb => &["--binlog-format=STATEMENT"],
        };
        [&[server_id, "--log-bin=log", "--sync-binlog=1"], own].concat()
    }
}
