use std::{
    collections::HashSet,
    time::{SystemTime, UNIX_EPOCH},
};

use snowmint::{Config, Id, IdError, Layout};

use crate::{Ran, Run, User};

fn now_ms() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis() as u64
}

#[test]
fn it_prints_as_many_rising_ids_as_asked_with_the_node_and_the_time() {
    let user = User::new();
    for count in [0, 1, 2, 100_000] {
        let start = now_ms();
        let ids = user.run(&format!("mint --node 7 -n {count}")).ids();
        let times = start..=now_ms();
        assert_eq!(ids.len(), count);
        assert!(ids.is_sorted_by(|a, b| a < b));
        let mut parts = ids.iter().map(|id| Layout::CLASSIC.decode(*id).unwrap());
        assert!(parts.all(|parts| parts.node() == 7 && times.contains(&parts.unix_ms())));
    }
    assert_eq!(user.home().read_dir().unwrap().count(), 0, "a given node needs no store");
}

#[test]
fn each_format_is_the_librarys() {
    for (format, read) in [
        ("base32", Id::from_base32 as fn(&str) -> Result<Id, IdError>),
        ("Base62", Id::from_base62),
        ("hex", Id::from_hex),
    ] {
        let text = User::new().run(&format!("mint --node 9 --format {format}")).ok();
        assert_eq!(Layout::CLASSIC.decode(read(&text).unwrap()).unwrap().node(), 9);
    }
}

#[test]
fn runs_on_one_directory_at_once_and_in_turn_share_no_id() {
    let user = User::new();
    let mut seen = HashSet::new();
    for _ in 0..2 {
        // Each fills its pipe, and so keeps its node until it is read.
        for child in [(); 4].map(|()| user.spawn("mint --store ids -n 20000")) {
            seen.extend(Ran::from(child.wait_with_output().unwrap()).ids());
        }
    }
    assert_eq!(seen.len(), 2 * 4 * 20_000);
}

#[test]
fn variables_stand_in_for_flags_as_files_leave_them() {
    let user = User::new();
    let variables = [
        ("SNOWMINT_LAYOUT", "\"JS_SAFE\"\r"),
        ("SNOWMINT_NODE", " 5\r"),
        ("SNOWMINT_STORE", "'ids'\r"),
    ];
    assert_eq!(user.command("mint").envs(variables).ran().only_id(Layout::JS_SAFE).node(), 5);
    assert!(user.run("nodes --store ids").ok().contains("   5  -"));
}

#[test]
fn flags_beat_variables_even_bad_ones() {
    let user = User::new();
    for value in ["3", "", "no://such"] {
        let variables =
            ["SNOWMINT_LAYOUT", "SNOWMINT_NODE", "SNOWMINT_STORE"].map(|name| (name, value));
        for line in [
            "mint --layout twitter --store ids --node 40",
            "--layout twitter mint --store ids --nodes 40..41",
        ] {
            assert_eq!(
                user.command(line).envs(variables).ran().only_id(Layout::TWITTER).node(),
                40
            );
        }
    }
}

#[test]
fn a_bad_variable_is_named_and_never_a_default() {
    for (name, value, cause) in [
        ("SNOWMINT_NODE", "", "SNOWMINT_NODE is set but empty"),
        ("SNOWMINT_NODE", "-1", "SNOWMINT_NODE: \"-1\" is no node"),
        ("SNOWMINT_NODE", "1024", "SNOWMINT_NODE: node 1024 does not fit"),
        ("SNOWMINT_STORE", " ", "SNOWMINT_STORE is set but empty"),
        ("SNOWMINT_LAYOUT", "", "SNOWMINT_LAYOUT is set but empty"),
        ("SNOWMINT_LAYOUT", "twiter", "SNOWMINT_LAYOUT: bad layout"),
    ] {
        User::new().command("mint").env(name, value).ran().assert_refused(cause);
    }
}

#[test]
fn bad_flags_are_refused_with_their_cause() {
    for (flags, cause) in [
        ("--node 1024", "node 1024 does not fit 10 bits"),
        ("--node -1", "a whole number from 0 to 1023"),
        ("--node 1 --nodes 0..4", "cannot be used with"),
        ("--nodes 4..4", "leaves out B"),
        ("--nodes 0-63", "as A..B"),
        ("--store ids --nodes 0..1025", "does not fit"),
        ("--node 1 --namespace orders", "needs a store"),
        ("--node 0 --layout time=41,sequence=12,epoch=2999-01-01", "in the future"),
        ("--format octal", "decimal, base32, base62, hex"),
    ] {
        User::new().run(&format!("mint {flags}")).assert_refused(cause);
    }
}

#[test]
fn every_setting_is_a_flag_that_beats_its_variable() {
    let user = User::new();
    let help = user.run("mint --help").ok();
    let variables = Config::names().map(|name| (format!("SNOWMINT_{}", name.to_uppercase()), ""));
    let variables = Vec::from_iter(variables);
    for (name, (variable, _)) in Config::names().zip(&variables) {
        let flag = format!("--{} ", name.replace('_', "-"));
        assert!(help.contains(&flag) && help.contains(&format!("{variable}]")), "{name}");
    }
    let line = "mint --layout classic --nodes 3..4 --store ids --namespace orders --term 2s --spread \
        --tls libpq --rollback wait:1s --clock system --above 1 --max-lead 0 --max-wait 5s --claim-timeout 9s \
        --password-file password";
    assert_eq!(user.command(line).envs(variables).ran().only_id(Layout::CLASSIC).node(), 3);
}

#[test]
fn above_and_spread_change_the_ids() {
    let user = User::new();
    let in_an_hour = (now_ms() + 3_600_000 - Layout::CLASSIC.epoch_unix_ms()) << 22;
    assert!(
        user.run(&format!("mint --store ids --above {in_an_hour}")).ids()[0].get() > in_an_hour
    );

    let all_start_at_zero = |flag: &str| {
        let first =
            || user.command(&format!("mint --node 1 {flag}")).env("SNOWMINT_SPREAD", "1").ran();
        (0..4).all(|_| first().only_id(Layout::CLASSIC).sequence() == 0)
    };
    assert!(!all_start_at_zero("") && !all_start_at_zero("--spread"));
    assert!(all_start_at_zero("--spread=false"));
}

#[test]
fn a_value_that_cannot_be_read_is_a_usage_error() {
    for flags in ["--nodes 4..4", "--term 30", "--clock sundial", "--above -1", "--spread=maybe"] {
        assert_eq!(User::new().run(&format!("mint {flags}")).status, Some(2), "{flags}");
    }
}

#[test]
fn a_command_reads_only_the_variables_that_it_uses() {
    let user = User::new();
    user.run("mint --store ids").ok();
    for line in ["sql", "nodes", "namespaces", "repair reset"] {
        let others = [("SNOWMINT_NODE", ""), ("SNOWMINT_TERM", "x"), ("SNOWMINT_SPRED", "1")];
        user.command(line).env("SNOWMINT_STORE", "ids").envs(others).ran().ok();
    }
}

#[test]
fn of_a_flag_that_is_given_twice_the_later_wins() {
    let user = User::new();
    let line = "mint --layout tsid --node 1 -n 5 --layout twitter --node 2 -n 1";
    assert_eq!(user.run(line).only_id(Layout::TWITTER).node(), 2);
    user.run("mint --store ids").ok();
    user.run("repair reset --store other --yes --store ids --yes").ok();
}
