//! The `snowmint` command of the last release. The including target must have `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::{path::PathBuf, process::Command};

use super::servers::run;

/// The first call builds the command, which takes some minutes. It is then kept in the folder
/// that `SNOWMINT_RELEASES` names, or else in the target directory.
pub fn command() -> PathBuf {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/build-release");
    run(&mut Command::new(script)).into()
}

#[derive(Clone, Copy, Debug)]
pub struct Release;

pub const V0_1_0: Release = Release;
pub const V0_1_1: Release = Release;

impl Release {
    pub fn command(self) -> PathBuf {
        command()
    }
}
