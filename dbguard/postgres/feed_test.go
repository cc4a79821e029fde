package postgres

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
	"uhoh/testenv"
)

func TestSpooledRowsEqualReadRows(t *testing.T) {
	const schema = `CREATE TYPE pair AS (a text, b int[]);
		CREATE TABLE t (gone int, r text, twice int GENERATED ALWAYS AS (2 * n) STORED, n int, f float8, at timestamptz, span interval,
			bytes bytea, cash money, p pair, j json, class regclass, d date);
		INSERT INTO t (gone, n) VALUES (1, 1); ALTER TABLE t DROP gone, ADD late text DEFAULT 'not in old rows';
		CREATE TABLE heir () INHERITS (t); CREATE TABLE plain (LIKE t INCLUDING ALL); CREATE TABLE nothing (); CREATE TABLE one (v text);
		CREATE TABLE patched (gone int, id int); INSERT INTO patched VALUES (1, 1); ALTER TABLE patched DROP gone, ADD late int DEFAULT 7;
		DO $$ BEGIN IF current_setting('server_version_num')::int >= 180000 THEN
			EXECUTE 'ALTER TABLE plain ADD virtual int GENERATED ALWAYS AS (n + 1) VIRTUAL'; END IF; END $$;`
	const write = `INSERT INTO %s (r, n, f, at, span, bytes, cash, p, j, class, d)
		SELECT v, 2, 0.1::float8 + 0.2, '2020-02-03 04:05:06+07', '-1 year 2 days 3 s', '\x005c22ff', 12.5, ROW(v, '{1,NULL}')::pair, to_json(v), 'one', '2020-02-03'
		FROM unnest(ARRAY['', NULL, '\N', '"', '""\\', '(a,b)', ')(', E'\t\n\r\b\f' || chr(11) || chr(1), ' é😀 ', repeat('long"', 30000)]) v;`
	asEither(t, schema, func(m *mirror) {
		m.exec(`SET DateStyle = 'German'; SET TimeZone = 'Asia/Tokyo'; SET IntervalStyle = sql_standard; SET bytea_output = escape;
			SET extra_float_digits = -3; SET quote_all_identifiers = on; BEGIN;` + fmt.Sprintf(write+write+write, "t", "heir", "plain") +
			`INSERT INTO nothing SELECT FROM generate_series(1, 3); INSERT INTO one VALUES (NULL), (''); COMMIT`)
		m.expect("+t/12 +heir/12 +plain/12 +nothing/0 +one/1 ;")
		m.exec("UPDATE t SET n = 3; UPDATE plain SET n = 4; UPDATE patched SET id = 2; DELETE FROM t; DELETE FROM plain; DELETE FROM nothing; DELETE FROM one")
		if told := m.look(); len(told.unsure) > 0 || len(told.transactions) != 7 {
			m.Fatal(told.calls)
		}
	})
}

func TestEveryWayOfWritingIsTold(t *testing.T) {
	const schema = twoTables + `CREATE TABLE tree (id int PRIMARY KEY, parent int REFERENCES tree ON DELETE CASCADE, t int REFERENCES t ON DELETE SET NULL ON UPDATE CASCADE);
		INSERT INTO tree SELECT n, nullif(n - 1, 0), 1 + n % 2 FROM generate_series(1, 6) n;
		CREATE TABLE parts (id int, v text) PARTITION BY RANGE (id); CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
		CREATE TABLE high (v text, id int); ALTER TABLE parts ATTACH PARTITION high DEFAULT;`
	asEither(t, schema, func(m *mirror) {
		for _, c := range [][2]string{
			{"COPY u FROM STDIN;\n1\n1\n\\.\n", "+u/1 ;"},
			{"INSERT INTO t VALUES (1, 'x'), (3, 'y') ON CONFLICT (id) DO UPDATE SET v = 'z'", "-t/2 +t/2 ;"},
			{"MERGE INTO u USING t ON t.id = u.id WHEN MATCHED THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (t.id)", "-u/1 +u/1 ;"},
			{"BEGIN; SAVEPOINT s; DELETE FROM u; ROLLBACK TO s; INSERT INTO u VALUES (9); COMMIT; BEGIN; DELETE FROM u; ROLLBACK", "+u/1 ;"},
			{"UPDATE t SET v = v WHERE false; CREATE TEMP TABLE passing AS SELECT 1; DROP TABLE passing", ""},
			{"BEGIN; INSERT INTO u VALUES (5); TRUNCATE u; INSERT INTO u VALUES (6); COMMIT", "+u/1 !u +u/1 ;"},
			{"INSERT INTO parts VALUES (1, 'a'), (11, 'b'); UPDATE parts SET id = 12 WHERE id = 1", "+low/2 +high/2 ; -low/2 +high/2 ;"},
			{"DELETE FROM high WHERE id = 11; TRUNCATE parts", "-high/2 ; !low !high ;"},
		} {
			m.exec(c[0])
			m.expect(c[1])
		}
		m.exec("UPDATE t SET id = 20 WHERE id = 2; DELETE FROM t WHERE id = 1; DELETE FROM tree WHERE id = 2")
		m.admin.Exec(m.T, "SET session_replication_role = replica; DELETE FROM u")
		if told := m.look(); len(told.unsure) > 0 || len(told.transactions) != 4 {
			m.Fatal(told.calls)
		}
		m.want(m.db, "SELECT kind FROM _uhoh.spool", "marker")
	})
}

