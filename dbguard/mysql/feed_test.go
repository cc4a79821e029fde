package mysql

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
	"uhoh/testenv"
)

const oneTable = "CREATE TABLE t (id int PRIMARY KEY, n int);"

var tableT = schemas.TableID("", "t")

func TestLoggedRowsEqualReadOnes(t *testing.T) {
	script, err := os.ReadFile("testdata/logged.sql")
	must(t, err)
	create, fill, _ := strings.Cut(string(script), "\n\n")
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, create)
		f := follow(t, db)
		empty := ""
		for _, table := range f.last.Catalog.Tables() {
			empty += "DELETE FROM " + table.Name + ";"
		}
		for _, script := range []string{fill, empty} {
			if db.Exec(t, script); f.addsUp() != 8 {
				t.Errorf("not every table is followed: %q", f.last.FeedLimits)
			}
		}
	})
}

func TestTablesThatAreNotFollowedAreNamed(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		other := db.Server.NewDatabase(t)
		other.Exec(t, oneTable)
		db.Exec(t, oneTable+`CREATE TABLE legacy (n int) ENGINE = MyISAM; CREATE TABLE japanese (s text CHARACTER SET cp932);
			CREATE TABLE emoji (e enum('😀', 'a')); CREATE TABLE outside (n int, FOREIGN KEY (n) REFERENCES `+other.Name+`.t (id) ON DELETE CASCADE);
			/*M! CREATE TABLE packed (s text COMPRESSED) */; /*M! CREATE TABLE versioned (n int) WITH SYSTEM VERSIONING */; /*M! CREATE TABLE ips (ip inet6) */;`)
		f := follow(t, db)
		for id, facts := range f.last.Tables {
			if named := strings.Contains(strings.Join(f.last.FeedLimits, " "), "table "+id.Name+" "); facts.Unfollowed != (id != tableT) || named != facts.Unfollowed {
				t.Errorf("%s: unfollowed %v, named %v", id, facts.Unfollowed, named)
			}
		}
		f.expect("INSERT INTO legacy VALUES (1); /*M! INSERT INTO packed VALUES (REPEAT('z', 500)) */; INSERT INTO t VALUES (1, 1); DROP TABLE outside",
			"+t 1,1; commit; redefine outside; commit")
	})
}

func TestFeedTellsTransactions(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable+"CREATE TABLE legacy (n int) ENGINE = MyISAM")
		other := db.Server.NewDatabase(t)
		f := follow(t, db)
		told := f.expect(`/*!80000 SET binlog_rows_query_log_events = ON */; BEGIN; INSERT INTO t VALUES (1, 1); UPDATE t SET n = 2; COMMIT;
			BEGIN; DELETE FROM t; ROLLBACK; TRUNCATE t`, "+t 1,1; -t 1,1; +t 1,2; commit; truncate t; commit")
		if txn := told.transactions; len(txn) != 2 || txn[0].ID == txn[1].ID || txn[0].Time.IsZero() ||
			!slices.Equal(txn[0].Statements, []string{"INSERT INTO t VALUES (1, 1)", "UPDATE t SET n = 2"}) {
			t.Errorf("the transactions are %+v", txn)
		}
		// A change that cannot be rolled back makes the server log the rows that were.
		f.expect(`BEGIN; INSERT INTO t VALUES (1, 1); SAVEPOINT a; INSERT INTO t VALUES (2, 2); SAVEPOINT b; INSERT INTO legacy VALUES (1);
			INSERT INTO t VALUES (3, 3); ROLLBACK TO b; INSERT INTO t VALUES (4, 4); ROLLBACK TO A; INSERT INTO t VALUES (5, 5); COMMIT;
			BEGIN; DELETE FROM t; INSERT INTO legacy VALUES (2); ROLLBACK`, "+t 1,1; +t 5,5; commit")
		f.expect("USE "+other.Name+";"+oneTable+"INSERT INTO t VALUES (1, 1); TRUNCATE t; DROP TABLE t; DELETE FROM "+db.Name+".t WHERE id = 5", "-t 5,5; commit")
		f.expect("CREATE TEMPORARY TABLE t (n int); INSERT INTO t VALUES (1); TRUNCATE t; DROP TABLE t", "")
		f.expect(`UPDATE t SET n = 2; ALTER TABLE t ADD m int DEFAULT 9; CREATE INDEX i ON t (n); ALTER TABLE t ADD KEY (m); DELETE FROM t`,
			"-t 1,1; +t 1,2; commit; redefine t; commit; commit; commit; -t 1,2,9; commit")
		f.expect("ALTER TABLE t DROP m; INSERT INTO t VALUES (1, 1); ALTER TABLE t MODIFY n int unsigned", "redefine t; commit; untold t; commit; redefine t; commit")
		f.expect("CREATE TABLE u AS SELECT * FROM t; RENAME TABLE t TO v; DELETE FROM v", "redefine u; +u 1,1; commit; redefine t; redefine v; commit; -v 1,1; commit")
		f.expect("DROP TABLE legacy", "redefine legacy; commit")
		f.expect("INSERT INTO v VALUES (7, 7); DROP DATABASE "+db.Name, "+v 7,7; commit; redefine u; redefine v; commit")
		if !f.last.Missing {
			t.Error("the database is not missing")
		}
	})
}

