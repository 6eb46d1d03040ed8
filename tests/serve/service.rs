//! Starts and stops the service.

use std::{
    env, fs,
    io::{BufRead, BufReader, Read},
    net::SocketAddr,
    path::Path,
    process::{Child, Command, Stdio},
    thread::{self, JoinHandle},
};

use tempfile::TempDir;

use crate::{
    http::{Client, Reply},
    servers,
};

pub type Variables<'a> = &'a [(&'a str, &'a str)];

pub struct Service {
    pub address: SocketAddr,
    process: Child,
    /// It reads the log as that comes, since a full pipe would stop the service.
    log: Option<JoinHandle<String>>,
    home: TempDir,
}

/// This build's `snowmint`, unless the variable names another.
pub fn program() -> Command {
    Command::new(
        env::var_os("SNOWMINT_TEST_COMMAND").unwrap_or(env!("CARGO_BIN_EXE_snowmint").into()),
    )
}

/// `command`, for a user whose files are in `home`. `line` is split at spaces.
fn command(mut command: Command, home: &Path, line: &str) -> Command {
    command.args(line.split_whitespace()).current_dir(home).env_clear().env("HOME", home);
    // `tests/traps/run.py` switches its mistakes on with this.
    command.envs(env::var_os("TRAP").map(|number| ("TRAP", number)));
    command
}

impl Service {
    pub fn start(flags: &str) -> Self {
        Self::start_with(flags, &[])
    }

    /// Unless it is given a store or a node, it gets the directory `ids` in its home.
    pub fn start_with(flags: &str, variables: Variables) -> Self {
        let names_a_place = flags.contains("--store")
            || flags.contains("--node ")
            || variables.iter().any(|(name, _)| *name == "SNOWMINT_STORE");
        let store = if names_a_place { "" } else { "--store ids" };
        Self::try_start(&format!("--listen 127.0.0.1:0 {store} {flags}"), variables).unwrap()
    }

    /// The error is what a service that did not start has printed.
    pub fn try_start(flags: &str, variables: Variables) -> Result<Self, String> {
        Self::launch(program(), flags, variables)
    }

    pub fn start_program(program: Command, flags: &str) -> Self {
        Self::launch(program, &format!("--listen 127.0.0.1:0 {flags}"), &[]).unwrap()
    }

    fn launch(program: Command, flags: &str, variables: Variables) -> Result<Self, String> {
        let home = TempDir::new().unwrap();
        let mut command = command(program, home.path(), &format!("serve {flags}"));
        command.envs(variables.iter().copied()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let (mut stderr, mut log) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        while stderr.read_line(&mut log).unwrap() > 0 {
            if let Some((_, address)) = log.split_once("listening on http://") {
                let address = address.trim().parse().unwrap();
                let log =
                    thread::spawn(move || stderr.read_to_string(&mut log).map(|_| log).unwrap());
                return Ok(Self { address, process, log: Some(log), home });
            }
        }
        assert!(!process.wait().unwrap().success());
        Err(log)
    }

    /// The output of another command of the same user.
    pub fn run_beside(&self, line: &str) -> String {
        servers::run(&mut command(program(), self.home.path(), line))
    }

    /// The message of such a command that must fail.
    pub fn refusal_beside(&self, line: &str) -> String {
        let output = command(program(), self.home.path(), line).output().unwrap();
        assert!(!output.status.success(), "{line} has succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    /// `series` is a metric's name after `snowmint_`, with its labels.
    #[track_caller]
    pub fn metric(&self, series: &str) -> f64 {
        let (all, start) = (self.get("/metrics").body, format!("snowmint_{series} "));
        let value = all.lines().find_map(|line| line.strip_prefix(&start));
        value.unwrap_or_else(|| panic!("no {series} in:\n{all}")).parse().unwrap()
    }

    /// One of the sizes in the process's status, which only Linux has.
    pub fn mebibytes(&self, name: &str) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid())).unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix(name)?.strip_suffix(" kB"));
        size.unwrap().trim().parse::<u64>().unwrap() >> 10
    }

    pub fn connect(&self) -> Client {
        Client::connect(self.address)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.ask(&format!("GET {path}"), &[])
    }

    pub fn ask(&self, request: &str, headers: &[&str]) -> Reply {
        self.connect().send(request, headers).reply()
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    pub fn signal(&self, signal: i32) {
        servers::signal(&self.process, signal);
    }

    /// Waits for a successful exit, and returns all that the service has printed.
    pub fn exited(mut self) -> String {
        let log = self.log.take().unwrap().join().unwrap();
        assert!(self.process.wait().unwrap().success(), "{log}");
        log
    }

    pub fn stop(self) -> String {
        self.signal(libc::SIGTERM);
        self.exited()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
