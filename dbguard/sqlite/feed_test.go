//go:build unix

package sqlite

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/livefile"
	"uhoh/dbguard/sqlite/internal/sqlitetest"
	"uhoh/schemas"
)

const twoTables = `CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE TABLE u (id INTEGER PRIMARY KEY, v);
	INSERT INTO t SELECT value, 'old' FROM generate_series(1, 50); INSERT INTO u VALUES (1, 0);`

const thousand = "INSERT INTO t SELECT value, printf('%.100c', 'x') FROM generate_series(1001, 2000);"

func TestFeedTellsEachCommit(t *testing.T) {
	l, run := connected(t, twoTables)
	run(thousand + `BEGIN; UPDATE u SET v = 1; DELETE FROM t WHERE id % 2 = 0; COMMIT;
		UPDATE u SET v = 1; UPDATE u SET v = 1.0; REPLACE INTO t VALUES (1, 'other'); VACUUM; ANALYZE; DELETE FROM t;`)
	want := []string{"t +1000 -0", "t +0 -525, u +1 -1", "u +1 -1", "t +1 -1", "t +0 -525"}
	if first, _ := l.peek(); !slices.Equal(first, want) {
		t.Errorf("got %q", first)
	}
	run("INSERT INTO u VALUES (2, 2);")
	l.expectTold(append(want, "u +1 -0")...) // what was not released is told again
	l.expectTold()
}

func TestFeedTellsDefinitions(t *testing.T) {
	l, run := connected(t, twoTables)
	run(thousand + "ALTER TABLE t DROP COLUMN v; INSERT INTO t VALUES (5000); CREATE INDEX i ON u (v); PRAGMA user_version = 3;")
	l.expectTold("t +1000 -0", "redefine t, ddl", "t +1 -0", "ddl", "ddl")
	run("BEGIN; DROP TABLE t; UPDATE u SET v = 9; CREATE TABLE w (a); INSERT INTO w VALUES (1); COMMIT; INSERT INTO w VALUES (2);")
	l.expectTold("redefine t, redefine w, u +1 -1, ddl", "w +1 -0")
	run("ALTER TABLE u ADD COLUMN a DEFAULT 4; INSERT INTO u VALUES (7, 7, 7); DROP TABLE u;")
	l.expectTold("redefine u, u +1 -0, ddl", "u +1 -0", "redefine u, ddl")
}

func TestFeedDecodesWhatReadDoes(t *testing.T) {
	for _, encoding := range []string{"UTF-8", "UTF-16be"} {
		l, run := connected(t, "PRAGMA encoding = '"+encoding+"';"+fixture(t))
		run(`UPDATE grown SET id = id + 100; INSERT INTO anything SELECT * FROM anything; DELETE FROM anything WHERE rowid < 45;
			UPDATE clustered SET b = b + 0.5 WHERE b < 2; DELETE FROM typed; DELETE FROM hidden; UPDATE "odd ""name"" 🙂 %s" SET price = 8;
			INSERT INTO five VALUES ('third', 'birds'); INSERT INTO four VALUES ('more'); DELETE FROM boxes WHERE id < 9; VACUUM;`)
		if told := strings.Join(l.follow(), "\n"); strings.Contains(told, "break") || strings.Contains(told, "redefine") || !strings.Contains(told, "five_content +1") {
			t.Error(told)
		}
		l.expectTrue()
		for table, unfollowed := range map[string]bool{"boxes": true, "boxes_node": true, "four_content": true, "five_data": false, "grown": false} {
			if l.last.Tables[id(table)].Unfollowed != unfollowed {
				t.Errorf("%s: want Unfollowed to be %v", table, unfollowed)
			}
		}
	}
}

