//! Watches `TickerClock`'s thread through Linux's accounts of the process.

#![cfg(target_os = "linux")]

use std::fs;

/// How many times the thread has gone to sleep, or 0 if there is none.
pub fn ticker_wake_ups() -> u64 {
    let tasks = fs::read_dir("/proc/self/task").unwrap().flatten();
    let mut statuses = tasks.filter_map(|task| fs::read_to_string(task.path().join("status")).ok());
    let status = statuses.find(|status| status.contains("snowmint-ticker")).unwrap_or_default();
    let count = status.lines().find_map(|line| line.strip_prefix("voluntary_ctxt_switches:"));
    count.map_or(0, |count| count.trim().parse().unwrap())
}
