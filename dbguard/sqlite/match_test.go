package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

func TestMatch(t *testing.T) {
	s := newSubject(t, `CREATE TABLE "my table" (id INTEGER PRIMARY KEY, name TEXT COLLATE NOCASE, code TEXT COLLATE RTRIM, v, twice AS (id * 2));
		INSERT INTO "my table" VALUES (1, 'Ann', '7 ', 1), (2, 'Bob', '8', '1'), (3, 'secret', NULL, NULL);`)
	p := s.look(t)
	table := p.Catalog.Table(id("my table"))
	var batch []rows.Row
	for _, row := range p.rowsOf(table.ID) {
		batch = append(batch, rows.Row(row))
	}
	s.Drop(t)

	for where, want := range map[string]string{
		"name = 'ANN'":                  "[true false false]",
		`"my table".id > '1' -- a note`: "[false true true]",
		"code = 7":                      "[true false false]",
		"v = 1":                         "[true false false]",
		"twice = 4 OR rowid = 3":        "[false true true]",
		"name <> ');'":                  "[true true true]",
	} {
		if got, err := s.engine.Match(t.Context(), table, where, batch); err != nil || fmt.Sprint(got) != want {
			t.Errorf("%s: got %v, %v; want %s", where, got, err, want)
		}
	}

	file := filepath.Join(t.TempDir(), "written")
	for _, where := range []string{
		"", "nothing = 1", `"nothing" <> 1`, "1) UNION SELECT (99", "1 /*", "1\x00", "json_extract('{}', name)",
		"1); ATTACH '" + file + "' AS x; SELECT (1", "1; VACUUM INTO '" + file + "'",
	} {
		if _, err := s.engine.Match(t.Context(), table, where, batch); !errors.Is(err, recovery.ErrUsage) || strings.Contains(err.Error(), "Ann") {
			t.Errorf("%q: got %v, want a usage error that holds no value", where, err)
		}
	}
	if _, err := os.Stat(file); err == nil {
		t.Error("a condition wrote a file")
	}

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	const endless = "(WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n)"
	if _, err := s.engine.Match(ctx, table, endless, batch); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless condition gave %v", err)
	}
}

func TestDisplay(t *testing.T) {
	s := newSubject(t, "")
	for c, want := range map[string]string{"12": "12", "1.0": "1.0", `'a\tb`: "a\tb", "x\x8b": "x'8b'"} {
		if got := s.engine.Display(schemas.Field{}, rows.Cell(c)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
