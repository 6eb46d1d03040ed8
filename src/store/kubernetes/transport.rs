//! Puts the API client together.
//!
//! The library's ready-made client needs the process's default TLS provider, and retries requests
//! by itself. So this takes only its layers for the address and the login.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use hyper_rustls::{FixedServerNameResolver, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{self, connect::HttpConnector},
    rt::TokioExecutor,
};
use kube_client::{
    Client, Config, Error,
    client::{AuthError, Body, ConfigExt},
    config::AuthInfo,
};
use rustls::{
    ClientConfig,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use secrecy::ExposeSecret;
use tokio::task::spawn_blocking;
use tower::{BoxError, ServiceBuilder};

use super::plugin::no_token;
use crate::store::remote::{Failure, Tls};

/// It connects at its first request. A token file is read again every minute.
pub(super) async fn client(mut config: Config) -> Result<Client, Failure> {
    let mut connector = HttpsConnectorBuilder::new().with_tls_config(tls(&config)?).https_or_http();
    if let Some(name) = config.tls_server_name.clone() {
        let name =
            name.try_into().map_err(|_| Failure::config("tls-server-name is not a host's name"))?;
        connector = connector.with_server_name_resolver(FixedServerNameResolver::new(name));
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    let http: legacy::Client<_, Body> = legacy::Client::builder(TokioExecutor::new())
        .build(connector.enable_http1().wrap_connector(tcp));

    trim_token(&mut config.auth_info)?;
    let (address, headers) = (config.base_uri_layer(), config.extra_headers_layer()?);
    // An `auth-provider` can name a program that takes long, and the deadline must still hold.
    let login = spawn_blocking(move || config.auth_layer().map_err(Failure::from)).await;
    let service = ServiceBuilder::new()
        .layer(address)
        .option_layer(login.map_err(|panic| Failure::of_transport(&panic))??)
        .layer(headers)
        .map_err(BoxError::from)
        .service(http);
    Ok(Client::new(service, String::new()))
}

/// The library refuses a token that ends in a line break, or panics. A token file that needs trimming
/// becomes a fixed token, so it is read again only for a new connection, as after a refusal.
fn trim_token(user: &mut AuthInfo) -> Result<(), Failure> {
    let inline = user.token.as_ref().map(|token| token.expose_secret().into());
    let from_file = || fs::read_to_string(user.token_file.as_ref()?).ok();
    let text = inline.or_else(from_file).unwrap_or_default();
    let token = text.trim();
    if token.contains(char::is_control) {
        return Err(Failure::config("the token is not one line of text"));
    }
    if token != text {
        user.token = Some(token.into());
    }
    Ok(())
}

fn tls(config: &Config) -> Result<ClientConfig, Failure> {
    let authorities = config.root_cert.clone().map(|all| all.into_iter().map(Into::into).collect());
    let builder = Tls::trusting(authorities, !config.accept_invalid_certs)?;
    let user = &config.auth_info;
    let key_data = user.client_key_data.as_ref().map(ExposeSecret::expose_secret);
    let chain = pem(user.client_certificate_data.as_deref(), user.client_certificate.as_deref())?;
    let Some((chain, key)) = chain.zip(pem(key_data, user.client_key.as_deref())?) else {
        return Ok(builder.with_no_client_auth());
    };
    let chain = CertificateDer::pem_slice_iter(&chain).collect::<Result<Vec<_>, _>>().ok();
    let identity = chain.zip(PrivateKeyDer::from_pem_slice(&key).ok());
    let config = identity.and_then(|(chain, key)| builder.with_client_auth_cert(chain, key).ok());
    config.ok_or_else(|| {
        Failure::config("the kubeconfig's client certificate and key are not a PEM pair")
    })
}

/// A kubeconfig holds PEM text in base64, or names a file of it.
fn pem(base64: Option<&str>, file: Option<&str>) -> Result<Option<Vec<u8>>, Failure> {
    let inline = base64.map(|text| {
        let decoded = BASE64_STANDARD.decode(text.trim());
        decoded.map_err(|_| {
            Failure::config("the kubeconfig's client certificate or key is not base64")
        })
    });
    let read = |file| {
        fs::read(file).map_err(|why| Failure::config(format!("cannot read {file:?}: {why}")))
    };
    inline.or_else(|| file.map(read)).transpose()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::Auth(cause @ AuthError::ReadTokenFile(..)) => {
                Failure::config(format!("cannot log in: {cause}"))
            }
            Error::Auth(_) => no_token(),
            // The same errors come wrapped when a token is renewed during a request.
            Error::Service(cause) if cause.is::<AuthError>() => {
                cause.downcast().map_or_else(Error::Service, |cause| Error::Auth(*cause)).into()
            }
            _ => Tls::failure(&error, "check the kubeconfig's certificate-authority"),
        }
    }
}
