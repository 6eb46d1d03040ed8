//! The rule for a loss, and the record of the greatest term.

use std::time::Duration;

use super::*;
use crate::{layout::Layout, store::protocol::Namespace};

const NOW: u64 = 1_800_000_000_000;

/// The history after a request with a term of so many seconds, so many days from now.
fn after(history: &History, term: u64, days: u64, lost: bool) -> History {
    let (namespace, term) = (Namespace::new("a").unwrap(), Duration::from_secs(term));
    let scope = Scope {
        namespace,
        layout: Layout::CLASSIC,
        term,
        holder: String::new(),
        is_for_clients: false,
    };
    let now = UnixMs(NOW + days * 86_400_000);
    history.updated(&scope, Caller { now, loss: None }, now, lost)
}

#[test]
fn a_loss_lifts_by_the_greatest_term_that_is_still_in_use() {
    let long = after(&History::new("a b".into()), 90, 0, false);
    assert_eq!(long.to_string(), "0000000000000000000 0 90000 1800000000000 a b");
    assert_eq!(History::parse(&long.to_string()).as_ref(), Some(&long));
    assert_eq!(after(&long, 90, 1, false), long, "a renewal should rarely need a write");
    assert_eq!(after(&long, 5, 10, false), long);

    let lift_ms = |history| after(history, 5, 12, true).lift.0 - NOW - 12 * 86_400_000;
    let (used_again, given_up) = (after(&long, 90, 2, false), after(&long, 5, 11, false));
    assert_eq!(after(&used_again, 5, 11, false), used_again);
    assert_eq!([&long, &used_again, &given_up].map(lift_ms), [90_000, 90_000, 5000]);
}

#[test]
fn a_longer_term_is_granted_only_after_it_has_stood_for_the_shorter_one() {
    let (short, now) = (after(&History::new("a".into()), 10, 0, false), UnixMs(NOW));
    let raised = after(&short, 90, 0, false);
    assert_eq!(after(&raised, 90, 0, false), raised);
    assert_eq!([0, 9999, 10_000].map(|ms| raised.reach_ms(now.plus(ms))), [10_000, 10_000, 20_000]);
    let settled = (1..=3).fold(raised, |history, day| after(&history, 90, day, false));
    assert_eq!(settled.greatest_term_ms, 90_000);
}
