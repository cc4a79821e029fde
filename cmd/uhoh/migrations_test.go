package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"uhoh/cmd/uhoh/internal/app"
	"uhoh/recovery"
	"uhoh/testenv"
)

// Each project's first migration makes users and posts. Its second drops a column
// and a table, adds one of each, and changes rows, all in one transaction.
func TestMigrationToolsRunUnchangedAndAreUndone(t *testing.T) {
	t.Parallel()
	for name, tool := range map[string]struct {
		command func(testing.TB, ...string) *exec.Cmd
		next    []string
		flavor  testenv.Flavor
	}{
		"knex":    {testenv.Knex, []string{"migrate:up"}, testenv.Postgres18},
		"alembic": {testenv.Alembic, []string{"upgrade", "+1"}, testenv.Postgres15},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			testenv.Each(t, []testenv.Flavor{tool.flavor}, func(t *testing.T, db *testenv.Database) {
				u := newUser(t).withDaemon()
				migrate := func() {
					cmd := tool.command(t, tool.next...)
					cmd.Dir = filepath.Join("testdata", name)
					cmd.Env = append(cmd.Env, "DATABASE_URL="+strings.Replace(db.URL, "postgres:", "postgresql:", 1))
					if output, err := cmd.CombinedOutput(); err != nil {
						t.Fatalf("%v\n%s", err, output)
					}
				}
				u.expect("Mode: triggers", "db", "add", db.URL, "--name", "app")
				migrate()
				u.events("app")
				db.Exec(t, `INSERT INTO users (name, email) SELECT 'User ' || n, n || '@example.com' FROM generate_series(1, 500) n;
					INSERT INTO posts (user_id, body) SELECT id, 'by ' || name FROM users`)
				before, seen := db.Dump(t), len(u.events("app"))

				migrate()
				events := u.events("app")
				slices.SortFunc(events, func(a, b app.Event) int { return int(b.ID - a.ID) })
				events = events[:len(events)-seen]
				if !slices.ContainsFunc(events, func(e app.Event) bool { return e.Type == recovery.DropTable }) ||
					slices.ContainsFunc(events, func(e app.Event) bool { return e.Type == recovery.Gap }) {
					t.Fatalf("got %+v", events)
				}
				for _, e := range events {
					if e.Recoverable {
						u.run("recover", fmt.Sprint(e.ID), "--apply")
					}
				}
				u.wantContent(db, before)

				// The tool's own record has been taken back too, so it runs the migration again.
				migrate()
				if got := db.Query(t, "SELECT to_regclass('posts'), to_regclass('notes'), min(name) FROM users"); got != "NULL|notes|USER 1" {
					t.Fatal(got)
				}
			})
		})
	}
}
