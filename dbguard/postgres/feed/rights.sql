SELECT quote_ident(current_user), quote_ident(current_database()), rolsuper, has_database_privilege(current_database(), 'CREATE'),
	pg_is_in_recovery() OR current_setting('default_transaction_read_only')::boolean,
	tables.owned, tables.others
FROM pg_roles, (
	SELECT count(*) FILTER (WHERE pg_has_role(relowner, 'USAGE')),
		coalesce(array_agg(DISTINCT relowner::regrole::text) FILTER (WHERE NOT pg_has_role(relowner, 'USAGE')), '{}')
	FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relkind = 'r' AND nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '_uhoh')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e')
) tables (owned, others)
WHERE rolname = current_user
