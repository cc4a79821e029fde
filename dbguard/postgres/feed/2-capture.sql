-- What the text of a table's rows depends on. shapeOf, in Go, says the same of a saved table.
CREATE FUNCTION _uhoh.layout(relation oid) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
	RETURN concat(array_to_string((pg_identify_object_as_address('pg_class'::regclass, relation, 0)).object_names, '.'), ':',
		array_to_string(ARRAY(SELECT concat_ws(' ', attnum, attname, format_type(atttypid, atttypmod))
			FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum), ','));
END $$;

-- Adds one entry to the spool, or notes that it is lost and returns false.
-- Here and below, expressions are few because the server prepares each anew in every transaction.
CREATE FUNCTION _uhoh.put(kind text, relation oid, removed text DEFAULT '', added text DEFAULT '', place bigint DEFAULT NULL) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
	-- The full size takes ten times the system calls, and only long values add to it.
	IF (CASE WHEN octet_length(removed) + octet_length(added) < 1000 THEN pg_relation_size('_uhoh.spool')
		ELSE pg_table_size('_uhoh.spool') END) < _uhoh.cap()
	THEN
		INSERT INTO _uhoh.spool (epoch, kind, relation, removed, added, place, file, layout)
		VALUES (_uhoh.epoch(), kind, relation, removed, added, place, pg_relation_filenode(relation),
			-- Without event triggers, only the rows can tell that their table has changed.
			CASE WHEN relation <> 0 AND (kind <> 'rows' OR NOT _uhoh.hears_ddl()) THEN _uhoh.layout(relation) END);
		RETURN true;
	END IF;
	PERFORM setval(to_regclass('_uhoh.lost'), pg_current_xact_id()::text::bigint);
	RETURN false;
END $$;

-- Asking for the spool's size costs a quarter of a small entry. So a session trusts the answer for as long as ten gigabytes a second would leave it true.
CREATE FUNCTION _uhoh.has_room() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	room bigint := _uhoh.cap() - pg_table_size('_uhoh.spool');
BEGIN
	RETURN set_config('uhoh.room_until', (date_part('epoch', clock_timestamp()) + least(room / 1e10, 0.1))::text, false) IS NOT NULL AND room > 0;
END $$;

-- Called immutable, so that the name is looked up once for each plan. A plan that holds the oid ends with the spool.
CREATE FUNCTION _uhoh.spool_oid() RETURNS regclass LANGUAGE sql IMMUTABLE AS $$ SELECT to_regclass('_uhoh.spool') $$;

-- Spools rows as record text, in pieces that fit a socket's buffer. It has no EXCEPTION block, which would cost a subtransaction.
CREATE FUNCTION _uhoh.capture() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET extra_float_digits = 3 SET DateStyle = 'ISO, MDY' SET IntervalStyle = postgres
SET TimeZone = 'UTC' SET bytea_output = hex SET lc_monetary = 'C' SET quote_all_identifiers = off SET jit = off AS $$
DECLARE
	fits boolean;
	line text;
	lines text[];
	size bigint;
	place bigint;
