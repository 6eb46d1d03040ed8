//! Settings given by name.

use std::{fs, thread, time::Duration};

use snowmint::{
    Config, Layout,
    clock::{Clock, ManualClock, SystemClock},
    store::Store,
};

use super::{EVERY_SETTING, assert_has_every_setting, assert_refused, config};

snowmint::typed_id! { struct TweetId: Layout::TWITTER; }

#[test]
fn every_setting_reaches_the_builder() {
    assert_has_every_setting(&config(EVERY_SETTING).unwrap());
    let untested = Config::names().filter(|name| EVERY_SETTING.iter().all(|(it, _)| it != name));
    assert_eq!(Vec::from_iter(untested), ["node"]);
}

#[test]
fn values_as_people_type_them_mean_the_same() {
    for (name, clean, typed) in [
        ("term", "90s", &["1m30s", " 90 S\r\n", "\"1.5m\"", "PT1M30S", "1 minute, 30 seconds"][..]),
        ("max_lead", "0s", &["0", "0ms"]),
        ("rollback", "wait:1s", &["Wait(1s)", "wait 1000ms", "WAIT=1s", "wait: 1s"]),
        ("rollback", "fail", &["Fail", "'fail'"]),
        ("rollback", "continue", &["Continue"]),
        ("rollback", "spare", &["SPARE"]),
        ("spread", "true", &["True", "1", "yes", "ON"]),
        ("spread", "false", &["FALSE", "0", "no", "off"]),
        ("nodes", "0..64", &["0 .. 64", "“0..64”"]),
        ("node", "7", &["007", "\u{feff}7\r"]),
        ("clock", "ticker", &["Ticker"]),
        ("namespace", "o'rders", &[" o'rders\r", "\u{feff}o'rders"]),
        ("store", "ids", &["'ids'\r", "\"'ids'\"", "./ids"]),
    ] {
        let read = |text| format!("{:?}", config(&[(name, text)]).unwrap());
        for text in typed {
            assert_eq!(read(text), read(clean), "{text:?}");
        }
    }
}

#[test]
fn a_bad_setting_is_named_with_its_cause() {
    let long = "9".repeat(100_000);
    for (name, text, cause) in [
        ("namespce", "orders", "no setting \"namespce\"; there are layout, node,"),
        ("namespace", "\"orders\"", "namespace: the name is in quotes"),
        ("namespace", " 'orders\r", "namespace: the name is in quotes"),
        ("store", " ", "store is set but empty"),
        ("layout", "twiter", "layout: bad layout"),
        ("node", "-1", "node: \"-1\" is no node"),
        ("node", "\"7", "is no node"),
        ("nodes", "0-63", "nodes: write two whole numbers"),
        ("nodes", "4..4", "nodes: A..B leaves out B"),
        ("term", "30", "term: \"30\" is no duration; give one with its unit"),
        ("Max-Wait", "-1s", "max_wait: \"-1s\" is no duration"),
        ("max_lead", "1,500ms", "max_lead: the comma"),
        ("rollback", "wait", "rollback: \"wait\" is no policy"),
        ("rollback", "wait:5", "rollback: \"5\" is no duration"),
        ("tls", "off", "tls: the TLS setting \"off\" is unknown"),
        ("clock", "manual", "clock: \"manual\" is no clock"),
        ("spread", "2", "spread: \"2\" is neither"),
        ("above", "1.59357E+18", "floating-point"),
        ("above", &long, "above: the text has 100000 bytes"),
    ] {
        assert_refused(Config::new().set(name, text), cause);
    }
    assert_refused(config(&[("node", "1"), ("nodes", "0..4")]), "nodes: node is set too");
}

#[test]
fn building_needs_a_store_or_a_node_that_fits() {
    for (settings, cause) in [
        (&[][..], "neither a store nor a node is set; set `store` (SNOWMINT_STORE)"),
        (&[("nodes", "0..4")], "a range of nodes needs a store"),
        (&[("node", "1"), ("namespace", "orders")], "a namespace needs a store"),
        (&[("node", "1024")], "node 1024 does not fit"),
        (&[("node", "18446744073709551615")], "does not fit"),
        (&[("nodes", "0..1025")], "node 1024 does not fit"),
    ] {
        assert_refused(config(settings).unwrap().build(), cause);
    }
    let wide = config(&[("node", "1024"), ("layout", "sonyflake")]).unwrap();
    assert_eq!(wide.build().unwrap().health().node(), 1024);
}

#[test]
fn with_no_store_an_above_that_cannot_be_waited_for_is_refused() {
    let tweet = "1240896780507553798";
    let config = config(&[("node", "41"), ("above", tweet)]).unwrap();
    assert_refused(config.build(), "ahead of the clock; check that it has this layout");
    assert!(config.clone().with_layout(Layout::TWITTER).build().is_ok());
    assert_refused(config.builder().unwrap().build(), "raise claim_timeout");
    let looked_up_anew = config.builder().unwrap().above(config.above().unwrap());
    assert!(looked_up_anew.isolated().build().is_ok());

    let in_an_hour =
        Layout::CLASSIC.compose(SystemClock::new().unix_ms() + 3_600_000, 0, 0).unwrap();
    assert_refused(config.set("above", &in_an_hour.to_string()).unwrap().build(), "`above` is 3");
}

