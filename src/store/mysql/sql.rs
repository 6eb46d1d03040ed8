//! The SQL of each call. Every write is one statement that commits itself, so a client that is
//! paused or cut off holds no lock.
//!
//! The store's identity has two parts. The *server* part changes at a promotion, and at a restart
//! of a server that does not flush its commits. The *incarnation* is a random row among the records,
//! so it goes when they do. `snowmint_identity` remembers the last identity, and so tells a table
//! that was emptied from one that is new.
//!
//! A dump brings the incarnation back, but in a table that was made later. So another row holds the
//! time at which the table was made, and the incarnation is replaced when that is no longer true.
//! The time is not in the identity, whose text is part of the stored format.

use crate::store::key_value::{Keys, Swap};

/// The names of the rows that a read gives besides the entries. No key has a `#`.
pub(super) const TIME: &str = "#time";
pub(super) const SERVER: &str = "#server";
pub(super) const IS_WRITABLE: &str = "#writable";
pub(super) const WAS_REPLICA: &str = "#replica";
pub(super) const INCARNATION: &str = "#incarnation";
pub(super) const CREATED: &str = "#created";
pub(super) const LAST_CREATED: &str = "#last-created";
pub(super) const LAST_IDENTITY: &str = "#identity";
pub(super) const LAST_LOSS: &str = "#loss";

/// Overrides the server's defaults. A request must not go on waiting long after its client has given
/// up, and no value may be cut short. They are sent one by one, so that ProxySQL can follow them.
/// The limit on rows is the greatest signed number, because Vitess refuses MySQL's own greatest.
pub(super) const SET_UP: [&str; 2] = [
    "SET autocommit = 1, innodb_lock_wait_timeout = 3, lock_wait_timeout = 3, time_zone = '+00:00',
         sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', sql_select_limit = 9223372036854775807",
    "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ",
];

pub(super) const VERSION: &str = "SELECT 'version', VERSION()";

pub(super) const CREATE_TABLES: &str = include_str!("schema.sql");

/// An administrator can write to a read-only replica, so the server's own refusal is not enough.
const WRITABLE: &str = "CONCAT(@@global.read_only) IN ('0', 'OFF')";

#[derive(Clone, Copy)]
pub(super) enum Dialect {
    MySql,
    MariaDb,
}

impl Dialect {
    /// Two servers can share a `server_id`, and a copied disk brings its `server_uuid` along. So the
    /// place where the server runs counts too.
    ///
    /// A crash loses commits unless both logs are flushed. The time at which the server started then
    /// counts as well: `UUID_SHORT` has it above a counter of 24 bits, and needs no right.
    fn server(self) -> String {
        let uuid = match self {
            Self::MySql => "@@server_uuid",
            Self::MariaDb => "NULL",
        };
        format!(
            "CAST(CONCAT_WS(',', {uuid}, @@global.server_id, @@hostname, @@port, @@datadir,
                 IF(@@innodb_flush_log_at_trx_commit IN (1, 3) AND (NOT @@log_bin OR @@sync_binlog = 1),
                    NULL, UUID_SHORT() >> 24)) AS BINARY)"
        )
    }

    /// Whether the server has ever applied another's transactions, as far as GTIDs tell.
    fn was_replica(self) -> &'static str {
        match self {
            Self::MySql => {
                "GTID_SUBTRACT(@@global.gtid_executed, CONCAT(@@server_uuid, ':1-9223372036854775806')) <> ''"
            }
            Self::MariaDb => "@@global.gtid_slave_pos <> ''",
        }
    }

    /// Rows of a name and a value, for when there are no tables.
    pub(super) fn describe(self) -> String {
        let now = "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000";
        let rows = [
            (TIME, now),
            (SERVER, &self.server()),
            (IS_WRITABLE, WRITABLE),
            (WAS_REPLICA, self.was_replica()),
        ];
        rows.map(|(name, value)| format!("SELECT '{name}', CAST(({value}) AS BINARY)"))
            .join(" UNION ALL ")
    }

    /// One statement, so that the entries and the identity belong together.
    pub(super) fn read(self, keys: Keys<'_>) -> String {
        let wanted = match keys {
            Keys::One(key) => format!("name = {}", text(key)),
            Keys::Prefix(start) => {
                format!("name >= {} AND name < {}", text(start), text(&format!("{start}~")))
            }
        };
        format!(
            "{} UNION ALL SELECT '{LAST_IDENTITY}', identity FROM snowmint_identity
             UNION ALL SELECT '{LAST_LOSS}', CAST(last_loss AS BINARY) FROM snowmint_identity
             UNION ALL SELECT '{CREATED}', CAST(create_time AS BINARY) FROM information_schema.tables
                 WHERE table_schema = DATABASE() AND table_name = 'snowmint_records'
             UNION ALL SELECT name, value FROM snowmint_records
                 WHERE name IN ('{INCARNATION}', '{LAST_CREATED}') OR {wanted}",
            self.describe()
        )
    }

    /// It changes one row, or none. A proxy can lead one connection to another server, so the write
    /// checks the server. It does that through a variable, which a replica gets with the statement.
    pub(super) fn swap(self, swap: Swap<'_>, server: &str, incarnation: &str) -> String {
        let (key, value) = (text(swap.key), text(swap.value));
        let write = match swap.expected.map(text) {
            // A value never repeats, so no later incarnation has the expected one.
            Some(old) => format!(
                "UPDATE snowmint_records SET value = {value} WHERE name = {key} AND value = {old}"
            ),
            None => format!(
                "INSERT INTO snowmint_records (name, value) SELECT {key}, {value}
                 FROM snowmint_records AS old WHERE old.name = '{INCARNATION}' AND old.value = {}",
                text(incarnation)
            ),
        };
        format!(
            "SET @snowmint_same = ({WRITABLE} AND {} = {}); {write} AND @snowmint_same",
            self.server(),
            text(server)
        )
    }
}

/// Adds one of the rows that are no entries, unless another client has.
pub(super) fn add(name: &str, value: &str) -> String {
    format!("INSERT IGNORE INTO snowmint_records (name, value) VALUES ('{name}', {})", text(value))
}

/// Of all the clients that find one restore, only the first changes anything.
pub(super) fn reincarnate(incarnation: &str, created: &str) -> String {
    let (incarnation, created) = (text(incarnation), text(created));
    format!(
        "UPDATE snowmint_records AS a, snowmint_records AS b SET a.value = {incarnation}, b.value = {created}
         WHERE a.name = '{INCARNATION}' AND b.name = '{LAST_CREATED}' AND b.value <> {created}"
    )
}

/// A row that was there is only updated. If it has gone meanwhile, a dump is about to insert it.
pub(super) fn remember(identity: &str, last_loss_ms: u64, has_row: bool) -> String {
    let values = format!("id = 1, last_loss = {last_loss_ms}, identity = {}", text(identity));
    if has_row {
        // A server with `sql_safe_updates` refuses an update that names no key.
        format!("UPDATE snowmint_identity SET {values} WHERE id = 1")
    } else {
        format!("INSERT INTO snowmint_identity SET {values} ON DUPLICATE KEY UPDATE {values}")
    }
}

/// Text travels as hex digits, so no character of it and no setting of the server can make it SQL.
fn text(text: &str) -> String {
    let digits: String = text.bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("x'{digits}'")
}
