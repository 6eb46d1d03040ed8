//! Masked IDs.

#![cfg(feature = "mask")]

use proptest::prelude::*;
use snowmint::{Id, IdError, Layout, Mask, Masked};

snowmint::typed_id! {
    struct OrderId: Layout::CLASSIC, prefix = "ord";
    struct UserId: Layout::CLASSIC, prefix = "usr";
    struct LongId: Layout::CLASSIC, prefix = "sixteen_letters2";
    struct PlainId: Layout::CLASSIC;
    struct BrowserId: Layout::JS_SAFE;
}

const COUNTING: &[u8; 32] = b"\x00\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\
                              \x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f";
const ONES: &[u8; 32] = &[0xff; 32];

/// A key, an ID, and its masked digits with no prefix, with `ord` and with `sixteen_letters2`.
///
/// Users have published such texts, so these must never change. They were computed by Bouncy
/// Castle 1.72's `FPEFF1Engine`, from the format that the documentation of `Mask` gives.
const VECTORS: [(&[u8; 32], u64, [&str; 3]); 10] = [
    (COUNTING, 0, ["7FXW8Y9HGYQG1", "6XERB366F16MD", "0425AV5P4THRX"]),
    (COUNTING, 1, ["4FP1FX4T91XPE", "1J7FA2N6GQ8G2", "7XVQRZ7RCJ710"]),
    (COUNTING, 4294967296, ["246H0FJ87E3Y9", "3Z0TS09QGBQHZ", "0GJ7743FN2QF4"]),
    (COUNTING, 392311864492347219, ["35BBF9CAD46TF", "1Q8XHSHY03682", "3ZKE0TX75R0WF"]),
    (COUNTING, 9223372036854775807, ["3NSYSEXTCQG9Z", "0WV7M5T776C3A", "3BSAYZX7AXGBB"]),
    (ONES, 0, ["3ERKNCA603A5Z", "3A5FRD3ZB25K6", "2C6ZCD119QNX1"]),
    (ONES, 1, ["6EM0SG8G29B0S", "6H7NXY2PFJPWG", "7S0Z27K9B5TBQ"]),
    (ONES, 4294967296, ["0BE2B8FTPXVT1", "6DTVVSQM4BJQJ", "4XW2PEMPSDYHC"]),
    (ONES, 392311864492347219, ["6DCDBHBDYTBM6", "2D1CFFPJGTK1M", "0T15SMHJ4NN39"]),
    (ONES, 9223372036854775807, ["4WS3YVJWR1R4W", "67958PRNWX4EF", "4JTGX56VYD2P6"]),
];

#[test]
fn the_format_is_that_of_an_independent_ff1() {
    for (key, number, [bare, order, long]) in VECTORS {
        let (mask, id) = (Mask::new(key), Id::try_from(number).unwrap());
        assert_eq!(mask.hide(id).to_string(), bare);
        assert_eq!(mask.reveal(bare.parse().unwrap()), id);
        assert_typed::<PlainId>(&mask, id, bare);
        assert_typed::<OrderId>(&mask, id, &format!("ord_{order}"));
        assert_typed::<LongId>(&mask, id, &format!("sixteen_letters2_{long}"));
    }
}

#[track_caller]
fn assert_typed<T: snowmint::TypedId>(mask: &Mask, id: Id, text: &str) {
    assert_eq!(mask.hide_typed(T::try_from(id).unwrap()).to_string(), text);
    assert_eq!(mask.reveal_typed::<T>(text.parse().unwrap()).map(T::into), Ok(id));
}

proptest! {
    #[test]
    fn every_id_comes_back_under_every_key(key: [u8; 32], number in 0..=i64::MAX) {
        let (mask, id) = (Mask::new(&key), Id::try_from(number).unwrap());
        prop_assert_eq!(mask.reveal(mask.hide(id).to_string().parse().unwrap()), id);
    }
}

#[test]
fn a_masked_id_is_parsed_strictly() {
    for text in ["35bbf9cad46tf", " 35BBF9CAD46TF", "\"35BBF9CAD46TF\""] {
        assert_eq!(text.parse::<Masked>(), Err(IdError::Spelling), "{text:?}");
    }
    assert_eq!("85BBF9CAD46TF".parse::<Masked>(), Err(IdError::TooLarge));

    let text = "ord_1Q8XHSHY03682";
    let as_user = text.parse::<Masked<UserId>>().unwrap_err().to_string();
    assert_eq!(as_user, r#"the ID must start with "usr_", but it starts with "ord_""#);
    let as_untyped = text.parse::<Masked>().unwrap_err().to_string();
    assert_eq!(as_untyped, r#"the ID must have no prefix, but it starts with "ord_""#);
}

#[test]
fn a_text_that_reveals_to_no_id_of_the_layout_is_an_error() {
    let mask = Mask::new(COUNTING);
    assert_eq!(mask.reveal_typed(mask.hide_typed(BrowserId::MAX)), Ok(BrowserId::MAX));
    let too_wide = mask.hide(Id::try_from(1_u64 << 53).unwrap()).to_string();
    let revealed = mask.reveal_typed::<BrowserId>(too_wide.parse().unwrap());
    assert!(matches!(revealed, Err(IdError::TooWide { bits: 53, .. })), "{revealed:?}");
}

#[test]
fn debug_shows_neither_the_key_nor_the_id() {
    let mask = Mask::new(COUNTING);
    let masked = mask.hide_typed(OrderId::try_from(1_u64).unwrap());
    assert_eq!(format!("{mask:?} {masked:?}"), "Mask { .. } Masked(ord_1J7FA2N6GQ8G2)");
}

#[cfg(feature = "serde")]
#[test]
fn serde_holds_the_text_in_every_format() {
    let text = "ord_1Q8XHSHY03682";
    let masked: Masked<OrderId> = text.parse().unwrap();
    assert_eq!(serde_json::to_value(masked).unwrap(), text);
    assert_eq!(serde_json::from_value::<Masked<OrderId>>(text.into()).unwrap(), masked);
    assert!(serde_json::from_value::<Masked<UserId>>(text.into()).is_err());
    assert!(serde_json::from_str::<Masked>("7").is_err());

    let bytes = postcard::to_allocvec(text).unwrap();
    assert_eq!(postcard::to_allocvec(&masked).unwrap(), bytes);
    assert_eq!(postcard::from_bytes(&bytes), Ok(masked));
}
