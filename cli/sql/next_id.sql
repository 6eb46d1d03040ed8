
-- A new ID on node {node}, which the store reserves for this database.
--
-- The tick and the sequence of an ID are the bits of one number, the word. It is the sum of a
-- counter, which only ever gets nextval, and an offset, which only rises. So no word comes twice.
DO $setup$
DECLARE
  layout text;
BEGIN
  PERFORM pg_advisory_xact_lock({setup_lock});
  IF to_regclass(format('%I.snowmint_offset', current_schema())) IS NULL THEN
    CREATE SEQUENCE snowmint_counter CACHE 1;
    CREATE SEQUENCE snowmint_offset MINVALUE 0;
    COMMENT ON SEQUENCE snowmint_offset IS '{layout}';
  END IF;
  layout := obj_description('snowmint_offset'::regclass, 'pg_class');
  IF layout <> '{layout}' THEN
    RAISE 'snowmint_next_id() has the layout % in this schema; use that layout, or another schema', layout;
  END IF;
  GRANT USAGE ON SEQUENCE snowmint_counter TO PUBLIC;
  GRANT SELECT ON SEQUENCE snowmint_offset TO PUBLIC;

  -- The functions name their schema, so that no caller's search_path can lead them elsewhere.
  EXECUTE format($functions$

-- Raises the offset until the next word is in the present tick. Only this needs the owner's rights.
CREATE OR REPLACE FUNCTION snowmint_catch_up() RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $body$
DECLARE
  tick bigint := greatest({clock}, {first_tick});
  needed bigint;
BEGIN
  IF tick > {last_tick} THEN
    RAISE '{expired}';
  END IF;
  -- This block is always rolled back. That frees the lock at once, and does not undo setval.
  BEGIN
    PERFORM pg_advisory_xact_lock({lock});
    needed := (tick << {sequence_bits}) - 1 - coalesce(pg_sequence_last_value(%2$L), 0);
    IF needed > coalesce(pg_sequence_last_value(%3$L), -1) THEN
      PERFORM setval(%3$L, needed);
    END IF;
    RAISE SQLSTATE 'SM000';
  EXCEPTION WHEN SQLSTATE 'SM000' THEN
  END;
END $body$;

CREATE OR REPLACE FUNCTION snowmint_next_id() RETURNS bigint
LANGUAGE plpgsql AS $body$
DECLARE
  now bigint := {clock};
  base bigint;
  word bigint;
BEGIN
  -- The sum is a word only if the offset was the same before and after nextval.
  LOOP
    base := pg_sequence_last_value(%3$L);
    word := base + nextval(%2$L);
    EXIT WHEN word >> {sequence_bits} >= greatest(now, {first_tick}) AND base = pg_sequence_last_value(%3$L);
    PERFORM %1$I.snowmint_catch_up();
  END LOOP;
  -- After a full tick it waits for the clock. A longer lead is from a clock that stepped back.
  IF word >> {sequence_bits} > now THEN
    IF word >> {sequence_bits} > {last_tick} THEN
      RAISE '{expired}';
    END IF;
    -- pg_sleep waits for a time on the clock, so it would sleep through the whole of a step back.
    WHILE (word >> {sequence_bits}) - {clock} BETWEEN 1 AND {longest_wait} LOOP
      NULL;
    END LOOP;
  END IF;
  RETURN ((word >> {sequence_bits}) << {time_shift}) | ((word & {last_sequence}) << {sequence_shift}) | {node_bits};
END $body$

  $functions$,
  current_schema(),
  format('%I.snowmint_counter', current_schema()),
  format('%I.snowmint_offset', current_schema()));
END $setup$;
