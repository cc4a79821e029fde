package testenv

import (
	"database/sql"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // The driver behind Open.
)

type sqliteClient struct{}

// sqliteSchema prints the definitions that .dump would, in an order that does
// not depend on when each was created.
const sqliteSchema = `
SELECT 'PRAGMA user_version = ' || user_version || ';' FROM pragma_user_version;
SELECT 'PRAGMA application_id = ' || application_id || ';' FROM pragma_application_id;
SELECT sql || ';' FROM sqlite_schema WHERE sql NOT NULL AND name NOT GLOB 'sqlite_*' ORDER BY type, name;`

func (sqliteClient) superuser() string { return "" }

func (sqliteClient) addresses(db *Database) (string, string) {
	path := filepath.Join(db.Server.dir, db.Name+".db")
	return path, path
}

func (sqliteClient) run(db *Database, script io.Reader) (string, error) {
	return output(command(db.Server.Tool("sqlite3"), "-init", os.DevNull, "-batch", "-bail",
		"-nullvalue", "NULL", "-cmd", ".timeout 10000", db.DSN), script)
}

func (sqliteClient) admin(*Server, string) (string, error) { return "", errors.ErrUnsupported }

func (sqliteClient) open(db *Database) (*sql.DB, error) {
	return sql.Open("sqlite", db.DSN+"?_pragma=busy_timeout(10000)")
}

func (c sqliteClient) dump(db *Database) (string, error) {
	// sqlite3 would create a missing file and call it empty.
	if _, err := os.Stat(db.DSN); err != nil {
		return "", err
	}
	schema, err := c.run(db, strings.NewReader(sqliteSchema))
	if err != nil {
		return "", err
	}
	rows, err := c.run(db, strings.NewReader(".dump --data-only"))
	return schema + strings.Join(slices.Sorted(strings.Lines(rows)), ""), err
}

func (sqliteClient) exists(db *Database) (bool, error) {
	_, err := os.Stat(db.DSN)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

func (c sqliteClient) create(db *Database) error {
	// VACUUM writes the header, which a file that was only opened lacks.
	_, err := c.run(db, strings.NewReader("VACUUM"))
	return err
}

func (sqliteClient) drop(db *Database) error {
	var err error
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		err = errors.Join(err, os.RemoveAll(db.DSN+suffix))
	}
	return err
}
