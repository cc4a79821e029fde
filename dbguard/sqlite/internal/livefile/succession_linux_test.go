package livefile

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"uhoh/dbguard/sqlite/internal/sqlitetest"
	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// followed is a database with a Tail that only the test polls.
type followed struct {
	*testenv.Database
	t    *testing.T
	tail *Tail
	// content is the file at the start, with the commits that have been taken.
	content []byte
}

func follow(t *testing.T) *followed {
	f := &followed{Database: testenv.Shared(t, testenv.SQLite).NewDatabase(t), t: t, tail: NewTail(t.TempDir(), 1<<30, NewBell())}
	f.Exec(t, "PRAGMA journal_mode = WAL; CREATE TABLE t (v); CREATE TABLE u (v); INSERT INTO u VALUES (0);")
	f.content = f.read()
	f.tail.Attach()
	_, err := f.tail.Restart(t.Context(), Resolve(f.DSN))
	must(t, err)
	t.Cleanup(f.tail.Stop)
	return f
}

func (f *followed) read() []byte {
	data, err := os.ReadFile(f.DSN)
	must(f.t, err)
	return data
}

// connection is a sqlite3 process whose log the watch has had the time to open.
type connection struct {
	*sqlitetest.Application
	t *testing.T
}

func (f *followed) connect() connection {
	c := connection{sqlitetest.Start(f.t, f.Database), f.t}.run("SELECT 1 FROM t LIMIT 0;")
	f.tail.watch.oldest()
	return c
}

func (c connection) run(sql string) connection {
	c.t.Helper()
	must(c.t, c.Run(sql))
	return c
}

func (c connection) close() { must(c.t, c.Quit()) }

// unseen runs a connection while no log can be opened.
func (f *followed) unseen(sql string) {
	watching.Lock()
	defer watching.Unlock()
	f.Exec(f.t, sql)
}

// expect polls. Unless the Tail has stopped, its commits must lead to the very bytes of the file.
func (f *followed) expect(commits int, stopped error) {
	f.t.Helper()
	_, _ = f.tail.Poll()
	batch := f.tail.Take()
	defer batch.Close()
	got := 0
	for _, c := range batch.Commits {
		if c.To == c.From {
			continue
		}
		got++
		size := int(c.Size) * batch.pageSize
		f.content = append(f.content, make([]byte, max(0, size-len(f.content)))...)[:size]
		for slot := c.From; slot < c.To; slot++ {
			must(f.t, batch.ReadSlot(slot, f.content[int(batch.Numbers[slot]-1)*batch.pageSize:][:batch.pageSize]))
		}
	}
	if got != commits || fmt.Sprint(batch.Stopped) != fmt.Sprint(stopped) {
		f.t.Fatalf("got %d commits and %v, want %d and %v", got, batch.Stopped, commits, stopped)
	}
	if stopped == nil && !bytes.Equal(f.content, f.read()) {
		f.t.Fatal("the commits do not lead to the file")
	}
}

const (
	write    = "UPDATE u SET v = v + 1;"
	comeToGo = "INSERT INTO t SELECT randomblob(100) FROM generate_series(1, 1000); DELETE FROM t;"
)

func TestOneConnectionsLogIsJoinedToTheNext(t *testing.T) {
	f := follow(t)
	for _, sql := range []string{write, comeToGo, "", "PRAGMA cache_size = 2; BEGIN;" + comeToGo + "ROLLBACK;", "VACUUM;", write} {
		f.connect().run(sql).close()
	}
	f.unseen("SELECT * FROM u") // a reader's log has nothing to miss
	f.connect().run(write).close()
	f.expect(6, nil)
	f.connect().run(comeToGo).close()
	f.expect(2, nil)
}

