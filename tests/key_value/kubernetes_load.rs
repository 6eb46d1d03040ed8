//! An API server that has too much to do, and says so.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    process::Stdio,
    thread,
    time::{Duration, Instant},
};

use snowmint::{Generator, Layout, store};

use crate::{kubernetes::Kubernetes, proxy::Proxy, wait_until};

/// Lets the store's account have one request under way, and refuses any other.
const ONE_AT_A_TIME: [(&str, &str); 2] = [
    (
        "prioritylevelconfigurations",
        "{metadata: {name: narrow}, spec: {type: Limited, limited:
            {nominalConcurrencyShares: 1, borrowingLimitPercent: 0, limitResponse: {type: Reject}}}}",
    ),
    (
        "flowschemas",
        "{metadata: {name: narrow}, spec: {matchingPrecedence: 50, priorityLevelConfiguration: {name: narrow}, rules: [{
            subjects: [{kind: ServiceAccount, serviceAccount: {name: snowmint, namespace: shop}}],
            resourceRules: [{verbs: ['*'], apiGroups: ['*'], resources: ['*'], namespaces: ['*']}]}]}}",
    ),
];

#[test]
fn a_holder_keeps_its_connection_while_requests_are_refused() {
    let kubernetes = Kubernetes::start();
    for (kind, object) in ONE_AT_A_TIME {
        kubernetes.call("POST", &format!("/apis/flowcontrol.apiserver.k8s.io/v1/{kind}"), object);
    }
    let proxy = Proxy::to(kubernetes.server.port());
    let store = store::open(kubernetes.url_through(proxy.port())).unwrap();
    let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build().unwrap();

    // Uploads that never end take all that the account may have.
    let token = kubernetes.new_token();
    let uploads = [(); 6].map(|()| {
        let mut curl =
            kubernetes.curl("POST", "/apis/coordination.k8s.io/v1/namespaces/shop/leases", "");
        curl.args(["--oauth2-bearer", &token, "--upload-file", "-"]);
        curl.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
    });
    let is_refused = || ids.health().store_error().is_some_and(|it| it.to_string().contains("429"));
    wait_until("the holder is refused", is_refused);
    let refusals = || -> u32 {
        let metrics = kubernetes.call("GET", "/metrics", "");
        let mut lines = metrics.lines().filter(|line| line.contains("rejected_requests_total{"));
        lines
            .find(|line| line.contains("narrow"))
            .unwrap()
            .rsplit(' ')
            .next()
            .unwrap()
            .parse()
            .unwrap()
    };
    let (connections, first) = (proxy.connections(), refusals());
    wait_until("it has tried twice more", || refusals() >= first + 2);
    assert_eq!(proxy.connections(), connections);

    for mut upload in uploads {
        upload.kill().and(upload.wait()).unwrap();
    }
    wait_until("it renews again", || ids.health().store_error().is_none());
    ids.close().unwrap();
}

/// A real server starts by asking for one second, which is too like the pause after any error.
#[test]
fn retry_after_is_waited_for() {
    let (server, directory) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), tempfile::tempdir().unwrap());
    let (address, kubeconfig) = (server.local_addr().unwrap(), directory.path().join("config"));
    let config = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a}}}}],
          clusters: [{{name: a, cluster: {{server: 'http://{address}'}}}}]}}"
    );
    fs::write(&kubeconfig, config).unwrap();
    let store =
        store::open(format!("kubernetes://shop?kubeconfig={}", kubeconfig.display())).unwrap();
    let builder = Generator::builder(Layout::CLASSIC).nodes(..).store(store);
    let building =
        thread::spawn(|| builder.claim_timeout(Duration::from_secs(60)).build().map(drop));

    let mut client = BufReader::new(server.accept().unwrap().0);
    drop(server);
    let mut answer = |status| {
        (&mut client).lines().map(Result::unwrap).find(String::is_empty).expect("it hung up");
        let asked_at = Instant::now();
        let head = format!("HTTP/1.1 {status}\r\nRetry-After: 4\r\nContent-Length: 0\r\n\r\n");
        client.get_mut().write_all(head.as_bytes()).unwrap();
        asked_at
    };
    let times =
        ["429 Too Many Requests", "503 Service Unavailable", "403 Forbidden"].map(&mut answer);
    assert!(times.windows(2).all(|pair| pair[1] - pair[0] >= Duration::from_secs(4)), "{times:?}");
    assert!(building.join().unwrap().is_err());
}
