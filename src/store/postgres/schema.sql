CREATE TABLE IF NOT EXISTS snowmint_namespaces (
    namespace text PRIMARY KEY,
    format    integer NOT NULL,
    layout    text NOT NULL
);
CREATE TABLE IF NOT EXISTS snowmint_nodes (
    namespace text NOT NULL REFERENCES snowmint_namespaces,
    node      bigint NOT NULL,
    floor     bigint NOT NULL,
    mark      bigint NOT NULL,
    token     text,
    holder    text,
    expiry    timestamptz,
    PRIMARY KEY (namespace, node)
);
-- Supabase gives the roles of its web API every right on a new table.
DO $$ BEGIN
    IF to_regrole('anon') IS NOT NULL AND to_regrole('authenticated') IS NOT NULL THEN
        REVOKE ALL ON snowmint_namespaces, snowmint_nodes FROM anon, authenticated;
    END IF;
END $$;
