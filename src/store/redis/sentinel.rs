//! Finds the primary through Redis Sentinel.
//!
//! In a planned fail-over the old primary takes writes for some ten seconds after the new one does.
//! The first call on the new one lifts every node above all that was granted until then, so the
//! danger is a grant that the old one makes later. Two rules prevent that:
//!
//! - A call is sent only to the primary that a majority of Sentinels has just named. So the lift
//!   comes after a majority has moved on.
//! - Its reply is used only if a majority then still names that primary, in the same epoch. So the
//!   grant came before any majority had moved on.

use std::{collections::HashMap, fmt, time::Duration};

use redis::{Pipeline, RedisConnectionInfo, RedisError, RedisResult, Value};

use super::{
    quorum::{Question, Vote},
    wire::Endpoint,
};
use crate::store::{
    StoreErrorKind::{Config, Denied},
    remote::Failure,
};

/// A primary and its replicas, as the Sentinels know them.
#[derive(Clone)]
pub(super) struct Service {
    pub(super) name: String,
    /// For the Sentinels, which have users of their own.
    pub(super) login: RedisConnectionInfo,
    /// How many Sentinels the URL lists.
    pub(super) listed: usize,
}

#[derive(PartialEq)]
pub(super) struct Primary {
    pub(super) endpoint: Endpoint,
    /// It rises with each fail-over, so it also shows a fail-over and back.
    epoch: u64,
}

impl fmt::Display for Primary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in epoch {}", self.endpoint, self.epoch)
    }
}

type Fields = HashMap<String, String>;

impl Question for Service {
    type Answer = Primary;
    const VOTERS: &str = "Sentinels";
    const REMEDY: &str = "start those that are down, or remove those that are gone from the URL and with SENTINEL RESET";

    fn commands(&self) -> Pipeline {
        let mut commands = redis::pipe();
        commands.cmd("SENTINEL").arg("MYID");
        // On the Sentinel that leads a fail-over, MASTER gives the old address until the very end.
        for subcommand in ["GET-MASTER-ADDR-BY-NAME", "MASTER", "SENTINELS"] {
            commands.cmd("SENTINEL").arg(subcommand).arg(&self.name);
        }
        commands
    }

    fn read(&self, _: &Endpoint, reply: RedisResult<Value>) -> Result<Vote<Primary>, Failure> {
        let unreadable = || Failure::unavailable("its answer is not a Sentinel's");
        let (id, (host, port), service, others): (String, (String, u16), Fields, Vec<Fields>) =
            redis::from_redis_value(reply.map_err(explain)?).map_err(|_| unreadable())?;
        let number = |name| service.get(name).and_then(|text| text.parse::<u64>().ok());
        let (epoch, quorum) =
            number("config-epoch").zip(number("quorum")).ok_or_else(unreadable)?;
        let endpoint = |other: &Fields| {
            Some(Endpoint::Tcp(other.get("ip")?.clone(), other.get("port")?.parse().ok()?))
        };
        Ok(Vote {
            voter: Some(id),
            answer: Primary { endpoint: Endpoint::Tcp(host, port), epoch },
            // One that has just started knows no others yet, and must not be a majority by itself.
            voters: (others.len() + 1).max(self.listed).max(quorum as usize),
            others: others.iter().filter_map(endpoint).collect(),
        })
    }
}

fn explain(error: RedisError) -> Failure {
    let text = error.to_string();
    let (kind, cause) = if text.contains("No such master") {
        (Config, "it knows no such service; give the name from its `sentinel monitor` line")
    } else if text.contains("Authentication required") || text.contains("unauthenticated") {
        (Denied, "it wants a password; add sentinel_password=PASSWORD to the URL")
    } else if text.contains("permissions") {
        (Denied, "its user lacks a right; give it the Sentinel ACL rules in snowmint's docs")
    } else if text.contains("unknown command") {
        (Config, "it is not a Sentinel; list the Sentinels, which usually have the port 26379")
    } else {
        return error.into();
    };
    Failure::new(kind, cause)
}

/// The error for a reply that came from `before`, when the Sentinels now name `after`.
pub(super) fn replaced(before: &Primary, after: &Primary) -> Failure {
    let cause = format!("the primary changed during the call, from {before} to {after}");
    Failure::unavailable(cause).retry_after(Duration::ZERO)
}
