//! The `snowmint` command of the last release. The including target must have `servers` beside it.

use std::{path::PathBuf, process::Command};

use super::servers::run;

/// The first call builds the command, which takes some minutes. It is then kept in the folder
/// that `SNOWMINT_RELEASES` names, or else in the target directory.
pub fn command() -> PathBuf {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/build-release");
    run(&mut Command::new(script)).into()
}
