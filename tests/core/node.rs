//! Each node source gives the node that its input names, or an error that says why not.

use std::{collections::HashSet, fmt::Debug, net::Ipv4Addr};

use snowmint::{
    Layout,
    node::{self, NodeError},
};

const CLASSIC: &Layout = &Layout::CLASSIC;
const TWITTER: &Layout = &Layout::TWITTER;

#[track_caller]
fn assert_refused<T: Debug>(outcome: Result<T, NodeError>, cause: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(cause), "{message:?} does not say {cause:?}");
}

fn from_address(address: &str, network: &str) -> Result<u64, NodeError> {
    node::from_address(CLASSIC, address.parse().unwrap(), network)
}

#[test]
fn a_number_is_a_node_only_if_it_fits() {
    assert_eq!(node::from_text(CLASSIC, "0"), Ok(0));
    assert_eq!(node::from_text(CLASSIC, "1023"), Ok(1023));
    assert_eq!(node::from_text(CLASSIC, "010"), Ok(10));
    assert_refused(node::from_text(CLASSIC, "1024"), "node 1024 does not fit 10 bits (0..=1023)");
    assert_refused(node::from_text(&Layout::MASTODON, "1"), "(0..=0)");
    for text in ["", " ", "\"\"", "-1", "7.0", "0x7", "1 2", "1\n2", "18446744073709551616"] {
        assert_refused(node::from_text(CLASSIC, text), "a whole number from 0 to 1023");
    }
    assert_refused(node::from_text(CLASSIC, &"0".repeat(513)), "513 bytes, and the limit is 512");
}

#[test]
fn saved_text_reads_as_clean_text() {
    for (before, after) in
        [(" ", "\t"), ("", "\r\n"), ("\u{feff}", "\n"), ("\"", "\"\r"), ("'", "'")]
    {
        let saved = |text| format!("{before}{text}{after}");
        assert_eq!(node::from_text(CLASSIC, &saved("7")), Ok(7));
        assert_eq!(node::from_host_name(CLASSIC, &saved("orders-7"), 0), Ok(7));
        assert_eq!(from_address("10.0.4.7", &saved("10.0.4.0/22")), Ok(7));
        assert_eq!(node::from_parts(CLASSIC, &[(&saved("Node"), 7)]), Ok(7));
    }
}

#[test]
fn a_host_name_gives_its_ordinal_plus_the_offset() {
    for (name, offset, node) in [
        ("orders-0", 0, 0),
        ("orders-v2-12", 100, 112),
        ("orders-3.orders-9.shop-1.svc.cluster.local", 0, 3),
        ("orders-23", 1000, 1023),
    ] {
        assert_eq!(node::from_host_name(CLASSIC, name, offset), Ok(node), "{name}");
    }
    assert_refused(node::from_host_name(CLASSIC, "orders-24", 1000), "offset 1000: node 1024");
    assert_refused(node::from_host_name(CLASSIC, "orders-1", u64::MAX), "does not fit");
}

#[test]
fn other_host_names_are_refused() {
    for name in ["", "orders", "orders3", "orders-", "-3", "7", "orders-5f7c9-x2x4z", "db.eu-1"] {
        assert_refused(node::from_host_name(CLASSIC, name, 0), "does not end in an ordinal");
    }
    for name in ["ip-10-0-1-5", "ip-10-0-5-5.ec2.internal", "10-0-1-5.shop.pod"] {
        assert_refused(node::from_host_name(CLASSIC, name, 0), "ends in an address");
    }
    for name in ["orders-1\norders-2", "orders-+2"] {
        assert_refused(node::from_host_name(CLASSIC, name, 0), "one name alone");
    }
}

#[test]
fn every_host_of_a_network_has_its_own_node() {
    let hosts = Ipv4Addr::new(10, 0, 4, 0)..=Ipv4Addr::new(10, 0, 7, 255);
    let nodes: HashSet<_> = hosts
        .map(|host| node::from_address(CLASSIC, host.into(), "10.0.4.0/22").unwrap())
        .collect();
    assert_eq!(nodes, (0..1024).collect());
}

#[test]
fn an_address_gives_its_host_bits() {
    for (address, network, node) in [
        ("10.0.5.5", "10.0.5.0/24", 5),
        ("10.0.5.5", "10.0.6.9/22", 261),
        ("10.0.5.5", "10.0.5.5/32", 0),
        ("10.0.5.5", "10.0.4.0/022", 261),
        ("::ffff:10.0.5.5", "10.0.4.0/22", 261),
        ("fd00::1:3ff", "fd00::1:0/118", 1023),
    ] {
        assert_eq!(from_address(address, network), Ok(node), "{address} in {network}");
    }
}

