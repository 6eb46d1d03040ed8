//! A connection to whichever Redis server has the key: the only one, the primary that Sentinel
//! names, or a node of a cluster.

use std::slice;

use redis::ScriptInvocation;

use super::{
    address::Address,
    cluster::{self, IsPrimary, Role},
    quorum::Quorum,
    sentinel::{self, Service},
    wire::{Dialer, Endpoint, Wire},
};
use crate::store::remote::{Failure, first_that_works};

/// A slot that is being moved takes two. More than a few mean that the nodes disagree.
const MAX_REDIRECTS: usize = 5;

pub(super) struct Connection {
    dialer: Dialer,
    wire: Wire,
    topology: Topology,
}

enum Topology {
    Alone,
    Sentinel(Box<Sentinels>),
    /// `id` is that of the node at the end of the wire.
    Cluster {
        primaries: Box<Quorum>,
        id: String,
    },
}

struct Sentinels {
    quorum: Quorum,
    hosts: Vec<Endpoint>,
    service: Service,
}

impl Sentinels {
    async fn primary(&mut self) -> Result<sentinel::Primary, Failure> {
        self.quorum.ask(&self.hosts, &self.service).await
    }

    /// Also moves `wire` there, if it leads elsewhere.
    async fn follow(
        &mut self,
        wire: &mut Wire,
        dialer: &Dialer,
    ) -> Result<sentinel::Primary, Failure> {
        let primary = self.primary().await?;
        if wire.endpoint != primary.endpoint {
            *wire = dial_onward(dialer, &primary.endpoint).await?;
        }
        Ok(primary)
    }
}

impl Connection {
    pub(super) async fn open(address: &Address) -> Result<Self, Failure> {
        let Address { hosts, dialer, service } = address.clone();
        if let Some(service) = service {
            let login = service.login.clone();
            let quorum =
                Quorum::new(Dialer { login, password_source: None, tls: dialer.tls.clone() });
            let mut sentinels = Box::new(Sentinels { quorum, hosts, service });
            let wire = dial_onward(&dialer, &sentinels.primary().await?.endpoint).await?;
            return Ok(Self { dialer, wire, topology: Topology::Sentinel(sentinels) });
        }
        let is_only_host = hosts.len() == 1;
        let attempt =
            |host: Endpoint| (host.to_string(), Self::at(host, dialer.clone(), is_only_host));
        first_that_works(hosts.into_iter().map(attempt).collect()).await
    }

    /// Connects to a host of the URL, and finds out what it is.
    async fn at(host: Endpoint, dialer: Dialer, is_only_host: bool) -> Result<Self, Failure> {
        let mut wire = dialer.dial(&host).await?;
        let info: String = redis::cmd("INFO").arg("server").query_async(&mut wire.redis).await?;
        // Valkey has `server_mode` for `redis_mode`.
        let topology = if info.contains("_mode:cluster") {
            Topology::cluster(&dialer, cluster::own_id(cluster::members(&mut wire).await?)?)
        } else if info.contains("_mode:sentinel") {
            let cause = "it is a Sentinel; write the URL as redis+sentinel://host:port/service";
            return Err(Failure::config(cause));
        } else if is_only_host {
            Topology::Alone
        } else {
            // Two separate servers would each hand out the same nodes.
            let cause = "it is not in a cluster; name only one server, or use redis+sentinel://";
            return Err(Failure::config(cause));
        };
        Ok(Self { dialer, wire, topology })
    }

    /// Runs the script at most once. Where a primary can be replaced without its knowing, the reply
    /// is returned only if a majority of those who decide that still stands behind it afterwards.
    pub(super) async fn run(
        &mut self,
        script: &ScriptInvocation<'_>,
    ) -> Result<Vec<String>, Failure> {
        let Topology::Sentinel(sentinels) = &mut self.topology else {
            return self.run_where_redirected(script).await;
        };
        let before = sentinels.follow(&mut self.wire, &self.dialer).await?;
        // The client sends it again only if the server lacks the script, and so has not run it.
        let reply = script.invoke_async(&mut self.wire.redis).await?;
        let after = sentinels.primary().await?;
        if after == before { Ok(reply) } else { Err(sentinel::replaced(&before, &after)) }
    }

