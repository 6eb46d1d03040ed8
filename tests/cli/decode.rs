use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};
use snowmint::Id;

use crate::{Ran, Run, TWEETS, User};

/// The example in Discord's API reference.
const DISCORD_ID: &str = "175928847299117063";

fn objects(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn decoded_ids(ran: &Ran) -> Vec<String> {
    objects(&ran.out).iter().map(|object| object["id"].as_str().unwrap().into()).collect()
}

#[test]
fn the_table_has_a_column_for_each_part() {
    assert_eq!(
        User::new()
            .run(&format!("decode --layout discord {DISCORD_ID} 0"))
            .warned("0 is probably too small"),
        "                 id  time                      node  worker  process  sequence
 175928847299117063  2016-04-30T11:18:25.796Z    32       1        0         7
                  0  2015-01-01T00:00:00.000Z     0       0        0         0
"
    );
}

#[test]
fn json_has_every_value_from_every_format() {
    let id: Id = DISCORD_ID.parse().unwrap();
    let expected = json!({
        "id": DISCORD_ID, "unix_ms": 1_462_015_105_796_u64, "time": "2016-04-30T11:18:25.796Z",
        "node": 32, "worker": 1, "process": 0, "sequence": 7,
        "base32": *id.to_base32(), "base62": *id.to_base62(),
    });
    for (format, text) in [
        ("decimal", DISCORD_ID),
        ("base32", &id.to_base32().to_lowercase()),
        ("base62", &id.to_base62()),
        ("hex", &id.to_hex()),
    ] {
        let line = format!("decode --layout DISCORD --json --format {format} {text}");
        assert_eq!(objects(&User::new().run(&line).ok()), std::slice::from_ref(&expected));
    }
}

#[test]
fn json_keeps_its_keys_in_order_and_has_no_spaces() {
    let expected = concat!(
        r#"{"id":"4194305","unix_ms":1420070400001,"time":"2015-01-01T00:00:00.001Z","node":0,"#,
        r#""worker":0,"process":0,"sequence":1,"base32":"0000000040001","base62":"0000000Hb85"}"#,
        "\n",
    );
    assert_eq!(User::new().run("decode --layout discord --json 4194305").out, expected);
}

#[test]
fn a_part_never_takes_a_fixed_key() {
    let layout = "time=8,id=4,node=4,unix_ms=4,base32=4,base62=4,sequence=4,spare=4,epoch=0s";
    let text = User::new()
        .run(&format!("decode --json --layout {layout} {}", 0x8123_4567_u32))
        .warned("small");
    let id = Id::try_from(0x8123_4567_u64).unwrap();
    let expected = json!({
        "id": id.to_string(), "unix_ms": 8, "time": "1970-01-01T00:00:00.008Z", "node": 0x12345,
        "node.id": 1, "node.node": 2, "node.unix_ms": 3, "node.base32": 4, "node.base62": 5,
        "sequence": 6, "spare": 7, "base32": *id.to_base32(), "base62": *id.to_base62(),
    });
    assert_eq!(objects(&text), [expected]);
    assert_eq!(User::new().run("decode --json 1").warned("small").matches("\"node").count(), 1);
}

#[test]
fn a_time_past_the_calendar_is_still_a_number() {
    let line = format!("decode --json --layout time=60,sequence=1,epoch=0s {}", 1_u64 << 60);
    let object = &objects(&User::new().run(&line).warned("future"))[0];
    assert_eq!((&object["unix_ms"], &object["time"]), (&json!(1_u64 << 59), &Value::Null));
}

#[test]
fn lists_read_the_same_however_they_were_saved() {
    let user = User::new();
    let clean = user.run("decode 11 22 33").warned("small");
    let utf16 = || "\u{feff}11\r\n22\r\n33\r\n".encode_utf16();
    for list in [
        "11\n22\n33".into(),
        "\u{feff}11\r\n22\r\n33\r\n".into(),
        "11\r22\r33\r".into(),
        "\n  11\t\n\n \n\"22\"\n\"\"\n'33'\u{a0}\n\u{feff}\n".into(),
        "\"11\",\n22;;\n,,\n33\n".into(),
        utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
        utf16().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(user.run_on("decode", &list).warned("small"), clean, "{list:?}");
    }
    assert_eq!(user.run_on("decode", "").ok(), "");
}

#[test]
fn bad_lines_are_reported_by_number_and_the_rest_decoded() {
    let list = b"order_id\r\n11\r\n\r\n1.59357E+18\r\n\xff\x1b[2J\r-5\n9007199254740992\n1 2\n22";
    let ran = User::new().run_on("decode --json --layout js_safe", list);
    assert_eq!((ran.status, decoded_ids(&ran)), (Some(1), vec!["11".into(), "22".into()]));
    let expected = [
        ("line 1: \"order_id\"", "not a decimal digit"),
        ("warning: 11 ", "too small"),
        ("line 4: \"1.59357E+18\"", "lost"),
        ("line 5: \"\u{fffd}\\u{1b}[2J\"", "not a decimal digit"),
        ("line 6: \"-5\"", "negative"),
        ("line 7: ", "does not fit 53 bits"),
        ("line 8: \"1 2\"", "not a decimal digit"),
    ];
    assert_eq!(ran.err.lines().count(), expected.len(), "{}", ran.err);
    for (report, (place, cause)) in ran.err.lines().zip(expected) {
        assert!(report.contains(place) && report.contains(cause), "{report}");
    }
}

#[test]
fn a_bad_argument_is_reported_and_the_rest_decoded() {
    let ran = User::new().run("decode --json 11 -5 22");
    assert_eq!((ran.status, decoded_ids(&ran)), (Some(1), vec!["11".into(), "22".into()]));
    assert!(ran.err.contains("argument 2: \"-5\""), "{}", ran.err);
}

#[test]
fn a_line_has_at_most_4096_bytes() {
    let list = format!("{:4096}\r\n{:4097}\r\n{}\r\n33\r\nx", "11", "22", "4".repeat(100_000));
    let ran = User::new().run_on("decode --json", list);
    assert_eq!(decoded_ids(&ran), ["11", "33"]);
    let reports: Vec<_> = ran.err.lines().filter(|line| !line.contains("warning: 11 ")).collect();
    assert_eq!(reports.len(), 3);
    assert!(reports[0].contains("line 2: it is longer than 4096 bytes"));
    assert!(reports[1].contains("line 3: it is longer than 4096 bytes"));
    assert!(reports[2].contains("line 5: "));
}

#[test]
fn a_line_is_answered_before_the_input_ends_and_a_long_one_before_its_own_end() {
    let mut child = User::new().spawn("decode --json --layout discord");
    let mut input = child.stdin.take().unwrap();
    let mut said = String::new();
    write!(input, "{DISCORD_ID}\r\n").unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut said).unwrap();
    input.write_all(&[b'1'; 5000]).unwrap();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut said).unwrap();
    let id = format!("\"id\":\"{DISCORD_ID}\"");
    assert!(said.contains(&id) && said.contains("line 2: it is longer"), "{said}");
    drop(input);
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn a_spreadsheets_guards_are_taken_off() {
    let user = User::new();
    let clean = user.run(&format!("decode --layout discord {DISCORD_ID}")).ok();
    for guarded in
        [r#"="ID""#, r#""=""ID""""#, "'ID", "'ID'\u{200b}", r#""'ID""#, " =\"ID\",,\r\n=\"\"\n"]
    {
        let line = guarded.replace("ID", DISCORD_ID);
        assert_eq!(user.run_on("decode --layout discord", &line).ok(), clean, "{line}");
    }
    // The end of the ID may have been cut off with the quote.
    user.run_on("decode", "=\"1759288472991").assert_refused("not a decimal digit");
}

#[test]
fn hex_may_be_unpadded_or_start_with_0x() {
    let decode = |words: &str| User::new().run(&format!("decode --layout discord {words}"));
    let clean = decode(DISCORD_ID).ok();
    for words in [
        "--format hex 271065ac1020007",
        "--format hex 0x0271065ac1020007",
        "--format hex '0X271065AC1020007",
        "0x271065ac1020007",
    ] {
        assert_eq!(decode(words).ok(), clean, "{words}");
    }
    decode("--format hex 0x").assert_refused("empty");
    decode("0x27g").assert_refused("'g'");
    decode(&format!("--format hex {DISCORD_ID}")).assert_refused("16 characters, not 18");
    // In base62, 0 and x are digits.
    let base62: Id = Id::from_base62("0x000000abc").unwrap();
    assert_eq!(decode("--format base62 0x000000abc").table_ids(), [base62.to_string()]);
}

#[test]
fn a_row_or_a_link_gets_the_flag_that_reads_it() {
    let id = TWEETS[0];
    for (line, advice) in [
        (format!("{id},0"), "--column or --find"),
        (format!("{id},0.25"), "--column or --find"),
        (format!("tea;{id}"), "--column or --find"),
        (format!("{id}\t3"), "--column or --find"),
        (format!("https://example.com/status/{id}"), "use --find"),
        (format!("<@{id}>"), "use --find"),
    ] {
        let ran = User::new().command("decode").arg(&line).ran();
        ran.assert_refused(advice);
        assert!(!ran.err.contains("floating"), "{}", ran.err);
    }
    for float in ["1,59357E+18", "1.59357E+18", &format!("{id}.0")] {
        User::new().run_on("decode", float).assert_refused("floating-point");
    }
}

#[test]
fn errors_after_the_twentieth_are_counted() {
    for (errors, last) in [(20, "line 20: "), (21, "1 more error is"), (500, "480 more errors")] {
        let ran = User::new().run_on("decode --layout discord", "x\n".repeat(errors) + DISCORD_ID);
        assert_eq!((ran.status, ran.table_ids()), (Some(1), vec![DISCORD_ID]));
        assert_eq!(ran.err.lines().count(), errors.min(21));
        assert!(ran.err.lines().last().unwrap().contains(last), "{}", ran.err);
    }
}

#[test]
fn csv_keeps_the_id_as_text_and_reads_back() {
    let user = User::new();
    let csv = user.run(&format!("decode --layout discord --csv {DISCORD_ID}")).ok();
    let expected = r#"id,unix_ms,time,node,worker,process,sequence
"=""175928847299117063""",1462015105796,2016-04-30T11:18:25.796Z,32,1,0,7
"#;
    assert_eq!(csv, expected);
    assert_eq!(user.run_on("decode --layout discord --column id --csv", csv).ok(), expected);
}

#[test]
fn an_id_may_have_a_prefix_or_thousands_separators() {
    let decode = |text: &str| User::new().run_on("decode --layout discord", text);
    let clean = decode(DISCORD_ID).ok();
    let digits = DISCORD_ID.parse::<Id>().unwrap().to_base32();
    assert_eq!(decode(&format!("NULL\nline_item2_{digits}\n\\N\n")).ok(), clean);
    for separator in [",", ".", " ", "\u{202f}", "'"] {
        assert_eq!(decode(&"175,928,847,299,117,063".replace(',', separator)).ok(), clean);
    }
    for text in ["order_1714979289123", "175,928", "175,928,847,299,117,06", "175,928.847,299,117"]
    {
        decode(text).assert_refused("line 1");
    }
}
