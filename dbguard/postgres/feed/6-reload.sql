-- A dump of this database holds this schema and its triggers. These functions make room for them when it is loaded here again.

CREATE FUNCTION _uhoh.parked() RETURNS SETOF pg_class LANGUAGE sql STABLE AS $$
	SELECT * FROM pg_class WHERE relnamespace = to_regnamespace('_uhoh') AND relkind = 'r' AND starts_with(relname, 'parked_')
$$;

-- Whatever goes wrong in here leaves the user's statement to succeed or fail as it would have.
CREATE FUNCTION _uhoh.make_way() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET client_min_messages = error AS $$
DECLARE
	opening CONSTANT text := '^(?:\s|--[^\n]*\n)*';
	query text := left(current_query(), 2000);
	named text[];
	command text;
BEGIN
	IF current_setting('uhoh.quiet', true) = 'on' OR strpos(query, '_uhoh') = 0 THEN
		RETURN;
	ELSIF TG_TAG = 'CREATE TRIGGER' THEN
		-- The table got our trigger of this name when it was made. attach drops that one once the dump's is there.
		named := regexp_match(query, opening || 'CREATE TRIGGER "?(_uhoh_[a-z]+)"? AFTER [A-Z]+ ON (.*?) (?:REFERENCING|FOR EACH)[^;]*;?\s*$');
		PERFORM _uhoh.quietly(format('ALTER TRIGGER %I ON %s RENAME TO %I', tgname, tgrelid::regclass, tgname || '_' || left(gen_random_uuid()::text, 8)))
		FROM pg_trigger WHERE (tgrelid, tgname, tgfoid) = (to_regclass(named[2]), named[1], '_uhoh.capture'::regproc);
	ELSIF NOT (SELECT rolsuper FROM pg_roles WHERE rolname = session_user) THEN
		RETURN;
	ELSIF TG_TAG = 'CREATE SCHEMA' AND query ~ (opening || 'CREATE SCHEMA "?_uhoh"?;?\s*$') THEN
		-- What has not been drained may be the last rows of the tables that were dropped for this. hear_ddl goes on from here.
		PERFORM set_config('uhoh.quiet', 'on', true);
		IF _uhoh.epoch() IS NOT NULL THEN
			UPDATE _uhoh.spool SET statement = (SELECT last_value - (NOT is_called)::int FROM _uhoh.lost) WHERE kind = 'marker';
			EXECUTE format('ALTER TABLE _uhoh.spool RENAME TO parked_%s_', '_uhoh.spool'::regclass::oid);
		END IF;
		ALTER SCHEMA _uhoh RENAME TO _uhoh_leaving;
		PERFORM set_config('uhoh.quiet', '', true);
	ELSIF TG_TAG = 'DROP FUNCTION' AND NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = '_uhoh_sql_drop') THEN
		-- This is pg_restore --clean, which has dropped all that its dump knows of. The rest would keep it from dropping this schema.
		FOR command IN SELECT format('DROP EVENT TRIGGER %I', evtname) FROM pg_event_trigger WHERE evtfoid = '_uhoh.make_way'::regproc
			UNION ALL SELECT format('DROP TRIGGER %I ON %s', tgname, tgrelid::regclass) FROM pg_trigger WHERE tgfoid = '_uhoh.capture'::regproc
			UNION ALL SELECT 'DROP TABLE ' || oid::regclass FROM _uhoh.parked()
		LOOP
			EXECUTE command;
		END LOOP;
	END IF;
EXCEPTION WHEN OTHERS THEN
	RETURN;
END $$;

-- Ends what make_way began, under the name _uhoh_leaving. A parked spool's name has its oid, which that of a copy does not match.
CREATE FUNCTION _uhoh.leave() RETURNS void LANGUAGE plpgsql SET client_min_messages = error SET lock_timeout = 0 AS $$
DECLARE
	parked oid;
BEGIN
	PERFORM set_config('uhoh.quiet', 'on', true);
	FOR parked IN SELECT oid FROM pg_class WHERE relnamespace = '_uhoh_leaving'::regnamespace AND starts_with(relname, 'parked_' || oid || '_') LOOP
		EXECUTE format('ALTER TABLE %s RENAME TO parked_%s_%s', parked::regclass, parked, left(md5(gen_random_uuid()::text), 8));
		EXECUTE format('ALTER TABLE %s SET SCHEMA _uhoh', parked::regclass);
	END LOOP;
	DROP SCHEMA _uhoh_leaving CASCADE;
	PERFORM set_config('uhoh.quiet', '', true);
END $$;

-- Only pg_dump reads this table, so its count of scans tells whether there has been a dump.
CREATE UNLOGGED TABLE _uhoh.dumped ();

-- pg_restore --clean first drops the event triggers that its dump knows of. So a table that is newer than a dump needs one that is, too.
CREATE FUNCTION _uhoh.outlast_dumps() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	sentinel oid := to_regclass('_uhoh.dumped');
	name name := format('_uhoh_since_dump_%s_%s', sentinel, pg_stat_get_numscans(sentinel));
BEGIN
	-- Two sessions that made the same one would wait for each other.
	IF NOT EXISTS (SELECT FROM pg_event_trigger WHERE evtname = name) AND pg_try_advisory_xact_lock(tableoid::int, oid::int) FROM pg_namespace WHERE nspname = '_uhoh' THEN
		EXECUTE format('CREATE EVENT TRIGGER %I ON ddl_command_start WHEN TAG IN (''DROP FUNCTION'') EXECUTE FUNCTION _uhoh.make_way()', name);
	END IF;
EXCEPTION WHEN OTHERS THEN
	RETURN;
END $$;
