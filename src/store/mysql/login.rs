//! Connects, starts TLS and logs in.

use std::fmt;

use mysql_common::{
    auth::plugins::{AuthProc, ChallengeResponsePlugin, Context},
    collations::CollationId::UTF8MB4_GENERAL_CI,
    constants::{CapabilityFlags as Flags, DEFAULT_MAX_ALLOWED_PACKET},
    io::ParseBuf,
    packets::{AuthPlugin, AuthSwitchRequest, HandshakePacket, HandshakeResponse, SslRequest},
    proto::MySerialize,
};

use super::{Address, wire::Wire};
use crate::store::remote::{Failure, TlsMode, stream};

const WANTED: Flags = Flags::CLIENT_PROTOCOL_41
    .union(Flags::CLIENT_LONG_PASSWORD)
    .union(Flags::CLIENT_CONNECT_WITH_DB)
    .union(Flags::CLIENT_MULTI_STATEMENTS)
    .union(Flags::CLIENT_MULTI_RESULTS)
    .union(Flags::CLIENT_PLUGIN_AUTH)
    .union(Flags::CLIENT_PLUGIN_AUTH_LENENC_CLIENT_DATA)
    .union(Flags::CLIENT_SECURE_CONNECTION)
    .union(Flags::CLIENT_TRANSACTIONS);
const LONGEST_PACKET: u32 = DEFAULT_MAX_ALLOWED_PACKET as u32;

/// The password and the files are read before it connects, because the server holds every handshake
/// that is broken off against this host.
pub(super) async fn log_in(address: &Address) -> Result<Wire, Failure> {
    let password = address.password().await?;
    let mode = address.tls.mode();
    let tls = (mode > TlsMode::Disable).then(|| address.tls.config_for_mysql()).transpose()?;
    let mut wire = Wire::new(match &address.socket {
        Some(path) => stream::unix(path.as_ref()).await?,
        None => stream::tcp(&address.host, address.port).await?,
    });
    let greeting = wire.receive().await?;
    let greeting: HandshakePacket = ParseBuf(&greeting).parse(())?;

    let mut flags = WANTED & greeting.capabilities();
    match tls.filter(|_| greeting.capabilities().contains(Flags::CLIENT_SSL)) {
        Some(tls) => {
            flags |= Flags::CLIENT_SSL;
            let request = SslRequest::new(flags, LONGEST_PACKET, UTF8MB4_GENERAL_CI as u8);
            wire.send(&bytes(request)).await?;
            // Plain text that came early must not pass for an answer over TLS.
            wire.unread.clear();
            wire.stream = stream::tls(wire.stream, &address.host, tls).await?;
        }
        None if mode >= TlsMode::Require => {
            let cause = "cannot use TLS, which the URL asks for: the server does not offer it";
            return Err(Failure::config(cause));
        }
        None => {}
    }

    let is_tls = flags.contains(Flags::CLIENT_SSL);
    let mut login = Login { address, password, is_tls, challenge: greeting.nonce() };
    // The server asks for another plugin if the user has one.
    let plugin = greeting.auth_plugin().filter(|it| *it == AuthPlugin::CachingSha2Password);
    let plugin = plugin.unwrap_or(AuthPlugin::MysqlNativePassword);
    let mut steps = login.begin(&plugin)?;
    let proof = steps.run(&login, &login.challenge).map_err(unsupported)?;
    let (user, database) = (Some(address.user.as_bytes()), Some(address.database.as_bytes()));
    // With any version since 5.5.3, names are sent as UTF-8.
    let (proof, version, plugin) = (proof.data(), (5, 5, 3), Some(plugin));
    let response =
        HandshakeResponse::new(proof, version, user, database, plugin, flags, None, LONGEST_PACKET);
    // A server that refuses our certificate has hung up by now, and the next read says why.
    let _ = wire.send(&bytes(response)).await;
    loop {
        let packet = wire.receive().await?;
        let reply = match &packet[..] {
            [0, ..] => return Ok(wire),
            [1, more @ ..] => steps.run(&login, more),
            _ => {
                let switch: AuthSwitchRequest = ParseBuf(&packet).parse(())?;
                login.challenge = switch.plugin_data().into();
                steps = login.begin(&switch.auth_plugin())?;
                steps.run(&login, &login.challenge)
            }
        };
        if let Some(reply) = reply.map_err(unsupported)?.data() {
            wire.send(reply).await?;
        }
    }
}

struct Login<'a> {
    address: &'a Address,
    password: String,
    is_tls: bool,
    challenge: Vec<u8>,
}

impl Login<'_> {
    fn begin(&self, plugin: &AuthPlugin<'_>) -> Result<AuthProc, Failure> {
        match plugin {
            AuthPlugin::MysqlOldPassword => Err(unsupported("mysql_old_password is not safe")),
            AuthPlugin::MysqlClearPassword if !self.address.tls.verifies_mysql() => {
                let cause = "this user logs in with mysql_clear_password, which needs a verified server; give ssl-mode=VERIFY_IDENTITY";
                Err(Failure::config(cause))
            }
            _ => AuthProc::init(plugin).map_err(unsupported),
        }
    }
}

impl Context for &Login<'_> {
    fn pass(&self) -> &[u8] {
        self.password.as_bytes()
    }

    fn is_ipc_transport(&self) -> bool {
        self.address.socket.is_some()
    }

    fn is_tls_transport(&self) -> bool {
        self.is_tls
    }

    fn scramble(&self) -> &[u8] {
        &self.challenge
    }

    /// The library then asks the server for it.
    fn server_key_pem(&self) -> Option<&[u8]> {
        None
    }
}

fn unsupported(why: impl fmt::Display) -> Failure {
    let remedy = "give the user caching_sha2_password or mysql_native_password";
    Failure::config(format!("cannot log in as the server asks: {why}; {remedy}"))
}

fn bytes(packet: impl MySerialize) -> Vec<u8> {
    let mut bytes = Vec::new();
    packet.serialize(&mut bytes);
    bytes
}
