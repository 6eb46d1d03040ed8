//! A server with a clock of its own.

use std::fs;

use crate::servers::{Postgres, libfaketime};

/// Its clock is `seconds` ahead, and runs `speed` times as fast.
pub fn start(seconds: i64, speed: u32) -> Postgres {
    let mut postgres = Postgres::start();
    shift(&postgres, seconds, speed);
    let (library, file) = (libfaketime(), postgres.server.directory().join("shift"));
    let variables = [
        ("LD_PRELOAD", library.to_str().unwrap()),
        ("FAKETIME_TIMESTAMP_FILE", file.to_str().unwrap()),
        ("FAKETIME_CACHE_DURATION", "1"),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1"),
    ];
    postgres.server.environment = variables.map(|(name, value)| (name.into(), value.into())).into();
    postgres.restart_cleanly();
    postgres
}

/// Each of the server's processes sees this within two seconds.
pub fn shift(postgres: &Postgres, seconds: i64, speed: u32) {
    let directory = postgres.server.directory();
    postgres.server.write("shift.new", &format!("{seconds:+} x{speed}"));
    fs::rename(directory.join("shift.new"), directory.join("shift")).unwrap();
}
