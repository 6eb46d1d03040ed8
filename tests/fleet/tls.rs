//! TLS verifies the server, and never gives way to plain text.

use std::{fs, process::Command};

use snowmint::store::StoreErrorKind::{Config, Unavailable};
use tempfile::TempDir;

use crate::{
    assert_refused, assert_works, connect, on_both,
    servers::{find, run},
    shared::Shared,
};

/// `ca` signed `client`, `server` for 127.0.0.1, and `misnamed`. `stranger` signed nothing.
struct Certificates(TempDir);

impl Certificates {
    fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
        for (name, more) in [
            ("ca", String::new()),
            ("stranger", String::new()),
            ("server", format!("{signed} -addext subjectAltName=IP:127.0.0.1")),
            ("misnamed", format!("{signed} -addext subjectAltName=DNS:db.example")),
            ("client", signed.into()),
        ] {
            let arguments = format!(
                "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256 \
                 -subj /CN={name} -keyout {name}.key -out {name}.pem {more}"
            );
            let mut openssl = Command::new(find("openssl", "openssl"));
            run(openssl.current_dir(&directory).args(arguments.split_whitespace()));
        }
        Self(directory)
    }

    fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }

    /// Has the server speak only TLS, and returns a URL that asks for it and ends in `?` or `&`.
    fn secure(&self, shared: &mut Shared, name: &str, wants_client_certificate: bool) -> String {
        let (url, is_postgres) = (shared.url(), matches!(shared, Shared::Postgres(_)));
        let server = shared.server();
        for (from, to, kind) in
            [("ca", "ca", "pem"), (name, "server", "pem"), (name, "server", "key")]
        {
            let text = fs::read_to_string(self.path(&format!("{from}.{kind}"))).unwrap();
            server.write(&format!("{to}.{kind}"), &text);
        }
        let (arguments, url) = if is_postgres {
            let check = if wants_client_certificate { "clientcert=verify-ca" } else { "" };
            server
                .write("data/pg_hba.conf", &format!("hostssl all all 127.0.0.1/32 trust {check}"));
            let files = "--ssl_cert_file=../server.pem --ssl_key_file=../server.key";
            (format!("--ssl=on --ssl_ca_file=../ca.pem {files}"), url + "?sslmode=verify-full&")
        } else {
            let check = if wants_client_certificate { "yes" } else { "no" };
            let arguments = format!(
                "--port 0 --tls-port {} --tls-auth-clients {check} --tls-ca-cert-file ca.pem \
                 --tls-cert-file server.pem --tls-key-file server.key",
                server.port()
            );
            (arguments, url.replace("redis:", "rediss:") + "?")
        };
        server.restart_with(&Vec::from_iter(arguments.split_whitespace()));
        url
    }
}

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
        let plain = connect(&shared.url()).unwrap_err().to_string();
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
        assert!(connect(&url).is_err());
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
