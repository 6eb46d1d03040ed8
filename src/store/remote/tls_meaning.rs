//! The setting that says how strictly a store reads the `sslmode` of its URL.

use std::{fmt, str::FromStr};

use crate::store::StoreError;

/// What `sslmode=prefer`, `require` and `verify-ca` in a store's URL mean.
///
/// `sslmode=verify-full` and `sslmode=disable` mean the same under every setting. The text forms
/// are `verify-full` and `libpq`.
///
/// ```
/// use snowmint::store::TlsMeaning;
///
/// assert_eq!("libpq".parse(), Ok(TlsMeaning::Libpq));
/// assert_eq!(TlsMeaning::default().to_string(), "verify-full");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TlsMeaning {
    /// A URL that asks for TLS in any way gets TLS or an error, and the server's certificate and
    /// name are verified.
    #[default]
    VerifyFull,
    /// The modes mean what they do to `psql`. `require` encrypts, and checks the certificate's
    /// authority only if `sslrootcert` names one. `prefer` also accepts plain text. `verify-ca`
    /// checks the authority but not the name. `rediss://` counts as `require`.
    ///
    /// Someone who can intercept a connection that is not verified can pose as the store.
    Libpq,
}

impl fmt::Display for TlsMeaning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::VerifyFull => "verify-full",
            Self::Libpq => "libpq",
        })
    }
}

impl FromStr for TlsMeaning {
    type Err = StoreError;

    /// Ignores case, and space or quotes around the text.
    fn from_str(text: &str) -> Result<Self, StoreError> {
        let text = crate::id::unwrapped(text);
        match text.to_ascii_lowercase().replace('_', "-").as_str() {
            "verify-full" => Ok(Self::VerifyFull),
            "libpq" => Ok(Self::Libpq),
            _ => Err(StoreError::config(format!(
                "the TLS setting {text:?} is unknown; give verify-full or libpq"
            ))),
        }
    }
}