func TestTransactionsAreNamedAndOrderedByTheirLastChange(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		early, err := m.db.Open(m.T).Begin()
		m.check(err)
		defer early.Rollback()
		_, err = early.Exec("SET LOCAL application_name = 'early'; INSERT INTO u VALUES (1); INSERT INTO u VALUES (2)")
		m.check(err)
		m.exec("INSERT INTO t VALUES (3, 'seen')")
		m.expect("+t/2 ;") // and the release must leave the open transaction's entries
		m.exec("INSERT INTO t VALUES (4, 'brief')")
		var xid string
		m.check(early.QueryRow("DELETE FROM t WHERE id = 4 RETURNING pg_current_xact_id()::text").Scan(&xid))
		m.check(early.Commit())
		m.peek() // asking does not use them up
		txn := m.expect("+t/2 ; +u/1 -t/2 ;").transactions[1]
		if txn.ID != xid || txn.User != "postgres" || txn.Application != "early" || len(txn.Statements) != 2 ||
			!strings.HasPrefix(txn.Statements[1], "DELETE FROM t") || time.Since(txn.Time).Abs() > time.Hour {
			m.Fatalf("got %+v", txn)
		}
	})
}

func TestTransactionsAreOrderedWithoutTheClockOrWithoutTheLog(t *testing.T) {
	for name, spoil := range map[string]string{"clock": "ALTER at SET DEFAULT to_timestamp(-extract(epoch FROM clock_timestamp()))", "log": "ALTER lsn DROP DEFAULT"} {
		t.Run(name, func(t *testing.T) {
			asOwner(t, oneVersion, twoTables+"CREATE UNLOGGED TABLE v (id int)", func(m *mirror) {
				m.exec("ALTER TABLE _uhoh.spool " + spoil)
				first, err := m.db.Open(m.T).Begin()
				m.check(err)
				defer first.Rollback()
				_, err = first.Exec("INSERT INTO u VALUES (1)")
				m.check(err)
				m.exec("BEGIN; INSERT INTO v VALUES (1); TRUNCATE v; INSERT INTO v VALUES (2); COMMIT")
				_, err = first.Exec("DELETE FROM v")
				m.check(errors.Join(err, first.Commit()))
				m.expect("+v/1 !v +v/1 ; +u/1 -v/1 ;")
			})
		})
	}
}

// lead measures how far the removed rows run ahead of the added ones.
type lead struct {
	engine.ChangeSink
	now, least, most int
}

func (l *lead) Remove(*schemas.Table, rows.Row) error {
	l.now++
	l.most = max(l.most, l.now)
	return nil
}

func (l *lead) Add(*schemas.Table, rows.Row) error {
	l.now--
	l.least = min(l.least, l.now)
	return nil
}

func (*lead) Commit(engine.Transaction) error { return nil }

func TestEachOldRowOfAnUpdateComesShortlyBeforeItsNewOne(t *testing.T) {
	asEither(t, twoTables+"INSERT INTO t SELECT n, repeat('x', 1000) FROM generate_series(10, 5000) n", func(m *mirror) {
		m.exec("BEGIN; UPDATE t SET v = left(v, 300); UPDATE t SET v = repeat(v, 9); COMMIT")
		var l lead
		m.check(m.feed.Follow(m.Context(), m.since, func(r engine.FeedReader) error {
			_, err := r.Survey(m.Context())
			m.check(err)
			return r.Changes(m.Context(), &l)
		}))
		if l.now != 0 || l.least != 0 || l.most == 0 || l.most > 600 {
			m.Errorf("the old rows lead by %d to %d, and by %d in the end", l.least, l.most, l.now)
		}
		m.look()
	})
}

