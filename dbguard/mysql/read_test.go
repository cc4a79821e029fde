package mysql

import (
	"errors"
	"net"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/schemas"
	"uhoh/testenv"
)

// login returns db under a new login that has only these grants.
func login(t *testing.T, db *testenv.Database, grants ...string) *testenv.Database {
	t.Helper()
	account := db.Name + "@localhost"
	db.Exec(t, "CREATE USER "+account+" IDENTIFIED BY 'pw'")
	for _, grant := range grants {
		db.Exec(t, "GRANT "+grant+" TO "+account)
	}
	return db.As(db.Name, "pw")
}

func TestReadGivesWayWithoutPrivileges(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		d := open(t, login(t, db, "SELECT ON "+db.Name+".*"))
		app, _ := application(t, db)
		for _, ddl := range []string{"ALTER TABLE child ADD n int", "TRUNCATE audit", "LOCK TABLES audit WRITE", "DROP DATABASE " + db.Name} {
			err := d.Read(t.Context(), func(r engine.Reader) error {
				for _, statement := range []string{ddl, "UNLOCK TABLES"} {
					if _, err := app.ExecContext(t.Context(), statement); err != nil {
						t.Errorf("%s: %v", statement, err)
					}
				}
				_, err := readPicture(t, r, nil)
				return err
			})
			if !errors.Is(err, engine.ErrRetry) {
				t.Errorf("a read across %s ends with %v", ddl, err)
			}
		}
	})
}

func TestReadIsOnePicture(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop)
		before := look(t, db)
		must(t, open(t, db).Read(t.Context(), func(r engine.Reader) error {
			db.Exec(t, "DELETE FROM parent")
			time.Sleep(3 * probeInterval) // ordinary writes are no reason to give way
			seen, err := readPicture(t, r, nil)
			if err == nil {
				samePicture(t, before, seen)
			}
			return err
		}))
	})
}

func TestServerEndsAFrozenRead(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, "CREATE TABLE t (b longblob); INSERT INTO t VALUES (REPEAT('x', 1 << 20));"+strings.Repeat("INSERT INTO t SELECT * FROM t;", 5))
		table := look(t, db).Catalog.Tables()[0]
		d := open(t, db).(*database)
		// Neither connection has a watcher, as in a stopped process.
		idle, err := d.enter(t.Context(), readSettings, "START TRANSACTION", "SELECT 1 FROM t LIMIT 1")
		must(t, err)
		defer idle.close()
		busy, err := d.enter(t.Context(), readSettings)
		must(t, err)
		defer busy.close()
		err = readTable(t.Context(), busy, table, engine.Digest{}, &collector{onRow: func() error {
			db.Exec(t, "SET lock_wait_timeout = 15; DROP TABLE IF EXISTS t")
			return nil
		}})
		if !errors.Is(spoiled(err), engine.ErrRetry) {
			t.Errorf("the read ends with %v", err)
		}
	})
}

func TestVersionMovesWithEveryChange(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop+"CREATE TABLE plain (n int) ENGINE = MyISAM;")
		d := open(t, db)
		version := func() string {
			v, err := d.Version(t.Context())
			must(t, err)
			return v
		}
		app, _ := application(t, db)
		for _, change := range []string{"BEGIN", "DELETE FROM child", "COMMIT", "INSERT INTO plain VALUES (1)", "DROP VIEW family", "DROP TRIGGER gone"} {
			old := version()
			_, err := app.ExecContext(t.Context(), change)
			must(t, err)
			if change != "BEGIN" && version() == old {
				t.Errorf("%s left the version at %q", change, old)
			}
		}
		// The server's own housekeeping moves it for a while.
		for deadline := time.Now().Add(20 * time.Second); look(t, db).Version != version(); {
			if time.Now().After(deadline) {
				t.Fatal("looking moves the version")
			}
		}
	})
}

func TestDigestIsProof(t *testing.T) {
	t.Parallel()
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop+"CREATE TABLE a (n int); CREATE TABLE b (n int); INSERT INTO a VALUES (1); INSERT INTO b VALUES (2); INSERT INTO audit VALUES ('x');")
		settled := func() map[string]engine.Digest {
			for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
				if digests := look(t, db).digests; digests["audit"] != (engine.Digest{}) {
					return digests
				}
			}
			t.Fatal("a table at rest gets no digest")
			return nil
		}
		old := settled()
		db.Exec(t, "RENAME TABLE a TO c, b TO a, c TO b; DELETE FROM parent WHERE id = 1")
		now := settled()
		for _, name := range []string{"a", "b", "parent", "child", "audit"} {
			if now[name] == old[name] {
				t.Errorf("%s changed and its digest did not", name)
			}
		}
		if again := settled(); again["audit"] != now["audit"] {
			t.Error("the digest of a table at rest moved")
		}

		// A transaction that began in the second of the last change commits much later.
		application(t, db, "INSERT INTO a VALUES (3)")
		app, _ := application(t, db, "BEGIN", "INSERT INTO a VALUES (4)")
		time.Sleep(3 * time.Second)
		during := look(t, db).digests["a"]
		_, err := app.ExecContext(t.Context(), "COMMIT")
		must(t, err)
		time.Sleep(200 * time.Millisecond)
		if during != (engine.Digest{}) && look(t, db).digests["a"] == during {
			t.Error("a commit left the digest as it was")
		}
	})
}

