//! How long to wait after a call to the store has failed. Every store has this one rule.

use std::time::Duration;

use super::lease::Pause;
use crate::store::{StoreError, StoreErrorKind};

const SHORTEST: Duration = Pause::RETRY.at_least;
/// For trouble that passes by itself. It makes under one connection a second.
const LONGEST: Duration = Duration::from_millis(1250);
/// For a refused login, which lasts until somebody replaces the password.
const LONGEST_IF_DENIED: Duration = Duration::from_secs(60);
/// For a refused certificate, and its like. MySQL blocks a whole host after 100 failed handshakes.
const LONGEST_IF_MISCONFIGURED: Duration = Duration::from_secs(300);

/// A run of failures.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Retries {
    /// The sum of the pauses so far.
    waited: Duration,
}

impl Retries {
    /// A third of the time that the trouble has lasted, so a short one is over quickly.
    ///
    /// While the grant lasts, the pause is also at most a third of what is left of it. So a holder
    /// rides out any outage that is shorter than its grant. `dice` is random, and spreads a fleet's
    /// retries by a quarter either way. The time that the failed call `took` counts as a pause.
    pub(super) fn pause(
        &mut self,
        error: &StoreError,
        took: Duration,
        grant_left: Duration,
        dice: u8,
    ) -> Duration {
        let mut longest = match error.kind() {
            StoreErrorKind::Denied => LONGEST_IF_DENIED,
            StoreErrorKind::Config => LONGEST_IF_MISCONFIGURED,
            _ => LONGEST,
        };
        if !grant_left.is_zero() {
            longest = longest.min(grant_left / 3);
        }
        let usual = (self.waited / 3).min(longest).max(SHORTEST).saturating_sub(took);
        let asked = error.retry_after.unwrap_or_default().min(LONGEST_IF_MISCONFIGURED);
        let pause = (usual * 3 / 4).max(asked) + usual * dice.into() / 512;
        self.waited += pause;
        pause
    }
}

#[cfg(test)]
mod tests {
    use std::iter;

    use super::*;

    /// When each try is made, in seconds, if all fail from a moment when 25 s of the grant are left.
    fn tries(error: &StoreError, dice: u8, seconds: f64) -> Vec<f64> {
        let mut retries = Retries::default();
        let next = |at: &Duration| {
            Some(
                *at + retries.pause(
                    error,
                    Duration::ZERO,
                    Duration::from_secs(25).saturating_sub(*at),
                    dice,
                ),
            )
        };
        let times = iter::successors(Some(Duration::ZERO), next).map(|at| at.as_secs_f64());
        times.take_while(|at| *at < seconds).collect()
    }

    fn error(kind: StoreErrorKind) -> StoreError {
        StoreError::new(kind, "refused")
    }

    #[test]
    fn a_long_outage_gets_about_one_try_a_second_and_ends_soon_after_the_store_is_back() {
        for dice in [0, 128, 255] {
            let times = tries(&error(StoreErrorKind::Unavailable), dice, 600.0);
            assert!(times.len() < 660, "{} tries", times.len());
            assert!(times.windows(2).all(|pair| pair[1] - pair[0] < 1.6));
        }
    }

    #[test]
    fn an_hour_with_a_wrong_authority_stays_well_under_mysqls_limit() {
        let count = |dice| tries(&error(StoreErrorKind::Config), dice, 3600.0).len();
        assert!(count(0) < 75 && count(255) < count(0), "{} and {}", count(0), count(255));
    }

    #[test]
    fn whatever_the_error_a_try_falls_in_the_last_seconds_of_the_grant() {
        for kind in [StoreErrorKind::Unavailable, StoreErrorKind::Denied, StoreErrorKind::Config] {
            assert!(tries(&error(kind), 255, 24.9).last() > Some(&24.0), "{kind:?}");
        }
    }

    #[test]
    fn a_server_that_asks_for_a_pause_gets_it() {
        let mut busy = error(StoreErrorKind::Unavailable);
        busy.retry_after = Some(Duration::from_secs(8));
        assert_eq!(tries(&busy, 0, 20.0), [0.0, 8.0, 16.0]);
    }
}
