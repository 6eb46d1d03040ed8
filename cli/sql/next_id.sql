
-- snowmint_next_id() mints on node {node}, which the store reserves for this database.
--
-- Each ID comes from one value of one sequence, its word. A word has a tick in its high bits, and
-- the number of the ID within that tick in its low bits. The bits between are a gap: a word that
-- has carried into them is no ID. The sequence only rises, so no word comes twice.
DO $minting$
DECLARE
  -- Each function names its schema, so that no caller's search_path can lead it elsewhere.
  home text := quote_ident(current_schema());
  words text := home || '.snowmint_sequence';
  restart bigint;
BEGIN
  IF to_regclass(words) IS NULL THEN
    -- It starts at the end of the last tick that the node's generators may have used.
    CREATE SEQUENCE snowmint_sequence MINVALUE {least_word} MAXVALUE {last_word} START {start} CACHE 1;

    -- The word of release 0.2.0 was the sum of two sequences.
    IF to_regclass(home || '.snowmint_offset') IS NOT NULL THEN
      -- This waits for each transaction that has minted, and holds new calls back until the commit.
      ALTER SEQUENCE snowmint_offset CACHE 1;
      SELECT (greatest((base.last_value + counter.last_value) >> {sequence_bits}, {used_tick}) - {base_tick}) * {tick_span} + {full}
        INTO restart FROM snowmint_offset AS base, snowmint_counter AS counter;
      -- For snowmint_catch_up() below: the offset stays 0, and so does the counter, except that
      -- it gives a value from setval to exactly one caller.
      ALTER SEQUENCE snowmint_offset RESTART 0;
      PERFORM nextval('snowmint_offset');
      ALTER SEQUENCE snowmint_counter INCREMENT 9223372036854775807 MINVALUE 0 MAXVALUE 9223372036854775806 CYCLE RESTART 0;
      COMMENT ON SEQUENCE snowmint_offset IS 'of a later release';
      DROP FUNCTION IF EXISTS snowmint_catch_up();
    ELSIF NOT {is_ours} THEN
      RAISE 'node {node} was reserved already, perhaps for another database, whose IDs this one would repeat'
        USING HINT = 'Choose another node. If no other database has this one, add: --for ''snowmint_next_id()''';
    END IF;
  ELSIF (SELECT seqstart FROM pg_sequence WHERE seqrelid = words::regclass) <> {start} THEN
    -- The node or its mark has changed. This too waits for each transaction that has minted.
    ALTER SEQUENCE snowmint_sequence START {start};
    SELECT greatest(last_value + 1, {start}) INTO restart FROM snowmint_sequence;
  END IF;
  IF restart IS NOT NULL THEN
    -- Unlike setval, this is undone if the transaction fails.
    EXECUTE format('ALTER SEQUENCE %s RESTART %s', words, restart);
  END IF;
  COMMENT ON SEQUENCE snowmint_sequence IS '{layout}';

  -- The sequence, or an error that says why this session cannot use it. It is declared immutable
  -- so that it runs when a call is planned, and not in every call. nextval still checks each one.
  EXECUTE format('CREATE OR REPLACE FUNCTION snowmint_usable_sequence() RETURNS regclass
    LANGUAGE plpgsql IMMUTABLE AS %L', format($body$
BEGIN
  IF pg_is_in_recovery() THEN
    RAISE read_only_sql_transaction USING MESSAGE = 'snowmint_next_id() cannot mint on a standby; call it on the primary';
  ELSIF NOT has_sequence_privilege(%1$L, 'USAGE, UPDATE') THEN
    RAISE insufficient_privilege USING MESSAGE = 'permission denied: snowmint_next_id() needs GRANT USAGE ON SEQUENCE '
      || %1$L || ' TO ' || quote_ident(current_user);
  END IF;
  RETURN %1$L;
END $body$, words));

  -- Returns a word, and opens a later tick for it unless another caller just has.
  --
  -- Other callers go on drawing words between the nextval and the setval here, however long this
  -- one is paused. They cannot pass the new word: at least {least_gap} words just below it
  -- are in the gap, and whoever draws one of those waits for the lock.
  EXECUTE format('CREATE OR REPLACE FUNCTION snowmint_open_tick() RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L', format($body$
DECLARE
  began bigint;
  now bigint;
  word bigint;
  tick bigint;
BEGIN
  -- This block is always rolled back. That frees the lock at once, and does not undo setval.
  BEGIN
    PERFORM pg_advisory_xact_lock({lock}, %1$L::regclass::integer);
    began := {clock};
    now := began;
    LOOP
      word := nextval(%1$L);
      -- Rounded to the nearest, so that the next tick is at least half a gap away from any word.
      tick := (((word - {origin}) >> ({shift} - 1)) + 1) >> 1;
      EXIT WHEN {is_id} AND tick >= now;
      IF greatest(now, tick + 1) > {last_tick} THEN
        RAISE 'the layout of snowmint_next_id() expired at {expiry}';
      ELSIF now <> began THEN
        word := setval(%1$L, (greatest(now, tick + 1) << {shift}) + {origin});
        EXIT;
      ELSIF tick < now THEN
        word := setval(%1$L, (now << {shift}) + {origin} + {first_sequence});
        EXIT;
      END IF;
      -- The tick is full. The next opens only when the clock ticks, so a lead never grows.
      -- pg_sleep waits for a time on the clock, so it would sleep through the whole of a step back.
      WHILE now = began LOOP
        now := {clock};
      END LOOP;
    END LOOP;
    RAISE SQLSTATE 'SM000';
  EXCEPTION WHEN SQLSTATE 'SM000' THEN
  END;
  RETURN word;
END $body$, words));

  EXECUTE format('CREATE OR REPLACE FUNCTION snowmint_next_id() RETURNS bigint
    LANGUAGE plpgsql AS %L', format($body$
DECLARE
  word bigint := nextval(%1$s.snowmint_usable_sequence());
BEGIN
  IF NOT ({is_id} AND clock_timestamp() < to_timestamp(({end_of_tick_ms}) / 1000::float8)) THEN
    word := %1$s.snowmint_open_tick();
  END IF;
  RETURN {id};
END $body$, home));

  -- A call that began in release 0.2.0's function comes here for its word, and so neither fails
  -- nor repeats an ID. That release's script cannot change this return type, which keeps it from
  -- putting its function back.
  EXECUTE format('CREATE OR REPLACE FUNCTION snowmint_catch_up() RETURNS bigint
    LANGUAGE sql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS %L', format($body$
SELECT setval(to_regclass(%2$L), ((((word - {origin}) >> {shift}) + {base_tick}) << {sequence_bits}) | (word & {last_sequence}), false)
FROM %1$s.snowmint_open_tick() AS word $body$, home, home || '.snowmint_counter'));

  GRANT USAGE ON SEQUENCE snowmint_sequence TO PUBLIC;
  GRANT EXECUTE ON FUNCTION snowmint_usable_sequence(), snowmint_open_tick(), snowmint_catch_up() TO PUBLIC;
END $minting$;
