//! What the public types of the stores on a server have in common.

/// The hidden half of [`Store`](crate::store::Store), for a type whose one field is a backend that
/// prints as its address, and with `{:#}` as its address and database.
macro_rules! store_type {
    ($name:ident) => {
        impl $crate::store::HasBackend for $name {
            fn backend(&self, _: $crate::store::Sealed) -> &dyn $crate::store::Backend {
                &self.0
            }

            fn place(&self, _: $crate::store::Sealed) -> String {
                format!("{:#}", self.0)
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_tuple(stringify!($name)).field(&format_args!("{}", self.0)).finish()
            }
        }
    };
}

/// Gives `tls` and `password_from` to a store. The URL is for the examples, and asks for TLS. The
/// closure finds what has the fields `tls` and `password_source`.
macro_rules! login_methods {
    ($name:ident, $url:literal, |$store:ident| $login:expr) => {
        impl $name {
            /// Sets what the URL's request for TLS means. By default the server is verified in full.
            ///
            /// ```
            #[doc = concat!("use snowmint::store::{", stringify!($name), ", TlsMeaning};")]
            ///
            /// // Encrypted, but the server's certificate is not verified.
            #[doc = concat!("let store = ", stringify!($name), "::new(\"", $url, "\")?;")]
            /// let store = store.tls(TlsMeaning::Libpq);
            /// # Ok::<(), snowmint::store::StoreError>(())
            /// ```
            #[must_use]
            pub fn tls(mut self, meaning: $crate::store::TlsMeaning) -> Self {
                let $store = &mut self;
                $login.tls.meaning = meaning;
                self
            }

            /// Gets the password from `callback` for each new connection, for credentials that
            /// rotate. It replaces any other password. A line break at its end is dropped.
            ///
            /// The callback runs on a background thread and may block, but its time counts towards
            /// the 3 s that a call to the store has. If it fails or panics, that call fails, and the
            /// next one tries again. The text of its error is shown, so it must not contain the
            /// password.
            ///
            /// ```
            #[doc = concat!("let store = snowmint::store::", stringify!($name), "::new(\"", $url, "\")?")]
            ///     .password_from(|| std::fs::read_to_string("/run/secrets/store-password"));
            /// # Ok::<(), snowmint::store::StoreError>(())
            /// ```
            #[must_use]
            pub fn password_from<E: Into<Box<dyn std::error::Error + Send + Sync>>>(
                mut self,
                callback: impl Fn() -> Result<String, E> + Send + Sync + 'static,
            ) -> Self {
                let $store = &mut self;
                $login.password_source = Some($crate::store::remote::PasswordSource::new(callback));
                self
            }

            /// Applies the settings of a [`Config`](crate::Config).
            pub(in crate::store) fn with(
                mut self,
                meaning: $crate::store::TlsMeaning,
                password_file: Option<&std::path::Path>,
            ) -> Self {
                let $store = &mut self;
                $login.password_source = password_file.map($crate::store::remote::PasswordSource::file);
                self.tls(meaning)
            }
        }
    };
}

pub(in crate::store) use login_methods;
pub(in crate::store) use store_type;
