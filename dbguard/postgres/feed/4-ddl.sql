-- A table's name, and for a replay that has no picture of it its definition, the positions
-- of its sequences, and what the rows that are older than a column have in it.
CREATE FUNCTION _uhoh.describe(relation oid, in_full boolean) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	scope oid[];
	described jsonb := (SELECT jsonb_build_object('schema', nspname, 'name', relname)
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = relation);
BEGIN
	IF NOT in_full THEN
		RETURN described;
	END IF;
	BEGIN
		scope := ARRAY(WITH RECURSIVE part (classid, objid, own) AS (
			SELECT 'pg_class'::regclass::oid, relation, true
			UNION SELECT 'pg_class'::regclass, indexrelid, true FROM pg_index WHERE indrelid = relation
			UNION SELECT classid, objid, true FROM pg_depend WHERE (refclassid, refobjid) = ('pg_class'::regclass, relation) AND deptype IN ('a', 'i')
			UNION SELECT refclassid, refobjid, false FROM part p JOIN pg_depend d USING (classid, objid)
				WHERE refobjid >= 16384 AND (own OR classid <> 'pg_class'::regclass)
		) SELECT DISTINCT objid FROM part);
		RETURN described || jsonb_build_object('entries', _uhoh.definitions(scope),
			'missing', (SELECT jsonb_object_agg(attname, attmissingval::text) FROM pg_attribute WHERE attrelid = relation AND atthasmissing),
			'sequences', (SELECT jsonb_object_agg('pg_class/' || seqrelid || '/0', jsonb_build_object('value', coalesce(drawn, seqstart), 'used', drawn IS NOT NULL))
				FROM pg_sequence, LATERAL pg_sequence_last_value(seqrelid) drawn WHERE seqrelid = ANY (scope)));
	EXCEPTION WHEN OTHERS THEN
		RETURN described;
	END;
END $$;

