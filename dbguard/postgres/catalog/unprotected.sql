SELECT o.catalog::regclass || '/' || o.oid || '/0' AS address, i.type AS kind, i.identity AS name,
	'uhoh does not save this kind of object' AS unprotected
FROM (
	SELECT tableoid, oid FROM pg_am UNION ALL SELECT tableoid, oid FROM pg_cast UNION ALL SELECT tableoid, oid FROM pg_collation
	UNION ALL SELECT tableoid, oid FROM pg_conversion
	UNION ALL SELECT tableoid, oid FROM pg_event_trigger WHERE evtfoid NOT IN (SELECT * FROM feed_function)
	UNION ALL SELECT tableoid, oid FROM pg_foreign_data_wrapper UNION ALL SELECT tableoid, oid FROM pg_foreign_server
	UNION ALL SELECT tableoid, oid FROM pg_language UNION ALL SELECT tableoid, oid FROM pg_opclass
	UNION ALL SELECT tableoid, oid FROM pg_operator UNION ALL SELECT tableoid, oid FROM pg_opfamily
	UNION ALL SELECT tableoid, oid FROM pg_publication UNION ALL SELECT tableoid, oid FROM pg_transform
	UNION ALL SELECT tableoid, oid FROM pg_ts_config UNION ALL SELECT tableoid, oid FROM pg_ts_dict
	UNION ALL SELECT tableoid, oid FROM pg_ts_parser UNION ALL SELECT tableoid, oid FROM pg_ts_template
	UNION ALL SELECT 'pg_user_mapping'::regclass, umid FROM pg_user_mappings
	UNION ALL SELECT 'pg_class'::regclass, oid FROM rel WHERE relkind = 'f'
	UNION ALL SELECT 'pg_type'::regclass, oid FROM typ WHERE typtype NOT IN ('e', 'c', 'd')
) o (catalog, oid), pg_identify_object(o.catalog, o.oid, 0) i
WHERE o.oid >= 16384 AND (o.catalog, o.oid) NOT IN (SELECT * FROM internal);
