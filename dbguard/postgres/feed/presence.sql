-- What can be told of the feed without calling anything in its schema, which may be someone else's.
SELECT (SELECT system_identifier || '/' || oid FROM pg_control_system(), pg_database WHERE datname = current_database()),
	pg_current_snapshot()::text,
	coalesce(pg_get_userbyid(n.nspowner), ''),
	coalesce(pg_get_userbyid(n.nspowner) = current_user, false),
	(SELECT count(*) FROM pg_class WHERE relnamespace = n.oid AND relname IN ('spool', 'lost')) = 2
		AND EXISTS (SELECT FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relnamespace = n.oid AND relname = 'spool' AND attname = 'place')
		AND ARRAY(SELECT proname::text FROM pg_proc WHERE pronamespace = n.oid) @> '{admit_owners, attach, cap, capture, condition, copy, definitions, describe, detach, epoch,
			guard, has_room, hear_ddl, hears_ddl, layout, leave, make_way, needs_row_triggers, note_commands, note_drops, outlast_dumps, parked,
			place, put, quietly, release, shrink, spool_oid, start_epoch, tables}'
FROM (SELECT) one LEFT JOIN pg_namespace n ON nspname = '_uhoh'