// Small pages make trees deep, so that they split, merge and change height all the time.
func TestFeedFollowsRandomWrites(t *testing.T) {
	for seed, setup := range []string{"", "PRAGMA auto_vacuum = FULL;", "PRAGMA auto_vacuum = INCREMENTAL;"} {
		l, run := connected(t, "PRAGMA page_size = 512;"+setup+`CREATE TABLE spare (a); CREATE TABLE a (k INTEGER PRIMARY KEY, v);
			CREATE TABLE b (k PRIMARY KEY, v) WITHOUT ROWID; CREATE TABLE c (k UNIQUE, v);`)
		run("PRAGMA secure_delete = OFF; PRAGMA cache_size = 20;") // freed pages are then not written
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		write := func() string {
			table, from := string("abc"[random.IntN(3)]), random.IntN(3000)
			to, size := from+[]int{0, 5, 80, 900}[random.IntN(4)], []int{4, 30, 90, 700, 1500}[random.IntN(5)]
			where := fmt.Sprintf("WHERE k BETWEEN %d AND %d AND k %% %d = 0;", from, to, 1+random.IntN(3))
			switch n := random.IntN(40); {
			case n < 16:
				return fmt.Sprintf("REPLACE INTO %s SELECT value, printf('%%.*c%%d', %d + value %% 9, 'x', %d) FROM generate_series(%d, %d);", table, size, n, from, to)
			case n < 24: // in a long value this changes only the last overflow page
				return fmt.Sprintf("UPDATE %s SET v = substr(v, 1, length(v) - 1) || '%d' %s", table, n%10, where)
			case n < 38:
				return "DELETE FROM " + table + " " + where
			}
			return "DELETE FROM " + table + ";"
		}
		for range 25 {
			if random.IntN(2) == 0 {
				run(write() + write() + "PRAGMA incremental_vacuum;" + write() + "PRAGMA wal_checkpoint(TRUNCATE);" + write())
				if told := l.follow(); len(told) > 1 || len(told) == 1 && !strings.HasSuffix(told[0], "net") {
					t.Fatalf("seed %d: the missed commits are told as %q", seed, told)
				}
			}
			for range 6 {
				run([]string{
					write(), write(), write(), write(), "BEGIN;" + write() + write() + write() + "COMMIT;", "BEGIN;" + write() + write() + "ROLLBACK;",
					"BEGIN;" + write() + "SAVEPOINT s;" + write() + "ROLLBACK TO s;" + write() + "COMMIT;",
					"PRAGMA incremental_vacuum;", "DROP TABLE spare; CREATE TABLE spare (a);", "VACUUM;",
				}[random.IntN(10)])
				l.poll()
			}
			if told := l.follow(); slices.ContainsFunc(told, func(line string) bool { return strings.Contains(line, "break") }) {
				t.Fatalf("seed %d: %q", seed, told)
			}
			l.expect(t, "SELECT count(*) FROM a UNION ALL SELECT count(*) FROM b UNION ALL SELECT count(*) FROM c",
				fmt.Sprintf("%d\n%d\n%d", len(l.last.rowsOf(id("a"))), len(l.last.rowsOf(id("b"))), len(l.last.rowsOf(id("c")))))
		}
		l.expectTrue()
	}
}

func TestFeedLeavesOutWhatIsNotCommitted(t *testing.T) {
	l, run := connected(t, twoTables)
	run("PRAGMA cache_size = 2; BEGIN;" + thousand)
	l.expectTold()
	run("UPDATE t SET v = 'rewritten in place' WHERE id > 1000; COMMIT; BEGIN; UPDATE t SET v = randomblob(200);")
	l.expectTold("t +1000 -0")
	run("ROLLBACK; UPDATE u SET v = 1;")
	l.expectTold("u +1 -1")
}

// unsound has SQLite 3.40 commit frames without a checksum. Only the -shm file says that they count.
const unsound = `PRAGMA cache_size = 2; BEGIN; INSERT INTO u VALUES (2, 2); SAVEPOINT s; UPDATE t SET v = randomblob(900) WHERE id < 1500;
	UPDATE t SET v = randomblob(900) WHERE id >= 1500; UPDATE t SET v = randomblob(900) WHERE id >= 1500;
	ROLLBACK TO s; INSERT INTO u VALUES (3, 3); COMMIT;`

