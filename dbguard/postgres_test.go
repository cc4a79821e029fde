package dbguard_test

import (
	"fmt"
	"strconv"
	"testing"
	"time"

	"uhoh/dbguard"
	"uhoh/recovery"
	"uhoh/recovery/recoverytest"
	"uhoh/testenv"
)

// roles belong to the server, which tests that run at the same time share.
const roles = `DO $$ DECLARE name text; BEGIN
	FOREACH name IN ARRAY ARRAY['uhoh_reader', 'uhoh_owner'] LOOP
		BEGIN EXECUTE format('CREATE ROLE %I LOGIN PASSWORD ''pw''', name); EXCEPTION WHEN duplicate_object OR unique_violation THEN NULL; END;
	END LOOP;
END $$;
`

func eachFurnished(t *testing.T, run func(s *subject)) {
	t.Parallel()
	eachMode(t, postgreses, func(t *testing.T, db *testenv.Database) {
		run(guardBusy(t, db, roles+fixture(t, "postgres-objects.sql")))
	})
}

func TestEveryPostgresObjectFromNothing(t *testing.T) {
	eachFurnished(t, func(s *subject) {
		if unprotected := s.coverage().Unprotected; len(unprotected) > 0 {
			s.t.Errorf("unprotected: %+v", unprotected)
		}
		s.dismissBystander()
		intact, state := s.dump(), s.Head().State
		s.db.Drop(s.t)
		result, err := s.TryApply(s.Reversal(s.Loss()))
		if err != nil || len(result.Preview.Warnings) > 0 {
			s.t.Fatal(err, result.Preview.Warnings)
		}
		s.Expect("after the recovery", intact)
		s.want("SHOW search_path; SELECT * FROM a_second; SELECT count(*) FROM trail", `public, "Odd Schema" 2 0`)

		s.db.Drop(s.t)
		s.db.Create(s.t)
		s.export(recoverytest.Restore(state))
		s.Expect("after running the export", intact)
		s.restores(`DROP SCHEMA public, "Odd Schema" CASCADE; CREATE SCHEMA public`)
	})
}

func TestAStatementThatTheServerRefusesIsNamed(t *testing.T) {
	const schema = `CREATE TABLE t (id int); CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE invalid_table_definition; END'`
	each(t, postgreses, schema, func(s *subject) {
		loss := s.lose("DROP TABLE t")
		s.exec("CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION refuse()")
		_, err := s.TryApply(s.Reversal(loss))
		s.expectText(err, "CREATE TABLE public.t: invalid_table_definition")
	})
}

func TestPostgresDamage(t *testing.T) {
	damages := []string{
		"DROP TABLE accounts CASCADE",
		"DROP TABLE events CASCADE",
		"DROP TABLE events_old, events_new_1 CASCADE",
		"DROP TABLE animals CASCADE",
		"DROP TYPE mood CASCADE",
		"DROP EXTENSION citext CASCADE",
		"ALTER TABLE events DROP COLUMN note, DROP CONSTRAINT events_kind_check; ALTER TABLE animals DROP COLUMN legs",
		"ALTER TABLE accounts ALTER id DROP IDENTITY, ALTER email DROP DEFAULT, ALTER number DROP NOT NULL; DROP SEQUENCE accounts_number_seq, countdown CASCADE",
		"ALTER TYPE mood RENAME VALUE 'happy' TO 'glad'",
		"BEGIN; DELETE FROM accounts WHERE id < 30; UPDATE events SET note = 'x'; UPDATE animals SET legs = 0; DELETE FROM trail; COMMIT",
		"BEGIN; SELECT nextval('accounts_id_seq'); UPDATE accounts SET id = DEFAULT WHERE id > 50; UPDATE events SET day = day + 4000 WHERE id % 3 = 1; DELETE FROM trail; COMMIT",
		`REVOKE ALL ON accounts FROM uhoh_reader; ALTER TABLE accounts OWNER TO postgres, DISABLE ROW LEVEL SECURITY, DISABLE TRIGGER late, RESET (fillfactor);
			DROP POLICY mine ON accounts; COMMENT ON SCHEMA "Odd Schema" IS NULL; DROP RULE echo ON animals; DROP INDEX events_note_idx;
			CREATE OR REPLACE FUNCTION is_even(int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT true'; DROP AGGREGATE tally(*) CASCADE;
			DROP PROCEDURE tidy; ALTER SEQUENCE countdown NO CYCLE; ALTER SEQUENCE events_id_seq RESTART; ALTER DOMAIN even DROP CONSTRAINT is_even`,
	}
	eachFurnished(t, func(s *subject) {
		intact := s.dump()
		for _, damage := range damages {
			s.t.Log(damage)
			loss := s.lose(damage)
			damaged := s.dump()
			result, err := s.TryApply(s.Reversal(loss))
			if err != nil || len(result.Preview.Warnings) > 0 {
				s.t.Fatal(err, result.Preview.Warnings, result.Preview.Conflicts)
			}
			s.Expect("after the recovery", intact)
			s.Apply(s.Reversal(*result.Event))
			s.Expect("after recovering the recovery", damaged)
			s.Apply(recoverytest.Restore(loss.Before))
			s.Expect("after the restore", intact)
		}
	})
}