func TestFeedIsExactBesideWriters(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		pool, done := m.db.Open(m.T), make(chan struct{})
		var writers sync.WaitGroup
		defer writers.Wait()
		defer close(done)
		for range 3 {
			writers.Go(func() {
				for {
					_, err := pool.Exec(fmt.Sprintf(`INSERT INTO u VALUES (%d); SELECT pg_sleep(random() / 100);
						INSERT INTO t VALUES (%[1]d, '') ON CONFLICT (id) DO UPDATE SET v = random()`, rand.IntN(5)))
					if err != nil {
						m.Error(err)
						return
					}
					select {
					case <-done:
						return
					default:
					}
				}
			})
		}
		for looks, transactions := 0, 0; (looks < 8 || transactions < 50) && !m.Failed(); looks++ {
			told := m.look()
			if transactions += len(told.transactions); len(told.unsure) > 0 {
				m.Fatal(told.reasons)
			}
		}
	})
}

func TestEventTriggersPlaceRedefinitions(t *testing.T) {
	asSuperuser(t, bothVersions, twoTables+"CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE moods (m mood[]); INSERT INTO moods VALUES ('{sad}')", func(m *mirror) {
		m.exec("INSERT INTO t VALUES (3, 'a'); ALTER TABLE t DROP v; INSERT INTO t VALUES (4)")
		m.says(m.expect("+t/2 ; ~t DDL +t/1 ;").transactions[1], "ALTER TABLE t DROP v", "User:postgres", "Application:psql")
		for _, c := range [][2]string{
			{"ALTER TABLE t ADD a int; INSERT INTO t VALUES (5); ALTER TABLE t ADD b int; INSERT INTO t VALUES (6)", "~t DDL +t/2 ; ~t DDL +t/3 ;"},
			{"CREATE INDEX ON t (a); ALTER TABLE t ADD CHECK (a > 0); DELETE FROM t WHERE id = 5", "DDL -t/3 ;"},
			{"ALTER TABLE t ALTER id TYPE int USING id + 100; DELETE FROM t WHERE id = 106", "~t DDL -t/3 ;"},
			{"ALTER TYPE mood RENAME VALUE 'sad' TO 'glad'; DELETE FROM moods", "~moods DDL -moods/1 ;"},
			{"INSERT INTO moods VALUES (NULL); DROP TYPE mood CASCADE", "+moods/1 ; ~moods DDL"},
			{"CREATE TABLE fresh AS SELECT 1 AS n; INSERT INTO fresh VALUES (2)", "~fresh +fresh/1 DDL +fresh/1 ;"},
			{"CREATE TABLE next (a int, b int); INSERT INTO u VALUES (1); DROP TABLE u; ALTER TABLE next RENAME TO u; INSERT INTO u VALUES (2)", "~next DDL +u/1 ; ~u DDL ~u ~next DDL +u/2 ;"},
			{"INSERT INTO u VALUES (3); ALTER TABLE u RENAME TO w; DELETE FROM w", "+u/2 ; ~w ~u DDL -w/2 ;"},
			{"CREATE TABLE heir () INHERITS (w); INSERT INTO heir VALUES (1); DELETE FROM w", "~heir DDL +heir/2 ; -heir/2 ;"},
			{"CREATE TABLE whole (n int) PARTITION BY LIST (n); ALTER TABLE whole ATTACH PARTITION fresh DEFAULT; DELETE FROM whole", "DDL -fresh/1 ;"},
			{"ALTER TABLE t DISABLE TRIGGER ALL; DELETE FROM t WHERE id = 101; ALTER TABLE t ENABLE TRIGGER ALL; VACUUM FULL t", "DDL -t/3 ; DDL"},
		} {
			m.exec(c[0])
			m.expect(c[1])
		}
	})
}

