CREATE TABLE public.snowmint_namespaces (
    namespace text NOT NULL,
    format integer NOT NULL,
    layout text NOT NULL
);
CREATE TABLE public.snowmint_nodes (
    namespace text NOT NULL,
    node bigint NOT NULL,
    floor bigint NOT NULL,
    mark bigint NOT NULL,
    token text,
    holder text,
    expiry timestamp with time zone
);
INSERT INTO public.snowmint_namespaces VALUES ('Orders', 1, 'time=41,node=10,sequence=12,tick=1ms,epoch=2026-01-01T00:00:00Z');
INSERT INTO public.snowmint_namespaces VALUES ('Orders	history', 1, '0000000000000000000 0 30000 1798701017373 ,system=7725361997440090391,timeline=00000001,recovered=0,database=5,table=16391');
INSERT INTO public.snowmint_nodes VALUES ('Orders', 0, 0, 31475417440, NULL, NULL, NULL);
INSERT INTO public.snowmint_nodes VALUES ('Orders', 1, 0, 31475423402, '60d416ac23839f80', '20924@orders-1', '2026-12-31 07:10:23.404136+00');
INSERT INTO public.snowmint_nodes VALUES ('Orders', 2, 0, 31475421164, NULL, NULL, NULL);
INSERT INTO public.snowmint_nodes VALUES ('Orders', 4, 31475417584, 2199023255551, '0000000000000000', 'the old billing service', NULL);
INSERT INTO public.snowmint_nodes VALUES ('Orders', 5, 0, 2199023255551, '0000000000000000', 'the old billing service', NULL);
INSERT INTO public.snowmint_nodes VALUES ('Orders', 6, 31475455034, 31475455034, NULL, NULL, NULL);
INSERT INTO public.snowmint_nodes VALUES ('Orders', 8, 0, 2199023255551, '0000000000000000', 'moved to the directory /tmp/snowmint-sample, in move 6ac57ddba5986d49', NULL);
ALTER TABLE ONLY public.snowmint_namespaces
    ADD CONSTRAINT snowmint_namespaces_pkey PRIMARY KEY (namespace);
ALTER TABLE ONLY public.snowmint_nodes
    ADD CONSTRAINT snowmint_nodes_pkey PRIMARY KEY (namespace, node);
ALTER TABLE ONLY public.snowmint_nodes
    ADD CONSTRAINT snowmint_nodes_namespace_fkey FOREIGN KEY (namespace) REFERENCES public.snowmint_namespaces(namespace);
