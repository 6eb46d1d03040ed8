//! Tries the hosts of a URL in turn.

use std::time::Duration;

use tokio::{
    task::JoinSet,
    time::{Instant, timeout_at},
};

use super::{CALL_LIMIT, Failure};

/// Leaves time to report what the hosts said before the call's own deadline hides it.
pub(in crate::store) const SEARCH_LIMIT: Duration =
    CALL_LIMIT.saturating_sub(Duration::from_millis(250));

/// The result of the first attempt that succeeds. Each comes with its host's name, for messages.
///
/// An attempt begins when the one before has failed, or has had its share of the time. A slow
/// attempt is not cut off then, since its host may be the only one that works.
pub(in crate::store) async fn first_that_works<T: Send + 'static>(
    mut attempts: Vec<(String, impl Future<Output = Result<T, Failure>> + Send + 'static)>,
) -> Result<T, Failure> {
    if attempts.len() == 1 {
        return attempts.remove(0).1.await;
    }
    // One share is kept for the request that follows.
    let share = CALL_LIMIT / (attempts.len() as u32 + 1);
    let end = Instant::now() + SEARCH_LIMIT;
    let (mut running, mut failures) = (JoinSet::new(), Vec::new());
    let mut waiting = attempts.into_iter().enumerate();
    loop {
        if let Some((index, (host, attempt))) = waiting.next() {
            failures.push((host, Failure::unavailable("no answer in time").into_transient()));
            running.spawn(async move { (index, attempt.await) });
        }
        let is_last = waiting.len() == 0;
        let until = if is_last { end } else { Instant::now() + share };
        match timeout_at(until, running.join_next()).await {
            Ok(Some(Ok((_, Ok(found))))) => return Ok(found),
            Ok(Some(Ok((index, Err(failure))))) => failures[index].1 = failure,
            Ok(Some(Err(error))) => return Err(Failure::of_transport(&error)),
            Err(_) if !is_last => {}
            Ok(None) | Err(_) => return Err(Failure::of_hosts(failures)),
        }
    }
}
