-- What the text of a table's rows depends on. layoutOf, in Go, says the same of a saved table.
CREATE FUNCTION _uhoh.layout(relation oid) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN concat(array_to_string((pg_identify_object_as_address('pg_class'::regclass, relation, 0)).object_names, '.'), ':',
		array_to_string(ARRAY(SELECT concat_ws(' ', attnum, attname, format_type(atttypid, atttypmod))
			FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum), ','));
END $$;

-- Adds one entry to the spool, or counts it as lost and returns false.
CREATE FUNCTION _uhoh.put(kind text, relation oid, removed text DEFAULT '', added text DEFAULT '') RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	message text := statement_timestamp();
	statement text;
	layout text;
	file oid;
BEGIN
	-- The full size takes ten times the system calls, and only long values add to it.
	IF (CASE WHEN octet_length(removed) + octet_length(added) < 1000 THEN pg_relation_size('_uhoh.spool')
		ELSE pg_table_size('_uhoh.spool') END < _uhoh.cap()) IS NOT TRUE
	THEN
		PERFORM nextval(to_regclass('_uhoh.lost'));
		RETURN false;
	END IF;
	-- current_query copies the client's whole message, which may hold thousands of statements.
	IF current_setting('uhoh.message', true) IS DISTINCT FROM message THEN
		message := set_config('uhoh.message', message, true);
		statement := left(current_query(), 8000);
	END IF;
	-- Without event triggers, only the rows can tell that their table has changed.
	IF relation <> 0 AND (kind <> 'rows' OR NOT _uhoh.hears_ddl()) THEN
		layout := _uhoh.layout(relation);
		file := pg_relation_filenode(relation);
	END IF;
	INSERT INTO _uhoh.spool (epoch, kind, relation, file, layout, removed, added, statement, login, application)
	VALUES (_uhoh.epoch(), kind, relation, file, layout, removed, added, statement, session_user, current_setting('application_name'));
	RETURN true;
END $$;

-- Spools rows as record text, in pieces that fit a socket's buffer. It has no EXCEPTION block, which would cost a subtransaction.
CREATE FUNCTION _uhoh.capture() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres
SET TimeZone = 'UTC' SET bytea_output = hex SET lc_monetary = 'C' SET quote_all_identifiers = off SET jit = off AS $$
DECLARE
	piece CONSTANT int := 100000;
	size bigint := 0;
	line text;
	removed text[] := '{}';
	added text[] := '{}';
	fits boolean;
BEGIN
	IF to_regclass('_uhoh.spool') IS NULL THEN
		RETURN NULL;
	ELSIF _uhoh.epoch() IS NULL OR TG_RELID = ANY (nullif(current_setting('uhoh.recovering', true), '')::oid[]) THEN
		RETURN NULL;
	ELSIF TG_OP = 'TRUNCATE' THEN
		fits := _uhoh.put('truncate', TG_RELID);
		RETURN NULL;
	ELSIF TG_LEVEL = 'ROW' THEN
		fits := _uhoh.put('rows', TG_RELID, CASE TG_OP WHEN 'INSERT' THEN '' ELSE textin(record_out(OLD)) END,
			CASE TG_OP WHEN 'DELETE' THEN '' ELSE textin(record_out(NEW)) END);
		RETURN NULL;
	END IF;
	IF TG_OP <> 'INSERT' THEN
		FOR line IN SELECT textin(record_out(r.*)) FROM old_rows r LOOP
			removed := array_append(removed, line);
			size := size + octet_length(line);
			CONTINUE WHEN size < piece;
			IF NOT _uhoh.put('rows', TG_RELID, array_to_string(removed, '')) THEN
				RETURN NULL;
			END IF;
			removed := '{}';
			size := 0;
		END LOOP;
	END IF;
	IF TG_OP <> 'DELETE' THEN
		FOR line IN SELECT textin(record_out(r.*)) FROM new_rows r LOOP
			added := array_append(added, line);
			size := size + octet_length(line);
			CONTINUE WHEN size < piece;
			IF NOT _uhoh.put('rows', TG_RELID, array_to_string(removed, ''), array_to_string(added, '')) THEN
				RETURN NULL;
			END IF;
			removed := '{}';
			added := '{}';
			size := 0;
		END LOOP;
	END IF;
	IF size > 0 THEN
		fits := _uhoh.put('rows', TG_RELID, array_to_string(removed, ''), array_to_string(added, ''));
	END IF;
	RETURN NULL;
END $$;