func TestCommitsWithoutAChecksumCountAsTheyDoForSQLite(t *testing.T) {
	const filled = twoTables + "INSERT INTO t SELECT value, zeroblob(900) FROM generate_series(1401, 1600);"
	expectAsSQLite := func(l *listener) {
		t.Helper()
		l.expectTrue()
		l.expect(t, "SELECT count(*) FROM u", fmt.Sprint(len(l.last.rowsOf(id("u")))))
	}
	l, run := connected(t, filled)
	run(unsound)
	l.expectTold("u +2 -0")
	run("INSERT INTO u VALUES (4, 4); INSERT INTO u VALUES (5, 5);")
	l.expectTold("u +1 -0", "u +1 -0")
	expectAsSQLite(l)
	command := openFeed(t, l.subject)
	session, err := l.db.Begin(t.Context(), engine.Locks{})
	must(t, err)
	locked, err := session.Survey(t.Context())
	must(t, err)
	session.Close()
	if command.follow(); command.last.Position != l.last.Position || locked.Position != l.last.Position {
		t.Errorf("the daemon stands at %s, a command at %s and a recovery at %s", l.last.Position, command.last.Position, locked.Position)
	}

	// Once the index has moved on, such commits are found by comparing.
	l, run = connected(t, filled)
	run(unsound + "PRAGMA wal_checkpoint(RESTART); DELETE FROM t WHERE id = 1;")
	if told := l.follow(); !slices.Equal(told, []string{"t +0 -1, u +2 -0, net"}) && !slices.Equal(told, []string{"u +2 -0", "t +0 -1"}) {
		t.Errorf("got %q", told)
	}
	expectAsSQLite(l)

	// After a crash SQLite itself drops them.
	s := newSubject(t, filled)
	a := sqlitetest.Start(t, s.Database)
	must(t, a.Run(keptLog+"UPDATE u SET v = 1;"))
	l = openFeed(t, s).listen()
	must(t, a.Run(unsound))
	l.expectTold("u +2 -0")
	a.Crash()
	must(t, sqlitetest.Start(t, s.Database).Run("SELECT 1 FROM u LIMIT 0;"))
	l.follow()
	expectAsSQLite(l)
}

func TestTheCommitOfALongTransactionIsSeenWithoutAPoll(t *testing.T) {
	l, exec := connected(t, "CREATE TABLE t (v)")
	tail := l.db.follower.Load().tail
	const fill = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) INSERT INTO t SELECT randomblob(9000) FROM n;"
	exec("PRAGMA cache_size = 20; BEGIN; " + fill)
	l.poll()
	if exec(fill); tail.Uncommitted() == 0 || tail.Committing() {
		t.Errorf("with %d bytes of an open transaction, it seems to commit: %t", tail.Uncommitted(), tail.Committing())
	}
	if exec("COMMIT;"); !tail.Committing() {
		t.Error("the commit is not seen")
	}
}

func TestFeedCrossesOnlyResetsThatItCanProve(t *testing.T) {
	const reset, write = "PRAGMA wal_checkpoint(RESTART);", "UPDATE u SET v = v + 1;"
	for name, c := range map[string]struct {
		unseen string
		want   []string
	}{
		"the old frames still stand": {"DELETE FROM t;" + reset + write, []string{"t +0 -1050", "u +1 -1"}},
		"they are written over":      {write + reset + "UPDATE t SET v = randomblob(900);", []string{"t +1050 -1050, u +1 -1, net"}},
		"a whole log is missed":      {reset + "DELETE FROM t WHERE id = 1;" + reset + write, []string{"t +0 -1, u +1 -1, net"}},
		"the log is emptied":         {write + "PRAGMA wal_checkpoint(TRUNCATE);", []string{"u +1 -1, net"}},
		"the log is cut short": {"UPDATE t SET v = randomblob(900); PRAGMA journal_size_limit = 300000;" + reset + write,
			[]string{"t +1050 -1050, u +1 -1, net"}},
		"the file shrinks":   {"DELETE FROM t; VACUUM; PRAGMA wal_checkpoint(TRUNCATE);", []string{"t +0 -1050, net"}},
		"definitions change": {"DROP TABLE t; PRAGMA wal_checkpoint(TRUNCATE);", []string{"break"}},
	} {
		t.Run(name, func(t *testing.T) {
			l, run := connected(t, twoTables)
			run(thousand)
			l.expectTold("t +1000 -0")
			run(c.unseen)
			l.expectTold(c.want...)
			run(write)
			l.expectTold("u +1 -1")
		})
	}
}

