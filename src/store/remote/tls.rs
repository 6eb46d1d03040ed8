//! Whether a URL asks for TLS, and whom it trusts. The server is always verified.

use std::{fmt, format, string::String, sync::Arc, vec::Vec};

use rustls::{
    ClientConfig, RootCertStore,
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use super::{Failure, Url, bad_url};
use crate::store::{StoreError, StoreErrorKind};

/// The names of PEM files. They are read for each connection, so they can be replaced.
#[derive(Clone)]
pub(in crate::store) struct Tls {
    /// `None` for the system's authorities.
    authorities: Option<String>,
    /// The client's certificate and key.
    identity: Option<(String, String)>,
}

impl Tls {
    /// Removes the parameters about TLS. `None` for plain text. `implied` is whether the rest of
    /// the URL asks for TLS.
    pub(in crate::store) fn take_from(
        url: &mut Url<'_>,
        implied: bool,
    ) -> Result<Option<Self>, StoreError> {
        let mut wishes = Vec::from_iter(implied.then_some(true));
        for name in ["sslmode", "ssl", "tls"] {
            match url.take(name).map(|value| value.to_ascii_lowercase()).as_deref() {
                None => {}
                Some("disable" | "allow" | "false") => wishes.push(false),
                Some("verify-full" | "verify-ca" | "require" | "prefer" | "true") => {
                    wishes.push(true);
                }
                Some(_) => {
                    return Err(bad_url(format!(
                        "the value of {name} is unknown; give sslmode=verify-full or sslmode=disable"
                    )));
                }
            }
        }
        if wishes.contains(&true) && wishes.contains(&false) {
            return Err(bad_url("it asks both for TLS and for plain text; choose one"));
        }
        let authorities = url.take("sslrootcert");
        let identity = match (url.take("sslcert"), url.take("sslkey")) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err(bad_url("it has only one of sslcert and sslkey; give both")),
        };
        let wanted = wishes.pop().unwrap_or(authorities.is_some() || identity.is_some());
        let authorities = authorities.filter(|file| file != "system");
        Ok(wanted.then_some(Self { authorities, identity }))
    }

    /// It names its provider, so the process's default is neither needed nor set.
    pub(in crate::store) fn config(&self) -> Result<ClientConfig, Failure> {
        #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
        let provider = Arc::new(ring::default_provider());
        let builder = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .map_err(|error| Failure::of_transport(&error))?
            .with_root_certificates(self.roots()?);
        let Some((certificate, key_file)) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        let chain = certificates(certificate)?;
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|why| unusable(key_file, why))?;
        builder.with_client_auth_cert(chain, key).map_err(|why| unusable(key_file, why))
    }

    fn roots(&self) -> Result<RootCertStore, Failure> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match &self.authorities {
            Some(file) => certificates(file)?,
            None => rustls_native_certs::load_native_certs().certs,
        });
        if roots.is_empty() {
            let cause = "no certificate authority was found; install ca-certificates, or name a PEM file of them with sslrootcert=FILE";
            return Err(Failure::new(StoreErrorKind::Config, cause));
        }
        Ok(roots)
    }
}

fn certificates(file: &str) -> Result<Vec<CertificateDer<'static>>, Failure> {
    let found =
        CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    match found.map_err(|why| unusable(file, why))? {
        found if found.is_empty() => Err(unusable(file, "it holds no certificate in PEM form")),
        found => Ok(found),
    }
}

fn unusable(file: &str, why: impl fmt::Display) -> Failure {
    Failure::new(StoreErrorKind::Config, format!("cannot use {file:?} for TLS: {why}"))
}