func TestRowsShowRedefinitionsToAPlainOwner(t *testing.T) {
	asOwner(t, bothVersions, twoTables, func(m *mirror) {
		for _, c := range [][2]string{
			{"INSERT INTO t VALUES (3, 'a'); ALTER TABLE t DROP v, ADD v text; INSERT INTO t VALUES (4)", "+t/2 ; ~t +t/2 ;"},
			{"ALTER TABLE t ALTER id TYPE int USING id + 100", "?t"},
			{"ALTER TABLE t ADD a int; INSERT INTO t VALUES (5); ALTER TABLE t ADD b int", "~t ; ?t"},
			{"INSERT INTO u VALUES (1); DROP TABLE u; CREATE TABLE u (a int, b int); INSERT INTO u VALUES (2)", "+u/1 ;"},
			{"DELETE FROM u", "-u/2 ;"},
		} {
			m.exec(c[0])
			if told := m.expect(c[1]); told.reasons != nil {
				m.Fatal(told.reasons)
			}
		}
		for _, bypass := range []string{
			"ALTER TABLE u DISABLE TRIGGER USER; INSERT INTO u VALUES (1); ALTER TABLE u ENABLE TRIGGER USER",
			"ALTER TABLE u DISABLE TRIGGER USER; INSERT INTO u VALUES (1);" + forTriggers("ALTER TABLE u ENABLE ALWAYS TRIGGER %I", "u"),
			"CREATE TABLE whole (a int, b int) PARTITION BY LIST (a); ALTER TABLE whole ATTACH PARTITION u DEFAULT; DELETE FROM whole",
		} {
			m.exec(bypass + "; INSERT INTO t (id) SELECT max(id) + 1 FROM t")
			m.says(m.expect("?u +t/4 ;").reasons, "the triggers of u")
		}
		m.exec("INSERT INTO whole VALUES (1)")
		m.says(m.expect("+u/2 ;").survey.FeedLimits, "superuser")
	})
}

func forTriggers(statement, table string) string {
	return fmt.Sprintf("SELECT format('%s', tgname) FROM pg_trigger WHERE tgrelid = '%s'::regclass AND NOT tgisinternal \\gexec\n", statement, table)
}

func TestWhatSpoilsTheFeedIsABreakWithAReason(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		damages := [][2]string{
			{forTriggers("DROP TRIGGER %I ON t", "t"), "the triggers of t"},
			{"TRUNCATE _uhoh.spool;", "emptied"},
			{"DELETE FROM _uhoh.spool;", "emptied"},
		}
		if m.superuser() {
			damages = append(damages, [2]string{"ALTER EVENT TRIGGER _uhoh_sql_drop DISABLE; ALTER EVENT TRIGGER _uhoh_sql_drop ENABLE ALWAYS;", "event triggers"})
		}
		for _, c := range damages {
			m.exec(c[0] + "UPDATE t SET v = v || 'x'")
			m.says(m.look().reasons, c[1])
			m.expectFollowing()
		}
		// A data directory that has been put back from a backup.
		old, oldRows := m.since, m.rows
		m.exec("DELETE FROM t")
		m.look()
		m.since, m.rows = old, oldRows
		m.says(m.expect("?").reasons, "not from the same time")
	})
}

func TestACrashIsABreak(t *testing.T) {
	t.Parallel()
	testenv.Each(t, oneVersion, func(t *testing.T, shared *testenv.Database) {
		db := testenv.Private(t, shared.Flavor).NewDatabase(t)
		db.Exec(t, twoTables)
		m := newMirror(t, db, db)
		m.exec("INSERT INTO t VALUES (3, 'kept')")
		db.Server.Stop(t)
		db.Server.Start(t)
		m.expect("+t/2 ;")

		m.exec("DELETE FROM t")
		m.check(m.feed.Close())
		// The shell's parent is this statement's own server process.
		if _, err := db.Try("COPY (SELECT) TO PROGRAM 'kill -9 $PPID'"); err == nil {
			t.Fatal("the server did not crash")
		}
		m.eventually("the server to recover", func() bool {
			entries, _ := db.Try("SELECT count(*) FROM _uhoh.spool")
			return entries == "0"
		})
		m.says(m.look().reasons, "emptied")
		m.expectFollowing()
	})
}