BEGIN
	-- A plan from a time without the spool holds no oid, and has to ask each time.
	IF (TG_RELID <> _uhoh.spool_oid()) IS NULL OR current_setting('uhoh.recovering', true) <> '' THEN
		IF to_regclass('_uhoh.spool') IS NULL OR TG_RELID = ANY (nullif(current_setting('uhoh.recovering', true), '')::oid[]) THEN
			RETURN NULL;
		END IF;
	END IF;
	-- Most statements change one row. While the spool has room, that takes this test and a single query, which does as put would.
	IF (CASE WHEN _uhoh.epoch() IS NULL OR TG_LEVEL = 'ROW' OR TG_OP = 'TRUNCATE' THEN true
		WHEN floor(nullif(current_setting('uhoh.room_until', true), '')::float8 - date_part('epoch', clock_timestamp())) = 0 THEN false
		ELSE NOT _uhoh.has_room() END)
	THEN
		IF _uhoh.epoch() IS NULL THEN
			RETURN NULL;
		ELSIF TG_LEVEL = 'ROW' THEN
			fits := _uhoh.put('rows', TG_RELID, coalesce(textin(record_out(OLD)), ''), coalesce(textin(record_out(NEW)), ''));
			RETURN NULL;
		ELSIF TG_OP = 'TRUNCATE' THEN
			fits := _uhoh.put('truncate', TG_RELID);
			RETURN NULL;
		END IF;
	ELSIF TG_OP = 'UPDATE' THEN
		INSERT INTO _uhoh.spool (epoch, kind, relation, file, layout, removed, added)
		SELECT _uhoh.epoch(), 'rows', TG_RELID, CASE WHEN NOT _uhoh.hears_ddl() THEN pg_relation_filenode(TG_RELID) END, CASE WHEN NOT _uhoh.hears_ddl() THEN _uhoh.layout(TG_RELID) END,
			textin(record_out(o.*)), (SELECT textin(record_out(n.*)) FROM new_rows n)
		FROM old_rows o WHERE NOT EXISTS (SELECT FROM old_rows OFFSET 1);
	ELSIF TG_OP = 'INSERT' THEN
		INSERT INTO _uhoh.spool (epoch, kind, relation, file, layout, removed, added)
		SELECT _uhoh.epoch(), 'rows', TG_RELID, CASE WHEN NOT _uhoh.hears_ddl() THEN pg_relation_filenode(TG_RELID) END, CASE WHEN NOT _uhoh.hears_ddl() THEN _uhoh.layout(TG_RELID) END,
			'', textin(record_out(n.*))
		FROM new_rows n WHERE NOT EXISTS (SELECT FROM new_rows OFFSET 1);
	ELSE
		INSERT INTO _uhoh.spool (epoch, kind, relation, file, layout, removed, added)
		SELECT _uhoh.epoch(), 'rows', TG_RELID, CASE WHEN NOT _uhoh.hears_ddl() THEN pg_relation_filenode(TG_RELID) END, CASE WHEN NOT _uhoh.hears_ddl() THEN _uhoh.layout(TG_RELID) END,
			textin(record_out(o.*)), ''
		FROM old_rows o WHERE NOT EXISTS (SELECT FROM old_rows OFFSET 1);
	END IF;
	IF FOUND THEN
		RETURN NULL;
	END IF;
	IF TG_OP <> 'INSERT' THEN
		size := 0;
		place := CASE WHEN TG_OP = 'UPDATE' THEN 0 END;
		FOR line IN SELECT textin(record_out(r.*)) FROM old_rows r LOOP
			lines := array_append(lines, line);
			size := size + octet_length(line);
			IF size > 100000 THEN
				EXIT WHEN NOT _uhoh.put('rows', TG_RELID, array_to_string(lines, ''), '', place);
				place := place + cardinality(lines);
				lines := NULL;
				size := 0;
			END IF;
		END LOOP;
		PERFORM _uhoh.put('rows', TG_RELID, array_to_string(lines, ''), '', place) WHERE size > 0;
	END IF;
	IF TG_OP <> 'DELETE' THEN
		lines := NULL;
		size := 0;
		place := CASE WHEN TG_OP = 'UPDATE' THEN 0 END;
		FOR line IN SELECT textin(record_out(r.*)) FROM new_rows r LOOP
			lines := array_append(lines, line);
			size := size + octet_length(line);
			IF size > 100000 THEN
				place := place + cardinality(lines);
				EXIT WHEN NOT _uhoh.put('rows', TG_RELID, '', array_to_string(lines, ''), place);
				lines := NULL;
				size := 0;
			END IF;
		END LOOP;
		PERFORM _uhoh.put('rows', TG_RELID, '', array_to_string(lines, ''), place + cardinality(lines)) WHERE size > 0;
	END IF;
	RETURN NULL;
END $$;
