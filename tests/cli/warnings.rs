use std::time::{SystemTime, UNIX_EPOCH};

use snowmint::Layout;

use crate::{Ran, TWEETS, User};

const HOUR_MS: u64 = 3_600_000;

fn decode(layout: &str, ids: impl IntoIterator<Item = impl ToString>) -> Ran {
    let lines: Vec<_> = ids.into_iter().map(|id| id.to_string()).collect();
    User::new().run_on(&format!("decode --layout {layout}"), lines.join("\n"))
}

#[test]
fn future_times_name_the_layout_and_the_presets_that_fit() {
    let late = "time=41,node=10,sequence=12,tick=1ms,epoch=2200-01-01T00:00:00Z";
    let ran = decode(late, TWEETS);
    assert_eq!(ran.table_ids(), TWEETS);
    assert!(ran.err.contains("twitter (2018-05-25), discord (2022-07-22)"), "{}", ran.err);
    ran.warned(&format!("the layout {late} is probably wrong"));

    let ran = decode("classic", [i64::MAX]);
    assert!(ran.err.contains("no preset"), "{}", ran.err);
    ran.warned("2095-09-07T15:47:35.551Z, so the layout classic");
}

#[test]
fn a_time_is_plausible_from_a_day_after_the_epoch_to_a_day_from_now() {
    let at = |unix_ms| decode("twitter", [Layout::TWITTER.compose(unix_ms, 1, 1).unwrap()]);
    let epoch = Layout::TWITTER.epoch_unix_ms();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64;
    at(epoch + 24 * HOUR_MS - 1).warned("too small");
    at(epoch + 24 * HOUR_MS).ok();
    at(now + 23 * HOUR_MS).ok();
    at(now + 25 * HOUR_MS).warned("future");
}

#[test]
fn serial_numbers_are_decoded_with_one_warning() {
    let ids = [TWEETS[0], "57", "12345678901"];
    let ran = decode("twitter", ids);
    assert_eq!(ran.table_ids(), ids);
    ran.warned("57 is probably too small to be a Snowflake");
}

#[test]
fn a_list_is_called_rounded_only_if_all_of_several_ids_look_so() {
    let real = [1300000000000123457_u64, 1400000000987654321, 1234567890123456789];
    let by_spreadsheet = real.map(|id| (id - id % 10_000).to_string());
    let by_javascript = real.map(|id| (id as f64).to_string());
    let by_a_cast = real.map(|id| (id as f64 as u64).to_string());
    for (ids, culprit) in
        [(by_spreadsheet, "a spreadsheet"), (by_javascript, "a double"), (by_a_cast, "a double")]
    {
        decode("twitter", &ids).warned(&format!("rounded by {culprit}"));
        decode("twitter", [&ids[0]]).ok();
        decode("twitter", [&ids[0]; 5]).ok();
        decode("twitter", ids.iter().chain([&real[0].to_string()])).ok();
    }
}

#[test]
fn the_ids_of_a_quiet_generator_are_not_called_rounded() {
    // Their low bits are zero, so a double holds each of them exactly.
    for (layout, node) in [(Layout::TWITTER, 0), (Layout::TWITTER, 5), (Layout::SONYFLAKE, 0)] {
        let id = |n: u64| layout.compose(1_700_000_000_000 + n * 1237, node, 0).unwrap();
        decode(&layout.to_string(), (0..50).map(id)).ok();
    }
}

#[test]
fn backfilled_ids_that_happen_to_end_in_zeros_are_not_called_rounded() {
    let id = |n: u64| Layout::DISCORD.compose(1_500_000_000_000 + n * 1000, 1000, 0).unwrap();
    assert!((0..50).all(|n| id(n).to_string().ends_with("000")));
    decode("discord", (0..50).map(id)).ok();
}