func TestWritesGoOnAtTheCap(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		m.exec("CREATE OR REPLACE FUNCTION _uhoh.cap() RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT 500000::bigint'")
		m.exec(`INSERT INTO t SELECT n, repeat('x', 500) FROM generate_series(1000, 5000) n;
			DO $$ BEGIN FOR n IN 1..8000 LOOP INSERT INTO u VALUES (n); END LOOP; END $$`)
		m.want(m.db, "SELECT pg_table_size('_uhoh.spool') < 1300000, (SELECT count(*) FROM u)", "t|8000")

		// This one loses its change before a look, and commits after it.
		slow, err := m.db.Open(m.T).Begin()
		m.check(err)
		defer slow.Rollback()
		_, err = slow.Exec("DELETE FROM t WHERE id = 1")
		m.check(err)
		m.says(m.expect("?").reasons, "was full")
		m.check(slow.Commit())
		m.expect("?")
		m.eventually("the spool to shrink", func() bool {
			m.look()
			return m.db.Query(m.T, "SELECT pg_table_size('_uhoh.spool') < 250000") == "t"
		})
		m.expectFollowing()
	})
}

func TestLongRowsWrittenOneByOneStopAtTheCap(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		m.exec("CREATE OR REPLACE FUNCTION _uhoh.cap() RETURNS bigint LANGUAGE sql IMMUTABLE AS 'SELECT 5000000::bigint'")
		m.exec("DO $$ BEGIN FOR n IN 10..400 LOOP INSERT INTO t VALUES (n, repeat('x', 100000)); END LOOP; END $$")
		m.want(m.db, "SELECT pg_table_size('_uhoh.spool') BETWEEN 5000000 AND 5500000", "t")
		m.says(m.expect("?").reasons, "was full")
	})
}

func TestExcludedTablesGetNoTriggers(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		m.feed.options.Excluded = func(*schemas.Catalog) map[schemas.ID]bool {
			return map[schemas.ID]bool{schemas.TableID("public", "u"): true, schemas.TableID("public", "later"): true}
		}
		m.exec("CREATE TABLE later (id int)")
		m.look()
		m.exec("ALTER TABLE u ADD v int; INSERT INTO u VALUES (1); INSERT INTO later VALUES (1); DELETE FROM t")
		if told := m.expect("DDL -t/2 ;"); told.survey.FeedLimits != nil {
			m.Error(told.survey.FeedLimits)
		}
		m.want(m.db, "SELECT DISTINCT tgrelid::regclass FROM pg_trigger", "t")
	})
}

func TestABusyTableIsFollowedLater(t *testing.T) {
	asOwner(t, oneVersion, twoTables, func(m *mirror) {
		m.exec("CREATE TABLE busy (id int)")
		writer, err := m.db.Open(m.T).Begin()
		m.check(err)
		defer writer.Rollback()
		_, err = writer.Exec("INSERT INTO busy VALUES (1)")
		m.check(err)
		m.says(m.look().survey.FeedLimits, "compared by content: busy")
		m.check(writer.Commit())
		m.expect("")
		m.exec("DELETE FROM busy")
		m.expect("-busy/1 ;")
	})
}

func TestRowsAreReadOverAUnixSocket(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		if m.db.Server.Socket == "" {
			m.Skip("a server in a container has no socket")
		}
		m.feed = open(m.T, fmt.Sprintf("host=%s port=%d user=postgres dbname=%s", filepath.Dir(m.db.Server.Socket), m.db.Server.Port, m.db.Name), m.feed.options)
		m.exec("INSERT INTO u SELECT generate_series(1, 50000); DELETE FROM t")
		m.expect("+u/1 ; -t/2 ;")
	})
}

// weigher is a sink that keeps nothing, and notes how much memory is in use.
type weigher struct {
	engine.ChangeSink
	rows     int
	heaviest uint64
}

func (w *weigher) Add(*schemas.Table, rows.Row) error {
	if w.rows++; w.rows%10000 == 1 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		w.heaviest = max(w.heaviest, memory.HeapAlloc)
	}
	return nil
}

func (*weigher) Commit(engine.Transaction) error { return nil }

// It runs alone, since it weighs the whole process.
func TestMemoryDoesNotGrowWithATransaction(t *testing.T) {
	testenv.Each(t, oneVersion, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, twoTables)
		m, w := newMirror(t, db, db), &weigher{}
		m.exec("INSERT INTO t SELECT n, repeat('x', 1000) FROM generate_series(3, 50002) n")
		m.check(m.feed.Follow(t.Context(), m.since, func(r engine.FeedReader) error {
			if _, err := r.Survey(t.Context()); err != nil {
				return err
			}
			return r.Changes(t.Context(), w)
		}))
		if w.rows != 50000 || w.heaviest > 15<<20 {
			t.Errorf("%d rows of 1 kB took %d bytes", w.rows, w.heaviest)
		}
	})
}

