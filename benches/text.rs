//! The text forms, with base32 against ferroid's: `cargo bench --bench text`.
//!
//! An iteration writes or reads 1,000 different IDs, so its microseconds are nanoseconds an ID.

use std::hint::black_box;

use criterion::{BenchmarkGroup, Criterion, Throughput, measurement::WallTime};
use ferroid::{base32::Base32SnowExt, id::SnowflakeTwitterId as Ferroid};
use snowmint::Id;

const COUNT: u64 = 1000;

fn group<'a>(criterion: &'a mut Criterion, name: &str) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Elements(COUNT));
    group
}

fn time<T>(group: &mut BenchmarkGroup<WallTime>, name: &str, inputs: &[T], work: impl Fn(&T)) {
    group.bench_function(name, |bencher| bencher.iter(|| black_box(inputs).iter().for_each(&work)));
}

fn keep<T>(value: T) {
    black_box(value);
}

fn main() {
    // Spread over all 63 bits, so that every digit varies.
    let numbers = (1..=COUNT).map(|n| n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 1);
    let ids: Vec<Id> = numbers.clone().map(|number| number.try_into().unwrap()).collect();
    let theirs: Vec<Ferroid> = numbers.map(Ferroid::from_raw).collect();
    let texts = |write: fn(Id) -> String| ids.iter().copied().map(write).collect::<Vec<_>>();
    let base32 = texts(|id| id.to_base32().to_string());
    assert!(theirs.iter().map(|id| id.encode().as_string()).eq(base32.iter().cloned()));

    let mut criterion = Criterion::default().configure_from_args();

    let mut write = group(&mut criterion, "write");
    time(&mut write, "base32", &ids, |id| keep(id.to_base32().as_str()));
    time(&mut write, "base32 by ferroid", &theirs, |id| keep(id.encode().as_str()));
    time(&mut write, "base62", &ids, |id| keep(id.to_base62().as_str()));
    time(&mut write, "hex", &ids, |id| keep(id.to_hex().as_str()));
    write.finish();

    let mut read = group(&mut criterion, "read");
    time(&mut read, "base32", &base32, |text| keep(Id::from_base32(text).unwrap()));
    time(&mut read, "base32 by ferroid", &base32, |text| keep(Ferroid::decode(text).unwrap()));
    let base62 = texts(|id| id.to_base62().to_string());
    time(&mut read, "base62", &base62, |text| keep(Id::from_base62(text).unwrap()));
    let hex = texts(|id| id.to_hex().to_string());
    time(&mut read, "hex", &hex, |text| keep(Id::from_hex(text).unwrap()));
    let decimal = texts(|id| id.to_string());
    time(&mut read, "decimal", &decimal, |text| keep(text.parse::<Id>().unwrap()));
    read.finish();

    criterion.final_summary();
}
