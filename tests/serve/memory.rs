//! The process's memory, as Linux counts it.

#![cfg(target_os = "linux")]

use std::thread;

use crate::service::Service;

#[test]
fn batches_leave_no_memory_behind_on_a_host_with_many_cores() {
    // What tokio and glibc choose by themselves on 64 cores.
    let many_cores = [("TOKIO_WORKER_THREADS", "64"), ("MALLOC_ARENA_MAX", "512")];
    let service = Service::start_with("--layout bulk", &many_cores);
    // Once glibc has freed one large block, it keeps those that are smaller.
    service.get("/ids?n=100000").ids();
    let at_rest = service.mebibytes("RssAnon:");
    thread::scope(|scope| {
        for seed in 0..200 {
            let service = &service;
            scope.spawn(move || {
                let count = fastrand::Rng::with_seed(seed).usize(1..=100_000);
                let reply = service.get(&format!("/ids?n={count}"));
                match reply.status {
                    200 => assert_eq!(reply.body.lines().count(), count),
                    _ => reply.assert_refused(503, "too many large batches"),
                }
            });
        }
    });
    let (peak, kept) =
        (service.mebibytes("VmHWM:"), service.mebibytes("RssAnon:").saturating_sub(at_rest));
    assert!(peak < 150 && kept < 12, "the peak was {peak} MiB, and {kept} MiB are still held");
}
