//! A Redis Cluster. The including target must have `proxy` and `servers` beside it, and a
//! `wait_until`.

use super::{
    proxy::Proxy,
    servers::{Port, Redis},
    wait_until,
};

/// The key of the default namespace.
pub const KEY: &str = "snowmint:default";

/// Three primaries, and a fourth node with no slots. The first has only the slot of [`KEY`].
pub struct Cluster {
    pub nodes: [Redis; 4],
    pub slot: String,
    /// The nodes hear from each other only through these.
    buses: Vec<(Proxy, Port)>,
}

impl Cluster {
    /// A node counts as failed after `timeout_ms` of silence.
    pub fn start(timeout_ms: u32) -> Self {
        let mut buses = Vec::new();
        let nodes = [(); 4].map(|()| {
            let port = Port::reserve();
            let proxy = Proxy::to(port.number());
            let arguments = format!(
                "--cluster-enabled yes --cluster-node-timeout {timeout_ms} --cluster-port {} \
                 --cluster-announce-bus-port {} --cluster-announce-ip 127.0.0.1 \
                 --cluster-allow-replica-migration no --repl-diskless-sync-delay 0",
                port.number(),
                proxy.port()
            );
            buses.push((proxy, port));
            Redis::start_with(&Vec::from_iter(arguments.split_whitespace()))
        });
        let slot: u16 = nodes[0].cli(&["CLUSTER", "KEYSLOT", KEY]).parse().unwrap();
        let ranges = [(slot, slot), (0, slot - 1), (slot + 1, 16383)];
        for (epoch, (node, (first, last))) in (1..).zip(nodes.iter().zip(ranges)) {
            node.cli(&["CLUSTER", "ADDSLOTSRANGE", &first.to_string(), &last.to_string()]);
            node.cli(&["CLUSTER", "SET-CONFIG-EPOCH", &format!("{epoch}")]);
        }
        for (index, (node, (bus, _))) in nodes.iter().zip(&buses).enumerate() {
            let [port, bus] = [node.server.port(), bus.port()].map(|port| port.to_string());
            for earlier in &nodes[..index] {
                earlier.cli(&["CLUSTER", "MEET", "127.0.0.1", &port, &bus]);
            }
        }
        for node in &nodes {
            wait_until("the node knows the whole cluster", || {
                node.cli(&["CLUSTER", "INFO"]).contains("cluster_state:ok")
                    && node.cli(&["CLUSTER", "NODES"]).matches("master").count() == 4
            });
        }
        Self { nodes, slot: slot.to_string(), buses }
    }

    pub fn id(&self, node: usize) -> String {
        self.nodes[node].cli(&["CLUSTER", "MYID"])
    }

    /// A URL that lists these nodes.
    pub fn url(&self, nodes: &[usize]) -> String {
        let host = |&node: &usize| format!("127.0.0.1:{}", self.nodes[node].server.port());
        format!("redis://{}", Vec::from_iter(nodes.iter().map(host)).join(","))
    }

    /// Tells the node `on` that the slot of [`KEY`] is `state`, which concerns the node `other`.
    pub fn set_slot(&self, on: usize, state: &str, other: usize) {
        self.nodes[on].cli(&["CLUSTER", "SETSLOT", &self.slot, state, &self.id(other)]);
    }

    /// Stops all talk between the nodes. Clients still reach each of them.
    pub fn cut_buses(&self) {
        self.buses.iter().for_each(|(proxy, _)| proxy.set_silent(true));
    }
}