func TestLatchSavesTheLastChangesOfADroppedDatabase(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		m.listen()
		m.exec("INSERT INTO u SELECT generate_series(1, 1000)")
		m.elsewhere("DROP DATABASE " + m.db.Name + " WITH (FORCE)")
		m.peek()
		told := m.look()
		if !told.survey.Missing || len(told.rows[schemas.TableID("public", "u")]) != 1000 || told.unsure[schemas.ID{}] {
			m.Fatal(told.calls)
		}
		m.says(told.transactions[1], "DROP DATABASE", "DDL:true", "Application:psql")
		dir, _ := m.feed.options.WorkDir()
		if left, err := os.ReadDir(dir); err != nil || len(left) > 0 {
			m.Fatal("after the release:", left, err)
		}

		m.elsewhere("CREATE DATABASE " + m.db.Name)
		m.says(m.look().survey.FeedLimits, "once the database has a table")
		m.exec(twoTables)
		m.expectFollowing()

		// An ORM's reset, all between two looks.
		m.awaitLatch()
		m.exec("DELETE FROM t")
		m.elsewhere("DROP DATABASE " + m.db.Name)
		m.elsewhere("CREATE DATABASE " + m.db.Name)
		m.exec(twoTables)
		m.says(m.look().calls, "-t/2 ; ~", "DDL")
		m.expectFollowing()
	})
}

func TestLatchHoldsUpNothingElse(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		m.listen()
		m.exec(fmt.Sprintf("SET lock_timeout = %d; CREATE INDEX CONCURRENTLY ON t (v); VACUUM FULL pg_namespace", longestLife.Milliseconds()/2))
		m.awaitLatch()
		m.expect("DDL")
	})
}

func TestACommitWakesTheGuard(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		m.listen()
		for range 3 {
			before := m.wakes.Load()
			m.exec("INSERT INTO u VALUES (1)")
			m.eventually("a wake", func() bool { return m.wakes.Load() > before })
		}
	})
}

func TestDropWithoutTheLatchIsNotCalledExact(t *testing.T) {
	asSuperuser(t, oneVersion, twoTables, func(m *mirror) {
		m.exec("DELETE FROM t")
		m.db.Drop(m.T)
		m.expect("?")
	})
}

func TestRecoveryIsNotSpooledAndItsTablesAreFollowed(t *testing.T) {
	asEither(t, twoTables, func(m *mirror) {
		intact := m.since.Catalog
		m.exec("DROP TABLE u")
		damaged := m.look().survey.Catalog
		t, u := intact.Table(schemas.TableID("public", "t")), intact.Table(schemas.TableID("public", "u"))
		insert := func(table *schemas.Table, row string) engine.TableWork {
			each := func(visit func(rows.Row) error) error { return visit(rows.Row(row)) }
			return engine.TableWork{Table: table, Insert: []engine.Rows{{Columns: table.Names(), Count: 1, Each: each}}}
		}
		m.exec("DELETE FROM t WHERE id = 1") // in the session's picture, and not in the last look's
		session, err := m.feed.Begin(m.Context(), engine.Locks{Write: []schemas.ID{t.ID}})
		m.check(err)
		defer session.Close()
		m.check(session.Apply(m.Context(), &engine.Work{Schema: schemas.Migrate(damaged, intact), Tables: []engine.TableWork{insert(t, "3\tback"), insert(u, "4")}}))
		survey, err := session.Survey(m.Context())
		m.check(err)
		m.since.Catalog, m.since.Tables = survey.Catalog, survey.Tables
		for _, table := range []*schemas.Table{t, u} {
			m.rows[table.ID], m.since.Later[table.ID] = multiset{}, survey.Position
			m.check(session.ReadTable(m.Context(), table, m.rows[table.ID]))
		}
		m.check(session.Commit(m.Context()))
		m.want(m.db, "SELECT string_agg(kind, ' ' ORDER BY at) FROM _uhoh.spool", "marker rows")
		m.exec("DELETE FROM u")
		m.expect("-u/1 ;")
	})
}
