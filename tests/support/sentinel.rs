//! A Redis primary and its replica, watched by three Sentinels. The including target must have
//! `servers` beside it, and a `wait_until`.

use super::{
    servers::{Redis, Server, find},
    wait_until,
};

pub const SERVICE: &str = "ids";

pub struct Watched {
    /// The first begins as the primary.
    pub servers: [Redis; 2],
    pub sentinels: [Redis; 3],
}

impl Watched {
    /// Returns once a fail-over is possible. A server counts as down after `down_after_ms`.
    pub fn start(down_after_ms: u32) -> Self {
        let primary = Redis::start_with(&["--repl-diskless-sync-delay", "0"]);
        let port = primary.server.port().to_string();
        let replica = ["--repl-diskless-sync-delay", "0", "--replicaof", "127.0.0.1", &port];
        let replica = Redis::start_with(&replica);
        // A Sentinel looks for replicas when it starts, and then only every ten seconds.
        wait_until("the replica is in step", || replica.info("master_link_status") == "up");
        let sentinels = [(); 3].map(|()| {
            let mut server = Server::new(&find("redis-server", "redis-server"), "+monitor");
            let settings = format!(
                "port {}\nbind 127.0.0.1\nsentinel monitor {SERVICE} 127.0.0.1 {port} 2\n\
                 sentinel down-after-milliseconds {SERVICE} {down_after_ms}\n\
                 sentinel failover-timeout {SERVICE} 10000\n",
                server.port()
            );
            server.write("sentinel.conf", &settings);
            server.restart_with(&["sentinel.conf", "--sentinel"]);
            Redis { server }
        });
        for sentinel in &sentinels {
            wait_until("the Sentinel knows the others and the replica", || {
                sentinel.info("master0").contains("slaves=1,sentinels=3")
                    && sentinel.cli(&["SENTINEL", "REPLICAS", SERVICE]).contains("status\nok")
            });
        }
        Self { servers: [primary, replica], sentinels }
    }

    /// A URL that lists these Sentinels.
    pub fn url_of(ports: impl IntoIterator<Item = u16>) -> String {
        let hosts = Vec::from_iter(ports.into_iter().map(|port| format!("127.0.0.1:{port}")));
        format!("redis+sentinel://{}/{SERVICE}", hosts.join(","))
    }

    pub fn url(&self) -> String {
        Self::url_of(self.sentinels.iter().map(|sentinel| sentinel.server.port()))
    }

    /// Starts a planned fail-over, and returns once every Sentinel names the replica.
    pub fn fail_over(&self) {
        self.sentinels[0].cli(&["SENTINEL", "FAILOVER", SERVICE]);
        self.wait_for_promotion();
    }

    pub fn wait_for_promotion(&self) {
        let replica = format!("127.0.0.1\n{}", self.servers[1].server.port());
        for sentinel in &self.sentinels {
            wait_until("the Sentinel names the replica", || {
                sentinel.cli(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", SERVICE]) == replica
            });
        }
    }
}
