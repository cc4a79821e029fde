package testenv

import (
	"database/sql"
	"io"
	"strings"
	"testing"
)

// Database is one database on a throwaway server, and a login for it.
type Database struct {
	Flavor Flavor
	Server *Server
	Name   string
	// URL is what a user would paste: a URL, or the SQLite file's absolute path.
	URL string
	// DSN is what the engine's Go driver takes.
	DSN string

	user, password string
}

// A client speaks to one engine through the engine's own programs.
type client interface {
	superuser() string
	addresses(db *Database) (url, dsn string)
	// run executes a script and returns its rows, with cells joined by "|".
	run(db *Database, script io.Reader) (string, error)
	// admin is run for the superuser, outside any test's database.
	admin(s *Server, script string) (string, error)
	open(db *Database) (*sql.DB, error)
	dump(db *Database) (string, error)
	exists(db *Database) (bool, error)
	create(db *Database) error
	drop(db *Database) error
}

func (s *Server) database(name, user, password string) *Database {
	db := &Database{Flavor: s.Flavor, Server: s, Name: name, user: user, password: password}
	db.URL, db.DSN = s.Flavor.client().addresses(db)
	return db
}

// As returns the same database under another login.
func (db *Database) As(user, password string) *Database {
	return db.Server.database(db.Name, user, password)
}

// Try runs a script through the engine's own client, stopping at the first
// error. The output is that of [Database.Query]; the error has the client's message.
func (db *Database) Try(script string) (string, error) {
	out, err := db.Flavor.client().run(db, strings.NewReader(script))
	return strings.TrimSpace(out), err
}

// Exec is [Database.Try] for a script that must succeed.
func (db *Database) Exec(tb testing.TB, script string) {
	tb.Helper()
	db.Query(tb, script)
}

// Query returns one line per row, with cells joined by "|" and NULL as NULL.
func (db *Database) Query(tb testing.TB, script string) string {
	tb.Helper()
	out, err := db.Try(script)
	if err != nil {
		tb.Fatalf("%v\nin: %s", err, clip(script, 2000))
	}
	return out
}

// Open returns a pool such as an application would hold. It closes on cleanup.
func (db *Database) Open(tb testing.TB) *sql.DB {
	tb.Helper()
	pool, err := db.Flavor.client().open(db)
	check(tb, err)
	tb.Cleanup(func() { pool.Close() })
	check(tb, pool.Ping())
	return pool
}

// Dump returns the engine's own dump, for comparing with [Diff]. Rows are
// sorted and the database's name is masked, so it is not a script to run.
func (db *Database) Dump(tb testing.TB) string {
	tb.Helper()
	dump, err := db.Flavor.client().dump(db)
	check(tb, err)
	return strings.ReplaceAll(dump, db.Name, "<database>")
}

// Exists reports whether the database is there.
func (db *Database) Exists(tb testing.TB) bool {
	tb.Helper()
	exists, err := db.Flavor.client().exists(db)
	check(tb, err)
	return exists
}

// Create creates the database, empty.
func (db *Database) Create(tb testing.TB) {
	tb.Helper()
	check(tb, db.Flavor.client().create(db))
}

// Drop removes the database if it is there, ending connections that would hold that up.
func (db *Database) Drop(tb testing.TB) {
	tb.Helper()
	check(tb, db.Flavor.client().drop(db))
}