#[test]
fn with_no_store_the_clock_passes_above_before_any_id_is_minted() {
    let clock = ManualClock::at_unix_ms(crate::T);
    let above = Layout::CLASSIC.compose(crate::T + 500, 0, 0).unwrap().to_string();
    let config = config(&[("node", "42"), ("above", &above), ("claim_timeout", "1h")]).unwrap();
    let builder = config.builder().unwrap().clock(clock.clone());
    let building = thread::spawn(|| builder.build().unwrap());
    thread::sleep(Duration::from_millis(50));
    assert!(!building.is_finished());
    clock.set_unix_ms(crate::T + 501);
    let ids = building.join().unwrap();
    clock.set_unix_ms(crate::T + 502);
    assert_eq!(Layout::CLASSIC.decode(ids.next_id().unwrap()).unwrap().unix_ms(), crate::T + 502);
}

#[test]
fn a_slip_in_the_store_is_never_taken_for_a_directory() {
    let open = |place| Config::new().with_store(place).open_store();
    for (places, cause) in [
        (
            &["db.internal", "10.0.0.5/shop", "localhost", "redis", "Postgres"][..],
            "a server's address",
        ),
        (&["%STORE%", "{{ store }}", "<no value>", "None", "null"], "was not expanded"),
        (&["\"/data/ids\"", "'ids", "./ids\"", "/data/ids\r", " /data/ids"], "at one end"),
    ] {
        places.iter().for_each(|place| assert_refused(open(*place), cause));
    }
    for place in ["ids", ".ids", "../ids", "redis/ids", "./db.internal", "./'ids'/", "/srv/a.b"] {
        assert!(format!("{:?}", open(place).unwrap().unwrap()).starts_with("DirStore"), "{place}");
    }
}

#[test]
fn a_store_with_no_nodes_leases_any_of_them() {
    let directory = tempfile::tempdir().unwrap();
    let settings =
        [("layout", "time=41,node=2,sequence=12,epoch=2026-01-01"), ("claim_timeout", "0")];
    let config = config(&settings).unwrap().with_store(directory.path());
    let generators = [(); 4].map(|()| config.build().unwrap());
    assert_eq!(generators.each_ref().map(|ids| ids.health().node()), [0, 1, 2, 3]);
    assert!(config.build().is_err());
}

#[test]
fn a_store_that_the_program_adds_needs_no_setting() {
    let directory = tempfile::tempdir().unwrap();
    let builder = || config(&[]).unwrap().builder().unwrap();
    let both = [(); 2].map(|()| {
        builder().store(snowmint::store::DirStore::new(directory.path())).build().unwrap()
    });
    assert_eq!(both.each_ref().map(|ids| ids.health().node()), [0, 1]);
    assert_eq!(builder().build().unwrap_err(), snowmint::BuildError::NoNode);
}

#[test]
fn a_fallback_store_is_used_only_with_neither_a_store_nor_a_node() {
    let has_fallback = |settings| {
        format!("{:?}", config(settings).unwrap().or_store("fallback")).contains("fallback")
    };
    assert!(has_fallback(&[]) && has_fallback(&[("nodes", "0..4")]));
    assert!(!has_fallback(&[("node", "1")]) && !has_fallback(&[("store", "ids")]));
}

#[test]
fn a_types_layout_is_the_default_and_a_wrong_one_never_reaches_the_store() {
    let directory = tempfile::tempdir().unwrap();
    let config = Config::new().with_store(directory.path()).with_namespace("'tweets'");
    let wrong = config.clone().set("layout", "classic").unwrap();
    assert_refused(wrong.build_typed::<TweetId>(), "TweetId has the layout time=41,datacenter");
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 0);

    let ids = config.build_typed::<TweetId>().unwrap();
    assert_eq!(ids.untyped().layout(), &Layout::TWITTER);
    assert_eq!(config.open_store().unwrap().unwrap().namespaces().unwrap(), ["'tweets'"]);
}

#[test]
fn no_debug_form_or_error_has_a_password() {
    for url in [
        "postgres://me:hunter2@127.0.0.1/ids",
        "postgres://127.0.0.1/ids?password=hunter2",
        "redis://:hunter2@127.0.0.1",
        "redis+sentinel://:hunter2@127.0.0.1/primary",
        "postgres:/me:hunter2@127.0.0.1/ids",
        "host=127.0.0.1 password=hunter2",
    ] {
        let config = config(&[("store", url)]).unwrap();
        let shown = format!("{config:#?} {:?}", config.builder());
        assert!(!shown.contains("hunter2"), "{shown}");
    }
    let misplaced = config(&[("node", "postgres://me:hunter2@127.0.0.1/ids")]);
    assert_eq!(misplaced.unwrap_err().to_string(), "node: this is a URL; give it as the store");
}
