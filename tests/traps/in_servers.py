"""Mistakes in what is particular to one kind of server. run.py describes the rows."""

from suites import fleet

MYSQL = "src/store/mysql/sql.rs"
MYSQL_LOSS = "--features cli --test key_value mysql_loss::on_mariadb"
REDIS_CONNECTION = "src/store/redis/connection.rs"

TRAPS = [
    ("PostgreSQL's recovery goes unnoticed", "src/store/postgres/identity.rs",
     "filter(|ms| *ms > 0)", "filter(|_| false)", fleet("started_without_its_signal_file")),
    ("PostgreSQL: a second pair of tables is made", "src/store/postgres/tables.rs",
     "elsewhere IS NOT NULL AND", "false AND", fleet("only_a_url_that_names_its_schema")),
    ("replay: a directory lifts by the reporter's own term", "src/store/dir/history.rs",
     "let forgotten = caller.loss.map_or(",
     "if new.lift > old.lift { new.lift = old.lift.max(caller.now.plus(crate::layout::millis(scope.term))); }"
     " let forgotten = caller.loss.map_or(", "--lib replay::on_a_directory"),
    ("replay: the shared rule, and so the model too, forgets the reported term", "src/store/protocol/history.rs",
     "loss.map_or(0, |loss| loss.greatest_term_ms)", "0", "--lib replay::on_a_directory"),
    ("replay: Redis lifts only the nodes that have a record", "src/store/redis/store.lua",
     "{ node = unused, mark = lift }", "{ node = unused, mark = 0 }", "--features redis --lib replay::on_redis"),
    ("an old connection is tried first after a freeze", "src/store/remote/link.rs",
     "used.elapsed().unwrap_or_default() <= self.longest_gap", "used.elapsed().is_ok()", fleet("frozen_past_its_term")),
    ("Sentinel is asked only on connecting", REDIS_CONNECTION,
     "let before = sentinels.follow(&mut self.wire, &self.dialer).await?;",
     "if true { return Ok(script.invoke_async(&mut self.wire.redis).await?); }"
     " let before = sentinels.primary().await?;", fleet("a_planned_fail_over")),
    ("Sentinel is not asked after the call", REDIS_CONNECTION,
     "if after == before {", "if true {", fleet("a_grant_is_not_used_if")),
    ("a Sentinel with two addresses votes twice", "src/store/redis/quorum.rs",
     "old != new", "old != new || true", fleet("a_majority_of_sentinels")),
    ("a cluster's primary is believed about itself", REDIS_CONNECTION,
     "self.confirm_primary(is_importing).await.map(|()| reply)", "Ok(reply)",
     fleet("a_primary_that_was_replaced")),
    ("MySQL: the identity is only the server's id", MYSQL,
     "{uuid}, @@global.server_id, @@hostname, @@port, @@datadir,",
     "LEFT({uuid}, 0), @@global.server_id,", MYSQL_LOSS),
    ("MySQL: an emptied table looks new", "src/store/mysql/client.rs",
     "Some(_) => Some(now),", "Some(_) => None,", MYSQL_LOSS),
    ("MySQL: a replica that missed the tables looks new", MYSQL,
     "@@global.gtid_slave_pos <> ''", "0", MYSQL_LOSS),
    ("MySQL: commits that are not flushed are trusted", MYSQL, "UUID_SHORT() >> 24", "NULL", MYSQL_LOSS),
    ("MySQL: a loaded dump is not noticed", "src/store/mysql/client.rs",
     "let is_restored = last_creation.is_some() &&", "let is_restored = false &&",
     "--features cli --test key_value a_dump_is_noticed_on_mariadb"),
    ("MySQL: a swap lands on another server", MYSQL, "{write} AND @snowmint_same", "{write}",
     "--features cli --lib mysql_store_conforms_on_mariadb"),
    ("Kubernetes: an update brings a deleted Lease back", "src/store/kubernetes/leases.rs",
     "Some(uid.into())", "Some(uid[..0].into())", "--features cli --lib kubernetes_store_conforms"),
]
