//! Whether a connection uses TLS, and whom it trusts.

use std::{error::Error, fmt, io, iter, path::Path, sync::Arc};

use rustls::{
    AlertDescription as Alert, ClientConfig, ConfigBuilder,
    client::WantsClientCert,
    crypto::ring,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use super::{
    Failure, Url, bad_url,
    verifier::{Trust, Verifier},
};
use crate::store::{StoreErrorKind, StoreResult, TlsMeaning};

/// The way out for a server whose certificate cannot be verified.
pub(super) const WITHOUT_VERIFYING: &str = "to encrypt without verifying, as psql does, give sslmode=require with no sslrootcert, and call .tls(TlsMeaning::Libpq) on the store or set SNOWMINT_TLS=libpq for the command";

/// The `sslrootcert` that stands for the system's authorities.
const SYSTEM: &str = "system";

/// An `sslmode`, with libpq's meaning. The weakest comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::store) enum TlsMode {
    Disable,
    /// Plain text, or TLS if the server refuses that.
    Allow,
    /// TLS, or plain text if that fails.
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

impl TlsMode {
    pub(in crate::store) fn named(name: &str) -> Option<Self> {
        Some(match name.to_ascii_lowercase().as_str() {
            "disable" | "false" => Self::Disable,
            "allow" => Self::Allow,
            "prefer" => Self::Prefer,
            "require" | "true" => Self::Require,
            "verify-ca" => Self::VerifyCa,
            "verify-full" => Self::VerifyFull,
            _ => return None,
        })
    }
}

/// What a URL and its surroundings say about TLS. The PEM files are read for each connection, so
/// they can be replaced.
#[derive(Clone)]
pub(in crate::store) struct Tls {
    pub(in crate::store) meaning: TlsMeaning,
    /// The mode of a URL that states none. It has libpq's meaning under every setting.
    pub(in crate::store) default_mode: TlsMode,
    /// The `sslrootcert` of a URL that has none.
    pub(in crate::store) default_authorities: Option<String>,
    stated: Option<TlsMode>,
    /// Whether the rest of the URL, such as its scheme, cannot do without TLS.
    implied: bool,
    authorities: Option<String>,
    /// The client's certificate and key.
    identity: Option<(String, String)>,
}

impl Tls {
    /// Removes the parameters about TLS, in libpq's and in sqlx's spelling. `implied` is whether
    /// the rest of the URL asks for TLS.
    pub(in crate::store) fn take_from(url: &mut Url<'_>, implied: bool) -> StoreResult<Self> {
        let mut modes = Vec::new();
        for names in [&["sslmode", "ssl-mode"][..], &["ssl"], &["tls"]] {
            let Some(value) = url.take_any(names) else { continue };
            modes.push(TlsMode::named(&value).ok_or_else(|| {
                bad_url(format!(
                    "the value of {} is unknown; give sslmode=verify-full or sslmode=disable; {WITHOUT_VERIFYING}",
                    names[0]
                ))
            })?);
        }
        let stated = modes.iter().copied().max();
        let wants_tls = implied || stated >= Some(TlsMode::Prefer);
        if wants_tls && modes.iter().any(|mode| *mode < TlsMode::Prefer) {
            return Err(bad_url("it asks both for TLS and for plain text; choose one"));
        }
        let mut file = |names| url.take_any(names).filter(|file| !file.is_empty());
        let authorities = file(&["sslrootcert", "ssl-root-cert", "ssl-ca"]);
        let identity = match (file(&["sslcert", "ssl-cert"]), file(&["sslkey", "ssl-key"])) {
            (Some(certificate), Some(key)) => Some((certificate, key)),
            (None, None) => None,
            _ => return Err(bad_url("it has only one of sslcert and sslkey; give both")),
        };
        let names_files = authorities.is_some() || identity.is_some();
        Ok(Self {
            meaning: TlsMeaning::default(),
            default_mode: if names_files { TlsMode::Require } else { TlsMode::Disable },
            default_authorities: None,
            stated,
            implied,
            authorities,
            identity,
        })
    }

    /// Whether the URL has an `sslmode`, or one of its other spellings.
    pub(in crate::store) fn states_mode(&self) -> bool {
        self.stated.is_some()
    }

    /// The mode in force.
    pub(in crate::store) fn mode(&self) -> TlsMode {
        let least = if self.implied { TlsMode::Require } else { TlsMode::Disable };
        let mode = self.stated.unwrap_or(self.default_mode).max(least);
        // The system's authorities sign for anybody, so only the name tells the server apart.
        let trusts_system = mode >= TlsMode::Prefer && self.authorities_file() == Some(SYSTEM);
        if self.is_strict() || trusts_system { TlsMode::VerifyFull } else { mode }
    }

    /// Whether the URL itself asks for TLS, and the setting makes that mean `verify-full`.
    fn is_strict(&self) -> bool {
        let asks = match self.stated {
            Some(mode) => mode >= TlsMode::Prefer,
            None => self.implied || self.authorities.is_some() || self.identity.is_some(),
        };
        asks && self.meaning == TlsMeaning::VerifyFull
    }

    fn authorities_file(&self) -> Option<&str> {
        self.authorities.as_deref().or(self.default_authorities.as_deref())
    }

    pub(in crate::store) fn verifies_mysql(&self) -> bool {
        self.mode() > TlsMode::Require
            || self.mode() == TlsMode::Require && self.authorities.is_some()
    }

    /// A MySQL URL trusts the system's authorities beside its own. They sign for anybody, so a server
    /// that is verified at all has its name checked.
    pub(in crate::store) fn config_for_mysql(&self) -> Result<ClientConfig, Failure> {
        let named = self.authorities_file().filter(|file| *file != SYSTEM);
        let named = named.map(certificates).transpose()?.unwrap_or_default();
        self.config_with(self.verifies_mysql().then(|| Trust::of_system_and(named)).transpose()?)
    }

    /// For settings that do not come from a URL. With no `authorities` it trusts the system's.
    pub(in crate::store) fn trusting(
        authorities: Option<Vec<CertificateDer<'static>>>,
        verifies: bool,
    ) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Failure> {
        builder(match authorities {
            _ if !verifies => None,
            Some(named) => Some(Trust::of_only(named, true)),
            None => Some(Trust::of_system_and(Vec::new())?),
        })
    }

    /// A configuration that trusts nobody and reads no file, for a client that wants one even when
    /// it speaks plain text.
    pub(in crate::store) fn unused() -> Result<ClientConfig, Failure> {
        Ok(builder(Some(Trust::of_only(Vec::new(), true)))?.with_no_client_auth())
    }

    pub(in crate::store) fn config(&self) -> Result<ClientConfig, Failure> {
        self.config_with(self.trust()?)
    }

    fn config_with(&self, trust: Option<Trust>) -> Result<ClientConfig, Failure> {
        let builder = builder(trust)?;
        let Some((certificate, key_file)) = &self.identity else {
            return Ok(builder.with_no_client_auth());
        };
        let chain = certificates(certificate)?;
        let key = PrivateKeyDer::from_pem_file(key_file).map_err(|why| unusable(key_file, why))?;
        builder.with_client_auth_cert(chain, key).map_err(|why| unusable(key_file, why))
    }

    /// Tells a refusal by either side, which waiting will not cure, from an outage. `to_trust` is the
    /// remedy for a server's certificate that is not trusted.
    pub(in crate::store) fn failure(error: &(dyn Error + 'static), to_trust: &str) -> Failure {
        use rustls::Error::{AlertReceived, InvalidCertificate, PeerIncompatible};
        // The source of an I/O error skips the error that it holds.
        let mut chain = iter::successors(Some(error), |&error| match error.downcast_ref() {
            Some(outer) => io::Error::get_ref(outer).map(|inner| inner as _),
            None => error.source(),
        });
        let cause = Failure::causes(error);
        let (kind, remedy) = match chain.find_map(|error| error.downcast_ref()) {
            Some(InvalidCertificate(_)) => (StoreErrorKind::Config, to_trust),
            Some(PeerIncompatible(_) | AlertReceived(Alert::ProtocolVersion)) => {
                (StoreErrorKind::Config, "the server must offer TLS 1.2 or 1.3")
            }
            Some(AlertReceived(alert)) if *alert != Alert::InternalError => (
                StoreErrorKind::Denied,
                "the server refuses this TLS client; check its certificate",
            ),
            _ => return Failure::unavailable(cause),
        };
        Failure::new(kind, format!("{cause}; {remedy}"))
    }

    /// `None` if any certificate will do.
    fn trust(&self) -> Result<Option<Trust>, Failure> {
        let (mode, is_default) = (self.mode(), self.authorities.is_none());
        let named = match self.authorities_file().filter(|file| *file != SYSTEM) {
            None if mode < TlsMode::VerifyCa => return Ok(None),
            None => return Trust::of_system_and(Vec::new()).map(Some),
            // Such a URL works with the system's authorities, and a variable must not break it.
            Some(file) if is_default && self.is_strict() => {
                return Trust::of_system_and(certificates(file).unwrap_or_default()).map(Some);
            }
            Some(file) if is_default && mode < TlsMode::Require => certificates(file).ok(),
            Some(file) if is_default && mode == TlsMode::Require && !Path::new(file).exists() => {
                None
            }
            Some(file) => Some(certificates(file)?),
        };
        Ok(named.map(|named| Trust::of_only(named, mode == TlsMode::VerifyFull)))
    }
}

/// It names its provider, so the process's default is neither needed nor set.
fn builder(trust: Option<Trust>) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Failure> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly")]
    let provider = Arc::new(ring::default_provider());
    let verifier = Verifier { trust, algorithms: provider.signature_verification_algorithms };
    Ok(ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| Failure::of_transport(&error))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier)))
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
    Failure::config(format!("cannot use {file:?} for TLS: {why}"))
}
