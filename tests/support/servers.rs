//! Real servers for tests and benchmarks: each on a loopback port, in a temporary directory, and
//! killed when dropped. It needs only `libc` and `tempfile`, so any target can take it by `#[path]`.

#![allow(dead_code, reason = "each target uses a part")]

// The crate's own tests have no std prelude.
use std::{
    env, format, fs,
    hash::{BuildHasher, RandomState},
    io::{BufRead, BufReader, Write},
    net::{TcpListener, UdpSocket},
    os::unix::{
        fs::{MetadataExt, PermissionsExt, chown},
        process::CommandExt,
    },
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    string::{String, ToString},
    thread::sleep,
    time::{Duration, Instant},
    vec,
    vec::Vec,
    writeln,
};

use tempfile::TempDir;

/// PostgreSQL and PgBouncer refuse to run as root.
const NOBODY: u32 = 65534;

/// A PostgreSQL server. The user `postgres` needs no password; every other user does.
pub struct Postgres {
    pub server: Server,
}

impl Postgres {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// Each setting is `name=value`.
    pub fn start_with(settings: &[&str]) -> Self {
        let server = Self::new_server();
        let mut initdb = server.command(&find("initdb", "postgresql"));
        run(initdb.args(["--no-sync", "--encoding=UTF8", "--username=postgres", "data"]));
        let access = "local all postgres trust\n\
                      host all,replication postgres 127.0.0.1/32 trust\n\
                      host all all 127.0.0.1/32 scram-sha-256";
        server.write("data/pg_hba.conf", access);
        Self::launch(server, settings)
    }

    /// A copy of this server as it is now, which is not running yet.
    pub fn back_up(&self) -> Backup {
        let server = Self::new_server();
        let mut backup = server.command(&find("pg_basebackup", "postgresql"));
        run(backup.args([
            "--no-sync",
            "--checkpoint=fast",
            "--pgdata=data",
            "--dbname",
            &self.url(),
        ]));
        Backup(server)
    }

    /// Starts a standby again as a primary, with no promotion.
    pub fn restart_without_its_signal_file(&mut self) {
        self.server.end(libc::SIGINT);
        fs::remove_file(self.server.directory().join("data/standby.signal")).unwrap();
        self.server.ready = "is ready to accept connections";
        self.server.start();
    }

    /// Makes a standby the primary.
    pub fn promote(&self) {
        assert_eq!(self.psql("SELECT pg_promote()"), "t");
    }

    fn new_server() -> Server {
        Server::new(&find("postgres", "postgresql"), "is ready to accept connections")
    }

    fn launch(mut server: Server, settings: &[&str]) -> Self {
        let port = format!("port={}", server.port());
        let base = [&*port, "listen_addresses=127.0.0.1", "unix_socket_directories="];
        let settings = base.iter().chain(settings).map(|setting| format!("--{setting}"));
        server.arguments = ["-Ddata".into()].into_iter().chain(settings).collect();
        // Unlike SIGKILL, this leaves no shared memory and no backends behind.
        server.last_signal = libc::SIGQUIT;
        server.start();
        Self { server }
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.server.port())
    }

    /// Stops the server as a service manager does, with no crash.
    pub fn stop_cleanly(&mut self) {
        self.server.end(libc::SIGINT);
    }

    pub fn restart_cleanly(&mut self) {
        self.stop_cleanly();
        self.server.start();
    }

    /// One of PostgreSQL's programs, connected to a database of this server.
    pub fn client(&self, program: &str, database: &str) -> Command {
        let mut client = self.server.command(&find(program, "postgresql"));
        client.arg(format!("--dbname={}?dbname={database}", self.url()));
        client
    }

    /// Runs SQL, and returns its rows a line each, with `|` between the columns.
    pub fn psql(&self, sql: &str) -> String {
        self.psql_in("postgres", sql)
    }

    /// Runs SQL in a session that then stays open, and so keeps its locks.
    pub fn open_session(&self, sql: &str) -> OpenSession {
        let mut psql = self.client("psql", "postgres");
        psql.args(["-XqAt", "--set=ON_ERROR_STOP=1"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = psql.spawn().unwrap();
        writeln!(process.stdin.as_mut().unwrap(), "{sql}; SELECT 'done';").unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "done"), "{sql} failed");
        OpenSession(process)
    }

    pub fn psql_in(&self, database: &str, sql: &str) -> String {
        run(self.client("psql", database).args([
            "-XqAt",
            "--set=ON_ERROR_STOP=1",
            "--command",
            sql,
        ]))
    }
}

/// It ends when it is dropped.
pub struct OpenSession(Child);

impl Drop for OpenSession {
    /// This closes its input first.
    fn drop(&mut self) {
        let _ = self.0.wait();
    }
}

/// A copy of a [`Postgres`]. Its servers skip flushes, which would take seconds for a new copy.
pub struct Backup(Server);

impl Backup {
    /// Starts it as an asynchronous standby of the primary at this port.
    pub fn follow(mut self, port: u16) -> Postgres {
        self.0.write("data/standby.signal", "");
        self.0.ready = "is ready to accept read-only connections";
        let primary = format!("primary_conninfo=host=127.0.0.1 port={port} user=postgres");
        Postgres::launch(self.0, &[&primary, "fsync=off"])
    }

