//! Many clients on one copy of the service, through a crash of a PostgreSQL whose commits are slow.
//! A test runs it small, and the benchmark at full size.

use std::{
    sync::atomic::{AtomicBool, Ordering::Relaxed},
    thread::{self, sleep},
    time::{Duration, Instant},
};

use crate::{
    holder::{Holder, assert_apart, now},
    servers::Postgres,
    service::Service,
};

const OUTAGE: Duration = Duration::from_millis(800);
const BETWEEN_NEWCOMERS: Duration = Duration::from_millis(200);

pub struct Crowd {
    pub clients: usize,
    pub between_starts: Duration,
    /// Counted from the start of the last.
    pub before_crash: Duration,
    pub after_crash: Duration,
}

#[derive(Debug)]
pub struct Outcome {
    /// The clients that never had a grant, or had none at some moment after their first.
    pub failed_clients: usize,
    /// Of the clients that ran through the crash.
    pub greatest_lead: Duration,
    /// How long each newcomer took to get its first grant, in rising order.
    pub newcomers: Vec<Duration>,
    /// The newcomers that still had none at the end.
    pub shut_out: usize,
    pub outage: Duration,
}

/// Each flush of its log waits for 10 ms.
pub fn slow_postgres() -> Postgres {
    Postgres::start_with(&["commit_delay=10000", "commit_siblings=0"])
}

impl Crowd {
    pub fn run(&self, postgres: &mut Postgres, service: &Service) -> Outcome {
        let (copy, stop) = ([service.address], AtomicBool::new(false));
        let mut clients = vec![Holder::named("resident"); self.clients];
        let (mut outage, mut end) = (Duration::ZERO, 0);
        let newcomers = thread::scope(|scope| {
            let _stop = SetOnDrop(&stop);
            for client in &mut clients {
                scope.spawn(|| client.run(&copy, &stop));
                sleep(self.between_starts);
            }
            let newcomers = scope.spawn(|| newcomers(service, &stop));
            sleep(self.before_crash);
            let crash = Instant::now();
            postgres.server.stop();
            // The rest of the outage is the server's recovery.
            sleep(OUTAGE.saturating_sub(crash.elapsed() + Duration::from_millis(100)));
            postgres.server.start();
            outage = crash.elapsed();
            sleep(self.after_crash);
            end = now();
            stop.store(true, Relaxed);
            newcomers.join().unwrap()
        });

        let guests = newcomers.iter().map(|(_, guest)| guest);
        assert_apart(clients.iter().chain(guests).flat_map(|client| &client.grants));
        let has_failed = |it: &&Holder| it.grants.is_empty() || it.time_without_grant(end) > 0;
        let mut waits = Vec::from_iter(newcomers.iter().filter_map(|(start, guest)| {
            Some(Duration::from_millis(guest.grants.first()?.arrival - start))
        }));
        waits.sort();
        Outcome {
            failed_clients: clients.iter().filter(has_failed).count(),
            greatest_lead: Duration::from_millis(
                clients.iter().map(Holder::lead_ms).max().unwrap(),
            ),
            shut_out: newcomers.len() - waits.len(),
            newcomers: waits,
            outage,
        }
    }
}

/// Clients that come, get a grant and give it back, each with the time at which it came.
fn newcomers(service: &Service, stop: &AtomicBool) -> Vec<(u64, Holder)> {
    let visit = || {
        let (start, mut guest) = (now(), Holder::named("newcomer"));
        while guest.ask(service).status != 200 && !stop.load(Relaxed) {
            sleep(Duration::from_millis(200));
        }
        if !guest.grants.is_empty() {
            guest.release(service.address);
        }
        (start, guest)
    };
    thread::scope(|scope| {
        let mut visits = Vec::new();
        while !stop.load(Relaxed) {
            visits.push(scope.spawn(visit));
            sleep(BETWEEN_NEWCOMERS);
        }
        visits.into_iter().map(|visit| visit.join().unwrap()).collect()
    })
}

/// Stops a scope's threads even after a panic, for the scope would wait for them for ever.
pub struct SetOnDrop<'a>(pub &'a AtomicBool);

impl Drop for SetOnDrop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
    }
}
