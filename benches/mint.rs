//! The comparison's work as criterion groups, one for each number of threads.

#[allow(dead_code, reason = "the comparison uses the rest")]
mod support;

use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn mint(criterion: &mut Criterion) {
    let store = tempfile::tempdir().unwrap();
    let contenders = support::contenders(store.path());
    for threads in support::thread_counts() {
        let mut group = criterion.benchmark_group(format!("BULK, {threads} threads"));
        group.sample_size(20).warm_up_time(Duration::from_millis(300));
        group.measurement_time(Duration::from_secs(1));
        for work in contenders.iter().filter(|work| work.threads == threads) {
            group.throughput(Throughput::Elements((threads * work.ids_per_call) as u64));
            group
                .bench_function(work.name, |bencher| bencher.iter_custom(|calls| work.time(calls)));
        }
        group.finish();
    }
}

criterion_group!(benches, mint);
criterion_main!(benches);
