//! The calls that the store makes on a connection to PostgreSQL.
//!
//! Before its first grant, a connection *prepares*: it makes the tables and the namespace if they
//! are missing, and brings the namespace's [`History`] up to date. Every later request names the
//! identity and the history that it expects, and does nothing if either has changed. The
//! connection then prepares again.

use std::time::{Duration, Instant};

use tokio_postgres::{Error, error::SqlState};

use super::{
    address::Address,
    admin,
    connection::Connection,
    identity,
    sql::{self, Expected},
    tables,
};
use crate::{
    layout::{Tick, UnixMs},
    store::{
        StoreErrorKind::Unavailable,
        protocol::{Caller, Change, History, Namespace, Relabel, Scope},
        remote::{Call, Failure, Server, store_times, warn_of_a_copy},
    },
};

/// Each further try follows another holder's change to the history, and those are rare.
const TRIES: usize = 6;

/// How long a running holder waits for missing tables, at most, before it makes them. A restore
/// drops them and makes them again, and fails if they are there already.
const RESTORE_PATIENCE: Duration = Duration::from_secs(10);

pub(in crate::store) struct Client {
    connection: Connection,
    expected: Option<Expected>,
    tables_missed_at: Option<Instant>,
}

/// What a call does if the tables or the namespace are not there.
#[derive(Clone, Copy, PartialEq)]
enum IfMissing {
    GiveUp,
    Create,
    WaitAndCreate,
}

/// Why a try did not reach its request.
enum Halt {
    /// This reply says why: the clock, the format or the layout is wrong, or nothing is there.
    Refused(Vec<String>),
    /// The store changed under it.
    Outdated,
    Failed(Failure),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        match error.code() {
            Some(&SqlState::UNDEFINED_TABLE) => Self::Outdated,
            _ => Self::Failed(error.into()),
        }
    }
}

impl Server for Address {
    const FORMAT: u64 = sql::FORMAT;
    type Connection = Client;

    async fn connect(&self) -> Result<Client, Failure> {
        Ok(Client {
            connection: Connection::open(self).await?,
            expected: None,
            tables_missed_at: None,
        })
    }

    async fn send(client: &mut Client, scope: &Scope, call: &Call) -> Result<Vec<String>, Failure> {
        for _ in 0..TRIES {
            match client.try_send(scope, call).await {
                Ok(reply) | Err(Halt::Refused(reply)) => return Ok(reply),
                Err(Halt::Outdated) if matches!(call, Call::Release(..)) => return Ok(Vec::new()),
                Err(Halt::Outdated) => client.expected = None,
                Err(Halt::Failed(failure)) => return Err(failure),
            }
        }
        let cause = "its records keep changing; check that the address leads to one primary";
        Err(Failure::new(Unavailable, cause).into_transient())
    }

    async fn names(client: &mut Client) -> Result<Vec<String>, Failure> {
        admin::names(&client.connection).await
    }

    async fn read(client: &mut Client, namespace: &Namespace) -> Result<Vec<String>, Failure> {
        admin::read(&client.connection, namespace).await
    }

    async fn change(
        client: &mut Client,
        namespace: &Namespace,
        change: &Change,
    ) -> Result<bool, Failure> {
        admin::change(&client.connection, namespace, change).await
    }

    async fn relabel(
        client: &mut Client,
        namespace: &Namespace,
        last_tick: Tick,
        steps: &[Relabel],
    ) -> Result<(), Failure> {
        admin::relabel(&client.connection, namespace, last_tick, steps).await
    }
}

impl Client {
    async fn try_send(&mut self, scope: &Scope, call: &Call) -> Result<Vec<String>, Halt> {
        let statement = match call {
            Call::Release(node, token, last) => {
                return self.commit(&sql::release(scope, *node, *token, *last)).await;
            }
            Call::Claim { nodes, request, is_running } => {
                let action = if *is_running { IfMissing::WaitAndCreate } else { IfMissing::Create };
                sql::claim(scope, self.expect(scope, request.into(), action).await?, nodes, request)
            }
            Call::Extend(node, owner, request) => {
                let expected = self.expect(scope, request.into(), IfMissing::GiveUp).await?;
                sql::extend(scope, expected, *node, *owner, request)
            }
            Call::ReportLoss(loss, now) => {
                let caller = Caller { now: *now, loss: Some(*loss) };
                sql::confirm(scope, self.expect(scope, caller, IfMissing::WaitAndCreate).await?)
            }
        };
        let reply = self.commit(&statement).await?;
        if reply.is_empty() { Err(Halt::Outdated) } else { Ok(reply) }
    }

