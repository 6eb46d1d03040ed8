-- For PostgreSQL 14 or later, and the layout
-- {layout}
--
-- It is one statement, so it takes effect whole or not at all.
DO $script$
DECLARE
  layout text;
BEGIN
-- Of two sessions that replace a function at once, one would fail.
PERFORM pg_advisory_xact_lock({setup_lock});

-- The start of an ID's tick. NULL for a number that is no ID of the layout.
CREATE OR REPLACE FUNCTION snowmint_time(id bigint) RETURNS timestamptz
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN id BETWEEN 0 AND {last_dated_id} THEN
  (timestamp '1970-01-01'
    + {unix_ms} / 86400000 * interval '1 day'
    + {unix_ms} % 86400000 * interval '1 millisecond'
  ) AT TIME ZONE 'UTC'
END;

-- An ID's node. NULL for a number that is no ID of the layout.
CREATE OR REPLACE FUNCTION snowmint_node(id bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN id BETWEEN 0 AND {last_id} THEN
  {node}
END;

-- The first ID of the tick that holds a time: 0 before the epoch, and
-- {past_the_end} from the expiry on.
CREATE OR REPLACE FUNCTION snowmint_first_id(moment timestamptz) RETURNS bigint
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN least(
  div(greatest({moment_ms} - {epoch}, 0), {tick})
    * {ids_per_tick},
  {past_the_end}
)::bigint;

-- A schema that mints has its layout in a comment. Release 0.2.0 put it on snowmint_offset.
layout := obj_description(coalesce(
  to_regclass(format('%I.snowmint_sequence', current_schema())),
  to_regclass(format('%I.snowmint_offset', current_schema()))
), 'pg_class');
IF layout <> '{layout}' THEN
  RAISE 'snowmint_next_id() has the layout % in this schema; use that layout, or another schema', layout;
END IF;
{minting}END $script$;
