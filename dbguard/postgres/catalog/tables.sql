-- A table's columns go between its context and the rest of its definition.
SELECT address, 'table' AS kind, nspname AS schema, relname AS name, 'TABLE ' || q AS target, pg_get_userbyid(relowner) AS owner,
	opening AS context,
	concat(opening, ')',
		(SELECT ' INHERITS (' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) || ')'
			FROM pg_inherits WHERE inhrelid = r.oid AND NOT relispartition),
		' PARTITION BY ' || pg_get_partkeydef(r.oid),
		(SELECT ' USING ' || quote_ident(amname) FROM pg_am WHERE pg_am.oid = relam AND amname <> 'heap')) AS definition,
	json_build_object('no_rows', relkind = 'p') AS layout,
	(SELECT 'pg_class/' || inhparent || '/0' FROM pg_inherits WHERE inhrelid = r.oid AND inhseqno = 1) AS parent
FROM rel r, format('CREATE %sTABLE %s (', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, q) opening
WHERE relkind IN ('r', 'p');

-- The columns of views and types are no objects, but can have comments and grants.
SELECT c.address, 'column' AS kind, c.nspname AS schema, c.relname AS "table", c.attname AS name, c.relation AS "within", c.attnum AS "order",
	c.relkind NOT IN ('r', 'p') AS hidden, format('COLUMN %s.%I', c.q, c.attname) AS target, 'TABLE ' || c.q AS grant_target,
	concat(quote_ident(c.attname), ' ', format_type(c.atttypid, c.atttypmod), coll.clause,
		' GENERATED ALWAYS AS (' || pg_get_expr(d.adbin, d.adrelid) || ')' || CASE c.attgenerated WHEN 's' THEN ' STORED' ELSE ' VIRTUAL' END) AS definition,
	CASE WHEN NOT c.attislocal AND NOT c.relispartition THEN 'inherited' END AS context,
	json_build_object('type', format_type(c.atttypid, c.atttypmod), 'generated', c.attgenerated <> '', 'folded', t.typname = 'citext',
		'collation', substr(coll.clause, length(' COLLATE ') + 1), 'has_default', t.typdefaultbin IS NOT NULL) AS "column"
FROM col c JOIN pg_type t ON t.oid = c.atttypid
LEFT JOIN coll ON coll.oid = c.attcollation AND c.attcollation <> t.typcollation
LEFT JOIN pg_attrdef d ON d.adrelid = c.attrelid AND d.adnum = c.attnum AND c.attgenerated <> ''
	-- Before version 16, an heir has its parent's expression, and may not repeat it.
	AND NOT (c.attinhcount > 0 AND NOT c.relispartition AND current_setting('server_version_num')::int < 160000 AND EXISTS (
		SELECT FROM pg_inherits JOIN pg_attribute p ON p.attrelid = inhparent WHERE inhrelid = c.attrelid AND p.attname = c.attname AND p.attgenerated <> ''));

SELECT 'pg_attrdef/' || d.oid || '/0' AS address, 'default' AS kind, nspname AS schema, relname AS "table", attname AS name, c.address AS "within",
	-- A default names no column. Given the table, the server would compare all its columns' names with each other for each one.
	alter_column || ' SET DEFAULT ' || pg_get_expr(d.adbin, 0) AS definition, alter_column || ' DROP DEFAULT' AS "drop"
FROM col c JOIN pg_attrdef d ON d.adrelid = c.attrelid AND d.adnum = c.attnum WHERE attgenerated = '';

-- From version 18 on, NOT NULL is a constraint with a name. The server would not choose one that another table has, as after LIKE.
SELECT 'not null ' || c.address AS address, 'pg_constraint/' || k.oid || '/0' AS alias, 'not null' AS kind,
	nspname AS schema, relname AS "table", attname AS name, c.address AS "within",
	CASE WHEN unusual OR (SELECT count(*) FROM pg_constraint o WHERE (o.conname, o.connamespace) = (k.conname, k.connamespace) AND o.conislocal) > 1
		THEN format('ALTER TABLE %s ADD CONSTRAINT %I %s', q, k.conname, pg_get_constraintdef(k.oid)) ELSE unnamed END AS definition,
	CASE WHEN NOT unusual THEN unnamed END AS canonical,
	format('ALTER TABLE %s ALTER COLUMN %I DROP NOT NULL', q, attname) AS "drop",
	CASE WHEN NOT k.conislocal AND NOT relispartition THEN 'inherited' END AS context
FROM col c LEFT JOIN pg_constraint k ON k.conrelid = c.attrelid AND k.contype = 'n' AND k.conkey[1] = c.attnum,
	LATERAL (SELECT k.conname <> concat(relname, '_', attname, '_not_null') OR NOT k.convalidated OR k.connoinherit OR relkind = 'p' AND k.oid <> 0,
		format('ALTER TABLE %s ALTER COLUMN %I SET NOT NULL', q, attname)) n (unusual, unnamed)
WHERE attnotnull AND relkind IN ('r', 'p');

SELECT s.kind, nspname AS schema, relname AS "table", attname AS name, c.address AS "within",
	alter_column || s.setting AS definition, alter_column || s.undo AS "drop"
