//! `snowmint decode --find` on a gigabyte of log: `cargo bench --features cli --bench find`.
//!
//! The log goes in through a pipe, and the output is thrown away. The peer is `grep -o`, which only
//! lists the long numbers, on a tenth as much.

#[path = "support/memory.rs"]
mod memory;

use std::{
    io::Write,
    process::{Command, Stdio},
    time::Instant,
};

use snowmint::Layout;

const LINES: u64 = 5000;
const GIGABYTE: usize = 1_000_000_000;

/// Lines of about 130 bytes, of which one in `lines_per_id` has an ID.
fn log(lines_per_id: u64, line_end: char) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |number| {
        let unix_ms = 1_700_000_000_000 + number * 7;
        let id = Layout::TWITTER.compose(unix_ms, random.u64(..1024), random.u64(..64)).unwrap();
        let path = match number % lines_per_id {
            0 => format!("orders/{id}"),
            _ => "catalogue/search?q=green+tea".into(),
        };
        let time = jiff::Timestamp::from_millisecond(unix_ms.cast_signed()).unwrap();
        let (worker, port, micros) = (random.u8(..16), random.u16(1024..), random.u32(..90_000));
        format!(
            "{time:.3} INFO [worker-{worker}] peer=192.0.2.17:{port} GET /api/v1/{path} \
            status=200 took={micros}us{line_end}"
        )
    };
    (0..LINES).map(line).collect()
}

fn snowmint(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_snowmint"));
    command.args(["decode", "--layout", "twitter", "--find"]).args(flags);
    command
}

/// Megabytes a second, and the peak memory.
fn measure(command: &mut Command, log: &str, bytes: usize) -> (f64, String) {
    let copies = bytes.div_ceil(log.len());
    let start = Instant::now();
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    (0..copies).for_each(|_| input.write_all(log.as_bytes()).unwrap());
    let peak = memory::peak(child.id());
    drop(input);
    assert!(child.wait().unwrap().success());
    ((copies * log.len()) as f64 / 1e6 / start.elapsed().as_secs_f64(), peak)
}

fn main() {
    for (name, lines_per_id, line_end, flags) in [
        ("an ID on every tenth line", 10, '\n', &[][..]),
        ("an ID on every line", 1, '\n', &[]),
        ("the same, as one line", 1, ' ', &[]),
        ("an ID on every line, --json", 1, '\n', &["--json"]),
        ("an ID on every line, --csv", 1, '\n', &["--csv"]),
    ] {
        let log = log(lines_per_id, line_end);
        let mut sample = tempfile::NamedTempFile::new().unwrap();
        sample.write_all(log.as_bytes()).unwrap();
        let found = snowmint(&["--json"]).stdin(sample.reopen().unwrap()).output().unwrap().stdout;
        assert_eq!(str::from_utf8(&found).unwrap().lines().count() as u64, LINES / lines_per_id);

        let (rate, peak) = measure(&mut snowmint(flags), &log, GIGABYTE);
        // Straight into /dev/null, grep would stop at its first match.
        let mut grep = Command::new("sh");
        grep.args(["-c", "LC_ALL=C grep -oE '[0-9]{15,}' | wc -l"]);
        let (grep_rate, _) = measure(&mut grep, &log, GIGABYTE / 10);
        println!("{name:28} {rate:5.0} MB/s, {:4.1} times grep, peak {peak}", rate / grep_rate);
    }
}
