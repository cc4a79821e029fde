package sqlite

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/schemas"
	"uhoh/testenv"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// subject is a database, seen both through the engine and through sqlite3.
type subject struct {
	*testenv.Database
	engine  engine.Database
	workDir string
}

func newSubject(t testing.TB, script string) *subject {
	t.Helper()
	s := &subject{Database: testenv.Shared(t, testenv.SQLite).NewDatabase(t), workDir: t.TempDir()}
	if script != "" {
		s.Drop(t) // so that the script can choose the encoding
		s.Exec(t, script)
	}
	s.open(t, s.DSN)
	return s
}

func (s *subject) open(t testing.TB, path string) {
	var err error
	s.engine, err = Open(path, engine.Options{WorkDir: func() (string, error) { return s.workDir, nil }, LockTimeout: 300 * time.Millisecond})
	must(t, err)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func fixture(t testing.TB) string {
	script, err := os.ReadFile("testdata/awkward.sql")
	must(t, err)
	return string(script)
}

// dump is sqlite3's own, with the order of objects and rows, and the rowids.
func (s *subject) dump(t testing.TB) string {
	t.Helper()
	return s.Query(t, ".dump --preserve-rowids\nPRAGMA user_version; PRAGMA application_id; PRAGMA integrity_check;")
}

func (s *subject) expect(t testing.TB, query, want string) {
	t.Helper()
	if got := strings.TrimSpace(s.Query(t, query)); got != want {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func (s *subject) expectDump(t testing.TB, want string) {
	t.Helper()
	if diff := testenv.Diff(want, s.dump(t)); diff != "" {
		t.Error(diff)
	}
}

// picture is a whole database in memory.
type picture struct {
	*engine.Survey
	tables map[schemas.ID]*collector
}

type collector struct {
	rows    []string
	digests map[uint64]engine.Digest
	// known lists the parts to decline.
	known map[uint64]engine.Digest
}

func (c *collector) Wants(number uint64, digest engine.Digest) bool {
	return digest == engine.Digest{} || c.known[number] != digest
}

func (c *collector) Part(number uint64, digest engine.Digest) (bool, error) {
	if c.digests == nil {
		c.digests = map[uint64]engine.Digest{}
	}
	c.digests[number] = digest
	return c.Wants(number, digest), nil
}

func (c *collector) Row(row rows.Row) error {
	c.rows = append(c.rows, string(row))
	return nil
}

func takePicture(t testing.TB, r engine.Reader) (p picture, err error) {
	if p.Survey, err = r.Survey(t.Context()); err != nil {
		return p, err
	}
	p.tables = map[schemas.ID]*collector{}
	for _, table := range p.Catalog.Tables() {
		p.tables[table.ID] = &collector{}
		if err := r.ReadTable(t.Context(), table, p.tables[table.ID]); err != nil {
			return p, err
		}
	}
	return p, nil
}

func (s *subject) tryLook(t testing.TB) (p picture, err error) {
	err = s.engine.Read(t.Context(), func(r engine.Reader) error {
		p, err = takePicture(t, r)
		return err
	})
	return p, err
}

func (s *subject) look(t testing.TB) picture {
	t.Helper()
	p, err := s.tryLook(t)
	must(t, err)
	return p
}

func id(table string) schemas.ID { return schemas.TableID("", table) }

func (p picture) rowsOf(id schemas.ID) []string {
	if c := p.tables[id]; c != nil {
		return c.rows
	}
	return nil
}

// compared returns the cells of a row that are not incidental.
func compared(t *schemas.Table, row string) string {
	if t.Fields[0].Incidental {
		_, row, _ = strings.Cut(row, "\t")
	}
	return row
}

func keyOf(t *schemas.Table, row string) string {
	if t.RowKey() == nil {
		return compared(t, row)
	}
	return string(rows.Pick(nil, rows.Row(row).Split(nil), t.Positions(t.RowKey())))
}

// without subtracts multisets of rows. Of equal rows it cancels those with equal rowids first.
func without(t *schemas.Table, a, b []string) []string {
	subtract := func(a, b []string, form func(string) string) []string {
		counts := map[string]int{}
		for _, row := range b {
			counts[form(row)]++
		}
		return slices.DeleteFunc(slices.Clone(a), func(row string) bool { counts[form(row)]--; return counts[form(row)] >= 0 })
	}
	whole := func(row string) string { return row }
	return subtract(subtract(a, b, whole), subtract(b, a, whole), func(row string) string { return compared(t, row) })
}

func rowSet(t *schemas.Table, list []string) engine.Rows {
	return engine.Rows{Columns: t.Names(), Count: int64(len(list)), Each: func(visit func(rows.Row) error) error {
		for _, row := range list {
			if err := visit(rows.Row(row)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// workBetween plans as the guard does for a restore: an object that has not changed is taken as it is now.
func workBetween(now, want picture) *engine.Work {
	var objects []*schemas.Object
	for _, o := range want.Catalog.Objects() {
		if present := now.Catalog.Get(o.ID); schemas.Same(o, present) {
			kept := *present
			kept.Layout, o = o.Layout, &kept
		}
		objects = append(objects, o)
	}
	work := &engine.Work{Schema: schemas.Migrate(now.Catalog, schemas.NewCatalog(objects)), Counters: want.Counters}
	for _, t := range work.Schema.To.Tables() {
		tw, present := engine.TableWork{Table: t}, []string(nil)
		if !work.Schema.Creates(t.ID) {
			tw.Key, present = now.Catalog.Table(t.ID).RowKey(), now.rowsOf(t.ID)
		}
		gone, added := without(t, present, want.rowsOf(t.ID)), without(t, want.rowsOf(t.ID), present)
		var updated []string
		if tw.Key != nil {
			added = slices.DeleteFunc(added, func(row string) bool {
				i := slices.IndexFunc(gone, func(old string) bool { return keyOf(t, old) == keyOf(t, row) })
				if i >= 0 {
					updated, gone = append(updated, row), slices.Delete(gone, i, i+1)
				}
				return i >= 0
			})
		}
		tw.Delete, tw.Update, tw.Insert = rowSet(t, gone), rowSet(t, updated), []engine.Rows{rowSet(t, added)}
		work.Tables = append(work.Tables, tw)
	}
	return work
}

// reverseLoss returns now with the rows that went or changed between before and after put back.
func reverseLoss(before, after, now picture) picture {
	want := picture{now.Survey, maps.Clone(now.tables)}
	for _, t := range now.Catalog.Tables() {
		lost, kept := without(t, before.rowsOf(t.ID), after.rowsOf(t.ID)), slices.Clone(now.rowsOf(t.ID))
		if t.RowKey() != nil {
			kept = slices.DeleteFunc(kept, func(row string) bool {
				return slices.ContainsFunc(lost, func(old string) bool { return keyOf(t, old) == keyOf(t, row) })
			})
		}
		want.tables[t.ID] = &collector{rows: append(kept, lost...)}
	}
	return want
}

func expectSame(t testing.TB, want, got picture) {
	t.Helper()
	for _, change := range schemas.Diff(want.Catalog, got.Catalog) {
		t.Errorf("%s differs", change.ID)
	}
	for _, table := range want.Catalog.Tables() {
		a, b := want.rowsOf(table.ID), got.rowsOf(table.ID)
		if missing, extra := without(table, a, b), without(table, b, a); len(missing)+len(extra) > 0 {
			t.Errorf("%s lacks %.60q and has in excess %.60q", table.ID, missing[:min(3, len(missing))], extra[:min(3, len(extra))])
		}
	}
}

// tryApply goes through a recovery as the guard does, with its verification.
func (s *subject) tryApply(t testing.TB, want picture) error {
	t.Helper()
	if s.look(t).Missing {
		must(t, s.engine.Create(t.Context(), want.Catalog))
	}
	session, err := s.engine.Begin(t.Context(), engine.Locks{})
	must(t, err)
	defer func() { must(t, session.Close()) }()
	now, err := takePicture(t, session)
	must(t, err)
	if err := session.Apply(t.Context(), workBetween(now, want)); err != nil {
		return err
	}
	got, err := takePicture(t, session)
	must(t, err)
	expectSame(t, want, got)
	return session.Commit(t.Context())
}

// A route brings a database to the state want.
type route func(s *subject, t testing.TB, want picture)

func (s *subject) apply(t testing.TB, want picture) {
	t.Helper()
	must(t, s.tryApply(t, want))
}

func (s *subject) export(t testing.TB, want picture) {
	t.Helper()
	var script bytes.Buffer
	must(t, s.engine.Export(&script, workBetween(s.look(t), want)))
	s.Exec(t, script.String())
}

func eachRoute(t *testing.T, run func(t *testing.T, bring route)) {
	t.Run("apply", func(t *testing.T) { run(t, (*subject).apply) })
	t.Run("export", func(t *testing.T) { run(t, (*subject).export) })
}
