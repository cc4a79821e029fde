, seq AS (
	SELECT r.*, s.*, d.deptype, 'pg_class/' || d.refobjid || '/' || d.refobjsubid AS linked,
		format('INCREMENT BY %s MINVALUE %s MAXVALUE %s START WITH %s CACHE %s %sCYCLE',
			seqincrement, seqmin, seqmax, seqstart, seqcache, CASE WHEN NOT seqcycle THEN 'NO ' END) AS options
	FROM rel r JOIN pg_sequence s ON s.seqrelid = r.oid
	LEFT JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = r.oid AND d.refclassid = d.classid AND d.deptype IN ('a', 'i')
)
SELECT address, 'sequence' AS kind, nspname AS schema, NULL AS "table", relname AS name, NULL AS "within", NULL::text[] AS depends,
	format('CREATE %sSEQUENCE %s AS %s %s', CASE relpersistence WHEN 'u' THEN 'UNLOGGED ' END, q, format_type(seqtypid, NULL), options) AS definition,
	format('ALTER SEQUENCE %s AS %s %s', q, format_type(seqtypid, NULL), options) AS "alter", relpersistence::text AS shape, NULL AS "drop",
	'SEQUENCE ' || q AS target, pg_get_userbyid(relowner) AS owner,
	json_build_object('name', q, 'descending', seqincrement < 0) AS sequence
FROM seq WHERE deptype IS DISTINCT FROM 'i'
UNION ALL
SELECT s.address, 'identity', c.nspname, c.relname, c.attname, c.address, ARRAY['not null ' || c.address],
	format('ALTER TABLE %s ALTER COLUMN %I ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s)', c.q, c.attname,
		CASE c.attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.q, s.options),
	NULL, NULL, format('ALTER TABLE %s ALTER COLUMN %I DROP IDENTITY', c.q, c.attname), 'SEQUENCE ' || s.q, NULL,
	json_build_object('name', s.q, 'descending', seqincrement < 0)
FROM seq s JOIN col c ON c.address = s.linked WHERE s.deptype = 'i'
UNION ALL
SELECT NULL, 'column of sequence', s.nspname, NULL, s.relname, s.address, ARRAY[c.address],
	format('ALTER SEQUENCE %s OWNED BY %s.%I', s.q, c.q, c.attname), NULL, NULL, format('ALTER SEQUENCE %s OWNED BY NONE', s.q), NULL, NULL, NULL
FROM seq s JOIN col c ON c.address = s.linked WHERE s.deptype = 'a';
