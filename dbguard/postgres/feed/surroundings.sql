SELECT
	-- Setting a sequence locks it until the transaction ends.
	EXISTS (SELECT FROM pg_locks l JOIN pg_class c ON c.oid = l.relation JOIN pg_namespace n ON n.oid = relnamespace
		WHERE l.database = d.oid AND mode = 'RowExclusiveLock' AND nspname = '_uhoh' AND relname = 'lost'),
	EXISTS (SELECT FROM pg_stat_activity WHERE datid = d.oid AND application_name = 'pg_restore'),
	EXISTS (SELECT FROM pg_stat_activity WHERE datid = d.oid AND application_name = 'psql'
		AND (state = 'active' OR state_change > now() - interval '1 second')),
	EXISTS (SELECT FROM pg_class WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= 16384)
FROM pg_database d WHERE datname = current_database()
