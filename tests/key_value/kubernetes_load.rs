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

const FLOW_CONTROL: &str = "/apis/flowcontrol.apiserver.k8s.io/v1";
/// A priority level with a few seats, which refuses a request that finds them all taken.
const NARROW: &str = "{metadata: {name: narrow}, spec: {type: Limited, limited:
    {nominalConcurrencyShares: 1, borrowingLimitPercent: 0, limitResponse: {type: Reject}}}}";

/// Sends the account's requests with these verbs to the narrow level. It takes effect a little later.
fn narrow(kubernetes: &Kubernetes, flow: &str, verbs: &str) {
    let schema = format!(
        "{{metadata: {{name: {flow}}}, spec: {{matchingPrecedence: 50, priorityLevelConfiguration: {{name: narrow}}, rules: [{{
            subjects: [{{kind: ServiceAccount, serviceAccount: {{name: snowmint, namespace: shop}}}}],
            resourceRules: [{{verbs: [{verbs}], apiGroups: ['*'], resources: ['*'], namespaces: ['*']}}]}}]}}}}"
    );
    kubernetes.call("POST", &format!("{FLOW_CONTROL}/flowschemas"), &schema);
}

fn refusals(kubernetes: &Kubernetes, flow: &str) -> u32 {
    let name = format!(r#"apiserver_flowcontrol_rejected_requests_total{{flow_schema="{flow}""#);
    let metrics = kubernetes.call("GET", "/metrics", "");
    let line = metrics.lines().find(|line| line.starts_with(&name));
    line.map_or(0, |line| line.rsplit(' ').next().unwrap().parse().unwrap())
}

#[test]
fn a_holder_keeps_its_connection_while_requests_are_refused() {
    let kubernetes = Kubernetes::start();
    let proxy = Proxy::to(kubernetes.server.port());
    let store = store::open(kubernetes.url_through(proxy.port())).unwrap();
    let ids = Generator::builder(Layout::CLASSIC).nodes(..).store(store).build().unwrap();

    // Uploads that never end take every seat. The holder joins the level only afterwards, or else a
    // renewal could keep them out of a seat, which would then stay free.
    kubernetes.call("POST", &format!("{FLOW_CONTROL}/prioritylevelconfigurations"), NARROW);
    narrow(&kubernetes, "uploads", "create");
    let (token, mut uploads) = (kubernetes.new_token(), Vec::new());
    wait_until("every seat is taken", || {
        let mut curl =
            kubernetes.curl("POST", "/apis/coordination.k8s.io/v1/namespaces/shop/leases", "");
        curl.args(["--oauth2-bearer", &token, "--upload-file", "-"]);
        curl.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        uploads.push(curl.spawn().unwrap());
        refusals(&kubernetes, "uploads") > 0
    });
    narrow(&kubernetes, "renewals", "get, list, update");

    wait_until("the holder is refused", || refusals(&kubernetes, "renewals") > 0);
    let (connections, first) = (proxy.connections(), refusals(&kubernetes, "renewals"));
    wait_until("it has tried twice more", || refusals(&kubernetes, "renewals") >= first + 2);
    assert_eq!(proxy.connections(), connections);
    let says_why = || ids.health().store_error().is_some_and(|it| it.to_string().contains("429"));
    wait_until("its health names the refusal", says_why);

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
