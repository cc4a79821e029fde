package sqlite

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/sqlite/internal/capi"
	"uhoh/dbguard/sqlite/internal/ddl"
	"uhoh/schemas"
)

func TestPagesReadAsSQLDoes(t *testing.T) {
	for _, setup := range []string{"", "PRAGMA encoding = 'UTF-16le'; PRAGMA page_size = 512;", ".filectrl reserve_bytes 32\nVACUUM;"} {
		s := newSubject(t, setup+fixture(t))
		p := s.look(t)
		conn, err := capi.Open(s.DSN)
		must(t, err)
		defer conn.Close()
		conn.Encoding = settingsOf(p.Catalog).Encoding
		for _, table := range p.Catalog.Tables() {
			if isVirtual(table.Object) {
				continue
			}
			var want collector
			must(t, queryRows(conn, fmt.Sprintf("SELECT %s FROM %s", ddl.List(table.Names()), inMain(table.Name)), &want))
			if got := slices.Sorted(slices.Values(p.rowsOf(table.ID))); !slices.Equal(got, slices.Sorted(slices.Values(want.rows))) {
				t.Errorf("%s after %q:\n got %.40q\nwant %.40q", table.ID, setup, got, want.rows)
			}
		}
	}
}

func TestCatalog(t *testing.T) {
	p := newSubject(t, fixture(t)).look(t)
	odd := p.Catalog.Table(id(`odd "name" 🙂 %s`))
	reference := func(table string, i int) any { return *p.Catalog.Table(id(table)).References[i].Reference }
	for _, c := range []struct {
		got  any
		want string
	}{
		{odd.Names(), "[select Mixed Case quoted price last]"},
		{odd.Fields[1].Column, "{TEXT true true `Mixed Case` VARCHAR ( 10, 2 ) COLLATE NOCASE DEFAULT 'a,b)' false false  true}"},
		{len(odd.Keys), "2"},
		{odd.Layout.ReusesKeys, "false"},
		{p.Catalog.Table(id("hen")).Layout.ReusesKeys, "true"},
		{p.Catalog.Table(id("hen")).RowKeys(), "[[id] [egg]]"},
		{p.Catalog.Table(id("clustered")).RowKey(), "[a b]"},
		{p.Catalog.Table(id("hidden")).RowKey(), "[oid]"},
		{p.Catalog.Table(id("descending")).RowKey(), "[]"},
		{p.Catalog.Table(id("descending")).Names(), "[_rowid_ id rowid]"},
		{reference("hen", 0), "{[egg] table egg [id] true false false false true}"},
		{reference("egg", 0), "{[hen] table hen [id] false false false false true}"},
		{p.Catalog.Family(id("boxes")), "[table boxes table boxes_node table boxes_parent table boxes_rowid]"},
		{p.Counters[0].Value, "9"},
		{p.Counters[1].Used, "false"},
		{len(p.Gaps), "3"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestRewordingIsNoChange(t *testing.T) {
	s := newSubject(t, "CREATE TABLE Post (Id integer primary key, Title text not null default 'A', Kind DEFAULT \"A\", unique(Title)); CREATE INDEX ByTitle ON Post(Title);")
	before := s.look(t)
	s.Exec(t, `CREATE TABLE "new" (
			"Id" INTEGER PRIMARY KEY, -- reworded
			"Title" TEXT NOT NULL DEFAULT 'A', "Kind" DEFAULT "a", UNIQUE ("Title"));
		DROP TABLE Post; ALTER TABLE "new" RENAME TO "Post"; CREATE INDEX "ByTitle" ON "Post" ("Title"); PRAGMA journal_mode = WAL;`)
	if changes := schemas.Diff(before.Catalog, s.look(t).Catalog); len(changes) != 1 || changes[0].Name != "Kind" {
		t.Errorf("got %v, want only the changed default", changes)
	}
}

func TestOnlyChangedPartsAreRead(t *testing.T) {
	for _, options := range []string{"", "WITHOUT ROWID"} {
		s := newSubject(t, `CREATE TABLE t (id INTEGER PRIMARY KEY, v) `+options+`;
			INSERT INTO t SELECT value * 1000003, iif(value = 30000, zeroblob(50000), 'row ' || value) FROM generate_series(-9, 59990);`)
		before := s.look(t).tables[id("t")]
		if n := len(before.digests); n < 10 || n > 60 {
			t.Errorf("%d parts for 60,000 rows", n)
		}
		// The second change touches nothing but the last overflow page.
		s.Exec(t, "DELETE FROM t WHERE id = 5000015; UPDATE t SET v = CAST(zeroblob(49999) || 'x' AS BLOB) WHERE length(v) > 999;")
		after := &collector{known: before.digests}
		must(t, s.engine.Read(t.Context(), func(r engine.Reader) error {
			survey, err := r.Survey(t.Context())
			must(t, err)
			return r.ReadTable(t.Context(), survey.Catalog.Table(id("t")), after)
		}))
		if len(after.rows) > 15000 || !slices.ContainsFunc(after.rows, func(row string) bool { return strings.HasSuffix(row, "\x00x") }) {
			t.Errorf("%d rows were read, and the changed one must be among them", len(after.rows))
		}
	}
}

func TestBadFileIsAnError(t *testing.T) {
	s := newSubject(t, "CREATE TABLE t (v); INSERT INTO t SELECT randomblob(100) FROM generate_series(1, 500);")
	good, err := os.ReadFile(s.DSN)
	must(t, err)
	for name, content := range map[string][]byte{
		"foreign":     []byte("not a database at all"),
		"one byte":    {'S'},
		"cut short":   good[:len(good)/2],
		"header only": good[:100],
		"zeroed page": slices.Concat(good[:3*4096], make([]byte, 4096), good[4*4096:]),
	} {
		must(t, os.WriteFile(s.DSN, content, 0o600))
		if _, err := s.tryLook(t); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	must(t, os.WriteFile(s.DSN, nil, 0o600))
	if p := s.look(t); p.Missing || len(p.tables) != 0 {
		t.Error("an empty file is an empty database")
	}
	s.Drop(t)
	if p := s.look(t); !p.Missing || len(p.Catalog.Objects()) != 0 || s.Exists(t) {
		t.Error("a deleted file must be missing, and stay so")
	}
	if left, _ := os.ReadDir(s.workDir); len(left) != 0 {
		t.Errorf("working copies were left: %v", left)
	}
}

func BenchmarkLook(b *testing.B) {
	s := newSubject(b, `CREATE TABLE t (id INTEGER PRIMARY KEY, email TEXT, note TEXT, amount REAL, at INT);
		INSERT INTO t SELECT value, 'user' || value || '@example.com', hex(randomblob(24)), value / 100.0, 1700000000 + value FROM generate_series(1, 1000000);`)
	look := func(b *testing.B, sink *discarder) {
		must(b, s.engine.Read(b.Context(), func(r engine.Reader) error {
			survey, err := r.Survey(b.Context())
			must(b, err)
			return r.ReadTable(b.Context(), survey.Catalog.Table(id("t")), sink)
		}))
	}
	first := &discarder{}
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			look(b, first)
		}
	})
	b.Run("unchanged", func(b *testing.B) {
		for b.Loop() {
			look(b, &discarder{collector{known: first.digests}})
		}
	})
}

type discarder struct{ collector }

func (*discarder) Row(rows.Row) error { return nil }