    /// A node that redirects has not run the script.
    ///
    /// A key that was moved names its old server, so its new one treats the move as a loss and lifts
    /// every node. That is safe, because the old server grants nothing once the key has left it.
    async fn run_where_redirected(
        &mut self,
        script: &ScriptInvocation<'_>,
    ) -> Result<Vec<String>, Failure> {
        let mut is_importing = false;
        for _ in 0..=MAX_REDIRECTS {
            if is_importing {
                // ASKING holds for one command, which must not be spent on a missing script.
                script.load_async(&mut self.wire.redis).await?;
                redis::cmd("ASKING").exec_async(&mut self.wire.redis).await?;
            }
            let error = match script.invoke_async(&mut self.wire.redis).await {
                Ok(reply) => return self.confirm_primary(is_importing).await.map(|()| reply),
                Err(error) => error,
            };
            let target = error.redirect_node().and_then(|(to, _)| self.wire.endpoint.neighbour(to));
            let Some(target) = target else { return Err(error.into()) };
            is_importing = error.code() == Some("ASK");
            self.wire = dial_onward(&self.dialer, &target).await?;
            let id = cluster::own_id(cluster::members(&mut self.wire).await?)?;
            self.topology = Topology::cluster(&self.dialer, id);
        }
        let cause = "the cluster's nodes redirect in a circle; try `redis-cli --cluster check`";
        Err(Failure::unavailable(cause).into_transient())
    }

    async fn confirm_primary(&mut self, is_importing: bool) -> Result<(), Failure> {
        let Topology::Cluster { primaries, id } = &mut self.topology else { return Ok(()) };
        let here = &self.wire.endpoint;
        match primaries.ask(slice::from_ref(here), &IsPrimary { id, is_importing }).await? {
            Role::Primary => Ok(()),
            Role::Replaced => {
                let cause = format!(
                    "{here} answered, but most of the cluster says that it has failed or been replaced"
                );
                Err(Failure::unavailable(cause).into_transient())
            }
        }
    }

    /// The keys that match `pattern`, some perhaps twice. In a cluster they come from every primary.
    pub(super) async fn keys(&mut self, pattern: &str) -> Result<Vec<String>, Failure> {
        if let Topology::Sentinel(sentinels) = &mut self.topology {
            sentinels.follow(&mut self.wire, &self.dialer).await?;
        }
        if let Topology::Alone | Topology::Sentinel(_) = self.topology {
            return scan(&mut self.wire, pattern).await;
        }
        let attempt = |endpoint: Endpoint| {
            let dialer = self.dialer.clone();
            (endpoint.to_string(), async move { dial_onward(&dialer, &endpoint).await })
        };
        let (members, mut keys) = (cluster::members(&mut self.wire).await?, Vec::new());
        for member in members.into_iter().filter(cluster::Member::may_have_keys) {
            // The URL's address may lead to another node each time that it is dialled.
            let wire = if member.is_myself {
                &mut self.wire
            } else {
                &mut first_that_works(member.endpoints.into_iter().map(attempt).collect()).await?
            };
            keys.extend(scan(wire, pattern).await?);
        }
        Ok(keys)
    }
}

impl Topology {
    fn cluster(dialer: &Dialer, id: String) -> Self {
        Self::Cluster { primaries: Box::new(Quorum::new(dialer.clone())), id }
    }
}

/// Connects to a server that is not in the URL, and so must be named in an error.
async fn dial_onward(dialer: &Dialer, endpoint: &Endpoint) -> Result<Wire, Failure> {
    let named = |failure| Failure::of_hosts([(format!("the primary {endpoint}"), failure)].into());
    dialer.dial(endpoint).await.map_err(named)
}

async fn scan(wire: &mut Wire, pattern: &str) -> Result<Vec<String>, Failure> {
    let (mut keys, mut cursor) = (Vec::new(), 0);
    loop {
        let mut scan = redis::cmd("SCAN");
        scan.arg((cursor, "MATCH", pattern, "COUNT", 10_000));
        let (next, page): (u64, Vec<String>) = scan.query_async(&mut wire.redis).await?;
        keys.extend(page);
        if next == 0 {
            return Ok(keys);
        }
        cursor = next;
    }
}
