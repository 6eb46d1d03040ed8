//! How much memory a process has used.

use std::fs;

/// The most that a live process has had resident, with its unit. Only Linux tells.
pub fn peak(pid: u32) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kib = status.lines().find_map(|line| {
        line.strip_prefix("VmHWM:")?.strip_suffix("kB")?.trim().parse::<f64>().ok()
    });
    kib.map_or("unknown".into(), |kib| format!("{:.1} MB", kib * 1024.0 / 1e6))
}
