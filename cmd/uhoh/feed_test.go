package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/dbguard"
	"uhoh/testenv"
)

var feedModes = map[string]string{"postgres": "triggers", "mysql": "binlog", "sqlite": "wal"}

// application returns a client that sends each statement by itself, and stays connected.
func application(t *testing.T, db *testenv.Database) func(format string, args ...any) {
	pool := db.Open(t)
	pool.SetMaxOpenConns(1)
	send := func(format string, args ...any) {
		t.Helper()
		if _, err := pool.Exec(fmt.Sprintf(format, args...)); err != nil {
			t.Fatal(err)
		}
	}
	if db.Flavor == testenv.SQLite {
		send("PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0; PRAGMA busy_timeout = 60000")
	}
	send("CREATE TABLE items (id int PRIMARY KEY, label varchar(80))")
	send("INSERT INTO items VALUES (1, 'one'), (2, 'two')")
	return send
}

// awaitWatch returns once the daemon has looked at the database by itself.
func (u *user) awaitWatch(send func(string, ...any)) {
	send("CREATE TABLE watched (a int)")
	u.awaitLog("created table watched")
}

func TestFeedIsTheDefaultAndTellsTransactionsApart(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []testenv.Flavor{testenv.Postgres18, testenv.MySQL, testenv.SQLite}, func(t *testing.T, db *testenv.Database) {
		u, send := newUser(t).withDaemon(), application(t, db)
		u.expect("Mode: "+feedModes[db.Flavor.Engine()], "db", "add", db.URL, "--name", "app")
		u.awaitWatch(send)
		for n := range 40 {
			send("UPDATE items SET label = 'version %d' WHERE id = 1", n)
			if n == 20 {
				send("UPDATE items SET label = 'zq7marker' WHERE id = 2")
			}
		}
		if versions := report[[]dbguard.Version](u, "db", "history", "app", "items", "1"); len(versions) != 41 {
			t.Fatalf("got %d versions: %+v", len(versions), versions)
		}
		mistake := report[[]dbguard.Version](u, "db", "history", "app", "items", "2")[0]
		event := fmt.Sprint(mistake.Event)
		shown := report[app.Shown](u, "show", event)
		if !slices.ContainsFunc(shown.TransactionList, func(txn dbguard.Transaction) bool { return txn.Transaction == mistake.Transaction }) ||
			strings.Contains(u.run("show", event, "--json")+u.run("timeline", "--json")+u.log(), "zq7marker") {
			t.Fatalf("got %+v", shown)
		}
		u.run("db", "recover", event, "--txn", mistake.Transaction, "--apply")
		if got := db.Query(t, "SELECT label FROM items ORDER BY id"); got != "version 39\ntwo" {
			t.Fatal(got)
		}

		u.expect("Mode: snapshot", "db", "mode", "app", "snapshot")
		u.expect("Mode: snapshot", "db", "add", db.URL)
		u.expect("Mode: "+feedModes[db.Flavor.Engine()], "db", "mode", "app", "auto")
		u.expect("version 0", "db", "history", "items", "1")
		u.run("doctor")
	})
}

func TestLastRowsOutliveTheDatabase(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []testenv.Flavor{testenv.Postgres15, testenv.MariaDB}, func(t *testing.T, db *testenv.Database) {
		u := newUser(t).withDaemon()
		db.Exec(t, smallTable)
		u.run("db", "add", db.URL)
		u.awaitWatch(func(statement string, _ ...any) { db.Exec(t, statement) })
		db.Exec(t, "INSERT INTO items VALUES (3, 'the last')")
		db.Drop(t)
		u.expect("drop_database", "recover", "latest", "--apply")
		if got := db.Query(t, "SELECT label FROM items ORDER BY id"); got != "one\ntwo\nthe last" {
			t.Fatal(got)
		}
	})
}

func TestTriggersAreInstalledOnlyWhereTheyAreWelcome(t *testing.T) {
	t.Parallel()
	testenv.Each(t, []testenv.Flavor{testenv.Postgres15}, func(t *testing.T, db *testenv.Database) {
		u, project := newUser(t), t.TempDir()
		db.Exec(t, smallTable)
		untouched := db.Dump(t)
		u.check(os.Mkdir(filepath.Join(project, "supabase"), 0o755))
		u.run("add", project)
		u.expect("would find their way into", "-C", project, "db", "add", db.URL, "--name", "app")
		u.wantDump(db, untouched)

		u.expect("Installed: ", "db", "mode", "app", "triggers")
		db.Exec(t, "INSERT INTO items VALUES (3, 'brief'); DELETE FROM items WHERE id = 3")
		u.run("db", "remove", "app")
		u.wantDump(db, untouched)
		u.run("db", "recover", "latest", "--apply")
		if dump := db.Dump(t); !strings.Contains(dump, "brief") || strings.Contains(dump, "_uhoh") {
			t.Fatal(dump)
		}
	})
}
