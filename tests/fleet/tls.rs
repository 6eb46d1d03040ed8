//! A URL that asks for TLS verifies the server, unless the store is set to libpq's meanings.

use snowmint::store::{
    PostgresStore, RedisStore, Store, StoreError,
    StoreErrorKind::{Config, Unavailable},
    TlsMeaning::Libpq,
};

use crate::{
    assert_refused, assert_works, certificates::Certificates, connect, on_both, shared::Shared,
};

#[test]
fn tls_takes_only_a_trusted_certificate_for_the_right_name() {
    let certificates = Certificates::new();
    on_both(|mut shared| {
        let url = certificates.secure(&mut shared, "server", false);
        let trusting = |file| format!("{url}sslrootcert={}", certificates.path(file));
        assert_works(&trusting("ca.pem"));
        assert_works(&format!("{}?sslrootcert={}", shared.url(), certificates.path("ca.pem")));

        assert_refused(connect(&trusting("stranger.pem")), Config, "UnknownIssuer");
        for mode in ["require", "prefer", "verify-ca", "verify-full&sslrootcert=system"] {
            let url = format!("{}?sslmode={mode}", shared.url());
            assert_refused(connect(&url), Config, "sslrootcert=FILE");
        }
        assert_refused(connect(&trusting("missing.pem")), Config, "missing.pem");
        assert_refused(connect(&trusting("ca.key")), Config, "no certificate");
        let plain = connect(&(shared.url() + "?sslmode=disable")).unwrap_err().to_string();
        assert!(plain.contains("TLS"), "{plain}");

        certificates.secure(&mut shared, "misnamed", false);
        assert_refused(connect(&trusting("ca.pem")), Config, "not valid for name");
    });
}

#[test]
fn a_client_certificate_is_presented() {
    let certificates = Certificates::new();
    let [ca, certificate, key] =
        ["ca.pem", "client.pem", "client.key"].map(|file| certificates.path(file));
    on_both(|mut shared| {
        let url = format!("{}sslrootcert={ca}", certificates.secure(&mut shared, "server", true));
        let refusal = connect(&url).unwrap_err().to_string();
        assert!(
            matches!(shared, Shared::Redis(_)) || refusal.contains("sslcert=FILE"),
            "{refusal}"
        );
        assert_works(&format!("{url}&sslcert={certificate}&sslkey={key}"));
    });
}

#[test]
fn tls_never_falls_back_to_plain_text() {
    let ca = Certificates::new();
    on_both(|shared| {
        let url = format!("{}?sslmode=prefer&sslrootcert={}", shared.url(), ca.path("ca.pem"));
        let kind = if matches!(shared, Shared::Postgres(_)) { Config } else { Unavailable };
        assert_refused(connect(&url), kind, "TLS");
        assert_eq!(shared.list(), []);
    });
}

/// Reaches the store under libpq's meanings.
fn reach_as_libpq(url: &str) -> Result<(), StoreError> {
    if url.starts_with("postgres") {
        PostgresStore::new(url)?.tls(Libpq).list("default").map(drop)
    } else {
        RedisStore::new(url)?.tls(Libpq).list("default").map(drop)
    }
}

#[test]
fn one_setting_gives_the_modes_libpqs_meanings() {
    let certificates = Certificates::new();
    on_both(|mut shared| {
        certificates.secure(&mut shared, "misnamed", false);
        let url = |mode| format!("{}?sslmode={mode}", shared.url());
        let trusting =
            |mode, file| format!("{}&sslrootcert={}", url(mode), certificates.path(file));
        assert_refused(connect(&url("require")), Config, ".tls(TlsMeaning::Libpq)");
        assert_refused(connect(&url("require")), Config, "SNOWMINT_TLS=libpq");
        assert_eq!(reach_as_libpq(&url("require")), Ok(()));
        assert_eq!(reach_as_libpq(&url("prefer").replace("redis:", "rediss:")), Ok(()));

        for mode in ["require", "verify-ca"] {
            assert_refused(connect(&trusting(mode, "ca.pem")), Config, "not valid for name");
            assert_eq!(reach_as_libpq(&trusting(mode, "ca.pem")), Ok(()));
            assert_refused(
                reach_as_libpq(&trusting(mode, "stranger.pem")),
                Config,
                "UnknownIssuer",
            );
            assert_refused(reach_as_libpq(&trusting(mode, "missing.pem")), Config, "missing.pem");
        }
        let full = trusting("verify-full", "ca.pem");
        assert_refused(reach_as_libpq(&full), Config, "not valid for name");
        for mode in ["verify-ca", "verify-full", "require&sslrootcert=system"] {
            assert_refused(reach_as_libpq(&url(mode)), Config, "sslrootcert=FILE");
        }
    });
}

#[test]
fn a_self_signed_certificate_is_trusted_when_it_is_named() {
    let certificates = Certificates::new();
    on_both(|mut shared| {
        let mut serving = |name, trusted| {
            let url = certificates.secure(&mut shared, name, false);
            format!("{url}sslrootcert={}", certificates.path(&format!("{trusted}.pem")))
        };
        assert_works(&serving("self-signed", "self-signed"));
        assert_works(&serving("common-name", "common-name"));
        assert_refused(connect(&serving("self-signed", "common-name")), Config, "certificate");
        assert_refused(connect(&serving("stranger", "stranger")), Config, "not valid for name");
        assert_refused(connect(&serving("two-names", "two-names")), Config, "not valid for name");
        std::thread::sleep(std::time::Duration::from_secs(1));
        assert_refused(connect(&serving("expired", "expired")), Config, "Expired");
    });
}

#[test]
fn a_version_1_certificate_serves_where_nothing_is_verified() {
    let certificates = Certificates::new();
    on_both(|mut shared| {
        certificates.secure(&mut shared, "version-1", false);
        let url = shared.url() + "?sslmode=require";
        assert_refused(connect(&url), Config, "SNOWMINT_TLS=libpq");
        assert_eq!(reach_as_libpq(&url), Ok(()));
    });
}
