//! Each text form reads as a naive reader says, round-trips, and sorts as the numbers do.

#![no_main]

use libfuzzer_sys::fuzz_target;
use snowmint::{Id, IdError};
use snowmint_fuzz::saved;

struct Form {
    alphabet: &'static str,
    /// `None` for decimal, which has no fixed width and so does not sort.
    width: Option<usize>,
    write: fn(Id) -> String,
    read: fn(&str) -> Result<Id, IdError>,
}

const FORMS: [Form; 4] = [
    Form { alphabet: "0123456789", width: None, write: |id| id.to_string(), read: str::parse },
    Form {
        alphabet: "0123456789ABCDEFGHJKMNPQRSTVWXYZ",
        width: Some(13),
        write: |id| id.to_base32().to_string(),
        read: Id::from_base32,
    },
    Form {
        alphabet: "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
        width: Some(11),
        write: |id| id.to_base62().to_string(),
        read: Id::from_base62,
    },
    Form {
        alphabet: "0123456789abcdef",
        width: Some(16),
        write: |id| id.to_hex().to_string(),
        read: Id::from_hex,
    },
];

impl Form {
    /// Reads digits and nothing else.
    fn naive(&self, text: &str) -> Option<Id> {
        if text.is_empty() || self.width.is_some_and(|width| width != text.len()) {
            return None;
        }
        let number = text.chars().try_fold(0_i64, |number, character| {
            let digit = self.alphabet.find(self.usual(character))?;
            number.checked_mul(self.alphabet.len() as i64)?.checked_add(digit as i64)
        });
        number?.try_into().ok()
    }

    fn usual(&self, character: char) -> char {
        match (self.alphabet.len(), character.to_ascii_uppercase()) {
            (32, 'O') => '0',
            (32, 'I' | 'L') => '1',
            (32, upper) => upper,
            (16, upper) => upper.to_ascii_lowercase(),
            _ => character,
        }
    }

    fn check_text(&self, text: &str) {
        let read = (self.read)(text).map_err(|error| error.to_string());
        if text.len() < 100 && text.chars().all(|character| character.is_ascii_alphanumeric()) {
            assert_eq!(read.clone().ok(), self.naive(text));
            assert_eq!(read.ok(), (self.read)(&saved(text)).ok());
        } else if let Ok(id) = read {
            let digits = text.trim_matches(|character: char| !character.is_ascii_alphanumeric());
            assert_eq!(Some(id), self.naive(digits));
            assert!(!text.contains('-'), "a sign was dropped");
        }
    }

    fn check_pair(&self, ids: [Id; 2]) {
        let texts = ids.map(self.write);
        for (id, text) in ids.into_iter().zip(&texts) {
            assert_eq!((self.naive(text), (self.read)(text)), (Some(id), Ok(id)));
        }
        assert!(self.width.is_none() || texts[0].cmp(&texts[1]) == ids[0].cmp(&ids[1]));
    }
}

fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let id = |bytes: &[u8; 8]| Id::try_from(u64::from_be_bytes(*bytes) >> 1).unwrap();
    for form in &FORMS {
        form.check_text(&text);
        if let (Some(first), Some(last)) = (bytes.first_chunk(), bytes.last_chunk()) {
            form.check_pair([id(first), id(last)]);
        }
    }
});
