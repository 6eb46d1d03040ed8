//! Sends SQL over one connection, and reads the answers.
//!
//! No whole MySQL client takes a TLS configuration from its caller, and each would choose or set the
//! application's TLS provider. So this uses only a library of the protocol's packets and logins.

use std::{collections::BTreeMap, io};

use bytes::BytesMut;
use mysql_common::{
    constants::{CapabilityFlags, Command, StatusFlags},
    io::ParseBuf,
    packets::{CommonOkPacket, ErrPacket, OkPacket, OkPacketDeserializer, OldEofPacket},
    proto::codec::PacketCodec,
};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::errors;
use crate::store::remote::{Failure, stream::Stream};

const PROTOCOL: CapabilityFlags = CapabilityFlags::CLIENT_PROTOCOL_41;

pub(super) struct Wire {
    pub(super) stream: Stream,
    pub(super) unread: BytesMut,
    codec: PacketCodec,
    /// The server's number for the error that ended the last exchange.
    error: Option<u16>,
}

#[derive(Default)]
pub(super) struct Answer {
    /// Each row's second column, by its first. `NULL` reads as empty.
    pub(super) rows: BTreeMap<String, String>,
    /// How many rows the last statement wrote.
    pub(super) written: u64,
}

impl Wire {
    pub(super) fn new(stream: Stream) -> Self {
        Self { stream, unread: BytesMut::new(), codec: PacketCodec::default(), error: None }
    }

    /// `None` if the server refuses with one of the `expected` errors.
    pub(super) async fn try_run(
        &mut self,
        sql: &str,
        expected: &[u16],
    ) -> Result<Option<Answer>, Failure> {
        match self.run(sql).await {
            Err(_) if self.error.is_some_and(|number| expected.contains(&number)) => Ok(None),
            answer => answer.map(Some),
        }
    }

    pub(super) async fn run(&mut self, sql: &str) -> Result<Answer, Failure> {
        self.command(Command::COM_QUERY, sql).await?;
        let mut answer = Answer::default();
        loop {
            let first = self.receive().await?;
            let end = match ParseBuf(&first).parse::<OkPacketDeserializer<CommonOkPacket>>(PROTOCOL)
            {
                Ok(done) => done.into_inner().into_owned(),
                Err(_) => self.read_rows(&mut answer.rows).await?,
            };
            answer.written = end.affected_rows();
            if !end.status_flags().contains(StatusFlags::SERVER_MORE_RESULTS_EXISTS) {
                return Ok(answer);
            }
        }
    }

    /// Skips the descriptions of the columns, and returns the packet that ends the rows.
    async fn read_rows(
        &mut self,
        rows: &mut BTreeMap<String, String>,
    ) -> Result<OkPacket<'static>, Failure> {
        let as_end = |packet: &[u8]| {
            let end = ParseBuf(packet).parse::<OkPacketDeserializer<OldEofPacket>>(PROTOCOL);
            end.ok().map(|end| end.into_inner().into_owned())
        };
        while as_end(&self.receive().await?).is_none() {}
        loop {
            let packet = self.receive().await?;
            if let Some(end) = as_end(&packet) {
                return Ok(end);
            }
            let mut row = ParseBuf(&packet);
            let mut text = || row.checked_eat_lenenc_str().map(String::from_utf8_lossy);
            let (name, value) = text().zip(text()).ok_or(io::Error::other("a row is cut short"))?;
            rows.insert(name.into(), value.into());
        }
    }

    pub(super) async fn command(&mut self, command: Command, text: &str) -> Result<(), Failure> {
        self.error = None;
        self.codec.reset_seq_id();
        Ok(self.send(&[&[command as u8], text.as_bytes()].concat()).await?)
    }

    pub(super) async fn send(&mut self, mut packet: &[u8]) -> io::Result<()> {
        let mut bytes = BytesMut::new();
        self.codec.encode(&mut packet, &mut bytes).map_err(io::Error::other)?;
        self.stream.write_all(&bytes).await?;
        self.stream.flush().await
    }

    /// The next packet, unless it is an error.
    pub(super) async fn receive(&mut self) -> Result<Vec<u8>, Failure> {
        let mut packet = Vec::new();
        while !self.codec.decode(&mut self.unread, &mut packet).map_err(io::Error::other)? {
            self.unread.reserve(4096);
            if self.stream.read_buf(&mut self.unread).await? == 0 {
                return Err(io::Error::other("the server closed the connection").into());
            }
        }
        // An error that comes before the login has the form of an older protocol.
        let parse = |protocol| ParseBuf(&packet).parse::<ErrPacket>(protocol);
        let Ok(ErrPacket::Error(error)) = parse(PROTOCOL).or(parse(CapabilityFlags::empty()))
        else {
            return Ok(packet);
        };
        self.error = Some(error.error_code());
        Err(errors::of_server(error.error_code(), &error.message_str()))
    }
}
