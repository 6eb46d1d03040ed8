//! The IDs of a time range.

use std::ops::{Bound, RangeBounds};

use proptest::prelude::*;
use snowmint::{Id, Layout};

/// Sixteen ticks of 10 ms from Unix ms 100, with 8 IDs each: few enough to try them all.
const TINY: Layout =
    Layout::builder().epoch_unix_ms(100).tick_ms(10).time(4).sequence(2).node(1).build_or_panic();

fn numbers(ids: Option<std::ops::RangeInclusive<Id>>) -> Option<(u64, u64)> {
    ids.map(|ids| (ids.start().get(), ids.end().get()))
}

fn any_bound() -> impl Strategy<Value = Bound<u64>> {
    let ms = || prop_oneof![8 => 80..280_u64, 1 => Just(0), 1 => Just(u64::MAX)];
    prop_oneof![
        ms().prop_map(Bound::Included),
        ms().prop_map(Bound::Excluded),
        Just(Bound::Unbounded)
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn bounds_are_the_least_and_greatest_id_of_the_range(range in (any_bound(), any_bound())) {
        let times = (0..300).filter(|ms| range.contains(ms));
        let ids = times.flat_map(|ms| (0..8).filter_map(move |n| TINY.compose(ms, n % 2, n / 2).ok()));
        let expected = ids.clone().min().zip(ids.max()).map(|(first, last)| first..=last);
        prop_assert_eq!(TINY.bounds_unix_ms(range), expected);
    }
}

#[test]
fn a_range_beyond_the_layout_is_clamped_not_wrapped() {
    for (name, layout) in Layout::presets() {
        let bits = layout.fields().map(|(_, bits)| bits).sum::<u32>().min(63);
        let all = Some((0, (1 << bits) - 1));
        assert_eq!(numbers(layout.bounds_unix_ms(..)), all, "{name}");
        assert_eq!(numbers(layout.bounds_unix_ms(0..=u64::MAX)), all, "{name}");
        assert_eq!(layout.bounds_unix_ms(..layout.epoch_unix_ms()), None, "{name}");
        assert_eq!(layout.bounds_unix_ms(layout.expiry_unix_ms()..), None, "{name}");
    }
}

#[cfg(feature = "std")]
#[test]
fn system_times_count_to_their_smallest_step() {
    use std::time::{Duration, UNIX_EPOCH};

    let step = Duration::from_nanos(if cfg!(windows) { 100 } else { 1 });
    let at = |ms, steps: u32| UNIX_EPOCH + Duration::from_millis(ms) + step * steps;
    assert_eq!(numbers(TINY.bounds(at(110, 0)..at(120, 0))), Some((8, 15)));
    assert_eq!(numbers(TINY.bounds(at(110, 0) - step..at(120, 1))), Some((0, 23)));
    assert_eq!(numbers(TINY.bounds(at(110, 5)..=at(110, 5))), Some((8, 15)));
    assert_eq!(TINY.bounds(at(110, 5)..at(110, 5)), None);
    assert_eq!(TINY.bounds(at(110, 6)..=at(110, 5)), None);

    let before_1970 = UNIX_EPOCH - Duration::from_secs(1);
    assert_eq!(numbers(TINY.bounds(before_1970..at(1 << 45, 0))), Some((0, 127)));
    assert_eq!(Layout::MASTODON.bounds(before_1970..UNIX_EPOCH), None);
    assert_eq!(TINY.decode(Id::try_from(23_u64).unwrap()).unwrap().time(), at(120, 0));
}

#[cfg(feature = "std")]
#[test]
fn system_times_that_end_before_the_epoch_have_no_bounds() {
    use std::time::{Duration, UNIX_EPOCH};

    let epoch = UNIX_EPOCH + Duration::from_millis(Layout::CLASSIC.epoch_unix_ms());
    assert_eq!(Layout::CLASSIC.bounds(..epoch), None);
    assert!(Layout::CLASSIC.bounds(..=epoch).is_some());
}
