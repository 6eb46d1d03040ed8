use std::{
    fs,
    io::{BufRead, BufReader, Write},
};

use crate::{TWEETS, User};

const FIND: &str = "decode --layout twitter --find";

#[test]
fn ids_are_found_in_order_in_any_text() {
    let user = User::new();
    let [a, b, c] = TWEETS;
    let clean = user.run(&format!("decode --layout twitter {b} {a} {c} {a}")).ok();
    let link = format!("https://example.com:8443/{b}/status/{a}?reply={c}#{a}");
    let utf16: Vec<u8> =
        format!("\u{feff}{link}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for text in [
        format!("2024-05-06 07:08:09.123 pid=4242 at=1714979289123 {b}:{a}\r\n[{c}] 200 {a}\r\n"),
        format!(r#"{{"id":{b},"user":"77","seen":["{a}","{c}"],"parent":{a}}}"#),
        format!("<@!{b}> and <#{a}>, ид{c}号 {a}_1000"),
        format!(" id | n\n----+---\n {b} | 1\n {a} | 2\n 0{c} | 3\n {a} | 4\n(4 rows)\n"),
        link.clone(),
    ] {
        assert_eq!(user.run_on(FIND, &text).ok(), clean, "{text}");
    }
    assert_eq!(user.run_on(FIND, utf16).ok(), clean);
    assert_eq!(user.run_on(FIND, [b"\xff\0\xc3", link.as_bytes()].concat()).ok(), clean);
    assert_eq!(user.run(&format!("{FIND} {b} /{a}/{c} {a}")).ok(), clean);
}

#[test]
fn only_a_whole_run_of_digits_with_a_plausible_time_counts() {
    let [a, b, _] = TWEETS;
    // The third is `a` plus 2 to the 64th, and the fourth has a time in 2078.
    let text = format!("{a}7 {a}{a} 19446744073709555713 9000000000000000001 {b} 123456789012");
    let ran = User::new().run_on(FIND, text);
    assert_eq!(ran.table_ids(), [b]);
    ran.ok();
}

#[test]
fn one_long_line_loses_no_id_where_a_read_ends() {
    // An entry has an odd length, so reads end at every place within an ID.
    let ran = User::new().run_on(FIND, format!("{}, ", TWEETS[1]).repeat(70_000));
    assert_eq!(ran.table_ids(), vec![TWEETS[1]; 70_000]);
}

#[test]
fn an_id_is_answered_before_its_line_ends() {
    let mut child = User::new().spawn(&format!("{FIND} --json"));
    let mut input = child.stdin.take().unwrap();
    write!(input, "id={} ", TWEETS[0]).unwrap();
    let mut said = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut said).unwrap();
    assert!(said.contains(TWEETS[0]), "{said}");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn finding_nothing_is_an_error_that_says_why() {
    let user = User::new();
    for text in ["", "port 8080 at 1714979289"] {
        user.run_on(FIND, text).assert_refused("a run of digits from 362387865600000 up");
    }
    let ran = user.run_on("decode --find --layout js_safe", TWEETS[0]);
    ran.assert_refused("too many bits under the layout js_safe; it would be plausible with");
    user.run_on(FIND, "9000000000000000001").assert_refused("has a future time, 2078");

    fs::write(user.home().join("app.log"), TWEETS[0]).unwrap();
    user.run(&format!("{FIND} app.log")).assert_refused("write < before it");
    user.run(&format!("{FIND} --format hex 1")).assert_refused("decimal IDs only");
}

#[test]
fn hashes_uuids_and_trace_ids_hold_no_id() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::new();
    for _ in 0..100_000 {
        let [sha256, sha1, md5, trace, span, short, u] = [64, 40, 32, 32, 16, 16, 32]
            .map(|len| String::from_iter((0..len).map(|_| random.digit(16))));
        let uuid = [&u[..8], &u[8..12], &u[12..16], &u[16..20], &u[20..]].join("-");
        let md5 = md5.to_uppercase();
        text += &format!(
            "{sha256} g{sha1} %22{md5} 00-{trace}-{span}-01 \"spanId\":\"{short}\" {uuid}\n"
        );
    }
    // A narrow layout has IDs as short as the last part of a UUID.
    for layout in ["twitter", "js_safe"] {
        let line = format!("decode --find --layout {layout}");
        User::new().run_on(&line, &text).assert_refused("found no ID");
    }
}

#[test]
fn an_id_is_found_beside_an_escape_or_a_word() {
    // One starts as `%20` does, and two are as long as a span's ID, alone or with a letter.
    for id in [
        TWEETS[1],
        "2000000000000004097",
        "885690310460375040",
        "1000000000004097",
        "900000000004097",
    ] {
        let shapes = [
            "q=a%20ID%20b",
            "%22ID%22",
            "%22id%22%3AID%2C",
            "%2522ID%2522",
            "%252FID",
            "%0AID",
            "%E2%80%99ID",
            r"\u0022ID\u0022",
            r"\x22ID\x22",
            "LIKE '%ID%'",
            "idID",
            "feedID",
            "IDL",
            "company_id=ID",
            "d41d8cd98f00b204e9800998ecf8427e,ID",
        ];
        let ran = User::new().run_on(FIND, shapes.join("\n").replace("ID", id));
        assert_eq!(ran.table_ids(), vec![id; shapes.len()]);
    }
}
