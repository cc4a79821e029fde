package mysql

import (
	"errors"
	"maps"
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

func each(t *testing.T, run func(*testing.T, *testenv.Database)) {
	testenv.Each(t, []testenv.Flavor{testenv.MySQL, testenv.MariaDB}, func(t *testing.T, db *testenv.Database) {
		t.Parallel() // each has its own server
		run(t, db)
	})
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, db *testenv.Database) engine.Database {
	tb.Helper()
	d, err := Open(db.DSN+"?parseTime=true&multiStatements=true&charset=latin1&sql_mode=ANSI", engine.Options{LockTimeout: time.Second})
	must(tb, err)
	tb.Cleanup(func() { _ = d.Close() })
	return d
}

// collector is a sink that keeps everything.
type collector struct {
	digest engine.Digest
	rows   []string
	onRow  func() error
}

func (c *collector) Wants(uint64, engine.Digest) bool { return true }

func (c *collector) Part(_ uint64, digest engine.Digest) (bool, error) {
	c.digest = digest
	return true, nil
}

func (c *collector) Row(row rows.Row) error {
	if c.onRow != nil {
		return c.onRow()
	}
	c.rows = append(c.rows, string(row))
	return nil
}

// picture is a whole database in memory.
type picture struct {
	*engine.Survey
	rows    map[schemas.ID][]string
	digests map[string]engine.Digest
}

func readPicture(tb testing.TB, r engine.Reader, wanted func(schemas.ID) bool) (p picture, err error) {
	p = picture{rows: map[schemas.ID][]string{}, digests: map[string]engine.Digest{}}
	if p.Survey, err = r.Survey(tb.Context()); err != nil {
		return p, err
	}
	for _, table := range p.Catalog.Tables() {
		if p.Tables[table.ID].Unreadable != "" || wanted != nil && !wanted(table.ID) {
			continue
		}
		var sink collector
		if err := r.ReadTable(tb.Context(), table, &sink); err != nil {
			return p, err
		}
		slices.Sort(sink.rows)
		p.rows[table.ID], p.digests[table.Name] = sink.rows, sink.digest
	}
	return p, nil
}

func look(tb testing.TB, db *testenv.Database) (p picture) {
	tb.Helper()
	d := open(tb, db)
	for try := 1; ; try++ {
		err := d.Read(tb.Context(), func(r engine.Reader) (err error) {
			p, err = readPicture(tb, r, nil)
			return err
		})
		if !errors.Is(err, engine.ErrRetry) || try == 3 {
			must(tb, err)
			return p
		}
	}
}

func rowSet(t *schemas.Table, lines []string) engine.Rows {
	return engine.Rows{Columns: t.Names(), Count: int64(len(lines)), Each: func(visit func(rows.Row) error) error {
		for _, line := range lines {
			if err := visit(rows.Row(line)); err != nil {
				return err
			}
		}
		return nil
	}}
}

// minus subtracts one multiset from another.
func minus(lines, others []string) []string {
	count := map[string]int{}
	for _, line := range others {
		count[line]++
	}
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool {
		count[line]--
		return count[line] >= 0
	})
}

// workBetween stands in for the guard: it plans the way from one picture to another.
func workBetween(from, to picture) (*engine.Work, engine.Locks) {
	m := schemas.Migrate(from.Catalog, to.Catalog)
	work, locked := &engine.Work{Schema: m}, map[schemas.ID]bool{}
	for _, o := range slices.Concat(m.Drop, m.Create) {
		if root := schemas.TableID("", o.Table); from.Catalog.Table(root) != nil {
			locked[root] = true
		} else if from.Catalog.Table(o.ID) != nil {
			locked[o.ID] = true
		}
	}
	locks := engine.Locks{Alter: slices.Collect(maps.Keys(locked))}
	for _, t := range to.Catalog.Tables() {
		w := engine.TableWork{Table: t, Insert: []engine.Rows{rowSet(t, to.rows[t.ID])}}
		if old := from.Catalog.Table(t.ID); !m.Creates(t.ID) {
			w.Key, w.Delete = old.RowKey(), rowSet(t, minus(from.rows[t.ID], to.rows[t.ID]))
			w.Insert[0] = rowSet(t, minus(to.rows[t.ID], from.rows[t.ID]))
			if writes := w.Delete.Count+w.Insert[0].Count > 0; writes && !locked[t.ID] {
				locks.Write = append(locks.Write, t.ID)
			} else if !locked[t.ID] {
				locks.Read = append(locks.Read, t.ID)
			}
		}
		work.Tables = append(work.Tables, w)
	}
	for _, c := range to.Counters {
		if !slices.ContainsFunc(from.Counters, func(now engine.Counter) bool { return now.Object == c.Object && now.Same(c) }) || m.Creates(c.Object) {
			work.Counters = append(work.Counters, c)
		}
	}
	return work, locks
}

// applyUncommitted begins a session and brings db to the picture.
func applyUncommitted(t *testing.T, db *testenv.Database, to picture) (engine.Session, error) {
	t.Helper()
	work, locks := workBetween(look(t, db), to)
	s, err := open(t, db).Begin(t.Context(), locks)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	_, err = readPicture(t, s, nil)
	must(t, err)
	return s, s.Apply(t.Context(), work)
}

func apply(t *testing.T, db *testenv.Database, to picture) {
	t.Helper()
	s, err := applyUncommitted(t, db, to)
	must(t, err)
	seen, err := readPicture(t, s, nil)
	must(t, err)
	samePicture(t, to, seen)
	must(t, s.Commit(t.Context()))
	must(t, s.Close())
}

func export(t *testing.T, db *testenv.Database, to picture) {
	t.Helper()
	work, _ := workBetween(look(t, db), to)
	var script strings.Builder
	must(t, open(t, db).Export(&script, work))
	db.Exec(t, script.String())
}

func samePicture(t *testing.T, want, got picture) {
	t.Helper()
	for _, c := range schemas.Diff(want.Catalog, got.Catalog) {
		t.Errorf("%s differs:\nwant %s\n got %s", c.ID, definition(c.Before), definition(c.After))
	}
	for id, lines := range want.rows {
		if !slices.Equal(lines, got.rows[id]) {
			t.Errorf("%s lacks %.200q and has %.200q", id, minus(lines, got.rows[id]), minus(got.rows[id], lines))
		}
	}
	if !slices.EqualFunc(want.Counters, got.Counters, engine.Counter.Same) {
		t.Errorf("counters are %v, want %v", got.Counters, want.Counters)
	}
}

func sameDump(t *testing.T, want string, db *testenv.Database) {
	t.Helper()
	if diff := testenv.Diff(want, db.Dump(t)); diff != "" {
		t.Error(diff)
	}
}

func wantQuery(t *testing.T, db *testenv.Database, sql, want string) {
	t.Helper()
	if got := strings.TrimSpace(db.Query(t, sql)); got != want {
		t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func viewID(name string) schemas.ID { return schemas.ID{Kind: schemas.KindView, Name: name} }

func definition(o *schemas.Object) string {
	if o == nil {
		return "nothing"
	}
	return o.Definition
}