func TestFeedReadsALogThatWasDeletedOnClose(t *testing.T) {
	s := newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)
	l, a := openFeed(t, s).listen(), sqlitetest.Start(t, s.Database)
	must(t, a.Run("UPDATE u SET v = 1;"))
	l.poll()
	must(t, a.Run(thousand+"DELETE FROM t;"))
	must(t, a.Quit())
	s.Exec(t, "UPDATE u SET v = 2") // this log comes and goes unseen
	l.expectTold("u +1 -1", "t +1000 -0", "t +0 -1050", "u +1 -1, net")

	// The next log does not follow on from the mirror if there was another before it.
	s.Exec(t, "INSERT INTO t VALUES (1, 1)")
	must(t, sqlitetest.Start(t, s.Database).Run("UPDATE u SET v = 3;"))
	l.expectTold("t +1 -0, u +1 -1, net")
}

func TestCommitsAfterAMissedOneAreToldWithoutALook(t *testing.T) {
	l, run := connected(t, twoTables)
	run("UPDATE t SET v = 1 WHERE id = 1; PRAGMA wal_checkpoint(TRUNCATE);")
	f := l.db.follower.Load()
	f.compareCost = 0
	l.poll()
	f.advance(t.Context())
	run(thousand + "DELETE FROM t;")
	l.expectTold("t +1 -1, net", "t +1000 -0", "t +0 -1050")
}

func TestATableBreaksIfTooMuchOfItWasMissed(t *testing.T) {
	l, run := connected(t, twoTables+"UPDATE t SET v = randomblob(800000);")
	run("UPDATE t SET v = zeroblob(800000); PRAGMA wal_checkpoint(TRUNCATE);")
	l.expectTold("break t")
	run("DELETE FROM t WHERE id = 1;")
	l.expectTold("t +0 -1")
}

func TestAMissedLogIsAGapThoughNoTableDiffers(t *testing.T) {
	s := newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)
	l := openFeed(t, s).listen()
	miss := func(sql string) {
		s.Exec(t, sql)
		l.db.follower.Load().apply(&livefile.Batch{Stopped: livefile.ErrMissed})
	}
	miss("UPDATE t SET v = 'new'; UPDATE t SET v = 'old';")
	l.expectTold("break sqlite_schema " + reasonMissed)
	miss("UPDATE u SET v = 1;") // too soon for another gap
	l.expectTold("u +1 -1, net")
}

// A writer that dies between its last frame and the wal-index leaves a commit that never was.
func TestFeedTakesBackACommitThatIsWrittenOver(t *testing.T) {
	for _, next := range []string{"UPDATE u SET v = 1;", "PRAGMA wal_checkpoint(RESTART); UPDATE u SET v = 1;"} {
		l, run := connected(t, twoTables)
		run(thousand)
		index, err := os.ReadFile(l.DSN + "-shm")
		must(t, err)
		l.Exec(t, "UPDATE t SET v = 'phantom'")
		l.expectTold("t +1000 -0", "t +1050 -1050")
		shm, err := os.OpenFile(l.DSN+"-shm", os.O_WRONLY, 0)
		must(t, err)
		_, err = shm.Write(index)
		must(t, err)
		must(t, shm.Close())
		run(next)
		l.expectTold("t +1050 -1050, u +1 -1, net")
	}
}

