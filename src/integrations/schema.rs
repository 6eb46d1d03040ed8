//! What a schema says about each form of an ID. schemars and utoipa both take it from here.

use alloc::{format, string::String};

use crate::id::Prefix;

/// The 13 digits of a prefixed or masked ID. The first holds only three bits.
const STRICT_DIGITS: &str = "[0-7][0-9A-HJKMNP-TV-Z]{12}";

/// How an ID is written.
#[derive(Debug)]
pub struct Form {
    /// What the schema tells its reader.
    pub(super) description: &'static str,
    /// The regular expression of a string, or `None` for an integer from 0 to `i64::MAX`.
    pub(super) pattern: Option<String>,
}

impl Form {
    /// How `Id`, or a typed ID with this prefix, is written by default.
    pub fn default_for(prefix: Option<Prefix>) -> Self {
        prefix.map_or_else(Self::decimal, |_| Self::strict(prefix))
    }

    /// An ID can also be read from an integer. The schema leaves that out, because a client
    /// generated from it would round the number.
    pub(super) fn decimal() -> Self {
        Self {
            description: "A 64-bit ID in decimal. Keep it a string: a JavaScript number would round it.",
            pattern: Some("^[0-9]{1,19}$".into()),
        }
    }

    pub(super) fn number() -> Self {
        Self { description: "A 64-bit ID.", pattern: None }
    }

    pub(super) fn base32() -> Self {
        Self {
            description: "A 64-bit ID in Crockford's base32.",
            pattern: Some("^[0-7][0-9A-TV-Za-tv-z]{12}$".into()),
        }
    }

    /// A prefixed or masked ID.
    pub(super) fn strict(prefix: Option<Prefix>) -> Self {
        let start = prefix.map(|prefix| format!("{}_", prefix.as_str())).unwrap_or_default();
        Self {
            description: "An ID. Send it back exactly as you received it.",
            pattern: Some(format!("^{start}{STRICT_DIGITS}$")),
        }
    }
}

/// The name of a masked ID's schema. Each prefix has its own, because each has its own pattern.
#[cfg(feature = "mask")]
pub(super) fn masked_name(prefix: Option<Prefix>) -> String {
    prefix.map_or_else(|| "Masked".into(), |prefix| format!("Masked_{}", prefix.as_str()))
}
