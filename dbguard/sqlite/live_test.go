//go:build unix

package sqlite

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/sqlite/internal/sqlitetest"
	"uhoh/recovery"
)

const accounts = `CREATE TABLE account (id INTEGER PRIMARY KEY, balance INT, padding);
	INSERT INTO account SELECT value, 0, zeroblob(400) FROM generate_series(1, 4000);`

func balances(t *testing.T, p picture) (sum, nonzero int) {
	for _, row := range p.rowsOf(id("account")) {
		balance, err := strconv.Atoi(strings.Split(row, "\t")[1])
		must(t, err)
		if sum += balance; balance != 0 {
			nonzero++
		}
	}
	return sum, nonzero
}

func TestNoTornCopyAndNoFailedWrite(t *testing.T) {
	for _, mode := range []string{"DELETE", "TRUNCATE", "PERSIST", "MEMORY", "WAL"} {
		t.Run(mode, func(t *testing.T) {
			s := newSubject(t, accounts)
			a, stop, done := sqlitetest.Start(t, s.Database), make(chan struct{}), make(chan error)
			must(t, a.Run("PRAGMA journal_mode = "+mode+"; PRAGMA synchronous = OFF; PRAGMA cache_size = 5; PRAGMA wal_autocheckpoint = 300;"))
			go func() {
				var err error
				for i := 0; err == nil; i++ {
					// A slow transaction that spills, with and without a pause after it.
					err = a.Run(fmt.Sprintf("BEGIN; UPDATE account SET balance = balance + 1 WHERE id %% 100 = %d;", i%50))
					time.Sleep(time.Duration(i%3*12) * time.Millisecond)
					err = errors.Join(err, a.Run(fmt.Sprintf("UPDATE account SET balance = balance - 1 WHERE id %% 100 = %d; COMMIT;", 50+i%50)))
					select {
					case <-stop:
						done <- err
						return
					case <-time.After(time.Duration(i%4*10) * time.Millisecond):
					}
				}
				<-stop
				done <- err
			}()
			seen := map[string]bool{}
			for deadline := time.Now().Add(30 * time.Second); len(seen) < 15 && time.Now().Before(deadline); {
				p, err := s.tryLook(t)
				if errors.Is(err, engine.ErrRetry) {
					continue
				}
				must(t, err)
				if sum, _ := balances(t, p); sum != 0 {
					t.Errorf("a torn copy sums to %d", sum)
				}
				seen[fmt.Sprint(p.tables[id("account")].digests)] = true
			}
			close(stop)
			must(t, <-done)
			if len(seen) < 15 {
				t.Errorf("only %d states were captured", len(seen))
			}
		})
	}
}

func folderState(t *testing.T, s *subject) (state string) {
	paths, err := filepath.Glob(s.DSN + "*")
	must(t, err)
	for _, path := range paths {
		info, err := os.Stat(path)
		must(t, err)
		state += fmt.Sprintln(path, info.Size(), info.ModTime())
	}
	return state
}

func TestUnfinishedTransactionIsNotSeen(t *testing.T) {
	for _, mode := range []string{"DELETE", "WAL"} {
		s := newSubject(t, accounts)
		a := sqlitetest.Start(t, s.Database)
		must(t, a.Run("PRAGMA journal_mode = "+mode+`; PRAGMA cache_size = 5;
			UPDATE account SET balance = 5 WHERE id = 1; BEGIN; UPDATE account SET balance = 1;`))
		for _, writer := range []string{"running", "crashed"} {
			files := folderState(t, s)
			if sum, nonzero := balances(t, s.look(t)); sum != 5 || nonzero != 1 {
				t.Errorf("%s, %s: %d rows sum to %d, want only the committed 5", mode, writer, nonzero, sum)
			}
			if now := folderState(t, s); now != files {
				t.Errorf("a look changed the files from\n%s to\n%s", files, now)
			}
			a.Crash()
		}
	}
}

func TestVersionFollowsCommits(t *testing.T) {
	for _, setup := range []string{"", "PRAGMA journal_mode = WAL;", "PRAGMA locking_mode = EXCLUSIVE;"} {
		s := newSubject(t, accounts)
		a := sqlitetest.Start(t, s.Database)
		must(t, a.Run(setup))
		var versions []string
		for i := range 3 {
			must(t, a.Run("UPDATE account SET balance = balance + 1 WHERE id = 1;"))
			time.Sleep(40 * time.Millisecond)
			version, err := s.engine.Version(t.Context())
			must(t, err)
			p := s.look(t)
			if sum, _ := balances(t, p); version == "" || slices.Contains(versions, version) || p.Version != version || sum != i+1 {
				t.Errorf("%q: version %q after %q; the look had %q and a sum of %d", setup, version, versions, p.Version, sum)
			}
			versions = append(versions, version)
		}
	}
}

