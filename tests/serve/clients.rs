//! The clients in `examples/service/`. They need Java and Node.
//!
//! Each program prints 10,000 IDs that four callers took from one client. It then prints two IDs
//! with a pause between them that is longer than a batch may be kept, and last the error that a
//! client with no token gets.

use std::process::Command;

use snowmint::Layout;
use tempfile::TempDir;

use crate::{
    assert_distinct,
    servers::{find, run},
    service::Service,
};

fn check(program: &mut Command) {
    let service = Service::start_with("", &[("SNOWMINT_TOKEN", "sesame")]);
    let output = run(program.arg(format!("http://{}", service.address)).arg("sesame"));
    let (ids, error) = output.rsplit_once('\n').unwrap();
    assert!(error.contains("401") && error.contains("token is missing"), "{error}");

    let ids: Vec<_> = ids.lines().map(|id| id.parse().unwrap()).collect();
    let time = |at: usize| Layout::CLASSIC.decode(ids[at]).unwrap().unix_ms();
    assert!(time(10_001) - time(10_000) >= 300, "an old batch was used");
    assert_distinct(ids, 10_002);
}

#[test]
fn the_java_client_shares_out_fresh_distinct_ids() {
    let classes = TempDir::new().unwrap();
    let [javac, java] = ["javac", "java"].map(|name| find(name, "default-jdk-headless"));
    let sources = ["examples/service/Snowmint.java", "tests/serve/UseClient.java"];
    run(Command::new(javac).args(["-Xlint", "-Werror", "-d"]).arg(classes.path()).args(sources));
    check(Command::new(java).arg("-cp").arg(classes.path()).arg("UseClient"));
}

#[test]
fn the_node_client_shares_out_fresh_distinct_ids() {
    check(Command::new(find("node", "nodejs")).arg("tests/serve/use_client.mjs"));
}