func TestLargeTransactionIsToldOnlyAsFarAsItCommits(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		var values []string
		for id := range 2 * rowsHeld {
			values = append(values, fmt.Sprintf("(%d, 0)", id))
		}
		db.Exec(t, oneTable+"CREATE TABLE legacy (n int) ENGINE = MyISAM; INSERT INTO t VALUES "+strings.Join(values, ","))
		const all = "UPDATE t SET n = n + 1;"
		for _, c := range []struct {
			script    string
			retracted bool
		}{
			{all + all, false},
			{"BEGIN;" + all + "SAVEPOINT a;" + all + "INSERT INTO legacy VALUES (1); ROLLBACK TO a; DELETE FROM t WHERE id = 7; COMMIT", false},
			// MariaDB logs no savepoint that comes first, and ends the transaction in its place.
			{"BEGIN; SAVEPOINT a;" + all + "INSERT INTO legacy VALUES (1); ROLLBACK TO a;" + all + "COMMIT", db.Flavor == testenv.MariaDB},
			{"XA START 'x';" + all + "XA END 'x'; XA PREPARE 'x'; XA ROLLBACK 'x';" + all, true},
		} {
			f := follow(t, db)
			db.Exec(t, c.script)
			if f.addsUp() != 1 || f.feed.retracted != c.retracted {
				t.Errorf("after %s, retracted is %v", c.script, f.feed.retracted)
			}
		}
		// A break must not leave half a transaction with the sink.
		f := follow(t, db)
		db.Exec(t, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET binlog_format = MIXED; BEGIN; UPDATE t SET n = n + length(uuid()); DELETE FROM t WHERE id = 8; COMMIT")
		if told := f.look(); len(told.lines) != 1 || !strings.Contains(told.lines[0], "binlog_format") {
			t.Errorf("it tells %.300s", told)
		}
	})
}

func TestLookAfterGlancesTellsEveryTransactionOnce(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable)
		f := follow(t, db)
		glance := func(script string, want bool) {
			t.Helper()
			if db.Exec(t, script); f.feed.ShowsLoss(t.Context(), f.since.Position) != want {
				t.Errorf("%s shows a loss: %v", script, !want)
			}
		}
		glance("INSERT INTO t VALUES (1, 1)", false)
		glance("INSERT INTO t VALUES (2, 2); UPDATE t SET n = 3 WHERE id = 1", false)
		told := f.expect("INSERT INTO t VALUES (4, 4)", "+t 1,1; commit; +t 2,2; commit; -t 1,1; +t 1,3; commit; +t 4,4; commit")
		if ids := told.transactions; len(slices.CompactFunc(ids, func(a, b engine.Transaction) bool { return a.ID == b.ID })) != 4 {
			t.Errorf("the transactions are %+v", ids)
		}
		glance("DELETE FROM t WHERE id = 4", false)
		glance("BEGIN; INSERT INTO t VALUES (5, 5); DELETE FROM t WHERE id < 3; COMMIT", true)
		f.expect("", "-t 4,4; commit; +t 5,5; -t 1,3; -t 2,2; commit")
		f.expect("", "")
	})
}

