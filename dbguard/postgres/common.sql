-- Put in front of each query of live.sql and the catalog folder. A query returns one row for each
-- object, with columns named as the fields of the Go type entry.
-- An address is "catalog/oid/column number", as pg_depend has it.
WITH member AS (
	SELECT classid, objid FROM pg_depend WHERE deptype = 'e'
), internal AS (
	SELECT classid, objid FROM pg_depend WHERE deptype IN ('e', 'i') AND objsubid = 0
), ns AS (
	SELECT oid, nspname, nspowner, nspacl FROM pg_namespace WHERE nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '_uhoh')
), rel AS (
	SELECT c.*, n.nspname, format('%I.%I', n.nspname, c.relname) AS q, 'pg_class/' || c.oid || '/0' AS address
	FROM pg_class c JOIN ns n ON n.oid = c.relnamespace
	WHERE (c.tableoid, c.oid) NOT IN (SELECT * FROM member)
), col AS (
	SELECT a.*, r.nspname, r.relname, r.relkind, r.relispartition, r.q, r.address AS relation,
		'pg_class/' || r.oid || '/' || a.attnum AS address,
		format('ALTER TABLE ONLY %s ALTER COLUMN %I', r.q, a.attname) AS alter_column
	FROM rel r JOIN pg_attribute a ON a.attrelid = r.oid
	WHERE a.attnum > 0 AND NOT a.attisdropped AND r.relkind IN ('r', 'p', 'v', 'm', 'c')
), typ AS (
	SELECT t.*, n.nspname, format('%I.%I', n.nspname, t.typname) AS q, 'pg_type/' || t.oid || '/0' AS address
	FROM pg_type t JOIN ns n ON n.oid = t.typnamespace
	WHERE (t.tableoid, t.oid) NOT IN (SELECT * FROM internal)
), proc AS (
	SELECT p.*, n.nspname, 'pg_proc/' || p.oid || '/0' AS address,
		format('%s(%s)', p.proname, oidvectortypes(p.proargtypes)) AS signature
	FROM pg_proc p JOIN ns n ON n.oid = p.pronamespace
	WHERE (p.tableoid, p.oid) NOT IN (SELECT * FROM internal)
), feed_function AS (
	SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = '_uhoh'
), coll AS (
	SELECT oid, format(' COLLATE %s.%I', collnamespace::regnamespace, collname) AS clause FROM pg_collation
)