FROM col c JOIN pg_type t ON t.oid = c.atttypid,
	(SELECT '{"p": "PLAIN", "e": "EXTERNAL", "m": "MAIN", "x": "EXTENDED"}'::jsonb) w (words),
	LATERAL (VALUES
		('storage of column', ' SET STORAGE ' || (words ->> nullif(attstorage, typstorage)::text), ' SET STORAGE ' || (words ->> typstorage::text)),
		('compression of column', ' SET COMPRESSION ' || CASE attcompression WHEN 'p' THEN 'pglz' WHEN 'l' THEN 'lz4' END, ' SET COMPRESSION default'),
		('statistics of column', ' SET STATISTICS ' || nullif(attstattarget, -1), ' SET STATISTICS -1'),
		('options of column', ' SET (' || array_to_string(attoptions, ', ') || ')', ' RESET (n_distinct, n_distinct_inherited)')
	) s (kind, setting, undo)
WHERE s.setting IS NOT NULL AND relkind IN ('r', 'p', 'm');

SELECT s.kind, nspname AS schema, relname AS name, address AS "within", 'ALTER TABLE ' || q || s.setting AS definition, 'ALTER TABLE ' || q || s.undo AS "drop"
FROM rel r, LATERAL (
	SELECT string_agg(format('%s = %L', name, value), ', '), string_agg(name, ', ') FROM (
		SELECT quote_ident(option_name), option_value FROM pg_options_to_table(r.reloptions)
		UNION ALL
		SELECT 'toast.' || quote_ident(option_name), option_value FROM pg_class toast, pg_options_to_table(toast.reloptions) WHERE toast.oid = r.reltoastrelid
	) o (name, value)) o (options, names),
	LATERAL (VALUES
		('options of', ' SET (' || options || ')', ' RESET (' || names || ')'),
		('tablespace of', (SELECT ' SET TABLESPACE ' || quote_ident(spcname) FROM pg_tablespace WHERE oid = reltablespace), ' SET TABLESPACE pg_default'),
		('row type of', ' OF ' || nullif(reloftype, 0)::regtype, ' NOT OF'),
		('row security of', CASE WHEN relrowsecurity THEN ' ENABLE ROW LEVEL SECURITY' END, ' DISABLE ROW LEVEL SECURITY'),
		('forced row security of', CASE WHEN relforcerowsecurity THEN ' FORCE ROW LEVEL SECURITY' END, ' NO FORCE ROW LEVEL SECURITY'),
		('replica identity of', CASE WHEN relkind IN ('r', 'p') THEN ' REPLICA IDENTITY ' || CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' END END,
			' REPLICA IDENTITY DEFAULT')
	) s (kind, setting, undo)
WHERE s.setting IS NOT NULL AND (relkind IN ('r', 'p', 'm') OR relkind IN ('i', 'I') AND (s.kind <> 'options of' OR
	EXISTS (SELECT FROM pg_constraint WHERE conindid = r.oid AND contype IN ('p', 'u'))));

-- Partitions and their indexes are made on their own, under their own names, and attached afterwards.
SELECT CASE WHEN relkind IN ('i', 'I') THEN 'partition index' ELSE 'partition' END AS kind, nspname AS schema, relname AS name,
	address AS "within", ARRAY['pg_class/' || inhparent || '/0'] AS depends,
	CASE WHEN relkind IN ('i', 'I') THEN format('ALTER INDEX %s ATTACH PARTITION %s', inhparent::regclass, q)
		ELSE format('ALTER TABLE ONLY %s ATTACH PARTITION %s %s', inhparent::regclass, q, pg_get_expr(relpartbound, oid)) END AS definition,
	CASE WHEN relkind IN ('r', 'p') THEN format('ALTER TABLE ONLY %s DETACH PARTITION %s', inhparent::regclass, q) END AS "drop"
FROM rel JOIN pg_inherits ON inhrelid = oid WHERE relispartition AND relkind <> 'f';

-- A publication is not protected, but a table that comes back rejoins it.
SELECT 'pg_publication_rel/' || m.oid || '/0' AS address, 'publication member' AS kind, nspname AS schema, relname AS "table", pubname AS name, address AS "within",
	format('ALTER PUBLICATION %I ADD TABLE ONLY %s%s%s', pubname, q,
		(SELECT ' (' || string_agg(quote_ident(attname), ', ' ORDER BY attnum) || ')' FROM pg_attribute
			WHERE attrelid = r.oid AND j -> 'prattrs' @> to_jsonb(attnum)),
		(SELECT ' WHERE (' || (to_jsonb(t) ->> 'rowfilter') || ')' FROM pg_publication_tables t
			WHERE j ->> 'prqual' IS NOT NULL AND (t.pubname, t.schemaname, t.tablename) = (p.pubname, nspname, relname))) AS definition,
	format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, q) AS "drop"
FROM rel r JOIN pg_publication_rel m ON m.prrelid = r.oid JOIN pg_publication p ON p.oid = m.prpubid, to_jsonb(m) j;
