SELECT address, 'type' AS kind, nspname AS schema, typname AS name, 'TYPE ' || q AS target, pg_get_userbyid(typowner) AS owner,
	ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder) AS labels,
	format('CREATE TYPE %s AS ENUM (%s)', q,
		(SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid)) AS definition
FROM typ t WHERE typtype = 'e';

SELECT address, 'type' AS kind, nspname AS schema, typname AS name, 'TYPE ' || q AS target, pg_get_userbyid(typowner) AS owner,
	format('CREATE TYPE %s AS (%s)', q, (
		SELECT string_agg(format('%I %s%s', a.attname, format_type(a.atttypid, a.atttypmod), coll.clause), ', ' ORDER BY a.attnum)
		FROM pg_attribute a JOIN pg_type base ON base.oid = a.atttypid
		LEFT JOIN coll ON coll.oid = a.attcollation AND a.attcollation <> base.typcollation
		WHERE a.attrelid = t.typrelid AND a.attnum > 0 AND NOT a.attisdropped)) AS definition
FROM typ t WHERE typtype = 'c';

SELECT t.address, 'domain' AS kind, t.nspname AS schema, t.typname AS name, 'DOMAIN ' || t.q AS target, pg_get_userbyid(t.typowner) AS owner,
	format('CREATE DOMAIN %s AS %s%s%s%s', t.q, format_type(t.typbasetype, t.typtypmod), coll.clause,
		' DEFAULT ' || pg_get_expr(t.typdefaultbin, 0), CASE WHEN t.typnotnull THEN ' NOT NULL' END) AS definition
FROM typ t JOIN pg_type base ON base.oid = t.typbasetype
LEFT JOIN coll ON coll.oid = t.typcollation AND t.typcollation <> base.typcollation
WHERE t.typtype = 'd';

SELECT 'pg_constraint/' || c.oid || '/0' AS address, 'domain constraint' AS kind, t.nspname AS schema, t.typname AS "table", c.conname AS name,
	t.address AS "within", format('CONSTRAINT %I ON DOMAIN %s', c.conname, t.q) AS target,
	format('ALTER DOMAIN %s ADD CONSTRAINT %I %s', t.q, c.conname, pg_get_constraintdef(c.oid)) AS definition,
	pg_get_constraintdef(c.oid, true) AS canonical, format('ALTER DOMAIN %s DROP CONSTRAINT %I', t.q, c.conname) AS "drop"
FROM typ t JOIN pg_constraint c ON c.contypid = t.oid AND c.contype = 'c';