func TestFeedSaysWhatItCannotTell(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, "CREATE TABLE t (id int PRIMARY KEY, n int, doc json); INSERT INTO t VALUES (1, 1, JSON_ARRAY(1, REPEAT('x', 99)))")
		other := db.Server.NewDatabase(t)
		other.Exec(t, oneTable)
		f := follow(t, db)
		f.expectBreak("SET binlog_format = STATEMENT; UPDATE t SET n = 2", "binlog_format")
		f.expectBreak("SET binlog_row_image = MINIMAL; UPDATE t SET n = 3", "binlog_row_image")
		f.expectBreak("XA START 'x'; UPDATE t SET n = 4; XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'", "XA")
		f.expect("XA START 'x'; UPDATE t SET n = 5; XA END 'x'; XA PREPARE 'x'; XA ROLLBACK 'x'", "")
		f.expect("USE "+other.Name+"; XA START 'x'; INSERT INTO t VALUES (1, 1); XA END 'x'; XA PREPARE 'x'; XA COMMIT 'x'", "")
		f.expect("USE "+other.Name+"; SET binlog_format = STATEMENT; DELETE FROM t", "break [] ")
		f.expectBreak("SET sql_log_bin = 0; ALTER TABLE t MODIFY n bigint; SET sql_log_bin = 1; UPDATE t SET n = 6", "other columns")
		if db.Flavor == testenv.MySQL {
			f.expectBreak("SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET doc = JSON_SET(doc, '$[0]', 2)", "JSON")
		}
		db.Exec(t, "XA START 'x'; UPDATE t SET n = 7; XA END 'x'; XA COMMIT 'x' ONE PHASE")
		f.addsUp()
	})
}

func TestFeedMarksCascades(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable+`CREATE TABLE c (t int, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE ON UPDATE CASCADE);
			INSERT INTO t VALUES (1, 1), (2, 2), (3, 3); INSERT INTO c VALUES (1), (2), (3)`)
		f := follow(t, db)
		f.expect("UPDATE t SET n = 0 WHERE id = 1; UPDATE t SET id = 4 WHERE id = 1; DELETE FROM t WHERE id = 4",
			"-t 1,1; +t 1,0; commit; -t 1,0; +t 4,0; cascade; commit; -t 4,0; cascade; commit")
		f.expect("SET foreign_key_checks = 0; DELETE FROM t WHERE id = 2", "-t 2,2; commit")
		delete(f.since.Tables, tableT)
		f.expect("UPDATE t SET n = 0", "")
		delete(f.since.Tables, tableT)
		f.expect("DELETE FROM t", "break [table c] ")
	})
}

func TestReadsStandAtTheirPositionUnderWrites(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable+"CREATE TABLE u LIKE t; INSERT INTO t VALUES (0, 0), (1, 0), (2, 0); INSERT INTO u SELECT * FROM t")
		f := follow(t, db)
		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		for id := range 3 {
			app, _ := application(t, db, "SET lock_wait_timeout = 60")
			writers.Go(func() {
				for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
					if _, err := app.ExecContext(t.Context(), fmt.Sprintf("UPDATE t, u SET t.n = t.n + 1, u.n = u.n + 1 WHERE t.id = %d AND u.id = %[1]d", id)); err != nil {
						t.Errorf("the application failed: %v", err)
						return
					}
				}
			})
		}
		for compared, looks := 0, 0; compared < 20; compared, looks = compared+f.addsUp(), looks+1 {
			if looks == 200 {
				t.Fatalf("only %d reads had a position", compared)
			}
		}
	})
}

