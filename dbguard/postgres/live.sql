-- What can change without any change to the catalog.
SELECT 'pg_class/' || c.oid || '/0' AS subject, json_build_object('oid', c.oid::bigint, 'file', relfilenode::bigint,
	'blocks', pg_relation_size(c.oid) / current_setting('block_size')::int, 'bytes', pg_table_size(c.oid),
	'unreadable', CASE
		WHEN NOT has_schema_privilege(relnamespace, 'USAGE') THEN format('role %s has no USAGE on schema %s', current_user, nspname)
		WHEN NOT has_table_privilege(c.oid, 'SELECT') THEN format('role %s may not SELECT from it', current_user)
		WHEN relkind = 'r' AND row_security_active(c.oid) THEN format('row-level security may hide rows from role %s, which needs BYPASSRLS', current_user)
	END) AS storage
FROM pg_class c JOIN ns ON ns.oid = relnamespace WHERE relkind IN ('r', 'p', 'S');

SELECT gap FROM (VALUES
	((SELECT 'large objects (pg_largeobject) are not saved' FROM pg_largeobject_metadata LIMIT 1)),
	((SELECT 'security labels are not saved' FROM pg_seclabel LIMIT 1)),
	((SELECT 'subscriptions are not saved: ' || string_agg(subname, ', ' ORDER BY subname) FROM pg_subscription
		WHERE subdbid = (SELECT oid FROM pg_database WHERE datname = current_database()))),
	((SELECT 'the rows of tables that belong to extensions are not saved: ' || string_agg(c.oid::regclass::text, ', ' ORDER BY c.relname)
		FROM pg_class c WHERE relkind = 'r' AND (tableoid, oid) IN (SELECT * FROM member)))
) g (gap) WHERE gap IS NOT NULL;
