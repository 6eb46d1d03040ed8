//! The threads that call the store, each on a connection of its own.
//!
//! A thread starts when a request finds none idle, so the lanes' turns bound their number. The one
//! that worked last gets the next call. The others then stay idle, and end, once a rush is over.

use std::{
    sync::{Arc, Mutex, MutexGuard, PoisonError, mpsc},
    thread::{self, ThreadId},
};

use snowmint::{
    grants::{ClientLeases, Connection},
    store::StoreError,
};
use tokio::sync::oneshot;

use super::{lane::Turn, tally::Denial};
use crate::serve::limits;

/// It calls its second argument once it is done with the connection.
type Job = Box<dyn FnOnce(&mut Connection<'_>, &dyn Fn()) + Send>;

#[derive(Clone)]
pub struct Workers(Arc<Shared>);

struct Shared {
    leases: ClientLeases,
    idle: Mutex<Vec<(ThreadId, mpsc::Sender<Job>)>>,
}

impl Workers {
    pub fn new(leases: ClientLeases) -> Self {
        Self(Arc::new(Shared { leases, idle: Mutex::default() }))
    }

    pub fn leases(&self) -> &ClientLeases {
        &self.0.leases
    }

    /// The turn lasts as long as the call does, even if nobody waits for the answer any more.
    pub async fn run<T: Send + 'static>(
        &self,
        turn: Turn,
        call: impl FnOnce(&mut Connection<'_>) -> Result<T, StoreError> + Send + 'static,
    ) -> Result<T, Denial> {
        let (answer, answered) = oneshot::channel();
        self.hand_over(Box::new(move |connection, become_idle| {
            let outcome = call(connection);
            // In this order, so that the next in line finds this thread and starts no other.
            become_idle();
            turn.end(outcome.is_ok());
            let _ = answer.send(outcome);
        }));
        answered.await.map_err(|_| Denial::NoThread)?.map_err(Denial::Store)
    }

    /// If no thread can take the job, it is dropped, which its caller sees.
    fn hand_over(&self, job: Job) {
        let idle = self.idle().pop();
        if let Some((_, worker)) = idle {
            let _ = worker.send(job);
        } else {
            let workers = self.clone();
            let thread = thread::Builder::new().name("snowmint-grants".into());
            let _ = thread.spawn(move || workers.work(job));
        }
    }

    fn work(&self, first: Job) {
        let (id, (sender, jobs)) = (thread::current().id(), mpsc::channel());
        let mut connection = self.leases().connect();
        let mut next = Some(first);
        while let Some(job) = next {
            job(&mut connection, &|| self.idle().push((id, sender.clone())));
            next = jobs.recv_timeout(limits::GRANT_THREAD_IDLE).ok().or_else(|| {
                // If a request has just taken this thread off the list, its job is on the way.
                let has_left = self.idle().extract_if(.., |(idle, _)| *idle == id).count() > 0;
                if has_left { None } else { jobs.recv().ok() }
            });
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<(ThreadId, mpsc::Sender<Job>)>> {
        self.0.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
