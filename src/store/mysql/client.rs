//! Reads and swaps entries in MySQL.

use std::{
    sync::atomic::Ordering::Relaxed,
    time::{Duration, Instant},
};

use mysql_common::constants::Command;

use super::{
    Address,
    errors::{DEADLOCK, DUPLICATE_KEY, NO_SUCH_TABLE},
    login::log_in,
    sql::{self, Dialect},
    wire::Wire,
};
use crate::store::{
    KeyValue,
    StoreErrorKind::Damaged,
    StoreResult,
    key_value::{Entry, Keys, Reading, Swap},
    remote::{Failure, Runtime},
};

/// A dump drops each table, makes it and fills it, and fails if a client gets there first. So a store
/// that has once been seen whole is given this many pauses to be whole again.
const PAUSES: u32 = 10;
const PAUSE: Duration = Duration::from_millis(150);

pub(crate) struct Client {
    session: Session,
    runtime: Runtime,
}

struct Session {
    wire: Wire,
    dialect: Dialect,
    last_read: LastRead,
}

/// What the last read showed of the server and the tables. A swap goes by it.
#[derive(Default)]
struct LastRead {
    has_tables: bool,
    server: String,
    incarnation: Option<String>,
    /// When the table of records was made, if the server says so and the table itself does not.
    new_creation: Option<String>,
    /// Whether the table says that it was made at another time.
    is_restored: bool,
    identity: String,
    /// The one in `snowmint_identity`.
    last_identity: Option<String>,
    last_loss_ms: Option<u64>,
}

impl KeyValue for Address {
    type Connection = Client;

    fn connect(&self, deadline: Instant) -> StoreResult<Client> {
        let runtime = Runtime::new(self)?;
        let session =
            runtime.run(self, deadline, Failure::no_answer(false), Session::open(self))?;
        Ok(Client { session, runtime })
    }

    fn read(
        &self,
        Client { session, runtime }: &mut Client,
        keys: Keys<'_>,
        deadline: Instant,
    ) -> StoreResult<Reading> {
        let mut patiently = async || loop {
            let reading = session.read(keys).await?;
            if session.last_read.incarnation.is_some() && session.last_read.last_identity.is_some()
            {
                self.pauses_left.store(PAUSES, Relaxed);
                return Ok(reading);
            }
            if self.pauses_left.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
            {
                return Ok(reading);
            }
            tokio::time::sleep(PAUSE).await;
        };
        runtime.run(self, deadline, Failure::no_answer(true), patiently())
    }

    fn swap(&self, client: &mut Client, swap: Swap<'_>, deadline: Instant) -> StoreResult<bool> {
        let Client { session, runtime } = client;
        let has_written =
            runtime.run(self, deadline, Failure::no_answer(true), session.swap(swap))?;
        // The client that made the tables has not read them whole yet.
        if has_written {
            self.pauses_left.store(PAUSES, Relaxed);
        }
        Ok(has_written)
    }
}

impl Drop for Client {
    /// Says goodbye, or the server would log an aborted connection.
    fn drop(&mut self) {
        let soon = Instant::now() + Duration::from_millis(20);
        let goodbye = self.session.wire.command(Command::COM_QUIT, "");
        let _ = self.runtime.run(&"MySQL", soon, Failure::no_answer(true), goodbye);
    }
}

impl Session {
    async fn open(address: &Address) -> Result<Self, Failure> {
        let mut wire = log_in(address).await?;
        for statement in sql::SET_UP {
            wire.run(statement).await?;
        }
        let is_mariadb =
            wire.run(sql::VERSION).await?.rows.values().any(|it| it.contains("MariaDB"));
        let dialect = if is_mariadb { Dialect::MariaDb } else { Dialect::MySql };
        Ok(Self { wire, dialect, last_read: LastRead::default() })
    }

