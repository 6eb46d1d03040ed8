//! The text and byte forms of an ID.

use std::collections::HashSet;

use proptest::prelude::*;
use snowmint::{Id, IdError, IdText};

struct Form {
    write: fn(Id) -> IdText,
    read: fn(&str) -> Result<Id, IdError>,
    alphabet: &'static str,
    width: usize,
}

const BASE32: Form = Form {
    write: Id::to_base32,
    read: Id::from_base32,
    alphabet: "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
    width: 13,
};
const BASE62: Form = Form {
    write: Id::to_base62,
    read: Id::from_base62,
    alphabet: "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
    width: 11,
};
const HEX: Form =
    Form { write: Id::to_hex, read: Id::from_hex, alphabet: "0123456789abcdef", width: 16 };
const FORMS: [Form; 3] = [BASE32, BASE62, HEX];

impl Form {
    /// Positional notation by its definition, in numbers too wide to overflow.
    fn value(&self, text: &str) -> u128 {
        let places = text.chars().rev().zip(0..);
        let radix = self.alphabet.len() as u128;
        places.map(|(c, place)| self.alphabet.find(c).unwrap() as u128 * radix.pow(place)).sum()
    }
}

fn id(number: u64) -> Id {
    Id::try_from(number).unwrap()
}

/// Small numbers are as likely as large ones.
fn any_id() -> impl Strategy<Value = Id> {
    (any::<u64>(), 1..64).prop_map(|(bits, shift)| id(bits >> shift))
}

fn message(result: Result<Id, IdError>) -> String {
    result.unwrap_err().to_string()
}

proptest! {
    #[test]
    fn every_form_writes_the_number_and_reads_it_back(id in any_id()) {
        for form in FORMS {
            let text = (form.write)(id);
            prop_assert_eq!((text.len(), form.value(&text)), (form.width, id.get().into()));
            prop_assert_eq!((form.read)(&text), Ok(id));
        }
        prop_assert_eq!(id.to_string().parse(), Ok(id));
        prop_assert_eq!(Id::from_be_bytes(id.to_be_bytes()), Ok(id));
    }

    #[test]
    fn forms_sort_as_the_numbers_do(a in any_id(), b in any_id()) {
        let order = a.get().cmp(&b.get());
        for Form { write, .. } in FORMS {
            prop_assert_eq!(write(a).as_bytes().cmp(write(b).as_bytes()), order);
            prop_assert_eq!(write(a).cmp(&write(b)), order);
        }
        prop_assert_eq!(a.to_be_bytes().cmp(&b.to_be_bytes()), order);
    }

    #[test]
    fn any_digits_are_their_value_or_too_large(picks in any::<[u8; 16]>()) {
        for form in FORMS {
            let digit = |&pick| form.alphabet.chars().cycle().nth(usize::from(pick)).unwrap();
            let text: String = picks[..form.width].iter().map(digit).collect();
            let expected = i64::try_from(form.value(&text)).or(Err(IdError::TooLarge));
            prop_assert_eq!((form.read)(&text).map(i64::from), expected);
        }
    }

    #[test]
    fn an_error_points_at_the_character_that_it_names(text in "[ \"\u{feff}0-9a-zé雪.-]{0,20}|.{0,90}") {
        for read in [str::parse, Id::from_base32, Id::from_base62, Id::from_hex] {
            if let Err(IdError::Character { found, position, .. }) = read(&text) {
                prop_assert_eq!(text.chars().nth(usize::from(position) - 1), Some(found));
            }
        }
    }

    #[test]
    fn base32_is_what_ferroid_writes(id in any_id()) {
        use ferroid::{base32::Base32SnowExt, id::SnowflakeTwitterId};
        let (ours, theirs) = (id.to_base32(), SnowflakeTwitterId::from_raw(id.get()).encode());
        prop_assert_eq!(ours, theirs.as_str());
    }
}

#[test]
fn order_holds_where_decimal_gains_a_digit() {
    let (below, at) = (id(10_u64.pow(18) - 1), id(10_u64.pow(18)));
    for Form { write, .. } in FORMS {
        assert!(*write(below) < *write(at));
    }
}

#[test]
fn the_greatest_id_is_the_last_that_each_form_reads() {
    let edges: [(fn(&str) -> _, _, _); 4] = [
        (str::parse, "9223372036854775807", "9223372036854775808"),
        (Id::from_base32, "7ZZZZZZZZZZZZ", "8000000000000"),
        (Id::from_base62, "AzL8n0Y58m7", "AzL8n0Y58m8"),
        (Id::from_hex, "7fffffffffffffff", "8000000000000000"),
    ];
    for (read, greatest, next) in edges {
        assert_eq!((read(greatest), read(next)), (Ok(Id::MAX), Err(IdError::TooLarge)));
    }
    // 2^64, which must not wrap to 0.
    assert_eq!("18446744073709551616".parse::<Id>(), Err(IdError::TooLarge));
    assert_eq!(Id::from_base32("G000000000000"), Err(IdError::TooLarge));
    assert_eq!(Id::from_base62("LygHa16AHYG"), Err(IdError::TooLarge));
    assert_eq!(Id::from_be_bytes([0x80, 0, 0, 0, 0, 0, 0, 0]), Err(IdError::TooLarge));
}

