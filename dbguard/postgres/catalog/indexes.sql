, idx AS (
	SELECT i.*, x.relname AS name, x.relkind, x.relispartition, r.nspname, r.relname, r.q, r.address AS relation,
		CASE WHEN indisunique AND NOT indisexclusion AND indexprs IS NULL AND indpred IS NULL THEN json_build_object(
			'primary', indisprimary, 'nulls_equal', coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false),
			'columns', ARRAY(SELECT attname FROM generate_series(0, indnkeyatts - 1) n
				JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[n] ORDER BY n)) END AS key,
		CASE WHEN indisunique AND NOT indisexclusion AND (indexprs IS NOT NULL OR indpred IS NOT NULL) THEN json_build_object(
			'where', pg_get_expr(indpred, indrelid), 'nulls_equal', coalesce((to_jsonb(i) ->> 'indnullsnotdistinct')::boolean, false),
			'unique', ARRAY(SELECT format(CASE opcname WHEN 'citext_ops' THEN 'lower((%s)::text COLLATE "default")' ELSE '%s' END, pg_get_indexdef(indexrelid, n + 1, false))
				FROM generate_series(0, indnkeyatts - 1) n JOIN pg_opclass o ON o.oid = indclass[n] ORDER BY n)) END AS rule
	FROM pg_index i JOIN rel r ON r.oid = indrelid JOIN pg_class x ON x.oid = indexrelid
	WHERE (indisvalid OR x.relkind = 'I') AND (x.tableoid, x.oid) NOT IN (SELECT * FROM member)
)
-- What a partition has from its parent goes when the parent's does, and cannot be dropped alone.
SELECT 'pg_class/' || indexrelid || '/0' AS address, 'index' AS kind, nspname AS schema, relname AS "table", name, relation AS "within",
	pg_get_indexdef(indexrelid) AS definition, pg_get_indexdef(indexrelid, 0, true) AS canonical,
	'INDEX ' || indexrelid::regclass AS target, CASE WHEN relispartition THEN '' ELSE 'DROP INDEX ' || indexrelid::regclass END AS "drop", key,
	CASE WHEN indisunique THEN 'unique' END AS context, rule
FROM idx WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid AND contype IN ('p', 'u', 'x'))
UNION ALL
SELECT 'pg_constraint/' || c.oid || '/0', 'constraint', nspname, relname, conname, relation,
	format('ALTER TABLE ONLY %s ADD CONSTRAINT %I %s', q, conname, pg_get_constraintdef(c.oid)), NULL,
	format('CONSTRAINT %I ON %s', conname, q), CASE WHEN relispartition THEN '' ELSE format('ALTER TABLE %s DROP CONSTRAINT %I', q, conname) END, key, 'unique', NULL
FROM idx JOIN pg_constraint c ON conindid = indexrelid AND contype IN ('p', 'u', 'x')
UNION ALL
SELECT NULL, s.kind, nspname, NULL, relname, 'pg_class/' || indexrelid || '/0',
	format('ALTER TABLE %s %s %I', q, s.setting, name), NULL, NULL, format('ALTER TABLE %s %s', q, s.undo), NULL, NULL, NULL
FROM idx, LATERAL (VALUES
	('cluster index of', indisclustered, 'CLUSTER ON', 'SET WITHOUT CLUSTER'),
	('identity index of', indisreplident, 'REPLICA IDENTITY USING INDEX', 'REPLICA IDENTITY DEFAULT')) s (kind, applies, setting, undo)
WHERE s.applies;

SELECT 'pg_constraint/' || c.oid || '/0' AS address, CASE contype WHEN 'f' THEN 'foreign key' ELSE 'check' END AS kind,
	nspname AS schema, relname AS "table", conname AS name, address AS "within", format('CONSTRAINT %I ON %s', conname, q) AS target,
	format('ALTER TABLE %s ADD CONSTRAINT %I %s', q, conname, pg_get_constraintdef(c.oid)) AS definition,
	pg_get_constraintdef(c.oid, true) AS canonical,
	CASE WHEN conislocal THEN format('ALTER TABLE %s DROP CONSTRAINT %I', q, conname) ELSE '' END AS "drop",
	CASE WHEN NOT convalidated THEN 'not valid' END AS context,
	-- Old rows may break a check that is not valid, and one that can read other tables may hold once they are back.
	CASE WHEN contype = 'c' AND convalidated AND NOT EXISTS (SELECT FROM pg_depend d JOIN pg_proc p ON (p.tableoid, p.oid) = (refclassid, refobjid)
		WHERE (classid, objid) = (c.tableoid, c.oid) AND provolatile <> 'i') THEN json_build_object('check', pg_get_expr(conbin, conrelid)) END AS rule,
	'pg_class/' || nullif(confrelid, 0) || '/0' AS parent,
	CASE contype WHEN 'f' THEN json_build_object('set_null', confdeltype = 'n', 'unchecked', NOT convalidated,
		'columns', ARRAY(SELECT attname FROM unnest(conkey) WITH ORDINALITY k (num, n)
			JOIN pg_attribute ON attrelid = conrelid AND attnum = num ORDER BY n),
		'parent_columns', ARRAY(SELECT attname FROM unnest(confkey) WITH ORDINALITY k (num, n)
			JOIN pg_attribute ON attrelid = confrelid AND attnum = num ORDER BY n)) END AS reference
FROM rel r JOIN pg_constraint c ON conrelid = r.oid
WHERE relkind <> 'f' AND (contype = 'f' AND conparentid = 0 OR contype = 'c' AND (conislocal OR relispartition));

SELECT 'pg_statistic_ext/' || s.oid || '/0' AS address, 'statistics' AS kind, nspname AS schema, relname AS "table", stxname AS name, address AS "within",
	pg_get_statisticsobjdef(s.oid) AS definition, format('STATISTICS %s.%I', stxnamespace::regnamespace, stxname) AS target, pg_get_userbyid(stxowner) AS owner
FROM rel r JOIN pg_statistic_ext s ON stxrelid = r.oid;
