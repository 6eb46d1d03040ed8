use std::{
    thread,
    time::{Duration, Instant, SystemTime},
};

use snowmint::clock::{Clock, SystemClock, TickerClock, TscClock};

#[cfg(target_os = "linux")]
use crate::ticker::ticker_wake_ups;

fn os_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as u64
}

/// Reads for 100 ms, and returns the greatest lag behind the OS. No reading may be ahead of it.
fn greatest_lag(read: impl Fn() -> u64) -> u64 {
    let (start, mut lag) = (Instant::now(), 0);
    while start.elapsed() < Duration::from_millis(100) {
        let (before, reading, after) = (os_ms(), read(), os_ms());
        assert!(reading <= after, "{reading} is ahead of {after}");
        lag = lag.max(before.saturating_sub(reading));
    }
    lag
}

#[test]
fn fresh_readings_are_the_oss() {
    let clocks: [Box<dyn Clock>; 3] =
        [Box::new(SystemClock::new()), Box::new(TscClock::new()), Box::new(TickerClock::new())];
    for clock in clocks {
        assert_eq!(greatest_lag(|| clock.fresh_unix_ms()), 0);
    }
}

#[test]
fn the_tsc_clock_is_never_more_than_a_boundary_behind() {
    let clock = TscClock::default();
    assert!(greatest_lag(|| clock.unix_ms()) <= 1);
}

#[test]
fn the_ticker_moves_by_itself_and_again_after_it_has_parked() {
    let clock = TickerClock::default();
    for _ in 0..3 {
        let (start, target) = (Instant::now(), os_ms() + 50);
        while clock.unix_ms() < target {
            assert!(start.elapsed() < Duration::from_secs(20), "the ticker stands still");
        }
        thread::sleep(Duration::from_millis(100));
    }
}

/// With no thread the clock would ask the OS itself, and so pass the test above.
#[cfg(target_os = "linux")]
#[test]
fn the_tickers_thread_runs_while_the_clock_is_busy() {
    let (clock, start) = (TickerClock::new(), Instant::now());
    let enough = ticker_wake_ups() + 50;
    while ticker_wake_ups() < enough {
        assert!(start.elapsed() < Duration::from_secs(20), "the thread does not run");
        (0..10_000).for_each(|_| _ = std::hint::black_box(clock.unix_ms()));
    }
}