    /// Starts it as it is. It keeps the timeline of the original.
    pub fn start(self) -> Postgres {
        Postgres::launch(self.0, &["fsync=off"])
    }

    /// Starts it as a primary, restored to the point in time of the backup.
    pub fn restore(self) -> Postgres {
        self.0.write("data/recovery.signal", "");
        let recovery = [
            "restore_command=false",
            "recovery_target=immediate",
            "recovery_target_action=promote",
            "fsync=off",
        ];
        Postgres::launch(self.0, &recovery)
    }
}

/// PgBouncer in transaction mode, with two connections to a [`Postgres`].
pub struct PgBouncer {
    pub server: Server,
}

impl PgBouncer {
    pub fn start(postgres: &Postgres) -> Self {
        let mut server = Server::new(&find("pgbouncer", "pgbouncer"), "process up");
        let (port, behind) = (server.port(), postgres.server.port());
        let settings = format!(
            "[databases]\npostgres = host=127.0.0.1 port={behind} user=postgres\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
             auth_type = any\npool_mode = transaction\ndefault_pool_size = 2\n\
             server_round_robin = 1\nmax_client_conn = 2000\n"
        );
        server.write("pgbouncer.ini", &settings);
        server.arguments = vec!["pgbouncer.ini".into()];
        server.start();
        Self { server }
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.server.port())
    }
}

/// A Redis server that saves only when told to.
pub struct Redis {
    pub server: Server,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(&[])
    }

    /// The arguments go to `redis-server`.
    pub fn start_with(arguments: &[&str]) -> Self {
        Self::launch(&find("redis-server", "redis-server"), arguments)
    }

    /// The newest Valkey, whose messages are like those of Redis 8.
    pub fn start_valkey() -> Self {
        Self::launch(&from_conda("valkey-server", "valkey-server"), &[])
    }

    fn launch(program: &Path, arguments: &[&str]) -> Self {
        let mut server = Server::new(program, "Ready to accept connections");
        let port = server.port().to_string();
        let base = ["--port", &port, "--bind", "127.0.0.1", "--save", ""];
        server.arguments = base.iter().chain(arguments).map(|&argument| argument.into()).collect();
        server.start();
        Self { server }
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.server.port())
    }

    /// One value of `INFO`.
    pub fn info(&self, name: &str) -> String {
        let info = self.cli(&["INFO", "everything"]);
        info.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(':')).unwrap().into()
    }

    /// Runs one command, and returns its reply a value a line.
    pub fn cli(&self, command: &[&str]) -> String {
        let mut cli = self.server.command(&find("redis-cli", "redis-tools"));
        run(cli.args(["-e", "--raw", "-u", &self.url()]).args(command))
    }
}

/// A server's process, which can be killed and started again on the same port and files.
pub struct Server {
    program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: Vec<(String, String)>,
    /// What the log says once the server listens.
    ready: &'static str,
    last_signal: i32,
    process: Option<Child>,
    port: Port,
    directory: TempDir,
    /// Whom to run as, if not this process's user.
    user: Option<u32>,
}

impl Server {
    /// `ready` is what its log says once it listens. It does not run until [`start`](Self::start).
    pub fn new(program: &Path, ready: &'static str) -> Self {
        let directory = tempfile::tempdir().unwrap();
        let user = (directory.path().metadata().unwrap().uid() == 0).then_some(NOBODY);
        chown(&directory, user, user).unwrap();
        Self {
            program: program.into(),
            arguments: Vec::new(),
            environment: Vec::new(),
            ready,
            last_signal: libc::SIGKILL,
            process: None,
            port: Port::reserve(),
            directory,
            user,
        }
    }

    pub fn port(&self) -> u16 {
        self.port.number()
    }

    /// Where the server runs and keeps its files.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }

    pub fn pid(&self) -> u32 {
        self.process.as_ref().expect("the server is not running").id()
    }

    /// Ends the server with `SIGKILL`.
    pub fn kill(&mut self) {
        self.end(libc::SIGKILL);
    }

    /// Ends the server, in a way that leaves no process behind.
    pub fn stop(&mut self) {
        self.end(self.last_signal);
    }

    /// Ends the server, and starts it with more arguments.
    pub fn restart_with(&mut self, arguments: &[&str]) {
        self.end(self.last_signal);
        self.arguments.extend(arguments.iter().map(|&argument| argument.into()));
        self.start();
    }

    /// Runs it under libfaketime, which changes the clock of this server alone.
    pub fn restart_with_its_own_clock(&mut self) {
        self.shift_its_clock(0);
        let file = self.directory().join("clock");
        // libc's allocator comes before Redis's, which reads the clock before libfaketime is ready.
        let preload = format!("{} libc.so.6", libfaketime().display());
        let variables = [
            ("LD_PRELOAD", &*preload),
            ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
            ("FAKETIME_FMT", "%s"),
            ("FAKETIME_NO_CACHE", "1"),
            ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
            ("TZ", "UTC"),
        ];
        self.environment = variables.map(|(name, value)| (name.into(), value.into())).into();
        self.restart_with(&[]);
    }

