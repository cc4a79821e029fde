-- Who waits to drop or rename this database.
SELECT coalesce(usename, ''), coalesce(application_name, ''), CASE WHEN state IS NOT NULL THEN query ELSE '' END, clock_timestamp()
FROM pg_locks l JOIN pg_stat_activity a USING (pid)
WHERE locktype = 'object' AND classid = 'pg_database'::regclass AND mode = 'AccessExclusiveLock'
	AND objid = (SELECT oid FROM pg_database WHERE datname = current_database())
LIMIT 1