func TestFeedOutlivesTheFile(t *testing.T) {
	l, run := connected(t, twoTables)
	before := l.last
	run(thousand)
	must(t, os.Remove(l.DSN))
	if l.expectTold("t +1000 -0"); !l.last.Missing {
		t.Fatal("the file is not missing")
	}
	l.apply(t, before)
	l.expectTold("break")
	a := sqlitetest.Start(t, l.Database)
	must(t, a.Run("DELETE FROM t;"))
	l.expectTold("t +0 -50")

	// With the log gone too, a later one may have been missed.
	must(t, a.Run(thousand))
	l.Drop(t)
	l.expectTold("t +1000 -0", "break")
}

func TestFeedNoticesAnotherFile(t *testing.T) {
	other := func(setup string) []byte {
		data, err := os.ReadFile(newSubject(t, setup+"PRAGMA journal_mode = WAL;"+twoTables+"UPDATE t SET v = 'new';").DSN)
		must(t, err)
		return data
	}
	l := openFeed(t, newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)).listen()
	must(t, os.WriteFile(l.DSN, other(""), 0o600))
	l.expectTold("t +50 -50, net")
	must(t, os.WriteFile(l.DSN+".new", other("PRAGMA page_size = 1024;"), 0o600))
	must(t, os.Rename(l.DSN+".new", l.DSN))
	l.expectTold("break")

	l, run := connected(t, twoTables)
	run("UPDATE u SET v = 1; PRAGMA wal_checkpoint;")
	l.expectTold("u +1 -1")
	must(t, os.WriteFile(l.DSN, other(""), 0o600))
	l.db.follower.Load().compareCost = 0 // or the check could be put off
	l.expectTold("break t " + reasonBypassed)
}

func TestFeedBreaksWhenItsBacklogIsFull(t *testing.T) {
	s := newSubject(t, twoTables)
	l, a := openFeed(t, s), sqlitetest.Start(t, s.Database)
	must(t, a.Run(keptLog+"UPDATE u SET v = 1;"))
	l.db.backlog = 200 << 10
	l.listen()
	must(t, a.Run("UPDATE u SET v = 2;"))
	for range 3 { // each fits the queue of pages, but together they do not fit the log of rows
		l.db.follower.Load().drain()
		must(t, a.Run("BEGIN; DELETE FROM t;"+strings.Replace(thousand, "'x'", "hex(random())", 1)+"UPDATE t SET v = v || random(); COMMIT;"))
		l.poll()
	}
	l.expectTold("u +1 -1", "t +1000 -50", "break "+reasonBacklog)

	must(t, a.Run("PRAGMA wal_checkpoint(RESTART); UPDATE u SET v = 3;"))
	l.expectTold("u +1 -1")
	must(t, a.Run("UPDATE t SET v = randomblob(900);"))
	if l.expectTold("break " + reasonBacklog); len(l.last.FeedLimits) != 1 {
		t.Errorf("a WAL that is too large to follow is not named: %q", l.last.FeedLimits)
	}
	must(t, a.Run("PRAGMA wal_checkpoint(TRUNCATE); UPDATE u SET v = 4;"))
	l.db.follower.Load().failed = time.Time{}
	l.expectTold("break")
	must(t, a.Run("UPDATE u SET v = 5;"))
	l.expectTold("u +1 -1")
}

func TestFeedMakesALostMirrorAgain(t *testing.T) {
	l, run := connected(t, twoTables)
	run("UPDATE u SET v = -1;")
	l.expectTold("u +1 -1")
	must(t, os.Remove(l.db.follower.Load().mirror.Path()))
	run("UPDATE u SET v = 1;")
	l.expectTold("u +1 -1", "break")
	run("UPDATE u SET v = 2;")
	l.expectTold("u +1 -1")
}

