CREATE SCHEMA _uhoh;
COMMENT ON SCHEMA _uhoh IS 'The change feed of uhoh. To remove it: DROP SCHEMA _uhoh CASCADE';

-- Unlogged, so that it is in no publication and costs no WAL. Whatever empties it, a crash included, takes the marker along.
-- It has no index, and writers never read it: either could fail a SERIALIZABLE transaction.
-- Nothing that runs in a writer's session may draw from a sequence, since lastval() would then give that number.
CREATE UNLOGGED TABLE _uhoh.spool (
	-- Orders transactions, since each commit moves it on.
	lsn pg_lsn,
	xid xid8 NOT NULL DEFAULT pg_current_xact_id(),
	at timestamptz NOT NULL DEFAULT clock_timestamp(),
	epoch bigint NOT NULL,
	kind text NOT NULL,
	relation oid,
	file oid,
	layout text,
	removed text,
	added text,
	-- For a piece of a large UPDATE: the number of rows before those removed, or up to the last one added. In that order, both halves of a row are read close together.
	place bigint,
	-- Once for each message of the client, since current_query copies all of it, which may be thousands of statements.
	statement text DEFAULT CASE WHEN current_setting('uhoh.message', true) IS DISTINCT FROM set_config('uhoh.message', statement_timestamp()::text, true)
		THEN left(current_query(), 8000) END,
	login text DEFAULT session_user,
	application text DEFAULT current_setting('application_name'),
	released pg_snapshot
);
ALTER TABLE _uhoh.spool ALTER removed SET STORAGE EXTERNAL, ALTER added SET STORAGE EXTERNAL;

-- Aurora may refuse this function, and a server may have revoked it. The clock orders transactions there.
DO $$
BEGIN
	IF to_regproc('aurora_version') IS NULL AND has_function_privilege('pg_current_wal_insert_lsn()', 'EXECUTE') THEN
		ALTER TABLE _uhoh.spool ALTER lsn SET DEFAULT pg_current_wal_insert_lsn();
	END IF;
END $$;

-- Is set to the last transaction with a change that did not fit, which takes no room and makes nobody wait.
CREATE SEQUENCE _uhoh.lost;

CREATE FUNCTION _uhoh.cap() RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT 1073741824::bigint';

-- Default privileges may have opened all this to roles that must not see other tables' rows.
DO $$
DECLARE
	who text;
BEGIN
	FOR who IN SELECT DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END
		FROM pg_default_acl, aclexplode(defaclacl) WHERE pg_get_userbyid(grantee) <> current_user
	LOOP
		EXECUTE format('REVOKE ALL ON SCHEMA _uhoh FROM %1$s; REVOKE ALL ON _uhoh.spool, _uhoh.lost FROM %1$s', who);
	END LOOP;
END $$;

CREATE FUNCTION _uhoh.release(of_epoch bigint, up_to pg_snapshot) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
	IF of_epoch IS DISTINCT FROM _uhoh.epoch() THEN
		RETURN;
	END IF;
	PERFORM _uhoh.quietly('DROP TABLE ' || oid::regclass) FROM _uhoh.parked();
	DELETE FROM _uhoh.spool WHERE epoch <> of_epoch OR kind <> 'marker' AND pg_visible_in_snapshot(xid, up_to);
	-- A needless write would look like a change, and cause another look.
	IF FOUND THEN
		UPDATE _uhoh.spool SET released = up_to WHERE kind = 'marker';
	END IF;
END $$;

-- Gives the spool's room back, if it is drained and nobody is using it.
CREATE FUNCTION _uhoh.shrink() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
	marker _uhoh.spool;
BEGIN
	IF EXISTS (SELECT FROM _uhoh.spool WHERE kind <> 'marker') THEN
		RETURN;
	END IF;
	LOCK _uhoh.spool NOWAIT;
	SELECT * INTO STRICT marker FROM _uhoh.spool;
	TRUNCATE _uhoh.spool;
	INSERT INTO _uhoh.spool (epoch, kind, released, statement) VALUES (marker.epoch, marker.kind, marker.released, NULL);
EXCEPTION WHEN lock_not_available OR too_many_rows OR no_data_found THEN
	RETURN;
END $$;
