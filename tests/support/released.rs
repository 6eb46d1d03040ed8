//! The `snowmint` command of the first release, built from this repository's history.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use super::servers::run;

const RELEASE: &str = "e49ad29";

/// The first use takes a minute or two. The build is then kept in the target directory.
pub static COMMAND: LazyLock<PathBuf> = LazyLock::new(|| {
    let source = Path::new(env!("CARGO_TARGET_TMPDIR")).join(RELEASE);
    let command = source.join("target/debug/snowmint");
    if !command.exists() {
        fs::create_dir_all(&source).unwrap();
        let mut git = Command::new("git");
        git.current_dir(env!("CARGO_MANIFEST_DIR"));
        run(git.args(["archive", RELEASE, "--output"]).arg(source.join("source.tar")));
        run(Command::new("tar").current_dir(&source).args(["-xf", "source.tar"]));
        let build = ["build", "--locked", "--features=cli", "--target-dir=target"];
        run(Command::new(env!("CARGO")).current_dir(&source).args(build));
    }
    command
});
