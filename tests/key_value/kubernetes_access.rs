//! Finding a cluster and logging in to it. Every kubeconfig here leads to loopback.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use rustls::crypto::CryptoProvider;
use snowmint::store::{
    KubernetesStore, Store,
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
};

use crate::{
    SECRET, assert_refused, certificates::Certificates, kubernetes::Kubernetes, lease, lease_at,
    proxy::Proxy, wait_until,
};

#[test]
fn on_kubernetes() {
    let certificates = Certificates::new();
    let kubernetes =
        Kubernetes::start_trusting(&fs::read_to_string(certificates.path("ca.pem")).unwrap());
    kubernetes.apply(include_str!("../../examples/kubernetes/deployment.yaml"));
    kubernetes.apply(include_str!("../../examples/service/deployment.yaml"));
    each_way_to_log_in_works(&kubernetes, &certificates);
    mistakes_are_named(&kubernetes, &certificates);
    a_plugin_that_fails_to_renew_its_token_is_not_quoted(&kubernetes);
    a_plugin_that_hangs_is_killed_with_its_children(&kubernetes);
    a_store_stays_with_its_first_cluster(&kubernetes);
    #[cfg(feature = "cli")]
    the_variable_names_the_kubeconfig(&kubernetes);
    assert!(CryptoProvider::get_default().is_none(), "the process's default provider was set");
}

fn as_user(kubernetes: &Kubernetes, user: &str) -> String {
    kubernetes.url_as("other-config", kubernetes.server.port(), user)
}

fn plugin(script: &str) -> String {
    format!(
        "exec: {{apiVersion: client.authentication.k8s.io/v1, command: /bin/sh, args: [-c, '{script}']}}"
    )
}

