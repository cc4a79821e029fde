CREATE FUNCTION _uhoh.tables() RETURNS SETOF pg_class LANGUAGE sql STABLE AS $$
	SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
	WHERE relkind = 'r' AND nspname !~ '^pg_' AND nspname NOT IN ('information_schema', '_uhoh')
		AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
$$;

-- A statement trigger misses what comes through a parent or a subscription, and takes a child's rows for its own.
CREATE FUNCTION _uhoh.needs_row_triggers(relation oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN EXISTS (SELECT FROM pg_inherits WHERE inhrelid = relation) OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = relation)
		OR EXISTS (SELECT FROM pg_subscription_rel WHERE srrelid = relation);
END $$;

-- A table is bare of our triggers, or they are incomplete, altered or intact. Switching a trigger off and on
-- again rewrites its row but not that of its dependency, so that the two no longer come from one transaction.
CREATE FUNCTION _uhoh.condition(relation oid) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
	by_row boolean := _uhoh.needs_row_triggers(relation);
BEGIN
	RETURN (SELECT CASE
		WHEN count(*) = 0 THEN 'bare'
		WHEN count(DISTINCT tgtype & 60) FILTER (WHERE tgargs = _uhoh.epoch()::text::bytea || decode('00', 'hex')) < 4 THEN 'incomplete'
		WHEN count(*) = 4 AND bool_and(tgenabled = 'A' AND (tgtype & 33 <> 0 OR NOT by_row)
			AND t.xmin = (SELECT d.xmin FROM pg_depend d WHERE classid = t.tableoid AND objid = t.oid LIMIT 1)) THEN 'intact'
		ELSE 'altered' END
		FROM pg_trigger t WHERE tgrelid = relation AND tgfoid = '_uhoh.capture'::regproc);
END $$;

-- Runs DDL that our event triggers are to ignore.
CREATE FUNCTION _uhoh.quietly(command text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM set_config('uhoh.quiet', 'on', true);
	EXECUTE command;
	PERFORM set_config('uhoh.quiet', '', true);
END $$;

-- Triggers have the same names whenever their table is made, so that dumps stay equal and can be loaded with --clean.
-- Where a dump may be about to bring those, and make_way cannot help, they get others. The dump's then take their place.
CREATE FUNCTION _uhoh.attach(relation regclass, usual_names boolean DEFAULT true) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	slot record;
	names name[];
	spare name;
	by_row boolean := _uhoh.needs_row_triggers(relation);
BEGIN
	FOR slot IN SELECT * FROM (VALUES
		(4, 'insert', 'REFERENCING NEW TABLE new_rows'), (8, 'delete', 'REFERENCING OLD TABLE old_rows'),
		(16, 'update', 'REFERENCING OLD TABLE old_rows NEW TABLE new_rows'), (32, 'truncate', '')) s (mask, event, transition)
	LOOP
		names := ARRAY(SELECT tgname FROM pg_trigger
			WHERE tgrelid = relation AND tgfoid = '_uhoh.capture'::regproc AND tgtype & slot.mask <> 0 ORDER BY oid DESC);
		FOREACH spare IN ARRAY names[2:] LOOP
			PERFORM _uhoh.quietly(format('DROP TRIGGER %I ON %s', spare, relation));
		END LOOP;
		PERFORM _uhoh.quietly(format(
			'CREATE OR REPLACE TRIGGER %1$I AFTER %2$s ON %3$s %4$s EXECUTE FUNCTION _uhoh.capture(%5$L); ALTER TABLE ONLY %3$s ENABLE ALWAYS TRIGGER %1$I',
			coalesce(names[1], concat('_uhoh_', slot.event, CASE WHEN NOT usual_names THEN '_' || left(gen_random_uuid()::text, 8) END)), slot.event, relation,
			CASE WHEN by_row AND slot.event <> 'truncate' THEN 'FOR EACH ROW' ELSE slot.transition END, _uhoh.epoch()));
	END LOOP;
	PERFORM _uhoh.outlast_dumps() WHERE _uhoh.hears_ddl() AND coalesce(current_setting('uhoh.recovering', true), '') = '';
END $$;

CREATE FUNCTION _uhoh.detach(relation regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM _uhoh.quietly(format('DROP TRIGGER %I ON %s', tgname, relation))
	FROM pg_trigger WHERE tgrelid = relation AND tgfoid = '_uhoh.capture'::regproc;
END $$;

-- pg_dump fails on a table that it may not read. So an owner may read the spool, for as long as it may read all that goes into it.
CREATE FUNCTION _uhoh.admit_owners() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM _uhoh.quietly(format(CASE WHEN reads_all
		THEN 'GRANT USAGE ON SCHEMA _uhoh TO %1$I; GRANT SELECT ON _uhoh.spool, _uhoh.lost, _uhoh.dumped TO %1$I'
		ELSE 'REVOKE ALL ON SCHEMA _uhoh FROM %1$I; REVOKE ALL ON _uhoh.spool, _uhoh.lost, _uhoh.dumped FROM %1$I' END, rolname))
	FROM pg_roles r, LATERAL (SELECT NOT EXISTS (SELECT FROM _uhoh.tables() t WHERE NOT has_table_privilege(r.oid, t.oid, 'SELECT')
		OR relrowsecurity AND NOT rolbypassrls AND (relforcerowsecurity OR NOT pg_has_role(r.oid, relowner, 'USAGE')))) may (reads_all)
	WHERE NOT rolsuper AND rolname <> current_user
		AND r.oid IN (SELECT relowner FROM _uhoh.tables() UNION SELECT datdba FROM pg_database WHERE datname = current_database())
		AND reads_all <> EXISTS (SELECT FROM pg_class c, aclexplode(relacl) WHERE c.oid = '_uhoh.spool'::regclass AND grantee = r.oid);
END $$;
