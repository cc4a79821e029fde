-- The database's name is left out of its SQL, since that may run in another one.
SELECT 'pg_database/' || d.oid || '/0' AS address, 'database' AS kind, '' AS name, 'CREATE DATABASE' AS definition, true AS preset,
	format('ENCODING %L LC_COLLATE %L LC_CTYPE %L', pg_encoding_to_char(encoding), datcollate, datctype) ||
	CASE j ->> 'datlocprovider'
		WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(j ->> 'datlocale', j ->> 'daticulocale'))
		WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', j ->> 'datlocale')
		ELSE '' END AS context
FROM pg_database d, to_jsonb(d) j WHERE datname = current_database();

SELECT 'owner of database' AS kind, '' AS name, 'pg_database/' || oid || '/0' AS "within", true AS preset, 'owner' AS shape,
	format('OWNER TO %I', pg_get_userbyid(datdba)) AS definition, ARRAY[pg_get_userbyid(datdba)] AS roles
FROM pg_database WHERE datname = current_database();

-- These settings are lists of names, which must not be quoted as one.
SELECT 'database setting' AS kind, name, 'pg_database/' || d.oid || '/0' AS "within", 'setting' AS shape,
	format('SET %I TO %s', name, CASE
		WHEN name IN ('search_path', 'temp_tablespaces', 'session_preload_libraries', 'local_preload_libraries') AND value NOT IN ('', '""')
		THEN (SELECT string_agg(quote_literal(coalesce(replace(m[1], '""', '"'), m[2])), ', ')
			FROM regexp_matches(value, '"((?:[^"]|"")*)"|([^",\s]+)', 'g') m)
		WHEN name = 'search_path' THEN quote_literal('')
		ELSE quote_literal(value) END) AS definition,
	format('RESET %I', name) AS "drop"
FROM pg_database d JOIN pg_db_role_setting s ON s.setdatabase = d.oid AND s.setrole = 0, unnest(s.setconfig) setting,
	LATERAL (SELECT split_part(setting, '=', 1), substr(setting, strpos(setting, '=') + 1)) v (name, value)
WHERE d.datname = current_database();

SELECT 'pg_namespace/' || oid || '/0' AS address, 'schema' AS kind, nspname AS name, oid < 16384 AS preset,
	format('CREATE SCHEMA IF NOT EXISTS %I', nspname) AS definition, format('SCHEMA %I', nspname) AS target,
	pg_get_userbyid(nspowner) AS owner
FROM ns WHERE ('pg_namespace'::regclass, oid) NOT IN (SELECT * FROM member);

-- An extension comes back in the version that the server has.
SELECT 'pg_extension/' || oid || '/0' AS address, 'extension' AS kind, extname AS name, format('EXTENSION %I', extname) AS target,
	format('CREATE EXTENSION IF NOT EXISTS %I WITH SCHEMA %s', extname, extnamespace::regnamespace) AS definition
FROM pg_extension WHERE oid >= 16384;