    async fn read(&mut self, keys: Keys<'_>) -> Result<Reading, Failure> {
        let (mut rows, has_tables) =
            match self.wire.try_run(&self.dialect.read(keys), &[NO_SUCH_TABLE]).await? {
                Some(answer) => (answer.rows, true),
                None => (self.wire.run(&self.dialect.describe()).await?.rows, false),
            };
        let mut take = |name| rows.remove(name).filter(|value| !value.is_empty());
        if take(sql::IS_WRITABLE).as_deref() != Some("1") {
            return Err(Failure::unavailable("it is read-only; the store needs the primary"));
        }
        let now = take(sql::TIME).and_then(|time| time.parse().ok());
        let Some((now, server)) = now.zip(take(sql::SERVER)) else {
            return Err(Failure::new(Damaged, "it does not give its time and its identity"));
        };
        let incarnation = take(sql::INCARNATION);
        let last_creation = take(sql::LAST_CREATED);
        let new_creation = take(sql::CREATED).filter(|time| Some(time) != last_creation.as_ref());
        let is_restored = last_creation.is_some() && new_creation.is_some();
        let valid = incarnation.as_deref().filter(|_| !is_restored);
        let identity = format!("{server},{}", valid.unwrap_or("empty"));
        let last_identity = take(sql::LAST_IDENTITY);
        let is_remembered = last_identity.as_ref() == Some(&identity);
        // A promoted replica may have missed everything, and so looks like a first start.
        let last_loss_ms = match last_identity {
            Some(_) if is_remembered => take(sql::LAST_LOSS).and_then(|time| time.parse().ok()),
            Some(_) => Some(now),
            None => (take(sql::WAS_REPLICA).as_deref() == Some("1")).then_some(now),
        };
        let last_loss_ms = last_loss_ms.filter(|time| *time > 0);

        let entries = rows.into_iter().filter(|(key, _)| keys.contains(key));
        let mut reading = Reading::new(entries.map(|(key, value)| Entry::new(key, &value, &value)));
        (reading.unix_ms, reading.last_loss_unix_ms) = (Some(now), last_loss_ms);
        reading.identity = Some(identity.clone());
        self.last_read = LastRead {
            has_tables,
            server,
            incarnation,
            new_creation,
            is_restored,
            identity,
            last_identity,
            last_loss_ms,
        };
        Ok(reading)
    }

    /// Whatever is missing is made here and not in a read, so that a refused call changes nothing.
    async fn swap(&mut self, swap: Swap<'_>) -> Result<bool, Failure> {
        if swap.identity != Some(&self.last_read.identity) {
            return Ok(false);
        }
        if !self.last_read.has_tables {
            self.execute(sql::CREATE_TABLES.into()).await?;
        }
        // A new incarnation changes the identity, so the caller must read again.
        let Some(incarnation) = self.last_read.incarnation.clone() else {
            return self.execute(sql::add(sql::INCARNATION, &random()?)).await.map(|_| false);
        };
        if let Some(time) = self.last_read.new_creation.clone() {
            if self.last_read.is_restored {
                return self.execute(sql::reincarnate(&random()?, &time)).await.map(|_| false);
            }
            self.execute(sql::add(sql::LAST_CREATED, &time)).await?;
            self.last_read.new_creation = None;
        }
        let LastRead { identity, last_identity, last_loss_ms, .. } = &self.last_read;
        if last_identity.as_ref() != Some(identity) {
            let sql = sql::remember(identity, last_loss_ms.unwrap_or(0), last_identity.is_some());
            if self.execute(sql).await?.is_none() {
                return Ok(false);
            }
            self.last_read.last_identity = Some(self.last_read.identity.clone());
        }
        Ok(self.execute(self.dialect.swap(swap, &self.last_read.server, &incarnation)).await?
            == Some(1))
    }

    /// How many rows it wrote. `None` if it lost a race, and had no effect.
    async fn execute(&mut self, sql: String) -> Result<Option<u64>, Failure> {
        let answer = self.wire.try_run(&sql, &[DUPLICATE_KEY, DEADLOCK, NO_SUCH_TABLE]).await?;
        Ok(answer.map(|answer| answer.written))
    }
}

fn random() -> Result<String, Failure> {
    Ok(format!("{:016x}", getrandom::u64().map_err(|error| Failure::of_transport(&error))?))
}
