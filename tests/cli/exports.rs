//! A table with awkward text, as real databases export it.

use std::{fs, process::Command};

use crate::{
    Ran, User,
    backfill::{BACKFILL, TIME, id},
    mysql::{Flavor, MySql},
    servers::{Postgres, find, run},
};

/// The last three hold a separator or a line break, which a plain export cannot show.
const TITLES: [&str; 12] = [
    "Desk lamp",
    "\"Best buy, says",
    "Monitor 27\"",
    "Marked \"gift\", wrap it",
    r#"{"a":1,"b":"\"c\""}"#,
    "C:\\dir\\",
    "it's; 茶",
    "",
    "\\N",
    "a\tb|c",
    "two\nlines",
    "from a\r\nform",
];
const SELECT: &str = "SELECT * FROM orders ORDER BY n";

/// Each row has an ID and a time, with other IDs and times on both sides of them.
fn create(time_type: &str, literal: impl Fn(&str) -> String) -> String {
    let rows = (0..).zip(TITLES).map(|(n, title)| {
        let (title, own, other) = (literal(title), own_id(n), id(TIME - 1000, n));
        let (at, x) = (format!("'2017-07-14 02:40:{n:02}'"), "'2020-01-01 00:00:00'");
        format!("({n}, {title}, {x}, {at}, {x}, {other}, {own}, {other}, NULL, {title})")
    });
    format!(
        "CREATE TABLE orders (n int, title text, paid {time_type}, at {time_type}, sent {time_type},
            buyer bigint, id bigint, seller bigint, gone {time_type}, note text);
        INSERT INTO orders VALUES {}",
        Vec::from_iter(rows).join(", ")
    )
}

fn standard_literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

fn own_id(n: u64) -> u64 {
    id(TIME + n * 1000, 0)
}

/// With its dialect named, the export gives every ID. Without, it gives them or asks for the name.
#[track_caller]
fn check(export: &str, dialect: &str) {
    let user = User::new();
    let all = Vec::from_iter((0..TITLES.len() as u64).map(own_id));
    let backfill = |flag: &str| {
        let ran = user.run_on(&format!("{BACKFILL} --zone UTC --column 4 {flag}"), export);
        (ran.new_ids().into_iter().flatten().collect(), ran)
    };
    let decode = |flag: &str| {
        let ran = user.run_on(&format!("decode --layout twitter --column 7 {flag}"), export);
        (ran.table_ids().iter().map(|id| id.parse().unwrap()).collect(), ran)
    };
    let named = format!("--dialect {dialect}");
    for command in [&backfill as &dyn Fn(&str) -> (Vec<u64>, Ran), &decode] {
        for flag in [&*named, ""] {
            let (ids, ran) = command(flag);
            if dialect == "plain" && !flag.is_empty() {
                assert_eq!(ids[..TITLES.len() - 3], all[..TITLES.len() - 3], "{export}\n{ran:?}");
            }
            if ran.status == Some(1) && (dialect == "plain" || dialect != "csv" && flag.is_empty())
            {
                let is_right = ids.iter().all(|id| all.contains(id));
                assert!(is_right && ran.err.contains("--dialect"), "{export}\n{ran:?}");
            } else {
                assert_eq!(ids, all, "{export}\n{ran:?}");
                ran.ok();
            }
        }
    }

    fs::write(user.home().join("old"), export).unwrap();
    let again =
        user.run_on(&format!("{BACKFILL} --column 1 --existing old {named}"), "1500000002s");
    match dialect {
        "plain" => again.assert_refused("export it as CSV"),
        _ => assert_eq!(again.new_ids(), [Some(own_id(2) + 1)], "{export}\n{again:?}"),
    }
}

#[test]
fn from_postgresql() {
    let postgres = Postgres::start();
    postgres.psql(&format!("SET timezone = UTC; {}", create("timestamptz", standard_literal)));
    for (options, dialect) in [
        ("FORMAT text", "escaped"),
        ("FORMAT text, DELIMITER '|'", "escaped"),
        ("FORMAT text, DELIMITER ','", "escaped"),
        ("FORMAT csv", "csv"),
        ("FORMAT csv, HEADER, FORCE_QUOTE *", "csv"),
        ("FORMAT csv, HEADER, DELIMITER E'\\t'", "csv"),
    ] {
        check(&postgres.psql(&format!("COPY ({SELECT}) TO STDOUT ({options})")), dialect);
    }
    for (flag, dialect) in [("--csv", "csv"), ("-A", "plain"), ("-At", "plain")] {
        let mut psql = postgres.server.command(&find("psql", "postgresql"));
        psql.env("PGTZ", "Asia/Kolkata").args(["-X", flag, "--command", SELECT, &postgres.url()]);
        check(&run(&mut psql), dialect);
    }
}

#[test]
fn from_mariadb() {
    let mariadb = MySql::start(Flavor::MariaDb);
    let sql = |sql: &str| mariadb.sql(&format!("SET NAMES utf8mb4; USE ids; {sql}"));
    let literal = |text: &str| standard_literal(text).replace('\\', "\\\\").replace('\r', "\\r");
    sql(&format!("ALTER DATABASE ids CHARSET utf8mb4; {}", create("datetime", literal)));
    let directory = mariadb.server.directory().display();
    check(&sql(SELECT), "escaped");
    let mut batch = mariadb.server.command(&find("mariadb", "mariadb-client"));
    batch.args(["--no-defaults", "--user=root", &format!("--socket={directory}/socket")]);
    check(
        &run(batch.args(["--default-character-set=utf8mb4", "--batch", "ids", "-e", SELECT])),
        "escaped",
    );
    for (options, dialect) in [
        ("", "escaped"),
        ("FIELDS TERMINATED BY ','", "escaped"),
        ("FIELDS TERMINATED BY ',' ENCLOSED BY '\"'", "escaped-csv"),
        (
            "FIELDS TERMINATED BY ';' OPTIONALLY ENCLOSED BY '\"' LINES TERMINATED BY '\\r\\n'",
            "escaped-csv",
        ),
    ] {
        let path = format!("{directory}/export");
        sql(&format!("{SELECT} INTO OUTFILE '{path}' {options}"));
        check(&fs::read_to_string(&path).unwrap(), dialect);
        fs::remove_file(path).unwrap();
    }
}

#[test]
fn from_sqlite() {
    let sql = format!("{}; {SELECT}", create("text", standard_literal));
    for (flags, dialect) in [
        ("-csv", "csv"),
        ("-csv -header", "csv"),
        ("-list", "plain"),
        ("-list -header", "plain"),
        ("-list -header -separator \t", "plain"),
    ] {
        let mut sqlite = Command::new(find("sqlite3", "sqlite3"));
        sqlite.args(["-init", "/dev/null"]).args(flags.split(' ')).args([":memory:", &sql]);
        check(&run(&mut sqlite), dialect);
    }
}