func TestFeedSpillsALargeCommit(t *testing.T) {
	l, run := connected(t, twoTables)
	run("INSERT INTO t SELECT value, randomblob(100000) FROM generate_series(101, 200); DELETE FROM t WHERE id > 190;")
	l.expectTold("t +100 -0", "t +0 -10")
}

func TestPositionsHoldAcrossProcesses(t *testing.T) {
	daemon, run := connected(t, twoTables)
	command := openFeed(t, daemon.subject)
	command.last = daemon.last
	run("UPDATE u SET v = 1;")
	command.expectTold("break")
	run("DELETE FROM t;")
	daemon.last = command.last
	daemon.expectTold("t +0 -50")

	s := newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)
	daemon, command = openFeed(t, s).listen(), openFeed(t, s)
	command.follow()
	daemon.last = command.last
	must(t, sqlitetest.Start(t, s.Database).Run("DELETE FROM t;"))
	daemon.expectTold("t +0 -50")
}

func TestSessionStandsAfterItsOwnCommit(t *testing.T) {
	recoverT := func(l *listener, want picture) {
		session, err := l.db.Begin(t.Context(), engine.Locks{})
		must(t, err)
		defer session.Close()
		now, err := takePicture(t, session)
		must(t, err)
		want.tables[id("u")] = now.tables[id("u")]
		must(t, session.Apply(t.Context(), workBetween(now, want)))
		now, err = takePicture(t, session)
		must(t, err)
		must(t, session.Commit(t.Context()))
		l.last.tables[id("t")], l.later = now.tables[id("t")], map[schemas.ID]engine.Position{id("t"): now.Position}
	}
	for _, damage := range []string{"DELETE FROM t WHERE id < 9;", ""} {
		l, run := connected(t, twoTables)
		want := l.look(t)
		run(damage + "UPDATE u SET v = 1;")
		recoverT(l, want)
		run("DELETE FROM t WHERE id > 40;")
		l.expectTold("u +1 -1", "t +0 -10")
	}

	// The last connection has only just closed.
	s := newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)
	for range 5 {
		feed := openFeed(t, s)
		s.Exec(t, "UPDATE u SET v = v + 1")
		session, err := feed.db.Begin(t.Context(), engine.Locks{})
		must(t, err)
		locked, err := session.Survey(t.Context())
		must(t, errors.Join(err, session.Close()))
		if feed.follow(); locked.Position != feed.last.Position {
			t.Fatalf("a recovery stands at %q, and a look at %q", locked.Position, feed.last.Position)
		}
	}

	// Where its commit was not seen, the next one must not be taken for it.
	l, run := connected(t, twoTables)
	recoverT(l, l.look(t))
	run("PRAGMA wal_checkpoint(TRUNCATE);")
	l.peek()
	run("DELETE FROM t WHERE id > 40;")
	l.expectTold("break t")
}

func TestFeedNeedsWALMode(t *testing.T) {
	l := openFeed(t, newSubject(t, twoTables)).listen()
	files := folderState(t, l.subject)
	offer, err := l.db.Offer(t.Context())
	must(t, err)
	must(t, l.db.Install(t.Context()))
	if !strings.Contains(offer.Obstacle, "PRAGMA journal_mode = WAL") || l.last.Position != "" || len(l.last.FeedLimits) != 1 || folderState(t, l.subject) != files {
		t.Fatalf("got %+v and %+v", offer, l.last.Survey)
	}
	l.Exec(t, "PRAGMA journal_mode = WAL")
	if offer, err = l.db.Offer(t.Context()); offer.Obstacle != "" || err != nil {
		t.Fatal(offer, err)
	}
	l.expectTold()
	l.Exec(t, "PRAGMA journal_mode = DELETE; DELETE FROM t")
	l.expectTold("break")
}