func TestStorageTellsTruncateFromDelete(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		storageAfter := func(sql string) string {
			db.Exec(t, sql)
			return look(t, db).Tables[schemas.TableID("", "t")].Storage
		}
		first := storageAfter("CREATE TABLE t AS SELECT 1 AS n")
		if deleted, truncated := storageAfter("DELETE FROM t"), storageAfter("TRUNCATE t"); deleted != first || truncated == first {
			t.Errorf("the storage is %q, then %q, then %q", first, deleted, truncated)
		}
	})
}

func TestWhatIsHiddenIsNamed(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		db.Exec(t, shop+"CREATE TABLE merged (n int) ENGINE = MRG_MyISAM;")
		all := look(t, db)
		if len(all.Gaps) > 0 || all.Tables[schemas.TableID("", "merged")].Unreadable == "" {
			t.Errorf("the administrator gets the gaps %q and the facts %v", all.Gaps, all.Tables)
		}
		on := " ON " + db.Name + "."
		seen := look(t, login(t, db, "SELECT (id)"+on+"parent", "INSERT, SELECT (id)"+on+"child", "SELECT"+on+"audit",
			"SELECT"+on+"family", "EXECUTE ON PROCEDURE "+db.Name+".hello"))
		for name, readable := range map[string]bool{"parent": false, "child": false, "audit": true} {
			if facts, listed := seen.Tables[schemas.TableID("", name)]; !listed || (facts.Unreadable == "") != readable {
				t.Errorf("%s: listed %v, unreadable %q", name, listed, facts.Unreadable)
			}
		}
		for _, id := range []schemas.ID{viewID("family"), {Kind: kindProcedure, Name: "hello"}} {
			if o := seen.Catalog.Get(id); o == nil || o.Unprotected == "" {
				t.Errorf("%s is not named as unprotected", id)
			}
		}
		if len(seen.Gaps) != 4 {
			t.Errorf("the gaps are %q", seen.Gaps)
		}
	})
}

func TestNoAnswerIsNotAMissingDatabase(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		for _, stranger := range []*testenv.Database{db.As("root", "not the password"), login(t, db)} {
			err := open(t, stranger).Read(t.Context(), func(engine.Reader) error { return nil })
			if !hasCode(err, deniedCodes...) || strings.Contains(err.Error(), "not the password") {
				t.Errorf("the error is %v", err)
			}
		}
	})
}

func TestDirect(t *testing.T) {
	each(t, func(t *testing.T, db *testenv.Database) {
		direct, err := open(t, db).Direct(t.Context())
		must(t, err)
		if inContainer := db.Server.Socket == ""; direct == inContainer {
			t.Errorf("direct is %v", direct)
		}
	})
	ours, server := &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 5000}, &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1), Port: 3306}
	if sameClient("localhost:5001", ours, server) {
		t.Error("a tunnel counts as direct")
	}
	ours.IP, server.IP = net.IPv4(192, 0, 2, 1), net.IPv4(192, 0, 2, 2)
	if sameClient("192.0.2.1:5000", ours, server) {
		t.Error("another machine counts as direct")
	}
}

// The server's own answer to CREATE TRIGGER says whether the gap is real.
func TestBinaryLogGap(t *testing.T) {
	for _, global := range []string{"USAGE", "SUPER", "SET_ANY_DEFINER"} {
		t.Run(global, func(t *testing.T) {
			each(t, func(t *testing.T, db *testenv.Database) {
				privilege := global
				if db.Flavor == testenv.MariaDB && global == "SET_ANY_DEFINER" {
					privilege = "SET USER"
				}
				db.Exec(t, "CREATE TABLE plain (n int); CREATE TABLE t (n int); CREATE TRIGGER one BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1")
				user := login(t, db, "ALL ON "+db.Name+".*", privilege+" ON *.*")
				gaps := strings.Join(look(t, user).Gaps, "\n")
				app, _ := application(t, user)
				_, err := app.ExecContext(t.Context(), "CREATE TRIGGER two BEFORE UPDATE ON t FOR EACH ROW SET NEW.n = 2")
				t.Log(err)
				if refused := err != nil; refused != strings.Contains(gaps, "Tables with triggers (t)") {
					t.Errorf("the server answers %v, and the gaps are %q", err, gaps)
				}
			})
		})
	}
}