-- Spools the rows that a table was made with.
CREATE FUNCTION _uhoh.copy(relation regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	line text;
	lines text := '';
BEGIN
	FOR line IN EXECUTE format('SELECT textin(record_out(r.*)) FROM ONLY %s r', relation) LOOP
		lines := lines || line;
		IF octet_length(lines) > 20000 THEN
			PERFORM _uhoh.put('rows', relation, '', lines);
			lines := '';
		END IF;
	END LOOP;
	PERFORM _uhoh.put('rows', relation, '', lines) WHERE lines <> '';
END $$;

-- Spools what the command that has just ended did to tables, and sees to their triggers.
CREATE FUNCTION _uhoh.note_commands() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	command record;
	relation oid;
	named oid[];
	family oid[];
	noted oid[] := '{}';
	kind text;
BEGIN
	FOR command IN SELECT classid, objid, command_tag, in_extension, schema_name FROM pg_event_trigger_ddl_commands() WITH ORDINALITY
		WHERE coalesce(schema_name, '') NOT IN ('pg_temp', '_uhoh') GROUP BY 1, 2, 3, 4, 5 ORDER BY min(ordinality)
	LOOP
		PERFORM _uhoh.put('ddl', 0, '', json_build_array(json_build_object('schema', command.schema_name, 'name', CASE command.classid
			WHEN 'pg_class'::regclass THEN (SELECT relname FROM pg_class WHERE oid = command.objid)
			WHEN 'pg_type'::regclass THEN (SELECT typname FROM pg_type WHERE oid = command.objid)
			WHEN 'pg_proc'::regclass THEN (SELECT proname FROM pg_proc WHERE oid = command.objid)
			WHEN 'pg_namespace'::regclass THEN (SELECT nspname FROM pg_namespace WHERE oid = command.objid)
			WHEN 'pg_extension'::regclass THEN (SELECT extname FROM pg_extension WHERE oid = command.objid) END))::text);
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
			WHEN 'pg_class'::regclass THEN command.objid || ARRAY(SELECT indrelid FROM pg_index WHERE indexrelid = command.objid)
			WHEN 'pg_trigger'::regclass THEN ARRAY(SELECT tgrelid FROM pg_trigger WHERE oid = command.objid)
			WHEN 'pg_policy'::regclass THEN ARRAY(SELECT polrelid FROM pg_policy WHERE oid = command.objid)
			WHEN 'pg_constraint'::regclass THEN ARRAY(SELECT conrelid FROM pg_constraint WHERE oid = command.objid)
			WHEN 'pg_namespace'::regclass THEN ARRAY(SELECT oid FROM pg_class WHERE relnamespace = command.objid) END;
		family := ARRAY(WITH RECURSIVE below (member) AS (
				SELECT unnest(named) UNION SELECT inhrelid FROM below JOIN pg_inherits ON inhparent = member
			) SELECT t.oid FROM _uhoh.tables() t
			WHERE t.oid = ANY (ARRAY(SELECT member FROM below UNION SELECT inhparent FROM pg_inherits WHERE inhrelid = ANY (named))));
		FOREACH relation IN ARRAY family LOOP
			kind := CASE
				WHEN relation <> command.objid THEN 'ddl'
				WHEN command.command_tag = 'CREATE TABLE' THEN 'made'
				WHEN command.command_tag NOT IN ('CREATE TABLE AS', 'SELECT INTO') THEN 'ddl'
				WHEN pg_table_size(relation) <= 4 << 20 THEN 'made' ELSE 'filled' END;
			-- One statement may run as several commands, and all have ended by now.
			CONTINUE WHEN kind = 'ddl' AND relation = ANY (noted);
			noted := noted || relation;
			PERFORM _uhoh.put(kind, relation, '', _uhoh.describe(relation, cardinality(family) <= 16));
			IF kind = 'made' AND command.command_tag <> 'CREATE TABLE' THEN
				PERFORM _uhoh.copy(relation);
			END IF;
			-- No row can have been written since this command altered the triggers.
			IF kind <> 'ddl' OR _uhoh.condition(relation) = 'altered' THEN
				BEGIN
					PERFORM _uhoh.attach(relation, strpos(current_query(), 'EXECUTE FUNCTION _uhoh.capture') = 0);
				EXCEPTION WHEN OTHERS THEN
					PERFORM _uhoh.put('break', relation);
				END;
			END IF;
		END LOOP;
	END LOOP;
END $$;

CREATE FUNCTION _uhoh.note_drops() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	PERFORM _uhoh.put('ddl', 0, '', json_agg(json_build_object('kind', object_type, 'schema', schema_name,
		'name', coalesce(object_name, address_names[2]), 'gone', true))::text)
	FROM pg_event_trigger_dropped_objects()
	WHERE NOT is_temporary AND (original OR classid IN ('pg_class'::regclass, 'pg_type'::regclass, 'pg_proc'::regclass, 'pg_extension'::regclass))
		AND NOT starts_with(coalesce(schema_name, ''), 'pg_') AND NOT (object_type = 'trigger' AND starts_with(address_names[3], '_uhoh_'))
	HAVING count(*) > 0;
	PERFORM _uhoh.put(kind, relation, '', CASE WHEN kind = 'ddl' THEN coalesce(_uhoh.describe(relation, true), '') ELSE '' END) FROM (
		SELECT DISTINCT CASE WHEN ours THEN 'break' WHEN object_type = 'table' THEN 'dropped' ELSE 'ddl' END,
			CASE WHEN object_type IN ('table', 'table column') THEN objid ELSE (SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
				WHERE (nspname, relname, relkind) = (address_names[1], address_names[2], 'r')) END
		FROM pg_event_trigger_dropped_objects(),
			LATERAL (SELECT original AND object_type = 'trigger' AND starts_with(address_names[3], '_uhoh_')) o (ours)
		WHERE NOT is_temporary AND object_type IN ('table', 'table column', 'table constraint', 'trigger', 'policy')
	) dropped (kind, relation) WHERE relation IS NOT NULL;
END $$;

-- Whatever goes wrong in here must not fail the user's DDL.
CREATE FUNCTION _uhoh.hear_ddl() RETURNS event_trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres
SET TimeZone = 'UTC' SET bytea_output = hex SET lc_monetary = 'C' SET quote_all_identifiers = off SET standard_conforming_strings = on
SET lock_timeout = '200ms' SET jit = off AS $$
BEGIN
	IF current_setting('uhoh.quiet', true) = 'on' THEN
		RETURN;
	ELSIF TG_TAG = 'CREATE SCHEMA' AND (SELECT pronamespace FROM pg_proc p JOIN pg_event_trigger ON evtfoid = p.oid
		WHERE evtname = '_uhoh_ddl_command_end') = to_regnamespace('_uhoh_leaving')
	THEN
		PERFORM _uhoh_leaving.leave();
		RETURN;
	END IF;
	IF current_setting('uhoh.recovering', true) <> '' OR to_regclass('_uhoh.spool') IS NULL THEN
		RETURN;
	ELSIF _uhoh.epoch() IS NULL THEN
		RETURN;
	ELSIF TG_EVENT = 'sql_drop' THEN
		PERFORM _uhoh.note_drops();
	ELSE
		PERFORM _uhoh.note_commands();
	END IF;
EXCEPTION WHEN OTHERS THEN
	PERFORM setval(to_regclass('_uhoh.lost'), pg_current_xact_id()::text::bigint);
END $$;