fn each_way_to_log_in_works(kubernetes: &Kubernetes, certificates: &Certificates) {
    let token = kubernetes.new_token();
    lease_at(&as_user(kubernetes, &format!("token: {token}"))).unwrap();
    lease_at(&as_user(kubernetes, &format!(r#"token: "{token}\n""#))).unwrap();
    let was_asked = r#"echo "$KUBERNETES_EXEC_INFO" | grep k8s.io/v1 | grep -q "$KIND""#;
    let credential = plugin(&format!(r#"{was_asked} && echo "{{status: {{token: $TOKEN}}}}""#));
    let variables =
        format!("[{{name: KIND, value: ExecCredential}}, {{name: TOKEN, value: {token}}}]");
    lease_at(&as_user(
        kubernetes,
        &credential.replace("args:", &format!("env: {variables}, args:")),
    ))
    .unwrap();

    // The certificate logs in as a user who has no Role.
    let [certificate, key] = ["client.pem", "client.key"].map(|file| certificates.path(file));
    let data = |file| BASE64_STANDARD.encode(fs::read(file).unwrap());
    let pem = |file| fs::read_to_string(file).unwrap();
    let status =
        serde_json::json!({"clientCertificateData": pem(&certificate), "clientKeyData": pem(&key)});
    kubernetes.server.write("credential", &format!(r#"{{"status": {status}}}"#));
    for user in [
        plugin(&format!("cat {}/credential", kubernetes.server.directory().display())),
        format!("client-certificate: {certificate}, client-key: {key}"),
        format!("client-certificate-data: {}, client-key-data: {}", data(&certificate), data(&key)),
    ] {
        assert_refused(
            lease_at(&as_user(kubernetes, &user)),
            Denied,
            r#"User "client" cannot get"#,
        );
    }

    let rotating = KubernetesStore::new(&as_user(kubernetes, "tokenFile: rotating")).unwrap();
    assert_refused(lease(rotating.clone()), Config, "rotating");
    kubernetes.server.write("rotating", SECRET);
    assert_refused(lease(rotating.clone()), Denied, "not accepted");
    kubernetes.server.write("rotating", &format!("{SECRET}\n{SECRET}\n"));
    assert_refused(lease(rotating.clone()), Config, "one line");
    for ending in ["", "\n", "\r\n"] {
        kubernetes.server.write("rotating", &format!("{token}{ending}"));
        lease(rotating.clone()).unwrap();
    }
}

fn mistakes_are_named(kubernetes: &Kubernetes, certificates: &Certificates) {
    let elsewhere = |url: String| url.replace("//shop", "//elsewhere");
    assert_refused(lease_at(&elsewhere(kubernetes.url())), Denied, "get, list, create and update");
    let admin = as_user(kubernetes, "token: admin-token");
    assert_refused(lease_at(&elsewhere(admin)), Config, "create the namespace");
    assert_refused(lease_at(&(kubernetes.url() + "&context=absent")), Config, "absent");
    assert_refused(lease_at(&(kubernetes.url() + "-missing")), Config, "-missing");
    assert_refused(lease_at(&as_user(kubernetes, &format!("token: [{SECRET}"))), Config, "parsed");
    let failing = plugin(&format!("echo {SECRET}; exit 1"));
    assert_refused(lease_at(&as_user(kubernetes, &failing)), Denied, "no usable token");

    let url = as_user(kubernetes, "tokenFile: token");
    let config = fs::read_to_string(kubernetes.server.directory().join("other-config")).unwrap();
    let trusting = |what: &str| {
        let config = config.replace("certificate-authority: certs/apiserver.crt", what);
        kubernetes.server.write("other-config", &config);
        lease_at(&url)
    };
    let stranger = format!("certificate-authority: {}", certificates.path("stranger.pem"));
    assert_refused(trusting(&stranger), Config, "UnknownIssuer");
    let misnamed = "certificate-authority: certs/apiserver.crt, tls-server-name: db.example";
    assert_refused(trusting(misnamed), Config, "not valid for name");
    trusting("insecure-skip-tls-verify: true").unwrap();

    let proxy = Proxy::to(kubernetes.server.port());
    proxy.set_silent(true);
    assert_refused(lease_at(&kubernetes.url_through(proxy.port())), Unavailable, "no answer in 3s");

    let leases = "/apis/coordination.k8s.io/v1/namespaces/shop/leases";
    kubernetes.call("POST", leases, "metadata: {name: snowmint-namespaces-foreign}");
    let store = KubernetesStore::new(&kubernetes.url()).unwrap();
    assert_refused(store.list("foreign"), Damaged, "namespaces/foreign");
    assert_eq!(store.list(&"ü".repeat(32)), Ok(Vec::new()), "the longest name");
}

/// Its first token has expired, so the first request runs it again.
fn a_plugin_that_fails_to_renew_its_token_is_not_quoted(kubernetes: &Kubernetes) {
    let ran = kubernetes.server.directory().join("ran");
    let expired = r#"echo "{status: {token: old, expirationTimestamp: 2020-01-01T00:00:00Z}}""#;
    let once = format!("echo {SECRET} >&2; mkdir {} && {expired}", ran.display());
    let store = KubernetesStore::new(&as_user(kubernetes, &plugin(&once))).unwrap();
    assert_refused(store.namespaces(), Denied, "no usable token");
    assert!(ran.exists());
}

/// It hangs at the first login, and then when an expired token is renewed.
fn a_plugin_that_hangs_is_killed_with_its_children(kubernetes: &Kubernetes) {
    let directory = kubernetes.server.directory();
    let hang = format!("cd {}; sleep 300 & echo $$ $! > pids; wait", directory.display());
    let expired = r#"echo "{status: {token: old, expirationTimestamp: 2020-01-01T00:00:00Z}}""#;
    let later = format!("mkdir {}/once && {expired} && exit; {hang}", directory.display());
    for script in [hang, later] {
        kubernetes.server.write("pids", "");
        let store = KubernetesStore::new(&as_user(kubernetes, &plugin(&script))).unwrap();
        assert_refused(store.namespaces(), Unavailable, "plugin took too long");
        let pids = fs::read_to_string(directory.join("pids")).unwrap();
        let (shell, child) = pids.trim().split_once(' ').unwrap();
        let state = |pid| fs::read_to_string(format!("/proc/{pid}/stat")).ok();
        assert_eq!(state(shell), None);
        // Nobody may be there to wait for an orphan.
        wait_until("its child is dead", || state(child).is_none_or(|it| it.contains(") Z ")));
    }
}

fn a_store_stays_with_its_first_cluster(kubernetes: &Kubernetes) {
    let store = KubernetesStore::new(&as_user(kubernetes, "tokenFile: token")).unwrap();
    lease(store.clone()).unwrap();
    let proxy = Proxy::to(kubernetes.server.port());
    kubernetes.url_as("other-config", proxy.port(), "tokenFile: token");
    assert_refused(lease(store), Config, "another cluster");
}

#[cfg(feature = "cli")]
fn the_variable_names_the_kubeconfig(kubernetes: &Kubernetes) {
    let list = |kubeconfig: Option<&str>| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_snowmint"));
        command.env_clear().envs(kubeconfig.map(|file| ("KUBECONFIG", file)));
        let output = command.args(["namespaces", "--store", "kubernetes://shop"]).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let listed = list(kubernetes.url().split("kubeconfig=").nth(1));
    assert!(listed.lines().any(|line| line.starts_with("default")), "{listed}");
    assert!(list(None).contains("set KUBECONFIG"));
}
