use std::fs;

use crate::{Ran, Run, TWEETS, User};

/// `A`, `B` and `C` after a `$` stand for the three tweets.
fn filled(text: &str) -> String {
    text.replace("$A", TWEETS[0]).replace("$B", TWEETS[1]).replace("$C", TWEETS[2])
}

fn decode_bytes(column: &str, bytes: &[u8]) -> Ran {
    let user = User::new();
    fs::write(user.home().join("in.csv"), bytes).unwrap();
    user.command("decode --layout twitter in.csv --column").arg(column).ran()
}

fn decode(column: &str, text: &str) -> Ran {
    decode_bytes(column, filled(text).as_bytes())
}

#[track_caller]
fn assert_all_read(ran: Ran, input: &str) {
    let expected = (Some(0), TWEETS.to_vec(), "");
    assert_eq!((ran.status, ran.table_ids(), &*ran.err), expected, "{input:?}");
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let table =
        "Item|Order ID|Total\ntea|$A|\"3,50\"\n\"oat; \"\"milk\"\",\nlarge\"|\"$B\"|1\n|$C|\n";
    for separator in [",", ";", "\t", "|"] {
        for top in
            ["", "\u{feff}", "Orders, March\n\n", "Orders||\n||\n", "Order ID\n", "2024 sales\n"]
        {
            for line_end in ["\n", "\r\n", "\r", "\n\n||\n"] {
                let text = format!("{top}{table}").replace('\n', line_end).replace('|', separator);
                for column in ["order id", "2"] {
                    assert_all_read(decode(column, &text), &text);
                }
            }
        }
    }
    let text = filled(&table.replace('|', "\t"));
    let utf16: Vec<u8> =
        format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_all_read(decode_bytes(" ORDER  ID", &utf16), "UTF-16");
    assert_all_read(decode_bytes("Order ID", &[b"Caf\xe9 ", text.as_bytes()].concat()), "Latin-1");
}

#[test]
fn a_header_is_optional_with_a_number() {
    for (column, text) in [
        ("1", "$A,0.5\n$B,0\n$C,-1"),
        ("1", "$A;0,5\n$B;0,1\n$C;1,5"),
        ("2", "0,5;$A\n0,1;$B\n1,5;$C"),
        ("1", "Tweets\n$A,1\n$B,2\n$C,3"),
        ("1", "Tweets\n\nid\n$A\n$B\n$C"),
        ("id", "Tweets\n\nid\n=\"$A\"\n'$B\n\"=\"\"$C\"\"\""),
        ("id", "id,note\n$A,\0\n$B,\n$C,"),
        ("2", "1\t\\N\n2\t$A\n3\tNULL\n4\t$B\n5\t$C"),
        ("id", "n|id\n1|$A\n2|\n3|$B\n4|$C\n(4 rows)\n"),
        ("id", "id,tags\n$A,a|b|c\n$B,d|e\n$C,f|g"),
        ("id", "n,id\n1,\n2,$A\n3,$B,,\n4,$C"),
    ] {
        assert_all_read(decode(column, text), text);
    }
}

#[test]
fn a_damaged_first_row_is_not_taken_for_a_header() {
    for (text, cause) in [
        ("1.3E+18,x\n$A,y\n", "line 1: \"1.3E+18\": a floating"),
        ("id,\nNaN,0\n$A,1\n", "line 2: \"NaN\""),
        ("id,note\nlost,x\n$A,y\n", "line 2: \"lost\""),
        ("id\nNone\n$A\n", "line 2: \"None\""),
        ("lost\t7\n$A\t8\n", "line 1: \"lost\""),
        ("https://example.com/$B,x\n$A,y\n", "line 1: \"https:"),
    ] {
        let ran = decode("1", text);
        assert_eq!((ran.status, ran.table_ids()), (Some(1), vec![TWEETS[0]]));
        assert!(ran.err.contains(cause), "{}", ran.err);
    }
}

#[test]
fn a_missing_or_ambiguous_column_lists_those_seen() {
    let text = "Sales, 2024\n\nid;Note;ID\n$A;a, b;$B\n$B;c;$C\n";
    let listed = r#"1 "id", 2 "Note", 3 "ID""#;
    for (column, cause) in
        [("order", "no column \"order\""), ("4", "no column 4"), ("id", "several")]
    {
        let ran = decode(column, text);
        ran.assert_refused(cause);
        ran.assert_refused(listed);
    }
    decode("0", text).assert_refused("counted from 1");
}

#[test]
fn a_bad_row_is_reported_by_its_line_and_the_rest_decoded() {
    for line_end in ["\n", "\r\n", "\r"] {
        let text = "note,id\n\n\"two\nlines\",$A\n\nshort\nroom 1,2,$C\n\"x\ny\",z\nlast,$B";
        let ran = decode("id", &text.replace('\n', line_end));
        assert_eq!((ran.status, ran.table_ids()), (Some(1), TWEETS[..2].to_vec()));
        let expected = [
            "line 6: the row ends before column 2",
            "line 7: the row has 3 cells",
            "line 8: \"z\"",
        ];
        assert_eq!(ran.err.lines().count(), expected.len(), "{}", ran.err);
        assert!(expected.iter().all(|cause| ran.err.contains(cause)), "{}", ran.err);
    }
}

#[test]
fn a_file_that_cannot_be_read_is_refused_with_the_cause() {
    decode("id", "id,note\n$A,\"open\n$B,x\n").assert_refused("line 2: a quote is never closed");
    decode("id", &format!("id,note\n$A,{}\n", "x".repeat(16 << 20))).assert_refused("16 MiB");
    decode("id", "id,note\n,a\n,b\n").assert_refused("empty in every row");
    decode("id", "\n,,\n").assert_refused("in.csv");
    decode("id", "").assert_refused("it is empty");
    decode("id", "PK\u{3}\u{4}\0\0").assert_refused("save it as CSV");
    User::new().run("decode --column id gone.csv").assert_refused("cannot read gone.csv");
}

#[test]
fn standard_input_is_read_past_the_rows_that_were_sampled() {
    let text = format!("id,note\n{}", filled("$A,\"two\nlines\"\n").repeat(40_000));
    let ran = User::new().run_on("decode --layout twitter --column id", text);
    assert_eq!((ran.status, ran.table_ids()), (Some(0), vec![TWEETS[0]; 40_000]));
}

#[test]
fn a_stray_quote_does_not_swallow_the_rows_below_it() {
    for text in [
        "id\tnote\n$A\t\"Great day\n$B\tx\n$C\tsaid \"hi\"\n",
        "id,note\n$A,\"cut off\n$B,\"x\"\n$C,\"y\"\n",
        "id,note,more\n$A,\"two\nlines\",\"cut off\n$B,\"x\",y\n",
    ] {
        decode("id", text).assert_refused("line 2: a quote is never closed");
    }
    // Within one line, a stray quote loses no row.
    let text = "id\tnote\n$A\t\"Great\" day\n$B\t5\" disk\n$C\t\"a\n\"\"b\"\"\"\n";
    assert_all_read(decode("id", text), text);
}

#[test]
fn a_repeated_header_hides_no_row_above_it() {
    let ran = decode("id", "id,note\n1.3E+18,x\nid,note\n$A,y\n");
    assert_eq!((ran.status, ran.table_ids()), (Some(1), vec![TWEETS[0]]));
    assert!(ran.err.contains("line 2: \"1.3E+18\""), "{}", ran.err);
}
