//! The calls that the store makes on a connection to PostgreSQL.

use std::{
    string::{String, ToString},
    vec::Vec,
};

use tokio_postgres::{Client, SimpleQueryMessage};

use super::{address::Address, connection, sql};
use crate::store::{
    protocol::{Namespace, Scope},
    remote::{Call, Failure, Server},
};

impl Server for Address {
    const FORMAT: u64 = sql::FORMAT;
    type Connection = Client;

    async fn connect(&self) -> Result<Client, Failure> {
        connection::connect(self).await
    }

    fn is_closed(client: &Client) -> bool {
        client.is_closed()
    }

    async fn send(client: &mut Client, scope: &Scope, call: &Call) -> Result<Vec<String>, Failure> {
        if matches!(call, Call::Open) && query(client, sql::FIND_TABLES).await?.is_empty() {
            query(client, &sql::create_tables()).await?;
        }
        query(client, &sql::call(scope, call)).await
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
