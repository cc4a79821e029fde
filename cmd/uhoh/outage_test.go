package main

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"uhoh/testenv"
)

// outage guards a project and a database whose server the test may stop.
type outage struct {
	*agent
	db *testenv.Database
}

func (o outage) stop()  { o.db.Server.Stop(o.T) }
func (o outage) start() { o.db.Server.Start(o.T) }

// nextSecond outlasts the coarsest clock of a feed.
func nextSecond() { time.Sleep(1100 * time.Millisecond) }

func (o outage) undoesWhatItHidLater() {
	rows := o.db.Dump(o.T)
	o.run("mark", "work")
	o.remove(".env")
	o.db.Exec(o.T, "UPDATE items SET label = NULL; DELETE FROM migrations; DROP TABLE sessions")
	o.stop()
	wantText(o.T, o.run("undo"), "create .env", "app could not be read after op1", "run `uhoh undo op1` again")
	o.start()
	o.expect("Undo of op1", "undo")
	o.wantContent(o.db, rows)
}

func (o outage) keepsWorkFromAfterTheNextLook() {
	o.shell("make clean", func() {
		o.remove(".env")
		o.stop()
	})
	o.start()
	o.run("db", "events")
	o.db.Exec(o.T, "INSERT INTO sessions VALUES (1, 0)")
	if output := o.run("undo"); strings.Contains(output, "could not be read") {
		o.Error(output)
	}
	o.wantQuery(o.db, "SELECT * FROM sessions", "1|0")
}

func (o outage) waitsForWhatIsUnknown() {
	rows := o.db.Dump(o.T)
	o.edit("notes", "an earlier turn's")
	o.prompt("stop the server")
	o.shell("make down", func() {
		o.db.Exec(o.T, "DELETE FROM items")
		o.stop()
	})
	wantText(o.T, o.run("operations"), "app could not be read afterwards")
	wantText(o.T, o.fails(1, "undo"), "it is not known what there is to undo", "start its server")
	o.start()
	o.run("undo")
	o.wantContent(o.db, rows)
	wantText(o.T, o.tree(), "an earlier turn's")
	if output := o.run("operations"); strings.Contains(output, "could not be read") {
		o.Error(output)
	}
}

func (o outage) tellsTransactionsApartByTheirTimes() {
	o.db.Exec(o.T, "DELETE FROM migrations")
	nextSecond()
	o.stop()
	o.shell("make reset", func() {
		o.start()
		o.db.Exec(o.T, "UPDATE items SET label = NULL; DROP TABLE sessions")
		o.stop()
	})
	nextSecond()
	o.start()
	o.db.Exec(o.T, "INSERT INTO items VALUES (3, 'later')")
	o.run("undo")
	o.wantQuery(o.db, "SELECT * FROM items ORDER BY id", "1|one\n2|two\n3|later")
	o.wantQuery(o.db, "SELECT * FROM sessions", "1|0")
	o.wantQuery(o.db, "SELECT count(*) FROM migrations", "0")
}

func TestUndoAcrossAnOutage(t *testing.T) {
	t.Parallel()
	for mode, flavor := range map[string]testenv.Flavor{"triggers": testenv.Postgres18, "binlog": testenv.MySQL, "snapshot": testenv.Postgres18} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			db := testenv.Private(t, flavor).NewDatabase(t)
			o := outage{newAgent(newUser(t)), db}
			db.Exec(t, migrated)
			o.run("db", "add", db.URL, "--name", "app", "--local", "--mode", mode)
			o.undoesWhatItHidLater()
			o.prompt("tidy up")
			o.keepsWorkFromAfterTheNextLook()
			o.prompt("take notes")
			o.waitsForWhatIsUnknown()
			if mode != "snapshot" {
				o.prompt("reset")
				o.tellsTransactionsApartByTheirTimes()
			}
		})
	}
}

// Without a superuser there are no event triggers, so the feed has no time for a drop.
func TestUndoAcrossAnOutageForAPlainOwner(t *testing.T) {
	t.Parallel()
	db := testenv.Private(t, testenv.Postgres18).NewDatabase(t)
	o := outage{newAgent(newUser(t)), db}
	db.Exec(t, "CREATE ROLE plain LOGIN PASSWORD 'pw'; ALTER DATABASE "+db.Name+" OWNER TO plain; SET ROLE plain;"+migrated)
	login, err := url.Parse(db.URL)
	o.check(err)
	login.User = url.UserPassword("plain", "pw")
	o.run("db", "add", login.String(), "--name", "app", "--local", "--mode", "triggers")
	o.undoesWhatItHidLater()
}

func TestLatestAppliesNoLossFromBeforeAnOutage(t *testing.T) {
	t.Parallel()
	db := testenv.Private(t, testenv.Postgres18).NewDatabase(t)
	o := outage{guardBoth(newUser(t), db), db}
	o.remove(".env")
	o.run("commit")
	nextSecond()
	o.stop()
	wantText(t, o.run("recover", "latest", "--apply"), "app has gone out of reach since", "create .env", "Nothing was changed")
	o.remove("schema.sql")
	wantText(t, o.run("recover", "latest", "--apply"), "create schema.sql", "Recovered and verified")
}
