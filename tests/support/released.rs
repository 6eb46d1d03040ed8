//! The `snowmint` command of each release. The including target must have `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::{path::PathBuf, process::Command};

use super::servers::run;

/// A release, by its commit.
#[derive(Clone, Copy, Debug)]
pub struct Release(&'static str);

/// Its stores are a directory, PostgreSQL and Redis.
pub const V0_1_0: Release = Release("e49ad29");
/// It adds MySQL and Kubernetes.
pub const V0_1_1: Release = Release("ce43c11");

impl Release {
    /// The first call builds the command, which takes some minutes. It is then kept in the folder
    /// that `SNOWMINT_RELEASES` names, or else in the target directory.
    pub fn command(self) -> PathBuf {
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/build-release");
        run(Command::new(script).arg(self.0)).into()
    }
}
