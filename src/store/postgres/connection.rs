//! Connects to PostgreSQL.

use tokio_postgres::{Client, Error, NoTls, config::SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::Address;
use crate::store::remote::Failure;

pub(super) async fn connect(address: &Address) -> Result<Client, Failure> {
    let Some(tls) = &address.tls else {
        return Ok(spawned(address.config.connect(NoTls).await?));
    };
    let mut tls = tls.config()?;
    if address.config.get_ssl_negotiation() == SslNegotiation::Direct {
        tls.alpn_protocols.push(b"postgresql".into());
    }
    Ok(spawned(address.config.connect(MakeRustlsConnect::new(tls)).await?))
}

fn spawned(
    (client, connection): (Client, impl Future<Output = Result<(), Error>> + Send + 'static),
) -> Client {
    tokio::spawn(connection);
    client
}
