//! What a mask costs, beside the plain text that it replaces:
//! `cargo bench --features mask --bench mask`.
//!
//! An iteration handles 1,000 different IDs, so its microseconds are nanoseconds an ID.

use std::{collections::HashSet, hint::black_box};

use criterion::Criterion;
use snowmint::{Generator, Layout, Mask, Masked};

snowmint::typed_id! { struct OrderId: Layout::CLASSIC, prefix = "ord"; }

fn time<T, R>(criterion: &mut Criterion, name: &str, inputs: &[T], work: impl Fn(&T) -> R) {
    let all = || black_box(inputs).iter().for_each(|input| drop(black_box(work(input))));
    criterion.bench_function(name, |bencher| bencher.iter(all));
}

fn main() {
    let mut ids = [OrderId::default(); 1000];
    Generator::new(OrderId::LAYOUT, 7).unwrap().typed().unwrap().fill(&mut ids).unwrap();
    let mask = Mask::new(&[7; 32]);
    let plain = ids.map(|id| id.to_string());
    let masked = ids.map(|id| mask.hide_typed(id).to_string());
    let reveal = |text: &String| mask.reveal_typed(text.parse::<Masked<OrderId>>()?);
    assert_eq!(masked.iter().collect::<HashSet<_>>().len(), ids.len());
    assert!(masked.iter().map(reveal).eq(ids.map(Ok)));

    let criterion = &mut Criterion::default().configure_from_args();
    time(criterion, "write/plain", &ids, OrderId::to_string);
    time(criterion, "write/masked", &ids, |&id| mask.hide_typed(id).to_string());
    time(criterion, "read/plain", &plain, |text| text.parse::<OrderId>());
    time(criterion, "read/masked", &masked, reveal);
    criterion.final_summary();
}
