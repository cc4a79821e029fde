package main

import (
	"fmt"
	"testing"

	"uhoh/recovery"
	"uhoh/testenv"
)

// TestSamples drops a table and recovers it, then drops the database and restores it from nothing.
func TestSamples(t *testing.T) {
	for _, c := range []struct {
		sample, table, drop string
		rows                int64
		flavors             []testenv.Flavor
	}{
		{"pagila", "film_actor", "DROP TABLE film_actor CASCADE", 5462, []testenv.Flavor{testenv.Postgres15, testenv.Postgres18}},
		{"sakila", "film_actor", "DROP TABLE film_actor", 5462, []testenv.Flavor{testenv.MySQL, testenv.MariaDB}},
		{"chinook", "playlist_track", "DROP TABLE playlist_track", 8715, []testenv.Flavor{testenv.Postgres15, testenv.Postgres18}},
		{"chinook", "PlaylistTrack", "DROP TABLE PlaylistTrack", 8715, []testenv.Flavor{testenv.MySQL, testenv.MariaDB, testenv.SQLite}},
	} {
		t.Run(c.sample+"-"+c.table, func(t *testing.T) {
			t.Parallel()
			testenv.Each(t, c.flavors, func(t *testing.T, db *testenv.Database) {
				db.LoadSample(t, c.sample)
				u, original := newUser(t), db.Dump(t)
				u.run("db", "add", db.URL, "--name", "sample")

				db.Exec(t, c.drop)
				e := u.events("sample")[0]
				if e.Type != recovery.DropTable || len(e.Tables) != 1 || e.Tables[0] != (recovery.TableCount{Name: c.table, Deleted: c.rows}) {
					t.Fatalf("got %+v", e)
				}
				u.expect("create table "+c.table, "db", "recover", fmt.Sprint(e.ID))
				// mysqldump cannot dump the views that the drop has broken.
				if _, err := db.Try("SELECT count(*) FROM " + c.table); err == nil {
					t.Fatal("the preview made the table")
				}
				u.run("db", "recover", fmt.Sprint(e.ID), "--apply")
				u.wantContent(db, original)

				db.Drop(t)
				if e = u.events("sample")[0]; e.Type != recovery.DropDatabase {
					t.Fatalf("got %+v", e)
				}
				u.run("db", "restore", "sample", "--before", fmt.Sprint(e.ID), "--apply")
				u.wantContent(db, original)
				u.run("doctor")
			})
		})
	}
}