    /// Has its own clock run this far ahead of the machine's.
    pub fn shift_its_clock(&self, seconds: i64) {
        self.set_its_clock(&format!("{seconds:+}"));
    }

    /// Has its own clock stand still at this time.
    pub fn stop_its_clock_at(&self, unix_ms: u64) {
        // Half a millisecond more, since the fraction is read as a float and may come out lower.
        self.set_its_clock(&format!("{}.{:03}5", unix_ms / 1000, unix_ms % 1000));
    }

    fn set_its_clock(&self, setting: &str) {
        self.write("clock.new", setting);
        fs::rename(self.directory().join("clock.new"), self.directory().join("clock")).unwrap();
    }

    /// Returns once the server listens.
    pub fn start(&mut self) {
        let log_path = self.directory.path().join("log");
        let deadline = Instant::now() + Duration::from_secs(60);
        loop {
            // A killed PostgreSQL does not start again until its old backends have gone.
            if self.process.as_mut().is_none_or(|process| process.try_wait().unwrap().is_some()) {
                let log = fs::File::create(&log_path).unwrap();
                let mut command = self.command(&self.program);
                command.envs(self.environment.iter().cloned());
                command.args(&self.arguments).stdout(log.try_clone().unwrap()).stderr(log);
                self.process = Some(command.spawn().unwrap());
            }
            sleep(Duration::from_millis(50));
            let log = fs::read_to_string(&log_path).unwrap();
            if log.contains(self.ready) {
                return;
            }
            assert!(Instant::now() < deadline, "{:?} did not start:\n{log}", self.program);
        }
    }

    fn end(&mut self, how: i32) {
        if let Some(mut process) = self.process.take()
            && process.try_wait().unwrap().is_none()
        {
            signal(&process, how);
            process.wait().unwrap();
        }
    }

    /// Makes a file in the server's directory that only the server can read.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.directory.path().join(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o600)).unwrap();
        chown(path, self.user, self.user).unwrap();
    }

    /// A command that runs as the server does, in its directory.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.directory).stdin(Stdio::null());
        command.env_clear().env("LC_ALL", "C").env("PGCLIENTENCODING", "UTF8");
        if let Some(user) = self.user {
            command.uid(user).gid(user);
        }
        command
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.end(self.last_signal);
    }
}

/// A TCP port on loopback that no other test takes, even while nothing listens on it.
///
/// It lies below the ports that the OS hands out, and the UDP port of the same number is its lock.
pub struct Port(UdpSocket);

impl Port {
    pub fn reserve() -> Self {
        let mut ports =
            (0..1000).map(|n| 10_000 + (RandomState::new().hash_one(n) % 20_000) as u16);
        let lock = ports.find_map(|port| {
            let lock = UdpSocket::bind(("127.0.0.1", port)).ok()?;
            TcpListener::bind(("127.0.0.1", port)).ok().map(|_| lock)
        });
        Self(lock.expect("no port is free on loopback"))
    }

    pub fn number(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }
}

/// Signals a child that has not been waited for.
#[allow(unsafe_code, reason = "std can send only SIGKILL")]
pub fn signal(child: &Child, signal: i32) {
    // SAFETY: `kill` touches no memory.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

/// Looks on the `PATH`, and where Debian puts servers. `SNOWMINT_TEST_POSTGRES` names the `bin` folder
/// of another PostgreSQL.
pub fn find(program: &str, package: &str) -> PathBuf {
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let newest = versions.map(|version| version.path().join("bin")).max();
    let path = env::var_os("PATH").unwrap_or_default();
    let chosen = env::var_os("SNOWMINT_TEST_POSTGRES").map(PathBuf::from);
    let postgres = chosen.into_iter().chain(newest);
    let directories = postgres.chain(env::split_paths(&path)).chain(["/usr/sbin".into()]);
    directories.map(|directory| directory.join(program)).find(|path| path.is_file()).unwrap_or_else(
        || panic!("this test needs `{program}`; install it, as by `apt-get install {package}`"),
    )
}

/// The library that gives one process a clock of its own.
pub fn libfaketime() -> PathBuf {
    let directories = fs::read_dir("/usr/lib").unwrap().flatten();
    let mut paths = directories.map(|entry| entry.path().join("faketime/libfaketimeMT.so.1"));
    paths.find(|path| path.exists()).expect("this test needs Debian's libfaketime")
}

/// A program from conda-forge, in the folder that `.ci/run` installs them to.
pub fn from_conda(program: &str, package: &str) -> PathBuf {
    let prefix = env::var("SNOWMINT_SERVERS").unwrap_or("/var/tmp/snowmint-servers".into());
    let path = Path::new(&prefix).join("bin").join(program);
    assert!(
        path.is_file(),
        "this test needs `{program}`; install it, as by `micromamba create -p {prefix} -c conda-forge {package}`"
    );
    path
}

/// The output of a command that must succeed, without its last line break.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, err] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{out}{err}");
    out.trim_end_matches('\n').into()
}
