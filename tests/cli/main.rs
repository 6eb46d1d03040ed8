//! The `snowmint` command, run as its users run it.

#![cfg(feature = "cli")]

mod backfill;
mod bounds;
mod cases;
#[allow(dead_code, reason = "only a part is used here")]
#[path = "../fleet/certificates.rs"]
mod certificates;
mod column;
mod decode;
mod dialects;
mod existing;
mod exports;
mod find;
mod help;
mod keep;
mod layout;
mod mint;
#[path = "../support/mysql.rs"]
mod mysql;
#[path = "../support/servers.rs"]
mod servers;
#[path = "../support/shared.rs"]
mod shared;
mod slips;
mod sql;
mod stores;
mod times;
mod warnings;

use std::{
    fs::{self, File},
    io,
    path::Path,
    process::{Child, Command, Output, Stdio},
};

use snowmint::{Id, Layout, Parts};
use tempfile::TempDir;

/// Three IDs of the Twitter layout, from 2018, 2020 and 2021.
const TWEETS: [&str; 3] = ["1000000000000004097", "1300000000000123457", "1400000000987654321"];

/// A user with a folder of their own, and no variables.
struct User(TempDir);

impl User {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn home(&self) -> &Path {
        self.0.path()
    }

    /// `line` is split at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.args(line.split_whitespace()).current_dir(self.home()).env_clear();
        command.env("HOME", self.home());
        command
    }

    fn run(&self, line: &str) -> Ran {
        self.command(line).ran()
    }

    fn run_on(&self, line: &str, input: impl AsRef<[u8]>) -> Ran {
        let path = self.home().join("input");
        fs::write(&path, input).unwrap();
        self.command(line).stdin(File::open(path).unwrap()).ran()
    }

    fn spawn(&self, line: &str) -> Child {
        let mut command = self.command(line);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }
}

trait Run {
    fn ran(&mut self) -> Ran;
}

impl Run for Command {
    fn ran(&mut self) -> Ran {
        self.output().unwrap().into()
    }
}

#[derive(Debug, PartialEq)]
struct Ran {
    status: Option<i32>,
    out: String,
    err: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Ran {
    /// The output of a run that succeeded without a remark.
    #[track_caller]
    fn ok(self) -> String {
        assert_eq!((self.status, &*self.err), (Some(0), ""));
        self.out
    }

    /// The output of a run that succeeded with one warning, which has these words.
    #[track_caller]
    fn warned(self, words: &str) -> String {
        let is_warning = self.err.starts_with("snowmint: warning: ") && self.err.contains(words);
        assert!(self.status == Some(0) && is_warning && self.err.lines().count() == 1, "{self:?}");
        self.out
    }

    /// The first column of the table that `decode` printed.
    fn table_ids(&self) -> Vec<&str> {
        self.out.lines().skip(1).filter_map(|row| row.split_whitespace().next()).collect()
    }

    /// The column that `backfill` added, with `None` for a row that got no ID. A header and the
    /// further lines of a cell are left out.
    fn new_ids(&self) -> Vec<Option<u64>> {
        let cells = self.out.split('\n').filter_map(|row| row.split_once([',', ';', '\t', '|']));
        let cells = cells.map(|(cell, _)| cell).filter(|cell| cell.is_empty() || cell.len() > 15);
        cells.map(|cell| cell.parse().ok()).collect()
    }

    #[track_caller]
    fn ids(self) -> Vec<Id> {
        self.ok().lines().map(|line| line.parse().unwrap()).collect()
    }

    #[track_caller]
    fn only_id(self, layout: Layout) -> Parts {
        let [id] = self.ids().try_into().unwrap();
        layout.decode(id).unwrap()
    }

    #[track_caller]
    fn assert_refused(&self, cause: &str) {
        let failed = matches!(self.status, Some(1 | 2)) && self.out.is_empty();
        assert!(failed && self.err.contains(cause), "{self:?} is no refusal for {cause:?}");
    }
}

#[test]
fn a_closed_pipe_ends_every_command_quietly() {
    let user = User::new();
    for line in [
        "mint --store ids -n 999999999999",
        "decode 1",
        "bounds --from 2026-03-01 --to 2026-03-01",
        "layout",
        "sql",
        "nodes --store ids",
        "completions bash",
        "decode --csv 1",
        "decode --json 1",
        "decode --find --layout twitter 1000000000000004097",
        "--help",
    ] {
        let (_, closed) = io::pipe().unwrap();
        user.command(line).stdout(closed).ran().ok();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    for line in ["mint --node 1", "decode 1", "sql"] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        User::new().command(line).stdout(full).ran().assert_refused("cannot write the output");
    }
}