func TestOtherPostgresObjectsAreNamed(t *testing.T) {
	each(t, postgreses, `CREATE TABLE t (id int PRIMARY KEY, a int, b int); INSERT INTO t VALUES (1, 2, 3);
		CREATE PUBLICATION feed FOR TABLE t; CREATE COLLATION bytewise FROM "C"; CREATE TYPE span AS RANGE (subtype = float8);
		CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = int4eq); SELECT lo_create(0);
		CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
		CREATE FOREIGN TABLE outside (line text DEFAULT '') SERVER files OPTIONS (filename '/dev/null');
		CREATE TABLE uses (s span)`, func(s *subject) {
		unprotected := s.coverage().Unprotected
		s.expectText(unprotected, "publication feed", "collation public.bytewise", "type public.span", "operator public.===", "large objects",
			"server files", "foreign table public.outside")
		if len(unprotected) != 7 {
			s.t.Errorf("got %+v, want each named once", unprotected)
		}
		s.cycle("ALTER TABLE t DROP COLUMN a") // the dump shows that it is in the publication again
		loss := s.lose("DROP TYPE span CASCADE; DELETE FROM t")
		s.expectText(s.Preview(s.Reversal(loss)).Warnings, "type public.span does not come back", "uses.s is left out")
	})
}

func TestPlainOwnerRecovers(t *testing.T) {
	t.Parallel()
	testenv.Each(t, postgreses, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, roles+fmt.Sprintf("ALTER DATABASE %s OWNER TO uhoh_owner", db.Name))
		owner := db.As("uhoh_owner", "pw")
		owner.Exec(t, translate(db.Flavor, furnishedShop))
		s := guard(t, owner, owner.DSN, dbguard.Config{})
		s.cycle("DELETE FROM customers WHERE id < 30; UPDATE orders SET note = NULL")
		s.cycle(dropOrders)
		s.cycle("ALTER TABLE customers DROP COLUMN name")
	})
}

func TestValuesChangeWithoutAWrite(t *testing.T) {
	each(t, postgreses, `CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1); ALTER TABLE t ADD COLUMN v int DEFAULT 1`, func(s *subject) {
		s.expectEvent(s.cycle("BEGIN; ALTER TABLE t DROP COLUMN v; ALTER TABLE t ADD COLUMN v int DEFAULT 2; COMMIT"), recovery.SchemaChange, "t +0 ~1 -0")
		s.exec("VACUUM FULL t; VACUUM FREEZE t; ANALYZE t; CREATE TEMP TABLE passing (n int)")
		if events := s.Look(recovery.Look{}); len(events) > 0 {
			s.t.Fatalf("upkeep made events: %+v", events)
		}
	})
}

