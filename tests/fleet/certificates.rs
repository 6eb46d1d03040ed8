//! Certificates for the tests of TLS, and servers that present them.

use std::{fs, process::Command};

use tempfile::TempDir;

use crate::{
    servers::{find, run},
    shared::Shared,
};

/// `ca` signed `client`, `server` for 127.0.0.1, `misnamed` and `version-1`. The rest signed
/// themselves: `self-signed`, `expired` and `common-name` are for 127.0.0.1, `two-names` has that
/// as its common name but another as its alternative, and `stranger` is for no host.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn new() -> Self {
        let directory = tempfile::tempdir().unwrap();
        let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE";
        let openssl = |arguments: &str| {
            let mut openssl = Command::new(find("openssl", "openssl"));
            run(openssl.current_dir(&directory).args(arguments.split_whitespace()));
        };
        let (here, elsewhere) =
            ("-addext subjectAltName=IP:127.0.0.1", "-addext subjectAltName=DNS:db.example");
        let key = "-nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        for (name, subject, more) in [
            ("ca", "ca", String::new()),
            ("stranger", "stranger", String::new()),
            ("server", "server", format!("{signed} {here}")),
            ("misnamed", "misnamed", format!("{signed} {elsewhere}")),
            ("client", "client", signed.into()),
            ("self-signed", "self-signed", here.into()),
            ("common-name", "127.0.0.1", String::new()),
            ("two-names", "127.0.0.1", elsewhere.into()),
        ] {
            openssl(&format!(
                "req -x509 -days 2 {key} -subj /CN={subject} -keyout {name}.key -out {name}.pem {more}"
            ));
        }
        // `expired` is valid only in the second that it is made in.
        for (name, signing) in [
            ("version-1", "-days 2 -CA ca.pem -CAkey ca.key"),
            ("expired", "-days 0 -key expired.key"),
        ] {
            openssl(&format!("req -new {key} -subj /CN=127.0.0.1 -keyout {name}.key -out request"));
            openssl(&format!("x509 -req -in request {signing} -out {name}.pem"));
        }
        Self(directory)
    }

    pub fn path(&self, file: &str) -> String {
        self.0.path().join(file).display().to_string()
    }

    /// Has the server speak only TLS, and returns a URL that asks for it and ends in `?` or `&`.
    pub fn secure(
        &self,
        shared: &mut Shared,
        name: &str,
        wants_client_certificate: bool,
    ) -> String {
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