#[test]
fn addresses_that_could_share_a_node_are_refused() {
    for (address, network, cause) in [
        ("10.0.1.5", "10.0.0.0/21", "11 host bits and the node only 10"),
        ("10.0.1.5", "0.0.0.0/0", "a /22 or narrower"),
        ("fd00::5", "::/0", "a /118 or narrower"),
        ("10.0.1.5", "10.0.4.0/22", "10.0.1.5 is outside 10.0.4.0/22"),
        ("10.0.8.0", "10.0.4.0/22", "outside"),
        ("::a00:505", "10.0.4.0/22", "outside"),
        ("127.0.0.1", "127.0.0.0/24", "every host has"),
        ("::ffff:127.0.0.1", "127.0.0.0/24", "every host has"),
        ("::1", "::/120", "every host has"),
        ("0.0.0.0", "0.0.0.0/24", "every host has"),
    ] {
        assert_refused(from_address(address, network), cause);
    }
    for network in ["", "10.0.4.0", "10.0.4.0/33", "10.0.4/22", "10.0.4.0/-1", "fd00::/129"] {
        assert_refused(from_address("10.0.4.1", network), "is no network");
    }
}

#[cfg(feature = "local-ip")]
#[test]
fn a_local_address_is_one_that_the_host_has_and_not_loopback() {
    assert_refused(node::from_local_address(CLASSIC, "127.0.0.0/24"), "loopback");
    assert_refused(node::from_local_address(CLASSIC, "10.0.0.0/8"), "24 host bits");
    for interface in if_addrs::get_if_addrs().unwrap() {
        let address = interface.ip();
        if interface.is_oper_up() && !address.is_loopback() {
            let alone = format!("{address}/{}", if address.is_ipv4() { 32 } else { 128 });
            assert_eq!(node::from_local_address(CLASSIC, &alone), Ok(0));
        }
    }
}

#[test]
fn parts_come_back_out_of_an_id() {
    let layout: Layout =
        "time=41,zone=3,sequence=12,rack=2,slot=4,epoch=2026-01-01".parse().unwrap();
    let given = [("slot", 9), ("zone", 5), ("rack", 2)];
    let node = node::from_parts(&layout, &given).unwrap();
    let parts = layout.decode(layout.compose(1_800_000_000_000, node, 0).unwrap()).unwrap();
    assert_eq!(given.map(|(name, _)| (name, parts.node_part(name).unwrap())), given);
    assert_eq!(node::from_parts(&Layout::MASTODON, &[]), Ok(0));
}

#[test]
fn parts_are_refused_unless_each_is_given_once_and_fits() {
    for (parts, cause) in [
        (&[("datacenter", 1)][..], "give the part \"worker\" too"),
        (&[("datacenter", 1), ("worker", 32)], "worker 32 does not fit 5 bits (0..=31)"),
        (&[("worker", 1), ("worker", 1)], "\"worker\" is given twice"),
        (&[("sequence", 1)], "the node's parts are [\"datacenter\", \"worker\"]"),
    ] {
        assert_refused(node::from_parts(TWITTER, parts), cause);
    }
}

#[test]
fn a_range_holds_the_nodes_with_the_given_top_parts() {
    assert_eq!(node::range_of(TWITTER, &[]), Ok(0..1024));
    assert_eq!(node::range_of(TWITTER, &[("datacenter", 31)]), Ok(992..1024));
    assert_eq!(node::range_of(TWITTER, &[("worker", 3), ("datacenter", 1)]), Ok(35..36));
    assert_refused(node::range_of(TWITTER, &[("datacenter", 32)]), "datacenter 32 does not fit");
    assert_refused(node::range_of(TWITTER, &[("worker", 3)]), "give the part \"datacenter\" too");
}

/// Setting a variable is unsound beside other threads, so each case runs in a process of its own.
#[cfg(feature = "std")]
#[test]
fn variables_give_a_node_or_are_named_in_the_error() {
    use std::{env, process::Command, thread};

    if env::var_os("REPORT_NODES").is_some() {
        println!("{:?}", node::from_env(CLASSIC, "ORDERS_NODE").map_err(|error| error.to_string()));
        println!("{:?}", node::from_host_name_env(CLASSIC, 10).map_err(|error| error.to_string()));
        return;
    }
    for (variable, outcome) in [
        (Some(("ORDERS_NODE", "7\r")), "Ok(7)"),
        (Some(("ORDERS_NODE", "")), r#"ORDERS_NODE: \"\" is no node"#),
        (Some(("ORDERS_NODE", "-1")), r#"ORDERS_NODE: \"-1\" is no node"#),
        (Some(("ORDERS_NODE", "1024")), "ORDERS_NODE: node 1024 does not fit"),
        (None, "the variable ORDERS_NODE is not set"),
        (Some(("HOSTNAME", "orders-3")), "Ok(13)"),
        (Some(("HOSTNAME", "laptop")), r#"HOSTNAME: the host name \"laptop\" does not end"#),
        (None, "the variable HOSTNAME is not set"),
    ] {
        let child = Command::new(env::current_exe().unwrap())
            .args(["--exact", thread::current().name().unwrap(), "--nocapture"])
            .env_remove("ORDERS_NODE")
            .env_remove("HOSTNAME")
            .env("REPORT_NODES", "1")
            .envs(variable)
            .output();
        let report = String::from_utf8(child.unwrap().stdout).unwrap();
        assert!(report.contains(outcome), "{report:?} does not say {outcome:?}");
    }
}
