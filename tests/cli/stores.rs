use std::{
    fs,
    io::{BufRead, BufReader},
};

use snowmint::Layout;

use crate::{
    Ran, Run, User,
    certificates::Certificates,
    servers::{Port, Postgres, Redis},
    shared::Shared,
};

/// On PostgreSQL, `nodes` also says which schema it reads.
fn without_schema(ran: Ran) -> Ran {
    Ran { err: ran.err.replace("snowmint: reading the schema \"public\"\n", ""), ..ran }
}

/// Each row's node and holder.
fn holders(user: &User, flags: &str) -> Vec<(u64, String)> {
    let table = without_schema(user.run(&format!("nodes {flags}"))).ok();
    let rows = table.lines().skip(1).map(|row| row.split_whitespace().collect::<Vec<_>>());
    rows.map(|cells| (cells[0].parse().unwrap(), cells[1].into())).collect()
}

fn leases_lists_and_gives_back(store_flag: &str) {
    let user = User::new();
    let flags = format!("{store_flag} --namespace o'rders/..");
    assert!(user.run(&format!("nodes {flags}")).err.contains("no node has been claimed"));

    let mut endless = user.spawn(&format!("mint -n 999999999999 --nodes 5..7 {flags}"));
    let mut pipe = BufReader::new(endless.stdout.take().unwrap());
    pipe.read_line(&mut String::new()).unwrap();
    let second = user.run(&format!("mint --nodes 5..7 {flags}")).only_id(Layout::CLASSIC);
    assert_eq!(second.node(), 6);
    let holder = format!("{}@{}", endless.id(), hostname::get().unwrap().display());
    assert_eq!(holders(&user, &flags), [(5, holder), (6, "-".into())]);

    drop(pipe);
    Ran::from(endless.wait_with_output().unwrap()).ok();
    assert_eq!(holders(&user, &flags), [(5, "-".into()), (6, "-".into())]);
    let mint_other = || user.run(&format!("mint --layout tsid {store_flag} --namespace other"));
    assert_eq!(mint_other().warned(r#""other" is new, beside ["o'rders/.."]"#).lines().count(), 1);
    lists_and_drops(&user, store_flag);
    // The first namespace is not the default one, so leaving it out is probably a slip.
    user.run(&format!("mint {store_flag}")).assert_refused("no namespace is set");
    mint_other().warned("is new");
    mint_other().ok();
}

fn lists_and_drops(user: &User, store_flag: &str) {
    let names = || {
        let table = user.run(&format!("namespaces {store_flag}")).ok();
        Vec::from_iter(
            table.lines().map(|row| Vec::from_iter(row.split_whitespace().take(3)).join(" ")),
        )
    };
    assert_eq!(names(), ["namespace nodes held", "o'rders/.. 2 0", "other 1 0"]);
    let repair =
        |action: &str| user.run(&format!("repair {action} {store_flag} --namespace other"));
    assert!(repair("reset").ok().contains("nothing to reset"));
    assert!(repair("free --node 0 --yes").ok().contains("nothing to free"));

    let shown = repair("drop");
    assert!(shown.out.contains("time=42") && shown.out.contains("can repeat"), "{}", shown.out);
    assert!(shown.status == Some(1) && shown.err.contains("add --yes"));
    assert_eq!(names().len(), 3);
    assert!(repair("drop --yes").ok().ends_with("Done.\n"));
    assert_eq!(names(), ["namespace nodes held", "o'rders/.. 2 0"]);
    repair("drop --yes").assert_refused("no namespace \"other\"");
}

#[test]
fn a_directory_leases_lists_and_gives_back() {
    leases_lists_and_gives_back("--store ./a:b");
}

#[test]
fn postgres_leases_lists_and_gives_back() {
    let server = Postgres::start();
    leases_lists_and_gives_back(&format!("--store {}", server.url()));
}

#[test]
fn redis_leases_lists_and_gives_back() {
    let server = Redis::start();
    leases_lists_and_gives_back(&format!("--store {}", server.url()));
}

#[test]
fn a_named_store_keeps_to_one_layout() {
    let user = User::new();
    user.run("mint --store ids").ok();
    user.run("mint --store ids --layout tsid").assert_refused("has the layout");
}

#[test]
fn a_mistyped_url_is_no_directory_and_no_message_has_its_password() {
    let (user, unused) = (User::new(), Port::reserve());
    let place = format!("me:hunter2@127.0.0.1:{}", unused.number());
    for (store, cause) in [
        (format!("mongodb://{place}/ids"), "postgres://"),
        (format!("mysql://{place}/ids"), "127.0.0.1"),
        (format!("postgres:/{place}"), "postgres://"),
        (place.clone(), "start it with ./"),
        ("password=hunter2".into(), "start it with ./"),
        (format!("postgres://{place}/ids"), "127.0.0.1"),
        (format!("redis://{place}"), "127.0.0.1"),
        (format!("postgres://{place}x"), "URL"),
        (format!("redis://{place}x"), "URL"),
    ] {
        let ran = user.command("nodes --store").arg(store).ran();
        ran.assert_refused(cause);
        assert!(!ran.err.contains("hunter2"), "{ran:?}");
    }
    assert_eq!(fs::read_dir(user.home()).unwrap().count(), 0);

    let url = format!("postgres://{place}/ids");
    for line in ["mint --help", "nodes --help", &url, &format!("mint {url}")] {
        let ran = user.command(line).env("SNOWMINT_STORE", &url).ran();
        let said = ran.out + &ran.err;
        assert!(said.contains("Usage") && !said.contains("hunter2"), "{said}");
    }
}

#[test]
fn every_command_follows_the_namespaces_variable() {
    let user = User::new();
    let variables = [("SNOWMINT_STORE", "ids"), ("SNOWMINT_NAMESPACE", "orders\r")];
    let run = |line| user.command(line).envs(variables).ran().ok();
    run("mint --nodes 9..10");
    assert!(run("nodes").contains("   9  -"));
    assert!(run("namespaces").contains("orders"));
    assert!(run("repair drop --yes").contains("\"orders\""));
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_that_is_not_utf8_works_as_a_flag_and_is_refused_as_a_variable() {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};

    let (user, path) = (User::new(), OsStr::from_bytes(b"ids\xff"));
    let ran = user.command("mint").env("SNOWMINT_STORE", path).ran();
    ran.assert_refused("SNOWMINT_STORE is not valid UTF-8");
    user.command("mint --store").arg(path).ran().ok();
    assert!(user.home().join(path).is_dir());
}

#[test]
fn every_command_follows_the_tls_setting() {
    let (user, certificates) = (User::new(), Certificates::new());
    for mut server in [Shared::Postgres(Postgres::start()), Shared::Redis(Redis::start())] {
        let url = certificates
            .secure(&mut server, "self-signed", false)
            .replace("verify-full", "require");
        for line in ["mint", "nodes", "namespaces", "repair reset"] {
            let run = |flag: &str, variables: &[(&str, &str)]| {
                let mut command = user.command(&format!("{line} --store {url} {flag}"));
                without_schema(command.envs(variables.iter().copied()).ran())
            };
            run("", &[]).assert_refused("certificate");
            run("", &[("SNOWMINT_TLS", "libpq")]).ok();
            run("--tls verify-full", &[("SNOWMINT_TLS", "libpq")]).assert_refused("certificate");
        }
    }
}
