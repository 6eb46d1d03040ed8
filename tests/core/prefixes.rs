//! Typed IDs with a prefix. Their serde and schemars parts are tested with those features.

use proptest::prelude::*;
use snowmint::{IdError, Layout};

snowmint::typed_id! {
    struct OrderId: Layout::CLASSIC, prefix = "ord";
    struct UserId: Layout::CLASSIC, prefix = "usr";
    struct OrderLineId: Layout::CLASSIC, prefix = "ord_line_archive";
    struct BrowserId: Layout::JS_SAFE, prefix = "b";
}

const NUMBER: u64 = 392311864492347219;
const TEXT: &str = "ord_0AWE5HZP3SKTK";

fn refusal(text: &str) -> IdError {
    text.parse::<OrderId>().unwrap_err()
}

#[test]
fn the_text_is_the_prefix_and_base32() {
    let order = OrderId::try_from(NUMBER).unwrap();
    assert_eq!((order.to_string().as_str(), OrderId::PREFIX), (TEXT, "ord"));
    assert_eq!(TEXT.parse(), Ok(order));
    assert_eq!(format!("{order:>19}|{order:<19}|"), format!("  {TEXT}|{TEXT}  |"));
    assert_eq!(format!("{order:?}"), format!("OrderId({NUMBER})"));
    assert_eq!(order.to_base32(), "0AWE5HZP3SKTK");

    let longest = "ord_line_archive_7ZZZZZZZZZZZZ";
    assert_eq!(OrderLineId::MAX.to_string(), longest);
    assert_eq!(longest.parse(), Ok(OrderLineId::MAX));
}

#[test]
fn another_types_prefix_is_an_error_that_names_both() {
    let message = TEXT.parse::<UserId>().unwrap_err().to_string();
    assert_eq!(message, r#"the ID must start with "usr_", but it starts with "ord_""#);
    for found in ["ord_line_archive", "ORD", "or", "ord_", ""] {
        let message = refusal(&format!("{found}_0AWE5HZP3SKTK")).to_string();
        assert_eq!(
            message,
            format!(r#"the ID must start with "ord_", but it starts with "{found}_""#)
        );
    }
}

#[test]
fn a_missing_or_unprintable_prefix_is_an_error_that_names_the_right_one() {
    for start in ["", "ord-", "ord", "örd_", "a\nb_", "seventeen_letters_"] {
        let message = refusal(&format!("{start}0AWE5HZP3SKTK")).to_string();
        assert_eq!(message, r#"the ID must start with "ord_""#, "{start:?}");
    }
    assert!(matches!(refusal(&NUMBER.to_string()), IdError::Prefix { found: None, .. }));
}

#[test]
fn there_is_no_second_spelling() {
    for text in [
        " ord_0AWE5HZP3SKTK",
        "ord_0AWE5HZP3SKTK\r\n",
        "\u{feff}ord_0AWE5HZP3SKTK",
        "\"ord_0AWE5HZP3SKTK\"",
        "ord_'0AWE5HZP3SKTK'",
        "ord_ 0AWE5HZP3SKTK",
        "ord_0awe5hzp3sktk",
        "ord_OAWE5HZP3SKTK",
        "ord_000000000000I",
        "ord_000000000000L",
    ] {
        assert_eq!(refusal(text), IdError::Spelling, "{text:?}");
    }
}

#[test]
fn bad_digits_are_refused_with_their_cause() {
    assert_eq!(refusal(""), IdError::Empty);
    assert_eq!(refusal(&TEXT.repeat(100)), IdError::TooLong);
    assert_eq!(refusal("ord_8000000000000"), IdError::TooLarge);
    assert!(matches!(refusal("ord_"), IdError::Length { found: 0, expected: 13, .. }));
    assert!(matches!(refusal("ord_AWE5HZP3SKTK"), IdError::Length { found: 12, .. }));
    let stray = refusal("ord_0UWE5HZP3SKTK");
    assert!(matches!(stray, IdError::Character { found: 'U', position: 6, .. }), "{stray:?}");
    let wide = "b_0AWE5HZP3SKTK".parse::<BrowserId>();
    assert!(matches!(wide, Err(IdError::TooWide { bits: 53, .. })), "{wide:?}");
}

proptest! {
    #[test]
    fn texts_round_trip_and_sort_as_the_ids_do(a in 0..=i64::MAX, b in 0..=i64::MAX) {
        let [a, b] = [a, b].map(|number| OrderId::try_from(number).unwrap());
        prop_assert_eq!(a.to_string().parse(), Ok(a));
        prop_assert_eq!(a.to_string().cmp(&b.to_string()), a.cmp(&b));
    }

    #[test]
    fn a_changed_text_never_reads_as_the_same_id(place in 0..TEXT.len(), new in "[ -~é]{0,2}") {
        let text = format!("{}{new}{}", &TEXT[..place], &TEXT[place + 1..]);
        prop_assert_eq!(text.parse::<OrderId>().map(OrderId::get) == Ok(NUMBER), text == TEXT);
    }
}