func TestListenWakesAndLeavesNothingBehind(t *testing.T) {
	s := newSubject(t, twoTables)
	t.Run("listening", func(t *testing.T) {
		a, l := sqlitetest.Start(t, s.Database), openFeed(t, s)
		must(t, a.Run(keptLog+"UPDATE u SET v = 1;"))
		woken := l.listenForReal()
		must(t, a.Run("DELETE FROM t;"))
		<-woken
		l.expectTold("t +0 -50")
		if blocker := l.db.file().Blocker(); strings.Contains(blocker, fmt.Sprint(" ", os.Getpid(), " ")) {
			t.Error("the listener holds a lock")
		}
	})
	if left, err := os.ReadDir(s.workDir); len(left) > 0 || err != nil {
		t.Error(left, err)
	}
}

func TestListenGoesOnFromOneConnectionToTheNext(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has the notifications")
	}
	s := newSubject(t, "PRAGMA journal_mode = WAL;"+twoTables)
	l := openFeed(t, s)
	l.listenForReal()
	a := sqlitetest.Start(t, s.Database)
	for range 3 {
		must(t, a.Run(".open '"+s.DSN+"'\nUPDATE u SET v = v + 1;"))
		l.poll() // or a busy machine could miss the log
		must(t, a.Run(thousand+"DELETE FROM t WHERE id > 50;"))
	}
	l.expectTold(slices.Repeat([]string{"u +1 -1", "t +1000 -0", "t +0 -1000"}, 3)...)
}

// However far the tailer falls behind, no picture is torn, no change is wrong, and no write fails.
func TestListenUnderConstantCheckpoints(t *testing.T) {
	s := newSubject(t, accounts)
	a, l := sqlitetest.Start(t, s.Database), openFeed(t, s)
	must(t, a.Run(keptLog+"PRAGMA wal_autocheckpoint = 100;"))
	l.listenForReal()
	done := make(chan error)
	go func() {
		var err error
		for i := 0; i < 1000 && err == nil; i++ {
			err = a.Run(fmt.Sprintf(`BEGIN; UPDATE account SET balance = balance + 1, padding = zeroblob(%d) WHERE id = %d;
				UPDATE account SET balance = balance - 1 WHERE id = %d; COMMIT;`, i*37%900, 1+i*7%4000, 1+i*13%4000))
		}
		done <- err
	}()
	l.followTransfers(done)
}

// followTransfers looks again and again until the writer is done.
func (l *listener) followTransfers(done <-chan error) {
	t := l.t
	for writing := true; writing; {
		select {
		case err := <-done:
			must(t, err)
			writing = false
		default:
		}
		told := strings.Join(l.follow(), "\n")
		if sum, _ := balances(t, l.last); sum != 0 || strings.Contains(told, reasonBypassed) || strings.Contains(told, reasonUndecodable) {
			t.Fatalf("the picture sums to %d after %s", sum, told)
		}
	}
	l.expectTrue()
}

// Whichever of their logs the tail misses, no picture is torn, no change is wrong, and no write fails.
func TestListenUnderBriefConnections(t *testing.T) {
	s := newSubject(t, "PRAGMA journal_mode = WAL;"+accounts)
	l := openFeed(t, s)
	l.listenForReal()
	a, done := sqlitetest.Start(t, s.Database), make(chan error)
	go func() {
		var err error
		for i := 0; i < 600 && err == nil; i++ {
			err = a.Run(fmt.Sprintf(".open '%s'\n"+`PRAGMA synchronous = %d; BEGIN; UPDATE account SET balance = balance + 1, padding = zeroblob(%d) WHERE id = %d;
				UPDATE account SET balance = balance - 1 WHERE id = %d; COMMIT; %s`, s.DSN, i/50%3, i*37%9000, 1+i*7%4000, 1+i*13%4000,
				map[int]string{17: "VACUUM;", 43: "PRAGMA wal_checkpoint(TRUNCATE);"}[i%100]))
		}
		done <- err
	}()
	l.followTransfers(done)
}