func TestOpenTransactionStopsNeitherTheReadNorOtherWriters(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable)
		f := follow(t, db)
		idle, _ := application(t, db, "BEGIN", "INSERT INTO t VALUES (1, 1)")
		if f.expect("", ""); f.unplaced[tableT] != (db.Flavor == testenv.MySQL) {
			t.Errorf("unplaced is %v", f.unplaced)
		}
		if db.Flavor == testenv.MySQL {
			locker, id := application(t, db, "SET lock_wait_timeout = 60")
			var waiting sync.WaitGroup
			waiting.Go(func() { _, _ = locker.ExecContext(t.Context(), "LOCK TABLES t READ") })
			for !strings.Contains(db.Query(t, "SELECT STATE FROM information_schema.PROCESSLIST WHERE ID = "+id), "lock") {
				time.Sleep(10 * time.Millisecond)
			}
			application(t, db, "UPDATE t SET n = 2 WHERE id = 2")
			db.Exec(t, "KILL "+id)
			waiting.Wait()
		}
		_, err := idle.ExecContext(t.Context(), "COMMIT")
		must(t, err)
		f.expect("", "+t 1,1; commit")
	})
}

func TestCascadeAheadOfThePictureIsNotGuessed(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable+`CREATE TABLE c (t int, FOREIGN KEY (t) REFERENCES t (id) ON DELETE CASCADE); INSERT INTO t VALUES (1, 1); INSERT INTO c VALUES (1)`)
		f := follow(t, db)
		f.midway = func() { db.Exec(t, "DELETE FROM t") }
		child := schemas.TableID("", "c")
		if f.look(); !f.unplaced[child] && len(f.last.rows[child]) != 1 || !f.unplaced[tableT] && len(f.last.rows[tableT]) != 1 {
			t.Errorf("the picture has %v", f.last.rows)
		}
	})
}

func TestSessionsPositionIncludesItsWrites(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable+"CREATE TABLE u LIKE t; INSERT INTO t VALUES (1, 1)")
		f := follow(t, db)
		intact := f.last
		f.expect("DELETE FROM t", "-t 1,1; commit")
		db.Exec(t, "INSERT INTO u VALUES (1, 1)")
		work, _ := workBetween(f.last, intact)
		s, err := f.feed.Begin(t.Context(), engine.Locks{Write: []schemas.ID{tableT}})
		must(t, err)
		defer s.Close()
		must(t, s.Apply(t.Context(), work))
		survey, err := s.Survey(t.Context())
		must(t, err)
		db.Exec(t, "INSERT INTO u VALUES (2, 2)")
		must(t, s.Commit(t.Context()))
		must(t, s.Close())
		f.since.Later = map[schemas.ID]engine.Position{tableT: survey.Position}
		f.expect("INSERT INTO t VALUES (3, 3)", "+u 1,1; commit; +u 2,2; commit; +t 3,3; commit")
	})
}

func TestOfferNamesTheGrantsThatMakeItWork(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, oneTable)
		user := login(t, db, "SELECT ON "+db.Name+".*")
		offer, err := open(t, user).(engine.Feeder).Offer(t.Context())
		must(t, err)
		if db.Flavor == testenv.MySQL && !strings.Contains(strings.Join(offer.Limits, ""), "SET PERSIST binlog_rows_query_log_events = ON") {
			t.Errorf("the limits are %q", offer.Limits)
		}
		db.Exec(t, strings.NewReplacer("The login needs:", "", "'.", "';").Replace(offer.Obstacle))
		dsns := []string{user.DSN, user.DSN + "?tls=preferred"}
		if db.Server.Socket != "" {
			dsns = append(dsns, fmt.Sprintf("%s:pw@unix(%s)/%[1]s", db.Name, db.Server.Socket))
		}
		if db.Flavor == testenv.MySQL {
			dsns = append(dsns, user.DSN+"?tls=skip-verify")
		}
		for i, dsn := range dsns {
			if strings.HasSuffix(dsn, "skip-verify") {
				db.Exec(t, "ALTER USER "+db.Name+"@localhost REQUIRE SSL")
			}
			f := followDSN(t, db, dsn)
			db.Exec(t, "FLUSH PRIVILEGES") // empties the cache of caching_sha2_password, so that the next login is a full one
			if offer, err := f.feed.Offer(t.Context()); err != nil || offer.Obstacle != "" {
				t.Fatal(err, offer.Obstacle)
			}
			f.expect(fmt.Sprintf("INSERT INTO t VALUES (%d, 0)", i), fmt.Sprintf("+t %d,0; commit", i))
		}
	})
}
