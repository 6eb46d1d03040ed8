//! Judges a server's certificate.
//!
//! rustls's own verifier is made for the web. Databases often have a self-signed certificate, or
//! one with the host only in its common name, and `psql` takes both.

use rustls::{
    CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
    client::{
        danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier},
        verify_server_cert_signed_by_trust_anchor, verify_server_name,
    },
    crypto::{self, WebPkiSupportedAlgorithms},
    pki_types::{CertificateDer, ServerName, UnixTime},
    server::ParsedCertificate,
};
use x509_cert::{
    Certificate, TbsCertificate,
    der::{
        Decode, Encode,
        oid::db::{rfc4519::COMMON_NAME, rfc5280::ID_CE_SUBJECT_ALT_NAME},
    },
};

use super::Failure;

/// Which certificates are accepted.
#[derive(Debug)]
pub(super) struct Trust {
    roots: RootCertStore,
    /// The user's own. Each is an authority, and may also be the server's certificate itself.
    named: Vec<CertificateDer<'static>>,
    name_check: NameCheck,
}

#[derive(Debug, PartialEq)]
enum NameCheck {
    Skip,
    /// The host must be among the subject alternative names.
    Alternative,
    /// The same, but a certificate that has none may give the host as its common name.
    AlternativeOrCommon,
}

impl Trust {
    pub(super) fn of_only(named: Vec<CertificateDer<'static>>, checks_name: bool) -> Self {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(named.iter().cloned());
        let name_check = if checks_name { NameCheck::AlternativeOrCommon } else { NameCheck::Skip };
        Self { roots, named, name_check }
    }

    pub(super) fn of_system_and(named: Vec<CertificateDer<'static>>) -> Result<Self, Failure> {
        let mut trust = Self { name_check: NameCheck::Alternative, ..Self::of_only(named, true) };
        trust.roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
        if trust.roots.is_empty() {
            let cause = "no certificate authority was found; install ca-certificates, or name a PEM file of them with sslrootcert=FILE";
            return Err(Failure::config(cause));
        }
        Ok(trust)
    }
}

#[derive(Debug)]
pub(super) struct Verifier {
    /// `None` accepts any certificate. The server must still prove that it has the certificate's
    /// key, which channel binding relies on.
    pub(super) trust: Option<Trust>,
    pub(super) algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        host: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(trust) = &self.trust else {
            return Ok(ServerCertVerified::assertion());
        };
        let is_named = trust.named.contains(certificate);
        if is_named {
            check_dates(&fields(certificate)?, now)?;
        } else {
            let (parsed, all) = (ParsedCertificate::try_from(certificate)?, self.algorithms.all);
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &trust.roots,
                intermediates,
                now,
                all,
            )?;
        }
        let common_name_will_do = is_named || trust.name_check == NameCheck::AlternativeOrCommon;
        let is_common_name = || {
            let name = fields(certificate).ok().and_then(|fields| only_name(&fields));
            name.is_some_and(|name| name.eq_ignore_ascii_case(&host.to_str()))
        };
        if trust.name_check != NameCheck::Skip && !(common_name_will_do && is_common_name()) {
            verify_server_name(&ParsedCertificate::try_from(certificate)?, host)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return crypto::verify_tls12_signature(message, certificate, signed, &self.algorithms);
        }
        // As below, but for TLS 1.2 rustls has no call that takes a bare key.
        let key = fields(certificate)?.subject_public_key_info.subject_public_key;
        let offered = self.algorithms.mapping.iter().filter(|(scheme, _)| *scheme == signed.scheme);
        offered
            .flat_map(|(_, algorithms)| *algorithms)
            .find(|it| it.verify_signature(key.raw_bytes(), message, signed.signature()).is_ok())
            .map(|_| HandshakeSignatureValid::assertion())
            .ok_or(CertificateError::BadSignature.into())
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        if ParsedCertificate::try_from(certificate).is_ok() {
            return crypto::verify_tls13_signature(message, certificate, signed, &self.algorithms);
        }
        // rustls cannot read an X.509 version 1 certificate, which `openssl x509 -req` makes.
        let key = fields(certificate)?.subject_public_key_info.to_der();
        let key = key.map_err(|_| CertificateError::BadEncoding)?.into();
        crypto::verify_tls13_signature_with_raw_key(message, &key, signed, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn fields(certificate: &CertificateDer<'_>) -> Result<TbsCertificate, CertificateError> {
    let parsed = Certificate::from_der(certificate).map_err(|_| CertificateError::BadEncoding)?;
    Ok(parsed.tbs_certificate)
}

fn check_dates(fields: &TbsCertificate, now: UnixTime) -> Result<(), CertificateError> {
    if now.as_secs() < fields.validity.not_before.to_unix_duration().as_secs() {
        Err(CertificateError::NotValidYet)
    } else if now.as_secs() > fields.validity.not_after.to_unix_duration().as_secs() {
        Err(CertificateError::Expired)
    } else {
        Ok(())
    }
}

/// The common name of a certificate that has no subject alternative name.
fn only_name(fields: &TbsCertificate) -> Option<String> {
    if fields.extensions.iter().flatten().any(|it| it.extn_id == ID_CE_SUBJECT_ALT_NAME) {
        return None;
    }
    let mut attributes = fields.subject.0.iter().flat_map(|part| part.0.iter());
    let name = attributes.find(|attribute| attribute.oid == COMMON_NAME)?;
    String::from_utf8(name.value.value().into()).ok()
}
