//! Talking to PostgreSQL, and naming its errors.

use std::{
    format,
    string::{String, ToString},
    vec::Vec,
};

use tokio_postgres::{Client, Error, NoTls, SimpleQueryMessage, config::SslNegotiation};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{address::Address, sql};
use crate::store::{
    StoreErrorKind::{Config, Damaged, Denied, Unavailable},
    protocol::{Namespace, Scope},
    remote::{Failure, Request, Server},
};

impl Server for Address {
    const FORMAT: u64 = sql::FORMAT;
    type Connection = Client;

    async fn connect(&self) -> Result<Client, Failure> {
        let Some(tls) = &self.tls else {
            return Ok(spawned(self.config.connect(NoTls).await?));
        };
        let mut tls = tls.config()?;
        if self.config.get_ssl_negotiation() == SslNegotiation::Direct {
            tls.alpn_protocols.push(b"postgresql".into());
        }
        Ok(spawned(self.config.connect(MakeRustlsConnect::new(tls)).await?))
    }

    async fn send(
        client: &mut Client,
        scope: &Scope,
        request: &Request,
    ) -> Result<Vec<String>, Failure> {
        if matches!(request, Request::Open) && query(client, sql::FIND_TABLES).await?.is_empty() {
            query(client, &sql::create_tables()).await?;
        }
        query(client, &sql::request(scope, request)).await
    }

    async fn list(client: &mut Client, namespace: &Namespace) -> Result<Vec<String>, Failure> {
        if query(client, sql::FIND_TABLES).await?.is_empty() {
            return Ok(Vec::new());
        }
        let mut reply = query(client, &sql::header(namespace)).await?;
        // Another format may have other columns.
        if reply.get(1) == Some(&sql::FORMAT.to_string()) {
            reply.extend(query(client, &sql::nodes(namespace)).await?);
        }
        Ok(reply)
    }
}

fn spawned(
    (client, connection): (Client, impl Future<Output = Result<(), Error>> + Send + 'static),
) -> Client {
    tokio::spawn(connection);
    client
}

/// Every value that is not null, of every row. It returns only after the commit.
async fn query(client: &Client, sql: &str) -> Result<Vec<String>, Failure> {
    let mut values = Vec::new();
    for message in client.simple_query(sql).await? {
        if let SimpleQueryMessage::Row(row) = message {
            values.extend((0..row.len()).filter_map(|column| row.get(column)).map(String::from));
        }
    }
    Ok(values)
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Some(refusal) = error.as_db_error() else {
            // The client has no kinds of error to match on.
            return match std::error::Error::source(&error).map(ToString::to_string).as_deref() {
                Some("password missing") => {
                    Self::new(Denied, "it wants a password; put one in the URL")
                }
                Some("server does not support TLS") => Self::new(
                    Config,
                    "it does not offer TLS; turn that on, or give sslmode=disable for plain text",
                ),
                _ => Self::of_transport(&error),
            };
        };
        let message = refusal.message();
        // The codes are those of the manual's appendix "PostgreSQL Error Codes".
        let (kind, remedy) = match refusal.code().code() {
            "28000" if message.contains("no encryption") => {
                (Denied, "; check the user, or ask for TLS with sslmode=verify-full")
            }
            "28000" | "28P01" => (Denied, "; check the user and the password"),
            // PgBouncer gives all of its errors one code.
            "08P01" if message.contains("authentication failed") => (Denied, ""),
            "42501" | "3F000" => (
                Denied,
                "; make the tables with the DDL in snowmint's docs, and grant SELECT, INSERT and UPDATE on them",
            ),
            "3D000" => (Config, "; create it, or name another"),
            "25006" => (Unavailable, "; the store needs the primary"),
            "42P01" | "42703" => (Damaged, "; restore the store's tables"),
            _ => (Unavailable, ""),
        };
        Self::new(kind, format!("{message}{remedy}"))
    }
}