func TestLockTimeoutNamesTheBlocker(t *testing.T) {
	for _, hold := range []string{"BEGIN IMMEDIATE;", "BEGIN; SELECT count(*) FROM account;", "PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"} {
		s := newSubject(t, accounts)
		a := sqlitetest.Start(t, s.Database)
		must(t, a.Run(hold))
		_, err := s.engine.Begin(t.Context(), engine.Locks{})
		if err == nil || !strings.Contains(err.Error(), fmt.Sprint("process ", a.Pid())) || recovery.Hint(err) == "" {
			t.Errorf("%s gave %v", hold, err)
		}
		must(t, a.Run("DELETE FROM account; COMMIT;"))
	}
}

func TestLookDoesNotDropARecoverysLock(t *testing.T) {
	s := newSubject(t, accounts)
	session, err := s.engine.Begin(t.Context(), engine.Locks{})
	must(t, err)
	s.open(t, s.DSN)
	if version, err := s.engine.Version(t.Context()); version != "" || err != nil {
		t.Errorf("got version %q, %v", version, err)
	}
	if _, err := s.tryLook(t); !errors.Is(err, engine.ErrRetry) {
		t.Errorf("got %v, want a retry", err)
	}
	if err := sqlitetest.Start(t, s.Database).Run("DELETE FROM account;"); err == nil {
		t.Error("the lock was lost")
	}
	must(t, session.Close())
	must(t, sqlitetest.Start(t, s.Database).Run("DELETE FROM account;"))
}

func TestDeletedUnderTheApplication(t *testing.T) {
	s := newSubject(t, shop)
	must(t, os.Chmod(s.DSN, 0o660))
	a := sqlitetest.Start(t, s.Database)
	must(t, a.Run("PRAGMA journal_mode = WAL; INSERT INTO audit VALUES ('only in the log', 1);"))
	before, dump := s.look(t), s.dump(t)
	must(t, os.Remove(s.DSN))
	s.apply(t, before)
	must(t, a.Run("DELETE FROM audit;")) // it still writes to the old file
	s.expectDump(t, dump)
	if info, err := os.Stat(s.DSN); err != nil || info.Mode().Perm() != 0o660 {
		t.Errorf("got %v, %v; want mode 0660", info, err)
	}
	if kept, _ := filepath.Glob(s.DSN + "-wal.orphaned-*"); len(kept) != 1 {
		t.Errorf("the old log was not kept: %v", kept)
	}
}

func TestReplacedUnderTheApplication(t *testing.T) {
	s, other := newSubject(t, shop), newSubject(t, accounts)
	must(t, sqlitetest.Start(t, s.Database).Run("PRAGMA journal_mode = WAL; INSERT INTO audit VALUES ('only in the log', 1);"))
	before, dump := s.look(t), s.dump(t)
	s.Drop(t)
	must(t, os.Rename(other.DSN, s.DSN))
	s.apply(t, before)
	s.expectDump(t, dump)
}

func TestLinkIntoALostFolder(t *testing.T) {
	s := newSubject(t, shop)
	before, dump, folder := s.look(t), s.dump(t), t.TempDir()
	s.Drop(t)
	must(t, os.Symlink(filepath.Join(folder, "gone?", "file:a#b.db"), s.DSN))
	s.apply(t, before)
	s.expectDump(t, dump)
	if _, err := os.Readlink(s.DSN); err != nil {
		t.Errorf("the link was replaced: %v", err)
	}
}

func TestConnectedApplicationSeesTheRecovery(t *testing.T) {
	s := newSubject(t, "PRAGMA journal_mode = WAL; CREATE VIRTUAL TABLE v USING fts5 (body); CREATE VIRTUAL TABLE words USING fts5vocab (v, 'row'); INSERT INTO v VALUES ('dog');")
	a, before := sqlitetest.Start(t, s.Database), s.look(t)
	must(t, a.Run("DROP TABLE words; DELETE FROM v; SELECT * FROM v ('dog');"))
	s.apply(t, before)
	must(t, a.Run("INSERT INTO v SELECT term FROM words; INSERT INTO v (v) VALUES ('integrity-check');"))
	s.expect(t, "SELECT count(*) FROM v ('dog')", "2")
}
