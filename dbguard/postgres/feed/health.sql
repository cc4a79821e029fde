SELECT _uhoh.guard(), coalesce(_uhoh.epoch(), 0), _uhoh.hears_ddl(),
	NOT _uhoh.hears_ddl() OR 2 = (SELECT count(*) FROM pg_event_trigger e WHERE evtfoid = '_uhoh.hear_ddl'::regproc AND evtenabled = 'A'
		AND e.xmin = (SELECT d.xmin FROM pg_depend d WHERE classid = e.tableoid AND objid = e.oid LIMIT 1)),
	ARRAY(SELECT released::text FROM _uhoh.spool WHERE kind = 'marker' AND epoch = _uhoh.epoch()),
	(SELECT last_value - (NOT is_called)::int FROM _uhoh.lost),
	(SELECT coalesce(json_object_agg(t.oid, json_build_object('schema', nspname, 'name', relname,
			'condition', _uhoh.condition(t.oid), 'owned', pg_has_role(relowner, 'USAGE') AND has_schema_privilege(n.oid, 'USAGE'))), '{}')
		FROM _uhoh.tables() t JOIN pg_namespace n ON n.oid = relnamespace)
