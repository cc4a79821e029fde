-- Spools what the command that has just ended did to tables, and sees to their triggers.
CREATE FUNCTION _uhoh.note_commands() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	command record;
	relation oid;
	named oid[];
BEGIN
	FOR command IN SELECT DISTINCT classid, objid, command_tag, in_extension FROM pg_event_trigger_ddl_commands()
		WHERE coalesce(schema_name, '') NOT IN ('pg_temp', '_uhoh')
	LOOP
		PERFORM _uhoh.put('ddl', 0);
		CONTINUE WHEN command.in_extension;
		IF command.command_tag = 'ALTER TYPE' THEN
			PERFORM _uhoh.put('retyped', t.oid) FROM _uhoh.tables() t WHERE t.oid IN (
				WITH RECURSIVE user_of (classid, objid) AS (
					SELECT command.classid, command.objid
					UNION SELECT d.classid, d.objid FROM user_of u JOIN pg_depend d ON (refclassid, refobjid) = (u.classid, u.objid)
					WHERE d.classid IN ('pg_type'::regclass, 'pg_class'::regclass)
				) SELECT objid FROM user_of WHERE classid = 'pg_class'::regclass);
		END IF;
		named := CASE command.classid
			WHEN 'pg_class'::regclass THEN ARRAY[command.objid]
			WHEN 'pg_trigger'::regclass THEN ARRAY(SELECT tgrelid FROM pg_trigger WHERE oid = command.objid)
			WHEN 'pg_namespace'::regclass THEN ARRAY(SELECT oid FROM pg_class WHERE relnamespace = command.objid) END;
		FOR relation IN
			WITH RECURSIVE family (member) AS (
				SELECT unnest(named) UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = member
			) SELECT t.oid FROM _uhoh.tables() t
			WHERE t.oid = ANY (ARRAY(SELECT member FROM family UNION SELECT inhparent FROM pg_inherits WHERE inhrelid = ANY (named)))
		LOOP
			PERFORM _uhoh.put('ddl', relation);
			-- No row can have been written since this command altered the triggers.
			IF _uhoh.condition(relation) = 'altered'
				OR relation = command.objid AND command.command_tag IN ('CREATE TABLE', 'CREATE TABLE AS', 'SELECT INTO')
			THEN
				BEGIN
					PERFORM _uhoh.attach(relation);
				EXCEPTION WHEN OTHERS THEN
					PERFORM _uhoh.put('break', relation);
				END;
			END IF;
		END LOOP;
	END LOOP;
END $$;

CREATE FUNCTION _uhoh.note_drops() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM _uhoh.put(kind, relation) FROM (
		SELECT DISTINCT CASE WHEN ours THEN 'break' ELSE 'ddl' END, CASE
			WHEN ours THEN coalesce(to_regclass(format('%I.%I', address_names[1], address_names[2]))::oid, 0)
			WHEN object_type IN ('table', 'table column') THEN objid ELSE 0 END
		FROM pg_event_trigger_dropped_objects(),
			LATERAL (SELECT original AND object_type = 'trigger' AND starts_with(address_names[3], '_uhoh_')) o (ours)
		WHERE NOT is_temporary AND (original OR object_type IN ('table', 'table column'))
	) dropped (kind, relation);
END $$;

-- Whatever goes wrong in here must not fail the user's DDL.
CREATE FUNCTION _uhoh.hear_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET DateStyle = 'ISO, MDY' SET TimeZone = 'UTC' SET quote_all_identifiers = off
SET lock_timeout = '200ms' SET jit = off AS $$
BEGIN
	IF current_setting('uhoh.quiet', true) = 'on' OR current_setting('uhoh.recovering', true) <> '' OR to_regclass('_uhoh.spool') IS NULL THEN
		RETURN;
	ELSIF _uhoh.epoch() IS NULL THEN
		RETURN;
	ELSIF TG_EVENT = 'sql_drop' THEN
		PERFORM _uhoh.note_drops();
	ELSE
		PERFORM _uhoh.note_commands();
	END IF;
EXCEPTION WHEN OTHERS THEN
	PERFORM nextval(to_regclass('_uhoh.lost'));
END $$;
