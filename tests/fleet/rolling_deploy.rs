//! A rolling deploy: the last release's command and today's share a store. `tests/key_value` runs it too.

use std::{
    collections::{BTreeSet, HashSet},
    fs::{self, File},
    path::Path,
    process::{Child, Command},
};

use snowmint::Id;
use tempfile::NamedTempFile;

use crate::{
    released,
    servers::{run, signal},
    wait_until,
    worker::layout,
};

struct Program<'a> {
    command: &'a Path,
    store: &'a str,
}

impl Program<'_> {
    fn command(&self, subcommand: &str) -> Command {
        let mut command = Command::new(self.command);
        command.args([subcommand, "--store", self.store, "--layout", &layout().to_string()]);
        command
    }

    /// Mints every ID of a node of the range, until it has `count`.
    fn mint(&self, nodes: &str, count: u64) -> Run {
        let output = NamedTempFile::new().unwrap();
        let mut command = self.command("mint");
        command.args(["--nodes", nodes, "-n", &count.to_string()]);
        // This shortens the wait for a killed holder.
        command.env("SNOWMINT_TERM", "10s").env("SNOWMINT_CLAIM_TIMEOUT", "50s");
        let process = command.stdout(File::create(&output).unwrap()).spawn().unwrap();
        let run = Run { process, output };
        wait_until("the command mints", || !run.ids().is_empty());
        run
    }

    /// The rows of `nodes`, each as its cells.
    fn nodes(&self) -> Vec<Vec<String>> {
        let table = run(&mut self.command("nodes"));
        table
            .lines()
            .skip(1)
            .map(|row| row.split_whitespace().map(String::from).collect())
            .collect()
    }
}

struct Run {
    process: Child,
    output: NamedTempFile,
}

impl Run {
    fn ids(&self) -> Vec<Id> {
        let text = fs::read_to_string(&self.output).unwrap();
        let lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        lines.map(|line| line.parse().unwrap()).collect()
    }

    fn node(&self) -> u64 {
        layout().decode(self.ids()[0]).unwrap().node()
    }

    fn finish(mut self) -> Vec<Id> {
        assert!(self.process.wait().unwrap().success());
        self.ids()
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// It uses the default namespace, which must be new.
pub fn run_on(store: &str) {
    let old = Program { command: &released::command(), store };
    let new = Program { command: Path::new(env!("CARGO_BIN_EXE_snowmint")), store };
    let mut minted = Vec::new();

    // They hand one node back and forth, and agree on what each left behind.
    for program in [&old, &new, &old, &new] {
        let ids = program.mint("0..1", 40).finish();
        assert!(minted.last() < ids.first());
        minted.extend(ids);
        assert_eq!(old.nodes().len(), 1);
        assert_eq!(old.nodes(), new.nodes());
    }

    // They run side by side, and see each other's holders.
    let runs = [&new, &old, &new, &old].map(|program| program.mint("0..4", u64::MAX));
    assert_eq!(BTreeSet::from_iter(runs.iter().map(Run::node)), (0..4).collect());
    for (program, run) in [&old, &new, &old, &new].into_iter().zip(&runs) {
        let holder = &program.nodes()[run.node() as usize][1];
        assert!(holder.starts_with(&format!("{}@", run.process.id())), "{holder}");
    }

    // Each takes over from a killed holder of the other release.
    runs.iter().for_each(|run| signal(&run.process, libc::SIGKILL));
    for (program, killed) in [&old, &new].into_iter().zip(&runs) {
        let node = killed.node();
        let ids = program.mint(&format!("{node}..{}", node + 1), 40).finish();
        assert!(killed.ids().last() < ids.first());
        minted.extend(ids);
    }
    minted.extend(runs.iter().flat_map(Run::ids));
    assert_eq!(HashSet::<_>::from_iter(&minted).len(), minted.len(), "duplicate IDs");
}
