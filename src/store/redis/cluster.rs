//! What the nodes of a Redis Cluster know of each other.
//!
//! A replica is promoted only after a majority of the primaries has marked its primary as failed.
//! So if a majority still counts a node as a working primary *after* it made a grant, no successor
//! had lifted the nodes before that grant.

use std::fmt;

use redis::{Pipeline, RedisError, RedisResult, Value};

use super::{
    quorum::{Question, Vote},
    wire::{Endpoint, Wire},
};
use crate::store::{StoreErrorKind::Denied, remote::Failure};

/// One line of `CLUSTER NODES`.
pub(super) struct Member {
    pub(super) id: String,
    /// By its address, and by its host name if it announces one.
    pub(super) endpoints: Vec<Endpoint>,
    pub(super) is_myself: bool,
    is_primary: bool,
    has_failed: bool,
    has_slots: bool,
}

impl Member {
    /// The line is `id ip:port@bus[,hostname] flags primary ping pong epoch link slot...`.
    fn read(line: &str, from: &Endpoint) -> Option<Self> {
        let words: Vec<_> = line.split_whitespace().collect();
        let [id, place, flags, _, _, _, _, _, slots @ ..] = &words[..] else { return None };
        let has = |flag| flags.split(',').any(|other| other == flag);
        let address = place.split(['@', ',']).next()?;
        let (_, port) = address.rsplit_once(':')?;
        let name = place.split(',').nth(1).filter(|name| !name.is_empty());
        let named = name.and_then(|name| from.neighbour(&format!("{name}:{port}")));
        let endpoints = if has("myself") {
            [from.clone()].into()
        } else {
            from.neighbour(address).into_iter().chain(named).collect()
        };
        Some(Self {
            id: (*id).into(),
            endpoints,
            is_myself: has("myself"),
            is_primary: has("master"),
            has_failed: has("fail"),
            // A slot in brackets is only on its way.
            has_slots: slots.iter().any(|slot| !slot.starts_with('[')),
        })
    }

    fn votes(&self) -> bool {
        self.is_primary && self.has_slots
    }

    /// A primary with no slots has keys while its first slot is on its way to it.
    pub(super) fn may_have_keys(&self) -> bool {
        self.votes() || self.is_primary && !self.has_failed
    }
}

fn read_members(text: &str, from: &Endpoint) -> Vec<Member> {
    text.lines().filter_map(|line| Member::read(line, from)).collect()
}

/// The cluster as the node at the end of `wire` sees it.
pub(super) async fn members(wire: &mut Wire) -> Result<Vec<Member>, Failure> {
    let reply = redis::cmd("CLUSTER").arg("NODES").query_async(&mut wire.redis).await;
    let text: String = reply.map_err(explain)?;
    Ok(read_members(&text, &wire.endpoint))
}

/// The ID of the node that gave `members`.
pub(super) fn own_id(members: Vec<Member>) -> Result<String, Failure> {
    let myself = members.into_iter().find(|member| member.is_myself);
    myself.map(|member| member.id).ok_or_else(unreadable)
}

/// For an error of `CLUSTER NODES`. That of a pipeline has no code, so this goes by the text.
fn explain(error: RedisError) -> Failure {
    if !error.to_string().contains("no permissions") {
        return error.into();
    }
    let cause = "its user may not run CLUSTER NODES, so a primary that was replaced would go unnoticed; \
        give the user the ACL rules +asking +cluster|nodes on every node";
    Failure::new(Denied, cause)
}

fn unreadable() -> Failure {
    Failure::unavailable("its answer to CLUSTER NODES cannot be read")
}

/// Asks whether the node that ran the script is a working primary.
pub(super) struct IsPrimary<'a> {
    pub(super) id: &'a str,
    /// Whether it ran the script for a slot that is on its way to it. It may have none of its own.
    pub(super) is_importing: bool,
}

#[derive(PartialEq)]
pub(super) enum Role {
    Primary,
    Replaced,
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Primary => "that the key's node is a primary",
            Self::Replaced => "that the key's node has failed or been replaced",
        })
    }
}

impl Question for IsPrimary<'_> {
    type Answer = Role;
    const VOTERS: &'static str = "primaries of the cluster";
    const REMEDY: &'static str = "this host must be able to reach them all";

    fn commands(&self) -> Pipeline {
        redis::pipe().cmd("CLUSTER").arg("NODES").clone()
    }

    fn read(&self, from: &Endpoint, reply: RedisResult<Value>) -> Result<Vote<Role>, Failure> {
        let reply = reply.map_err(explain)?;
        let (text,): (String,) = redis::from_redis_value(reply).map_err(|_| unreadable())?;
        let members = read_members(&text, from);
        let works = members.iter().any(|node| {
            let serves = node.has_slots || self.is_importing;
            node.id == self.id && node.is_primary && !node.has_failed && serves
        });
        let voters = || members.iter().filter(|member| member.votes());
        Ok(Vote {
            voter: voters().find(|member| member.is_myself).map(|member| member.id.clone()),
            answer: if works { Role::Primary } else { Role::Replaced },
            voters: voters().count(),
            others: voters().flat_map(|member| member.endpoints.clone()).collect(),
        })
    }
}
