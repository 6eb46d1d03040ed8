-- A namespace in format 1. Every later release must read it, so never edit this file.
CREATE TABLE snowmint_namespaces (namespace text PRIMARY KEY, format integer NOT NULL, layout text NOT NULL);
CREATE TABLE snowmint_nodes (
    namespace text NOT NULL REFERENCES snowmint_namespaces, node bigint NOT NULL,
    floor bigint NOT NULL, mark bigint NOT NULL, token text, holder text, expiry timestamptz,
    PRIMARY KEY (namespace, node)
);
INSERT INTO snowmint_namespaces VALUES
    ('default', 1, 'time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z');
INSERT INTO snowmint_nodes VALUES
    ('default', 0, 1000, 2000000000000, NULL, NULL, NULL),
    ('default', 1, 1000, 5000, '00c0ffee00c0ffee', '7@orders-1', '2100-01-01 00:00:00+00'),
    ('default', 2, 1000, 6000, 'fedcba9876543210', '8@orders-2', '2026-01-01 00:00:06+00');
