package mysql

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/recovery"
	"uhoh/schemas"
	"uhoh/testenv"
)

var parentID = schemas.TableID("", "parent")

// application returns one connection of the application's, which waits a second for a lock.
func application(t *testing.T, db *testenv.Database, statements ...string) (c *sql.Conn, id string) {
	t.Helper()
	c, err := db.Open(t).Conn(t.Context())
	must(t, err)
	t.Cleanup(func() {
		_, _ = c.ExecContext(context.Background(), "ROLLBACK")
		_ = c.Close()
	})
	must(t, c.QueryRowContext(t.Context(), "SELECT CONNECTION_ID()").Scan(&id))
	for _, statement := range append([]string{"SET lock_wait_timeout = 1"}, statements...) {
		_, err := c.ExecContext(t.Context(), statement)
		must(t, err)
	}
	return c, id
}

func TestUncommittedRowsLeaveNoTrace(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		db.Exec(t, "DELETE FROM parent WHERE id = 1")
		dump := db.Dump(t)

		s, err := applyUncommitted(t, db, before)
		must(t, err)
		app, _ := application(t, db)
		if _, err := app.ExecContext(t.Context(), "INSERT INTO parent (name, born) VALUES ('x', NOW())"); err == nil {
			t.Error("the application wrote while the triggers were off")
		}
		must(t, s.Close())
		sameDump(t, dump, db)

		s, err = applyUncommitted(t, db, before)
		must(t, err)
		db.Exec(t, "KILL "+s.(*session).locking.id)
		if s.Commit(t.Context()) == nil {
			t.Error("a lost transaction was committed")
		}
		must(t, s.Close())
		sameDump(t, dump, db)
	})
}

func TestRefusedWorkChangesNothing(t *testing.T) {
	cases := []struct {
		name, damage, old, bad string
		conflict               bool
	}{
		{"duplicate", "UPDATE parent SET size = 2", "Bob", "AÑN SECRET", true},
		{"too long", "UPDATE parent SET size = 2", "Bob", "Secret of more than twenty characters", true},
		{"too long beside an invalid enum", "UPDATE parent SET size = 2", "B\t2001-01-01\t\\N\tb", "Secret\t2001-01-01\t\\N\t", false},
		{"rebuilt", "ALTER TABLE parent DROP born", "2001-01-01", "Secret", true},
		{"rebuilt with a duplicate", "DO 0", "Bob", "AÑN SECRET", true},
		{"new table", "SET foreign_key_checks = 0; DROP VIEW family; DROP TABLE parent", "2001-01-01", "Secret", true},
	}
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		good := before.rows[parentID]
		for _, c := range cases {
			db.Exec(t, c.damage)
			dump := db.Dump(t)
			before.rows[parentID] = []string{good[0], strings.Replace(good[1], c.old, c.bad, 1)}
			s, err := applyUncommitted(t, db, before)
			if err == nil || errors.Is(err, recovery.ErrConflict) != c.conflict || strings.Contains(strings.ToLower(err.Error()), "secret") {
				t.Errorf("%s: the error is %v", c.name, err)
			}
			must(t, s.Close())
			sameDump(t, dump, db)
		}
	})
}

func TestUpdatesFireNothing(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		db.Exec(t, "UPDATE parent SET code = NULL; UPDATE parent SET code = IF(id = 1, 'B', 'A'); DELETE FROM audit")
		table := before.Catalog.Table(parentID)
		s, err := open(t, db).Begin(t.Context(), engine.Locks{Write: []schemas.ID{parentID}})
		must(t, err)
		must(t, s.Apply(t.Context(), &engine.Work{
			Schema: schemas.Migrate(before.Catalog, before.Catalog),
			Tables: []engine.TableWork{{Table: table, Key: table.RowKey(), Update: rowSet(table, before.rows[parentID]), Updated: []string{"code", "touched"}}},
		}))
		must(t, s.Commit(t.Context()))
		must(t, s.Close())
		samePicture(t, before, look(t, db))
	})
}

func TestLockTimeoutNamesTheBlocker(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		_, id := application(t, db, "BEGIN", "UPDATE parent SET size = 3")
		_, err := open(t, db).Begin(t.Context(), engine.Locks{Write: []schemas.ID{parentID}})
		if err == nil || !strings.Contains(err.Error(), "connection "+id+" ") || recovery.Hint(err) == "" {
			t.Errorf("connection %s holds the lock, and the error is %v", id, err)
		}
	})
}

func TestTriggerThatWeCannotCreateIsNotDropped(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		owner := login(t, db, "ALL ON "+db.Name+".*")
		before := look(t, owner)
		db.Exec(t, "DELETE FROM parent")
		dump := db.Dump(t)
		s, err := applyUncommitted(t, owner, before)
		if !hasCode(err, deniedCodes...) {
			t.Errorf("the error is %v", err)
		}
		must(t, s.Close())
		sameDump(t, dump, db)
	})
}

func TestHiddenTriggersDoNotFire(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		writer := login(t, db, "SELECT, INSERT, DELETE, ALTER, LOCK TABLES ON "+db.Name+".*")
		before := look(t, writer)
		db.Exec(t, "DELETE FROM parent")
		dump := db.Dump(t)
		s, err := applyUncommitted(t, writer, before)
		if !strings.Contains(recovery.Hint(err), "GRANT TRIGGER") {
			t.Errorf("the error is %v", err)
		}
		must(t, s.Close())
		sameDump(t, dump, db)
	})
}

func TestLeftoversAreNeitherSeenNorInTheWay(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before, dump := look(t, db), db.Dump(t)
		db.Exec(t, "SET foreign_key_checks = 0; DROP VIEW family; DROP TABLE parent")
		damaged := look(t, db)
		db.Exec(t, "CREATE TABLE "+scratchName("new", 7)+" (n int, CONSTRAINT a_small CHECK (n < 1));"+
			"CREATE TRIGGER gone AFTER DELETE ON "+scratchName("new", 7)+" FOR EACH ROW DO 0;"+
			"CREATE TRIGGER "+scratchPrefix+"trigger AFTER DELETE ON child FOR EACH ROW DO 0")
		samePicture(t, damaged, look(t, db))
		apply(t, db, before)
		sameDump(t, dump, db)
	})
}

func TestVerificationIgnoresWritesAfterTheLocks(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		db.Exec(t, "DROP TABLE child")
		s, err := applyUncommitted(t, db, before)
		must(t, err)
		db.Exec(t, "UPDATE child SET note = 'later'; UPDATE parent SET size = 9")
		seen, err := readPicture(t, s, nil)
		must(t, err)
		for id, want := range before.rows {
			if !slices.Equal(seen.rows[id], want) {
				t.Errorf("%s reads as %q", id, seen.rows[id])
			}
		}
	})
}