func TestAutovacuumYields(t *testing.T) {
	t.Parallel()
	testenv.Each(t, postgreses[:1], func(t *testing.T, shared *testenv.Database) {
		db := testenv.Private(t, shared.Flavor).NewDatabase(t)
		db.Exec(t, `ALTER SYSTEM SET autovacuum = on; ALTER SYSTEM SET autovacuum_naptime = 4; SELECT pg_reload_conf();
			CREATE TABLE t (id int PRIMARY KEY) WITH (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1);
			INSERT INTO t SELECT generate_series(1, 100000)`)
		s := guard(t, db, db.DSN, dbguard.Config{})
		loss := s.lose("DELETE FROM t WHERE id <= 50000")
		for tries := 0; db.Query(t, "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND mode = 'ShareUpdateExclusiveLock'") == "0"; tries++ {
			if time.Sleep(200 * time.Millisecond); tries == 600 {
				t.Fatal("autovacuum did not start")
			}
		}
		s.Apply(s.Reversal(loss))
		s.want("SELECT count(*) FROM t", "100000")
	})
}

// A sort that outgrows work_mem takes one temporary file. A hash join takes two for each batch, and each batch writes all over the table.
func TestLargeWritesPassOverTheTableOnce(t *testing.T) {
	t.Parallel()
	testenv.Each(t, postgreses, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, `CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT n, n FROM generate_series(1, 101000) n;
			DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET work_mem = 128', current_database()); END $$`)
		s := guard(t, db, db.DSN, dbguard.Config{})
		intact := s.Head().State
		s.exec("BEGIN; UPDATE t SET v = 0; INSERT INTO t SELECT -n, 0 FROM generate_series(1, 101000) n; COMMIT")
		s.Loss()
		s.Apply(recoverytest.Restore(intact))
		s.want("SELECT count(*), count(*) FILTER (WHERE v = id) FROM t", "101000|101000")

		// The server publishes both counts when the recovery's connection has ended.
		const counted = "SELECT temp_files FROM pg_stat_database WHERE datname = current_database() AND tup_deleted >= 101000"
		for tries := 0; db.Query(t, counted) == ""; tries++ {
			if time.Sleep(100 * time.Millisecond); tries == 600 {
				t.Fatal("the server did not publish its counts")
			}
		}
		if files, err := strconv.Atoi(db.Query(t, counted)); err != nil || files > 10 {
			t.Errorf("the server wrote %d temporary files, want a few (%v)", files, err)
		}
	})
}

func TestSingleByteEncodings(t *testing.T) {
	t.Parallel()
	testenv.Each(t, postgreses, func(t *testing.T, admin *testenv.Database) {
		for _, encoding := range []string{"LATIN1", "SQL_ASCII"} {
			db := admin.Server.NewDatabase(t)
			db.Drop(t)
			admin.Exec(t, fmt.Sprintf("CREATE DATABASE %s ENCODING %s LOCALE 'C' TEMPLATE template0", db.Name, encoding))
			db.Exec(t, `CREATE TABLE t (v text); INSERT INTO t VALUES (convert_from('\x8be9ff', getdatabaseencoding()))`)
			s := guard(t, db, db.DSN, dbguard.Config{})
			db.Drop(t)
			s.Apply(s.Reversal(s.Loss()))
			s.want("SELECT getdatabaseencoding(), convert_to(v, getdatabaseencoding()) FROM t", encoding+`|\x8be9ff`)
		}
	})
}

func TestLossSpreadOverPartitions(t *testing.T) {
	each(t, []testenv.Flavor{testenv.Postgres18}, `CREATE TABLE t (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
		CREATE TABLE a PARTITION OF t FOR VALUES FROM (1) TO (2001) PARTITION BY RANGE (id); CREATE TABLE a1 PARTITION OF a DEFAULT;
		CREATE TABLE b PARTITION OF t DEFAULT; INSERT INTO t SELECT value, 0 FROM {1..4000}`, func(s *subject) {
		s.expectEvent(s.lose("DELETE FROM t WHERE id % 50 = 0"), recovery.RowsChanged, "a1 +0 ~0 -40", "b +0 ~0 -40")
		s.expectEvent(s.lose("DELETE FROM t WHERE id % 25 = 1"), recovery.MassDelete, "a1 +0 ~0 -80", "b +0 ~0 -80")
		s.exec("DELETE FROM t WHERE id % 2000 > 1000")
		s.expectEvent(s.lose("UPDATE t SET v = 1 WHERE id % 15 = 2"), recovery.MassUpdate, "a1 +0 ~67 -0", "b +0 ~66 -0")
	})
}
