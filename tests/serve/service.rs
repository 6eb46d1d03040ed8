//! Starts and stops the service.

use std::{
    env,
    io::{BufRead, BufReader, Read},
    net::{Ipv4Addr, SocketAddr},
    path::Path,
    process::{Child, ChildStderr, Command, Stdio},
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
    messages: String,
    stderr: BufReader<ChildStderr>,
    home: TempDir,
}

/// `snowmint`, for a user whose files are in `home`. `line` is split at spaces.
fn command(home: &Path, line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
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
        let home = TempDir::new().unwrap();
        let mut command = command(home.path(), &format!("serve {flags}"));
        command.envs(variables.iter().copied()).stderr(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let stderr = BufReader::new(process.stderr.take().unwrap());
        let address = (Ipv4Addr::LOCALHOST, 0).into();
        let mut service = Self { address, process, messages: String::new(), stderr, home };
        while service.stderr.read_line(&mut service.messages).unwrap() > 0 {
            if let Some((_, address)) = service.messages.split_once("listening on http://") {
                service.address = address.trim().parse().unwrap();
                return Ok(service);
            }
        }
        assert!(!service.process.wait().unwrap().success());
        Err(service.messages.clone())
    }

    /// The output of another command of the same user.
    pub fn run_beside(&self, line: &str) -> String {
        servers::run(&mut command(self.home.path(), line))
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
        self.stderr.read_to_string(&mut self.messages).unwrap();
        assert!(self.process.wait().unwrap().success(), "{}", self.messages);
        self.messages.clone()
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
