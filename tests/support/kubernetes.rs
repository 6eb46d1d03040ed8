//! A Kubernetes API server with its etcd. The including target must have `servers` beside it.

#![allow(dead_code, reason = "each target uses a part")]

use std::{
    format,
    string::String,
    thread::sleep,
    time::{Duration, Instant},
};

use super::servers::{Port, Server, find, from_conda, run};

const ROLE: &str = include_str!("../../examples/kubernetes/role.yaml");
const ADMIN_TOKEN: &str = "admin-token";

/// It has the namespace `shop`, with the shipped Role.
pub struct Kubernetes {
    pub server: Server,
    pub etcd: Server,
    /// etcd listens on it for peers, of which it has none.
    peer_port: Port,
}

impl Kubernetes {
    pub fn start() -> Self {
        Self::start_trusting("")
    }

    /// It accepts the client certificates that this authority signed, if one is given as PEM.
    pub fn start_trusting(authority: &str) -> Self {
        let mut etcd = Server::new(&from_conda("etcd", "etcd"), "ready to serve client requests");
        let peer_port = Port::reserve();
        let [clients, peers] =
            [etcd.port(), peer_port.number()].map(|port| format!("http://127.0.0.1:{port}"));
        let arguments = format!(
            "--data-dir=data --listen-client-urls={clients} --advertise-client-urls={clients} \
             --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} --initial-cluster=default={peers} \
             --heartbeat-interval=20 --election-timeout=200"
        );
        etcd.arguments = arguments.split(' ').map(String::from).collect();
        etcd.start();

        let program = from_conda("kube-apiserver", "kubernetes-server");
        let mut server = Server::new(&program, "Serving securely on");
        let mut openssl = server.command(&find("openssl", "openssl"));
        run(openssl.args("ecparam -name prime256v1 -genkey -noout -out accounts.key".split(' ')));
        server.write("tokens.csv", &format!("{ADMIN_TOKEN},admin,1,system:masters"));
        let arguments = format!(
            "--etcd-servers={clients} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={} \
             --endpoint-reconciler-type=none --cert-dir=certs --token-auth-file=tokens.csv --authorization-mode=RBAC \
             --service-account-key-file=accounts.key --service-account-signing-key-file=accounts.key \
             --service-account-issuer=https://127.0.0.1 --service-cluster-ip-range=10.0.0.0/24",
            server.port()
        );
        server.arguments = arguments.split(' ').map(String::from).collect();
        if !authority.is_empty() {
            server.write("clients.pem", authority);
            server.arguments.push("--client-ca-file=clients.pem".into());
        }
        server.start();

        let kubernetes = Self { server, etcd, peer_port };
        kubernetes.wait_until_ready();
        kubernetes.call("POST", "/api/v1/namespaces", "metadata: {name: shop}");
        kubernetes.apply(ROLE);
        kubernetes.server.write("token", &kubernetes.new_token());
        kubernetes
    }

    pub fn wait_until_ready(&self) {
        let deadline = Instant::now() + Duration::from_secs(90);
        while !self.curl("GET", "/readyz", "").output().unwrap().status.success() {
            assert!(Instant::now() < deadline, "the API server did not get ready");
            sleep(Duration::from_millis(200));
        }
    }

    /// The store, as the service account of the shipped Role.
    pub fn url(&self) -> String {
        self.url_through(self.server.port())
    }

    /// The same, with the port of a proxy.
    pub fn url_through(&self, port: u16) -> String {
        self.url_as(&format!("config-{port}"), port, "tokenFile: token")
    }

    /// Writes a kubeconfig of this name for a user with these fields, and returns a URL that names it.
    pub fn url_as(&self, name: &str, port: u16, user: &str) -> String {
        let path = self.server.directory().join(name);
        let config = format!(
            "current-context: test\n\
             contexts: [{{name: test, context: {{cluster: test, user: test}}}}]\n\
             clusters: [{{name: test, cluster: {{server: 'https://127.0.0.1:{port}', certificate-authority: certs/apiserver.crt}}}}]\n\
             users: [{{name: test, user: {{{user}}}}}]\n"
        );
        // Another process may be reading it.
        if std::fs::read_to_string(&path).ok().as_ref() != Some(&config) {
            self.server.write(name, &config);
        }
        format!("kubernetes://shop?kubeconfig={}", path.display())
    }

    /// A token of the service account, such as a pod gets.
    pub fn new_token(&self) -> String {
        let path = "/api/v1/namespaces/shop/serviceaccounts/snowmint/token";
        let answer = self.call("POST", path, "spec: {}");
        answer.split_once(r#""token":"#).unwrap().1.split('"').nth(1).unwrap().into()
    }

    /// Creates the objects of a manifest in `shop`. An unknown field is an error.
    pub fn apply(&self, manifest: &str) {
        for object in manifest.split("\n---\n") {
            let field = |name| object.lines().find_map(|line| line.strip_prefix(name)).unwrap();
            let (version, kind) = (field("apiVersion: "), field("kind: ").to_lowercase());
            let root = if version == "v1" { "api" } else { "apis" };
            let path = format!("/{root}/{version}/namespaces/shop/{kind}s?fieldValidation=Strict");
            self.call("POST", &path, object);
        }
    }

    /// Deletes `leases/NAME`, or all `leases`, in `shop`.
    pub fn delete(&self, what: &str) {
        self.call("DELETE", &format!("/apis/coordination.k8s.io/v1/namespaces/shop/{what}"), "");
    }

    /// Makes a request as the administrator, and returns the answer.
    pub fn call(&self, method: &str, path: &str, yaml: &str) -> String {
        run(&mut self.curl(method, path, yaml))
    }

    pub fn curl(&self, method: &str, path: &str, yaml: &str) -> std::process::Command {
        let mut curl = self.server.command(&find("curl", "curl"));
        curl.args(["-qsS", "--fail-with-body", "--cacert", "certs/apiserver.crt", "-X", method]);
        curl.args(["--oauth2-bearer", ADMIN_TOKEN, "-H", "Content-Type: application/yaml"]);
        if !yaml.is_empty() {
            curl.args(["--data-raw", yaml]);
        }
        curl.arg(format!("https://127.0.0.1:{}{path}", self.server.port()));
        curl
    }
}
