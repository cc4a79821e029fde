package testenv

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// sampleFiles lists each sample's files by engine, in loading order.
var sampleFiles = map[string]map[string][]string{
	"pagila": {"postgres": {"pagila-schema.sql", "pagila-data.sql"}},
	"sakila": {"mysql": {"sakila-mv-schema.sql", "sakila-mv-data.sql"}},
	"chinook": {
		"postgres": {"Chinook_PostgreSql.sql"},
		"mysql":    {"Chinook_MySql.sql"},
		"sqlite":   {"Chinook_Sqlite.sqlite"},
	},
}

// ownDatabase matches where a sample drops, creates, enters or qualifies with a database of its own.
var ownDatabase = regexp.MustCompile(`(?m)^((DROP|CREATE) (DATABASE|SCHEMA)( IF EXISTS)?|USE|\\c) .?(?i:sakila|chinook).?;|\bsakila\.`)

// startDir is taken before any test changes directory.
var startDir, _ = os.Getwd()

// LoadSample loads "pagila", "sakila" or "chinook" into this database, which
// must be empty. It skips the test when the sample's files are absent.
func (db *Database) LoadSample(tb testing.TB, name string) {
	tb.Helper()
	files := sampleFiles[name][db.Flavor.Engine()]
	if files == nil {
		tb.Fatalf("there is no sample %q for %s", name, db.Flavor)
	}
	for _, file := range files {
		content := readSample(tb, file)
		if db.Flavor == SQLite {
			check(tb, os.WriteFile(db.DSN, content, 0o600))
			continue
		}
		_, err := db.Flavor.client().run(db, strings.NewReader(ownDatabase.ReplaceAllString(string(content), "")))
		check(tb, err)
	}
}

func readSample(tb testing.TB, file string) []byte {
	tb.Helper()
	dir := os.Getenv("UHOH_SAMPLES")
	if dir == "" {
		root, err := moduleRoot()
		check(tb, err)
		dir = filepath.Join(root, "..", "shared", "samples")
	}
	content, err := os.ReadFile(filepath.Join(dir, file))
	if errors.Is(err, os.ErrNotExist) {
		skip(tb, "the sample "+file+" is not in "+dir+"; set UHOH_SAMPLES to its folder")
	}
	check(tb, err)
	return content
}

func moduleRoot() (string, error) {
	for dir := startDir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("no go.mod in or above " + startDir)
}
