//! `AnyClock`, and the generators for tests.

use std::time::{SystemTime, UNIX_EPOCH};

use snowmint::{Generator, Layout, TypedGenerator};

use super::config;

#[test]
fn each_clock_tells_the_time() {
    let now = || SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    for clock in ["tsc", "ticker", "awake", "system"] {
        let start = now();
        let ids = config(&[("node", "9"), ("clock", clock)]).unwrap().build().unwrap();
        let time = Layout::CLASSIC.decode(ids.next_id().unwrap()).unwrap().unix_ms();
        assert!((start..=now()).contains(&time), "{clock}");
    }
}

#[test]
fn generators_for_tests_mint_the_same_rising_ids_past_a_full_tick() {
    let short = "time=16,sequence=2,epoch=2020-01-01".parse().unwrap();
    for layout in Layout::presets().map(|(_, layout)| layout).chain([short]) {
        let [first, second] = [(); 2].map(|()| Generator::for_tests(layout));
        let mint =
            |ids: &Generator<_>| Vec::from_iter((0..70_000).map(|_| ids.try_next_id().unwrap()));
        let ids = mint(&first);
        assert!(ids.is_sorted_by(|a, b| a < b) && ids == mint(&second), "{layout}");
        assert!(first.health().is_ready());
    }
}

#[test]
fn the_shortest_layout_has_a_generator_for_tests() {
    let layout = "time=1,sequence=1,epoch=2020-01-01".parse().unwrap();
    assert_eq!(Generator::for_tests(layout).next_id().unwrap().get(), 0b10);
}

#[test]
fn a_typed_generator_for_tests_starts_a_year_after_the_epoch() {
    snowmint::typed_id! { struct OrderId: Layout::CLASSIC; }
    let id: OrderId = TypedGenerator::for_tests().next_id().unwrap();
    assert_eq!(id.get(), (365 * 86_400_000) << 22);
}
