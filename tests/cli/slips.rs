//! A slip in the settings is an error in every command, and never a warning or a default.

use snowmint::{
    Layout,
    clock::{Clock, SystemClock},
};

use crate::{Run, User};

/// Each command that takes a store and a namespace. The service has an epoch in the future, so
/// that it ends even if it accepts the slip.
const WITH_A_NAMESPACE: [&str; 8] = [
    "mint",
    "serve --listen 127.0.0.1:0 --layout time=41,sequence=12,epoch=2999-01-01",
    "nodes",
    "repair drop --yes",
    "reserve --nodes 0..4 --for billing --yes",
    "unreserve --nodes 0..4 --yes",
    "move --to new --yes",
    "sql --mint --node 7",
];

impl User {
    #[track_caller]
    fn assert_made_nothing(&self) {
        assert_eq!(self.home().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn there_is_no_default_store_and_the_error_shows_flags_that_work() {
    let user = User::new();
    for line in WITH_A_NAMESPACE.into_iter().chain(["namespaces", "mint --nodes 0..4"]) {
        user.run(line).assert_refused("--store");
    }
    user.assert_made_nothing();
    for advice in ["--store ./ids ", "--store postgres://", "--node N"] {
        user.run("mint").assert_refused(advice);
    }
    assert_eq!(user.run("mint --store ./ids").ids().len(), 1);
}

#[test]
fn a_misspelt_variable_stops_every_command_that_would_read_it() {
    let user = User::new();
    for line in WITH_A_NAMESPACE {
        let ran = user.command(line).args(["--store", "ids"]).env("SNOWMINT_NAMESPCE", "a").ran();
        ran.assert_refused("rename it to SNOWMINT_NAMESPACE");
        let ran = user.command(line).env("SNOWMINT_STORE_URL", "ids").ran();
        ran.assert_refused("rename it to SNOWMINT_STORE");
    }
    for line in ["decode 1", "bounds --to now", "backfill --nodes 0..1 --column 1", "sql"] {
        let ran = user.command(line).env("SNOWMINT_LAYOT", "twitter").ran();
        ran.assert_refused("rename it to SNOWMINT_LAYOUT");
    }
    user.assert_made_nothing();
}

#[test]
fn a_misspelt_token_stops_the_service_and_is_not_shown() {
    for name in ["SNOWMINT_TOKN", "SNOWMINT_TOKENS", "SNOWMINT_TOKEN_FILE", "snowmint_token"] {
        let user = User::new();
        let ran =
            user.command(WITH_A_NAMESPACE[1]).args(["--node", "0"]).env(name, "hunter2").ran();
        ran.assert_refused(&format!("{name} is not a setting; rename it to SNOWMINT_TOKEN"));
        assert!(!ran.err.contains("hunter2"));
    }
}

#[test]
fn a_flag_is_read_as_its_variable_is() {
    let user = User::new();
    for line in WITH_A_NAMESPACE {
        for (flags, cause) in [
            ("--store $STORE", "was not expanded"),
            ("--store ~/ids", "was not expanded"),
            ("--store db.internal", "looks like a server's address"),
            ("--store \"ids", "at one end"),
            ("--store ids --namespace 'orders'", "namespace: the name is in quotes"),
        ] {
            user.run(&format!("{line} {flags}")).assert_refused(cause);
        }
    }
    user.assert_made_nothing();
    for store in ["\"ids\"", "ids\r"] {
        user.command("mint --store").arg(store).ran().ok();
    }
    assert!(user.home().read_dir().unwrap().all(|entry| entry.unwrap().file_name() == "ids"));
}

#[test]
fn beside_other_namespaces_the_default_one_is_made_only_by_name() {
    let user = User::new();
    user.run("mint --store ids --namespace orders").ok();
    for line in ["mint", WITH_A_NAMESPACE[1], WITH_A_NAMESPACE[4]] {
        user.run(&format!("{line} --store ids")).assert_refused(r#"this store has ["orders"]"#);
    }
    assert!(!user.run("namespaces --store ids").ok().contains("default"));
    user.run("mint --store ids --namespace default").warned("is new");
    user.run("mint --store ids").ok();
}

#[test]
fn with_no_store_two_runs_above_one_id_share_none() {
    let user = User::new();
    let run = |ahead_ms: u64| {
        let above = Layout::CLASSIC.compose(SystemClock::new().unix_ms() + ahead_ms, 1, 0).unwrap();
        (above, [(); 2].map(|()| user.run(&format!("mint --node 1 --above {above}"))))
    };
    let (above, runs) = run(800);
    let [first, second] = runs.map(|ran| ran.ids()[0]);
    assert!(above < first && first < second);
    for ran in run(3_600_000).1 {
        ran.assert_refused("raise claim_timeout");
    }
}
