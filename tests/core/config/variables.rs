//! Settings from the environment. Each case runs in a process of its own.

use std::{env, process::Command, thread};

use snowmint::Config;

use super::{EVERY_SETTING, assert_has_every_setting, assert_refused, config};

/// Runs the calling test again, in an empty directory and with only these variables, and calls
/// `check` there. A test may call this many times, each time with other variables.
#[track_caller]
fn with_variables(variables: &[(impl AsRef<str>, &str)], check: impl FnOnce()) {
    const PASSED: &str = "the check passed";
    let variables = Vec::from_iter(variables.iter().map(|(name, value)| (name.as_ref(), value)));
    let case = format!("{variables:?}");
    match env::var("CASE") {
        Ok(running) if running == case => {
            check();
            println!("{PASSED}");
        }
        Ok(_) => {}
        Err(_) => {
            let directory = tempfile::tempdir().unwrap();
            let mut command = Command::new(env::current_exe().unwrap());
            command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
            command.current_dir(&directory).env_clear().envs(variables).env("CASE", &case);
            let output = command.output().unwrap();
            let passed = String::from_utf8_lossy(&output.stdout).contains(PASSED);
            assert!(passed, "{case}: {}", String::from_utf8_lossy(&output.stderr));
        }
    }
}

fn variable(setting: &str) -> String {
    format!("SNOWMINT_{}", setting.to_uppercase())
}

#[test]
fn every_setting_has_a_variable() {
    let variables =
        Vec::from_iter(EVERY_SETTING.iter().map(|(name, text)| (variable(name), *text)));
    with_variables(&variables, || assert_has_every_setting(&Config::from_env().unwrap()));
}

#[test]
fn the_variable_of_a_setting_that_is_set_is_not_looked_at() {
    let empty = Vec::from_iter(Config::names().map(|name| (variable(name), "")));
    with_variables(&empty, || {
        assert_has_every_setting(&config(EVERY_SETTING).unwrap().or_env().unwrap());
    });
}

#[test]
fn a_later_setting_replaces_a_variable() {
    with_variables(&[("SNOWMINT_NODE", "7")], || {
        let config = Config::from_env().unwrap();
        assert_eq!(config.node(), Some(7));
        assert_eq!(config.set("nodes", "0..4").unwrap().node(), None);
    });
}

#[test]
fn a_bad_variable_is_named() {
    let build = || Config::from_env()?.build();
    for name in Config::names().map(variable) {
        let cause = format!("{name} is set but empty");
        with_variables(&[(&name, "\"\"\r")], || assert_refused(build(), &cause));
    }
    for (variables, cause) in [
        (&[("SNOWMINT_NAMESPACE", "\"orders\"")][..], "SNOWMINT_NAMESPACE: the name is in quotes"),
        (&[("SNOWMINT_NODES", "0..2000")], "SNOWMINT_NODES: node 1999 does not fit"),
        (&[("SNOWMINT_NODE", "1"), ("SNOWMINT_NODES", "0..4")], "SNOWMINT_NODE is set too"),
    ] {
        with_variables(variables, || assert_refused(build(), cause));
    }
}

#[test]
fn a_misspelt_variable_is_refused_unless_its_setting_is_set() {
    for (name, setting) in [
        ("SNOWMINT_NAMESPCE", "namespace"),
        ("SNOWMINT_NAME_SPACES", "namespace"),
        ("SNOWMNT_NAMESPACE", "namespace"),
        ("SNOW_MINT_NAMESPACE", "namespace"),
        ("SNOWMINT_STORE_FILE", "store"),
        ("SNOWMINT_STROE", "store"),
        ("SNOWMINT_STORE_URL", "store"),
        ("SNOWMINT_Store_Dir", "store"),
        ("\u{feff}SNOWMINT_STORE", "store"),
        ("SNOWMINT_NODE_ID", "node"),
        ("SNOWMINT_STORE ", "store"),
        #[cfg(not(windows))]
        ("snowmint_node", "node"),
    ] {
        with_variables(&[(name, "1")], || {
            let cause = format!("{name} is not a setting; rename it to {},", variable(setting));
            assert_refused(Config::from_env(), &cause);
            assert!(config(&[(setting, "2")]).unwrap().or_env().is_ok());
        });
    }
}

#[cfg(windows)]
#[test]
fn windows_ignores_the_case_of_a_name() {
    with_variables(&[("snowmint_node", "7")], || {
        assert_eq!(Config::from_env().unwrap().node(), Some(7));
    });
}

#[test]
fn other_programs_variables_are_ignored() {
    // Kubernetes sets the last ones for Services named snowmint and snowmint-store.
    let names = [
        "SNOWMINT_TOKEN",
        "SNOWMINT_LISTEN",
        "SNOWMINT_HOST",
        "SNOWMINT_URL",
        "SNOWMINT_STAGE",
        "SNOWMINT_VERSION",
        "SNOWMINT_PORT",
        "SNOWMINT_PORT_8080_TCP_ADDR",
        "SNOWMINT_SERVICE_HOST",
        "SNOWMINT_SERVICE_PORT_HTTP",
        "SNOWMINT_STORE_PORT",
        "SNOWMINT_STORE_SERVICE_HOST",
    ];
    with_variables(&names.map(|name| (name, "x")), || {
        assert_eq!(format!("{:?}", Config::from_env().unwrap()), format!("{:?}", Config::new()));
    });
}

#[test]
fn a_relative_store_stays_put_when_the_working_directory_changes() {
    with_variables(&[("SNOWMINT_STORE", "ids")], || {
        let config = Config::from_env().unwrap();
        let first = config.build().unwrap();
        std::fs::create_dir("elsewhere").unwrap();
        env::set_current_dir("elsewhere").unwrap();
        assert_ne!(config.build().unwrap().health().node(), first.health().node());
    });
}
