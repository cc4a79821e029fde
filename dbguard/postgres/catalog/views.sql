SELECT address, lower(word) AS kind, nspname AS schema, relname AS name, word || ' ' || q AS target, 'TABLE ' || q AS grant_target,
	pg_get_userbyid(relowner) AS owner,
	opening || rtrim(pg_get_viewdef(oid), ';') || CASE relkind WHEN 'm' THEN E'\nWITH NO DATA' ELSE '' END AS definition,
	md5(opening || pg_get_viewdef(oid, true)) AS canonical,
	(SELECT string_agg(concat_ws(' ', attname, format_type(atttypid, atttypmod), nullif(attcollation, 0)::regcollation), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND relkind = 'v') AS shape
FROM rel r, LATERAL (SELECT CASE relkind WHEN 'v' THEN 'VIEW' ELSE 'MATERIALIZED VIEW' END) w (word),
	concat(CASE relkind WHEN 'v' THEN 'CREATE OR REPLACE ' ELSE 'CREATE ' END, word, ' ', q,
		(SELECT ' WITH (' || string_agg(format('%I = %L', option_name, option_value), ', ') || ')'
			FROM pg_options_to_table(reloptions) WHERE relkind = 'v'), E' AS\n') opening
WHERE relkind IN ('v', 'm');

SELECT 'contents of' AS kind, nspname AS schema, relname AS name, address AS "within",
	'REFRESH MATERIALIZED VIEW ' || q AS definition, 'REFRESH MATERIALIZED VIEW ' || q || ' WITH NO DATA' AS "drop"
FROM rel WHERE relkind = 'm' AND relispopulated;