func TestLogsAreNotJoinedAcrossAnythingElse(t *testing.T) {
	for name, c := range map[string]struct {
		between func(f *followed)
		commits int
		stopped error
	}{
		"a log is missed":         {func(f *followed) { f.unseen(comeToGo) }, 0, ErrMissed},
		"the file is copied over": {func(f *followed) { must(f.t, os.WriteFile(f.DSN, f.content, 0o600)) }, 0, ErrLost},
		"it is copied over under a reader": {func(f *followed) {
			c := f.connect()
			must(f.t, os.WriteFile(f.DSN, f.content, 0o600))
			c.run(write).close()
		}, 0, ErrLost},
		"it is replaced": {func(f *followed) {
			must(f.t, errors.Join(os.WriteFile(f.DSN+".new", f.content, 0o600), os.Rename(f.DSN+".new", f.DSN)))
		}, 0, ErrLost},
		"it is replaced under a reader": {func(f *followed) {
			f.connect()
			must(f.t, errors.Join(os.WriteFile(f.DSN+".new", f.content, 0o600), os.Rename(f.DSN+".new", f.DSN)))
		}, 0, ErrLost},
		"it is deleted": {func(f *followed) {
			must(f.t, errors.Join(os.Remove(f.DSN), os.WriteFile(f.DSN, f.content, 0o600)))
		}, 0, ErrDeleted},
		"it leaves WAL mode": {func(f *followed) { f.connect().run("PRAGMA journal_mode = DELETE;").close() }, 0, ErrLost},
		"a log is started again": {func(f *followed) {
			f.connect().run(comeToGo + "PRAGMA wal_checkpoint(RESTART);" + write).close()
		}, 0, ErrLost},
		"a log is emptied, and another connection writes": {func(f *followed) {
			first, second := f.connect(), f.connect()
			first.run(comeToGo + "PRAGMA wal_checkpoint(TRUNCATE);").close()
			second.run(write).close()
		}, 0, ErrLost},
		"a log is deleted without a checkpoint": {func(f *followed) {
			f.connect().run("INSERT INTO t VALUES (1);").Crash()
			must(f.t, errors.Join(os.Remove(f.DSN+WALSuffix), os.Remove(f.DSN+SHMSuffix)))
		}, 1, ErrLost},
		"notifications pause": {func(f *followed) {
			f.tail.Detach()
			f.Exec(f.t, comeToGo)
			f.tail.Attach()
		}, 0, ErrLost},
	} {
		t.Run(name, func(t *testing.T) {
			f := follow(t)
			f.connect().run(write).close()
			c.between(f)
			f.connect().run(write).close()
			f.expect(1+c.commits, c.stopped)
		})
	}
}

// A writer that dies between its last frame and the wal-index leaves a commit that no checkpoint takes.
func TestALogWithACommitThatNeverWasIsNotLeft(t *testing.T) {
	f := follow(t)
	c := f.connect().run(write)
	index, err := os.ReadFile(f.DSN + SHMSuffix)
	must(t, err)
	f.Exec(t, "INSERT INTO t VALUES ('phantom')")
	shm, err := os.OpenFile(f.DSN+SHMSuffix, os.O_WRONLY, 0)
	must(t, err)
	_, err = shm.Write(index)
	must(t, errors.Join(err, shm.Close()))
	c.close()
	f.expect(2, ErrLost)
}

func TestADeletedDatabaseHasNothingMissing(t *testing.T) {
	for _, closes := range []bool{true, false} {
		f := follow(t)
		if c := f.connect().run(comeToGo); closes {
			c.close()
		}
		files, err := filepath.Glob(f.DSN + "*")
		must(t, err)
		for _, file := range files {
			must(t, os.Remove(file))
		}
		f.expect(2, ErrDeleted)
	}
}

func TestTheFileIsNamedAsACopyNamesIt(t *testing.T) {
	f := follow(t)
	f.connect().run(write).close()
	copied, err := Resolve(f.DSN).Copy(t.Context(), filepath.Join(t.TempDir(), "copy"))
	must(t, err)
	_, err = f.tail.Poll()
	must(t, err)
	batch := f.tail.Take()
	defer batch.Close()
	if last := batch.Commits[len(batch.Commits)-1]; last.Position != copied.Position {
		t.Errorf("got %s, want %s", last.Position, copied.Position)
	}
	if f.tail.Doubt() == nil {
		t.Error("a checkpoint need not be all that was written, so the file must be checked")
	}

	// A write through another name is not notified.
	link := filepath.Join(t.TempDir(), "link")
	must(t, errors.Join(os.Link(f.DSN, link), os.Chtimes(link, time.Time{}, time.Unix(1, 1))))
	f.expect(0, ErrLost)
}

func TestAWatchHoldsFewLogsOpen(t *testing.T) {
	open := func() int {
		files, err := os.ReadDir("/proc/self/fd")
		must(t, err)
		return len(files)
	}
	f := follow(t)
	before := open()
	for range mostTerms {
		must(t, os.WriteFile(f.DSN+WALSuffix, nil, 0o600))
		f.tail.watch.oldest()
		must(t, os.Remove(f.DSN+WALSuffix))
	}
	if held := open() - before; held != mostTerms/2 {
		t.Errorf("%d logs are held", held)
	}
	if f.expect(0, ErrLost); open() != before {
		t.Errorf("%d files are left open", open()-before)
	}
}