    /// Prepares, unless what this connection last saw will do for `caller`.
    async fn expect(
        &mut self,
        scope: &Scope,
        caller: Caller,
        if_missing: IfMissing,
    ) -> Result<&Expected, Halt> {
        let is_current = |Expected { history, .. }: &Expected| {
            history.updated(scope, caller, caller.now, false) == *history
        };
        let expected = match self.expected.take().filter(is_current) {
            Some(expected) => expected,
            None => self.prepare(scope, caller, if_missing).await?,
        };
        Ok(self.expected.insert(expected))
    }

    async fn prepare(
        &mut self,
        scope: &Scope,
        caller: Caller,
        if_missing: IfMissing,
    ) -> Result<Expected, Halt> {
        let (connection, layout) = (&self.connection, scope.layout.to_string());
        let create = if_missing != IfMissing::GiveUp;
        let [now, is_standby, has_tables] = row(connection.query(&sql::server()).await?)?;
        if is_standby == "t" {
            let cause = "it is a standby; the store needs the primary";
            return Err(Halt::Failed(Failure::new(Unavailable, cause)));
        }
        let nothing_there =
            |now| Halt::Refused(Vec::from([now, sql::FORMAT.to_string(), layout.clone()]));
        let on_time =
            |now: &str| now.parse().ok().filter(|now| store_times(scope, caller.now).contains(now));
        if on_time(&now).is_none() {
            return Err(nothing_there(now));
        }
        if has_tables != "t" {
            let missed = self.tables_missed_at.get_or_insert_with(Instant::now).elapsed();
            match if_missing {
                IfMissing::GiveUp => return Err(nothing_there(now)),
                IfMissing::WaitAndCreate if missed < RESTORE_PATIENCE.min(scope.term / 3) => {
                    let cause = "its tables are gone; they will be made again shortly, unless a restore does so first";
                    return Err(Halt::Failed(
                        Failure::new(Unavailable, cause).retry_after(Duration::ZERO),
                    ));
                }
                _ => {
                    self.commit(&tables::creation(connection).await.map_err(Halt::Failed)?).await?
                }
            };
        }
        self.tables_missed_at = None;

        let identity_sql = identity::expression(connection).await?;
        let [now, identity, format, stored_layout, stored, latest, was_emptied] =
            row(connection.query(&sql::survey(scope, &identity_sql)).await?)?;
        let exists = !format.is_empty();
        if exists && (format != sql::FORMAT.to_string() || stored_layout != layout) {
            return Err(Halt::Refused(Vec::from([now, format, stored_layout])));
        }
        let Some(now) = on_time(&now).filter(|_| exists || create).map(UnixMs) else {
            return Err(nothing_there(now));
        };

        let history = match History::parse(&stored) {
            Some(mut history) => {
                let change = identity::compare(&history.identity, &identity);
                if change.is_loss {
                    warn_of_a_copy(&scope.namespace);
                }
                change.recovered_at.inspect(|time| history.note_loss(now.min(*time)));
                let mut history = history.updated(scope, caller, now, change.is_loss);
                history.identity = change.identity;
                history
            }
            // This may be a first start. But a loss can take the history with it, so look for
            // other signs of one.
            None => {
                let lost = !stored.is_empty() || was_emptied == "t";
                let mut history = History::new(identity.clone()).updated(scope, caller, now, lost);
                let other = History::parse(&latest);
                let recovered_at = identity::compare("", &identity).recovered_at;
                let mut last_loss = other.as_ref().map(|other| other.lost_at).max(recovered_at);
                // A history with this server's identity already tells of its promotion.
                if other.is_none_or(|other| identity::compare(&other.identity, &identity).is_loss) {
                    last_loss = last_loss.max(identity::promoted_by(connection).await?);
                }
                last_loss
                    .filter(|time| time.0 > 0)
                    .inspect(|time| history.note_loss(now.min(*time)));
                history
            }
        };
        let expected = Expected { identity_sql, identity, history, at: now };
        if !exists || expected.history.to_string() != stored {
            // If another holder wrote first, the request that follows finds that out.
            self.commit(&sql::record(scope, &expected, &stored)).await?;
        }
        Ok(expected)
    }

    async fn commit(&self, statements: &str) -> Result<Vec<String>, Halt> {
        let values = self.connection.query(&sql::transaction(statements)).await?;
        self.connection.check_replicated().map_err(Halt::Failed)?;
        Ok(values)
    }
}

/// The values of a query that gives one row with no nulls, unless a table was just dropped.
fn row<const N: usize>(values: Vec<String>) -> Result<[String; N], Halt> {
    values.try_into().or(Err(Halt::Outdated))
}
