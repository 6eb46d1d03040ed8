//! Reserving nodes, moving a fleet and minting in PostgreSQL, through the command and on real servers.

#![cfg(all(feature = "cli", unix))]

#[allow(dead_code, reason = "the fleet's tests use the rest")]
#[path = "../support/checks.rs"]
mod checks;
#[path = "../support/kubernetes.rs"]
mod kubernetes;
#[path = "../support/mysql.rs"]
mod mysql;
#[path = "../support/proxy.rs"]
mod proxy;
#[path = "../support/released.rs"]
mod released;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/shared.rs"]
mod shared;
#[allow(dead_code, reason = "the fleet's tests use the rest")]
#[path = "../fleet/worker.rs"]
mod worker;

mod in_the_database;
mod moving;
mod reserving;

use std::{path::Path, process::Command};

use checks::wait_until;
use serde_json::Value;
use snowmint::{BuildError, Generator, Layout, store};

/// A store's URL, and the layout that is used there.
#[derive(Clone)]
struct Place {
    url: String,
    layout: Layout,
}

impl Place {
    fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), layout: worker::layout() }
    }

    fn directory(directory: &Path) -> Self {
        Self::new(directory.to_str().unwrap())
    }

    /// `line` is split at spaces.
    fn command_of(&self, program: &Path, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split(' ')).args([
            "--store",
            &self.url,
            "--layout",
            &self.layout.to_string(),
        ]);
        command
    }

    fn command(&self, line: &str) -> Command {
        self.command_of(Path::new(env!("CARGO_BIN_EXE_snowmint")), line)
    }

    /// The output of a command that must succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        servers::run(&mut self.command(line))
    }

    /// All that a command prints, which must fail with these words.
    #[track_caller]
    fn refuses(&self, line: &str, cause: &str) -> String {
        let output = self.command(line).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            !output.status.success() && err.contains(cause),
            "{line}: no {cause:?} in: {out}{err}"
        );
        out + &err
    }

    fn nodes(&self) -> Value {
        serde_json::from_str(&self.ok("nodes --json")).unwrap()
    }

    /// How many nodes are held, free and reserved.
    fn counts(&self) -> [u64; 3] {
        let nodes = self.nodes();
        ["held", "free", "reserved"].map(|name| nodes[name].as_u64().unwrap())
    }

    fn build(&self, nodes: std::ops::Range<u64>) -> Result<Generator, BuildError> {
        Generator::builder(self.layout).nodes(nodes).store(store::open(&self.url)?).build()
    }

    /// The time of a new holder's first ID.
    fn first_time(&self, node: u64) -> u64 {
        let id = self.build(node..node + 1).unwrap().next_id().unwrap();
        self.layout.decode(id).unwrap().unix_ms()
    }
}
