//! Puts a question to the processes that decide on a fail-over, and takes the majority's answer.
//!
//! A primary that has been replaced can go on taking writes, and so cannot be asked about itself.
//! But any two majorities share a member, so once one majority has moved on, no other can still
//! vouch for the old primary.

use std::{fmt, mem, time::Duration};

use redis::{Pipeline, RedisResult, Value};
use tokio::{
    task::JoinSet,
    time::{Instant, timeout_at},
};

use super::wire::{Dialer, Endpoint, Wire};
use crate::store::remote::{CALL_LIMIT, Failure};

/// How long the last majority has to answer again, before everyone is asked.
const PATIENCE: Duration = Duration::from_millis(400);

/// How long everyone has. It ends before the call's deadline, so that the error can name them.
const LIMIT: Duration = CALL_LIMIT.saturating_sub(Duration::from_secs(1));

pub(super) trait Question {
    type Answer: PartialEq + fmt::Display;
    /// What the voters are called, and what to do when too few of them agree.
    const VOTERS: &str;
    const REMEDY: &str;

    fn commands(&self) -> Pipeline;

    fn read(
        &self,
        from: &Endpoint,
        reply: RedisResult<Value>,
    ) -> Result<Vote<Self::Answer>, Failure>;
}

pub(super) struct Vote<A> {
    /// Tells voters apart, since one may have several addresses. `None` if it has no say.
    pub(super) voter: Option<String>,
    pub(super) answer: A,
    /// How many voters it knows of, itself and those that are down included.
    pub(super) voters: usize,
    pub(super) others: Vec<Endpoint>,
}

pub(super) struct Quorum {
    dialer: Dialer,
    /// Those who made the last majority. They are asked first.
    majority: Vec<Wire>,
    /// Where the voters were when they were last looked for.
    known: Vec<Endpoint>,
}

impl Quorum {
    pub(super) fn new(dialer: Dialer) -> Self {
        Self { dialer, majority: Vec::new(), known: Vec::new() }
    }

    /// The voters are found by asking `seeds`.
    pub(super) async fn ask<Q: Question>(
        &mut self,
        seeds: &[Endpoint],
        question: &Q,
    ) -> Result<Q::Answer, Failure> {
        let mut again = Round::new(&self.dialer, question);
        for wire in mem::take(&mut self.majority) {
            again.ask(wire.endpoint.clone(), Some(wire));
        }
        let (answer, majority) = match again.count(PATIENCE, Discovery::Off).await {
            Some(outcome) => outcome,
            None => {
                let mut everyone = Round::new(&self.dialer, question);
                for endpoint in seeds.iter().chain(&self.known) {
                    everyone.ask(endpoint.clone(), None);
                }
                let outcome = everyone.count(LIMIT, Discovery::On).await;
                let (answer, majority) = outcome.ok_or_else(|| everyone.failure())?;
                self.known = majority.iter().map(|wire| wire.endpoint.clone()).collect();
                (answer, majority)
            }
        };
        self.majority = majority;
        Ok(answer)
    }
}

/// Whether a round goes on to the other voters that each answer names.
#[derive(PartialEq)]
enum Discovery {
    Off,
    On,
}

/// One round of asking, all at once.
struct Round<'a, Q: Question> {
    dialer: &'a Dialer,
    question: &'a Q,
    /// Everyone who was asked, and what to report of each if there is no majority.
    asked: Vec<(Endpoint, Failure)>,
    replies: JoinSet<(usize, Result<Reply, Failure>)>,
    voters: usize,
    /// How many of them have voted.
    turnout: usize,
}

type Reply = (Wire, RedisResult<Value>);

impl<'a, Q: Question> Round<'a, Q> {
    fn new(dialer: &'a Dialer, question: &'a Q) -> Self {
        Self { dialer, question, asked: Vec::new(), replies: JoinSet::new(), voters: 0, turnout: 0 }
    }

    fn ask(&mut self, endpoint: Endpoint, wire: Option<Wire>) {
        if self.asked.iter().any(|(other, _)| *other == endpoint) {
            return;
        }
        let (index, dialer) = (self.asked.len(), self.dialer.clone());
        let commands = self.question.commands();
        self.asked
            .push((endpoint.clone(), Failure::unavailable("no answer in time").into_transient()));
        let exchange = async move {
            let mut wire = match wire {
                Some(wire) => wire,
                None => dialer.dial(&endpoint).await?,
            };
            let reply = commands.query_async(&mut wire.redis).await;
            Ok((wire, reply))
        };
        self.replies.spawn(async move { (index, exchange.await) });
    }

    /// Returns as soon as more than half of the voters agree, with their answer and their wires.
    async fn count(
        &mut self,
        limit: Duration,
        discovery: Discovery,
    ) -> Option<(Q::Answer, Vec<Wire>)> {
        let end = Instant::now() + limit;
        let mut votes: Vec<(String, Q::Answer, Wire)> = Vec::new();
        loop {
            let (index, reply) = timeout_at(end, self.replies.join_next()).await.ok()??.ok()?;
            let read =
                |(wire, reply): Reply| Ok((self.question.read(&wire.endpoint, reply)?, wire));
            let (vote, wire) = match reply.and_then(read) {
                Ok(read) => read,
                Err(failure) => {
                    self.asked[index].1 = failure;
                    continue;
                }
            };
            self.asked[index].1 = Failure::unavailable(format!("says {}", vote.answer));
            self.voters = self.voters.max(vote.voters);
            if let Some(voter) = vote.voter.filter(|new| votes.iter().all(|(old, ..)| old != new)) {
                let agrees = |(_, answer, _): &(_, Q::Answer, _)| *answer == vote.answer;
                if votes.iter().filter(|other| agrees(other)).count() + 1 > self.voters / 2 {
                    let others = votes.into_iter().filter(agrees).map(|(.., wire)| wire);
                    let wires = others.chain([wire]).collect();
                    return Some((vote.answer, wires));
                }
                votes.push((voter, vote.answer, wire));
                self.turnout += 1;
            }
            if discovery == Discovery::On {
                vote.others.into_iter().for_each(|endpoint| self.ask(endpoint, None));
            }
        }
    }

    fn failure(self) -> Failure {
        let each = self.asked.into_iter().map(|(at, failure)| (at.to_string(), failure));
        let failure = Failure::of_hosts(each.collect());
        if self.voters == 0 {
            return failure;
        }
        let (needed, voters) = (self.voters / 2 + 1, self.voters);
        let note = format!("{needed} of the {voters} {} must agree; {}", Q::VOTERS, Q::REMEDY);
        // If enough voted but they differ, the news of a fail-over is still on its way to some.
        if self.turnout >= needed {
            failure.noting(&note).into_transient()
        } else {
            failure.noting(&note)
        }
    }
}