#[test]
fn each_form_takes_its_alphabet_and_no_other_byte_in_any_place() {
    let aliases = ["abcdefghjkmnpqrstvwxyzOoIiLl", "", "ABCDEF"];
    for (form, aliases) in FORMS.iter().zip(aliases) {
        for (place, c) in (0..form.width).flat_map(|place| ('!'..='~').map(move |c| (place, c))) {
            let text: String = (0..form.width).map(|i| if i == place { c } else { '0' }).collect();
            let refused = matches!((form.read)(&text), Err(IdError::Character { .. }));
            assert_eq!(refused, !form.alphabet.contains(c) && !aliases.contains(c), "{text}");
        }
        assert!((form.read)(&"~".repeat(form.width)).is_err());
    }
}

#[test]
fn base32_and_hex_read_either_case_and_base32_its_lookalikes() {
    assert_eq!(Id::from_base32("0awe5hzp3SKTK"), Id::from_base32("0AWE5HZP3sktk"));
    assert_eq!(Id::from_base32("OoOoOoOoOIiLl"), Ok(id(32 * 32 * 32 + 32 * 32 + 32 + 1)));
    assert_eq!(Id::from_hex("0000000000ABCdef"), Ok(id(0xab_cdef)));
}

#[test]
fn pasted_text_is_read() {
    for wrapping in [" # ", "#\r\n", "\u{feff}#", "\"#\"", "\t' # '\n", "“#”", "\u{a0}#\u{200b}"]
    {
        assert_eq!(wrapping.replace('#', "123").parse(), Ok(id(123)), "{wrapping:?}");
        for Form { write, read, .. } in FORMS {
            assert_eq!(read(&wrapping.replace('#', &write(id(123)))), Ok(id(123)), "{wrapping:?}");
        }
    }
}

#[test]
fn bad_decimals_name_their_cause() {
    for (text, cause) in [
        ("", IdError::Empty),
        (" \"\"\r\n", IdError::Empty),
        ("-1", IdError::Negative),
        ("-99999999999999999999999", IdError::Negative),
        ("99999999999999999999999", IdError::TooLarge),
        ("1.59357E+18", IdError::Float),
        ("\"1,59357E+18\"", IdError::Float),
        ("1e18", IdError::Float),
        ("1593570000000000000.0", IdError::Float),
        (&"0".repeat(1 << 20), IdError::TooLong),
    ] {
        assert_eq!(text.parse::<Id>(), Err(cause), "{text:.30}");
    }
    for (text, expected) in [
        ("order_id", "'o' at position 1 is not a decimal digit"),
        ("+5", "'+' at position 1 is not a decimal digit"),
        ("-", "'-' at position 1 is not a decimal digit"),
        ("1,234,567", "',' at position 2 is not a decimal digit"),
        ("\u{feff}“12 34”", "' ' at position 5 is not a decimal digit"),
        ("12\u{1b}", "'\\u{1b}' at position 3 is not a decimal digit"),
    ] {
        assert_eq!(message(text.parse()), expected);
    }
}

#[test]
fn bad_fixed_width_text_names_its_cause() {
    assert_eq!(message(Id::from_base32("0AWE5")), "an ID in this form has 13 characters, not 5");
    assert_eq!(message(Id::from_base32("0AWU5")), "'U' at position 4 is not a base32 digit");
    assert_eq!(message(Id::from_base62("000000000é")), "'é' at position 10 is not a base62 digit");
    assert_eq!(message(Id::from_hex("0x1f")), "'x' at position 2 is not a hex digit");
    for Form { read, .. } in FORMS {
        assert_eq!(
            (read(""), read(&"0".repeat(257))),
            (Err(IdError::Empty), Err(IdError::TooLong))
        );
    }
}

#[test]
fn a_text_acts_as_a_string() {
    let text = id(33).to_base32();
    assert_eq!(format!("{text:>15}|{text:?}"), "  0000000000011|\"0000000000011\"");
    assert!(HashSet::from([text]).contains("0000000000011"));
    assert_eq!(text.as_ref(), "0000000000011");
    assert!(text == "0000000000011" && text != "0000000000012");
    assert!(text < id(34).to_base32());
}
