package dsn_test

import (
	"os"
	"path/filepath"
	"testing"

	"uhoh/dbguard/dsn"
)

func expectFiles(t *testing.T, o dsn.Options, cases map[string]string) {
	t.Helper()
	for input, file := range cases {
		path := filepath.Join(o.Dir, file)
		got, err := dsn.Parse(input, o)
		if want := (dsn.Target{Engine: dsn.SQLite, Conn: path, Database: path}); err != nil || got != want {
			t.Errorf("Parse(%q) = %v, %v; want %v", input, got, err, want)
		}
	}
}

func TestSQLiteFindsTheFileThatExists(t *testing.T) {
	o := project(t, map[string]string{"app.db": "", "prisma/dev.db": "", "db/dev.sqlite3": "", "my data #1": "", "a=b.db": "", "a b.db": ""}, nil)
	abs := filepath.Join(o.Dir, "app.db")
	for _, input := range []string{"app.db", "./app.db", abs, "~/app.db", "app.db?_pragma=foreign_keys(1)", "file:app.db?cache=shared",
		"file:" + abs, "file://" + abs, "file://localhost" + abs, "sqlite:///app.db", "sqlite:///./app.db", "sqlite://app.db",
		"sqlite://" + abs, "sqlite:///" + abs, "SQLite+aiosqlite:///app.db", "jdbc:sqlite:app.db", "Data Source=app.db;Cache=Shared",
		"Data Source=app.db", "sqlite3 -box app.db .tables", `DATABASE_PATH="app.db"`, "DB=app.db", "DATABASE=./app.db"} {
		expectFiles(t, o, map[string]string{input: "app.db"})
	}
	expectFiles(t, o, map[string]string{
		"file:./dev.db":          "prisma/dev.db",
		"dev.db":                 "prisma/dev.db",
		"file:../app.db":         "app.db",
		"sqlite3:db/dev.sqlite3": "db/dev.sqlite3",
		"my data #1":             "my data #1",
		"a=b.db":                 "a=b.db",
		"file:a%20b.db":          "a b.db",
	})
}

func TestSQLiteNeverGuessesOrCreates(t *testing.T) {
	o := project(t, map[string]string{"dev.db": "", "dev.db-wal": "", "prisma/dev.db": ""}, nil)
	abs := filepath.Join(o.Dir, "dev.db")
	must(t, os.MkdirAll(filepath.Join(o.Dir, o.Dir), 0o700))
	must(t, os.WriteFile(filepath.Join(o.Dir, abs), nil, 0o600))
	for input, cause := range map[string]string{
		"file:./dev.db":            "could mean either",
		"sqlite://" + abs:          "could mean either",
		"new.db":                   "no SQLite file",
		"sqlite:///new.db":         "no SQLite file",
		"./prisma":                 "not a regular file",
		"dev.db-wal":               "journal",
		"sqlite://u:s3cret@h/a.db": "does not exist",
	} {
		_, err := dsn.Parse(input, o)
		expectRefusal(t, input, err, cause)
	}

	o.MayNotExist = true
	expectFiles(t, o, map[string]string{"new.db": "new.db", "sqlite:///new.db": "new.db", "file:new": "new"})
	for input, cause := range map[string]string{"nowhere/new.db": "folder", "staging": "neither", "u:s3cret@h/app": "neither"} {
		_, err := dsn.Parse(input, o)
		expectRefusal(t, input, err, cause)
	}
	if _, err := os.Stat(filepath.Join(o.Dir, "new.db")); err == nil {
		t.Error("Parse created the file")
	}
}
