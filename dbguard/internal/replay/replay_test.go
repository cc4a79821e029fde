package replay

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/dbguard/statement"
	"uhoh/recovery"
	"uhoh/schemas"
)

type memoryStore struct {
	objects sync.Map
	read    atomic.Int64
}

func (m *memoryStore) Put(o recovery.Object, _ recovery.Ref) (recovery.Ref, error) {
	ref := recovery.Ref(sha256.Sum256(append(fmt.Append(nil, o.Refs), o.Data...)))
	m.objects.Store(ref, recovery.Object{Refs: slices.Clone(o.Refs), Data: slices.Clone(o.Data)})
	return ref, nil
}

func (m *memoryStore) Get(ref recovery.Ref) (recovery.Object, error) {
	if o, found := m.objects.Load(ref); found {
		m.read.Add(int64(len(o.(recovery.Object).Data)))
		return o.(recovery.Object), nil
	}
	return recovery.Object{}, recovery.ErrDamaged
}

func (*memoryStore) Distrust()    {}
func (*memoryStore) Flush() error { return nil }

// model is a database as plain lists: the oracle. A table's first line names its columns.
type model map[string][]string

func (m model) clone() model {
	other := model{}
	for name, lines := range m {
		other[name] = slices.Clone(lines)
	}
	return other
}

func (m model) String() string {
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(m)) {
		fmt.Fprintln(&b, name, m[name][0], slices.Sorted(slices.Values(m[name][1:])))
	}
	return b.String()
}

// keyed names the table whose first column is a key.
const keyed = "keyed"

func (m model) catalog() *schemas.Catalog {
	var objects []*schemas.Object
	for name, lines := range m {
		table := &schemas.Object{ID: schemas.TableID("", name), Definition: "table", Layout: &schemas.Layout{Columns: strings.Fields(lines[0])}}
		objects = append(objects, table)
		for _, column := range table.Layout.Columns {
			objects = append(objects, &schemas.Object{ID: table.Part(schemas.KindColumn, column), Of: table.ID, Definition: column, Column: &schemas.Column{Type: "text", NotNull: true}})
		}
		if name == keyed {
			objects = append(objects, &schemas.Object{ID: table.Part(schemas.KindConstraint, "key"), Of: table.ID, Key: &schemas.Key{Primary: true, Columns: table.Layout.Columns[:1]}})
		}
	}
	return schemas.NewCatalog(objects)
}

// rig replays what a test tells it, and notes the model after each transaction.
type rig struct {
	*testing.T
	store  *memoryStore
	config Config
	now    model
	first  model
	tell   []func(*Log) error
	after  []model
}

func newRig(t *testing.T, start model) *rig {
	dir := t.TempDir()
	return &rig{T: t, store: &memoryStore{}, now: start, first: start.clone(), config: Config{Finder: &state.Finder{}, Dialect: statement.Postgres,
		Detector: change.Detector{Dir: func() (string, error) { return dir, nil }, Thresholds: change.Thresholds{Rows: 100, Share: 0.05}}}}
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) table(name string) *schemas.Table {
	return model{name: r.now[name][:1]}.catalog().Table(schemas.TableID("", name))
}

func (r *rig) add(name, row string) {
	t := r.table(name)
	r.now[name], r.tell = append(r.now[name], row), append(r.tell, func(l *Log) error { return l.Add(t, rows.Row(row)) })
}

func (r *rig) remove(name string, i int) {
	t, row := r.table(name), r.now[name][1+i]
	r.now[name], r.tell = slices.Delete(r.now[name], 1+i, 2+i), append(r.tell, func(l *Log) error { return l.Remove(t, rows.Row(row)) })
}

func (r *rig) truncate(name string) {
	t := r.table(name)
	r.now[name], r.tell = r.now[name][:1], append(r.tell, func(l *Log) error { return l.Truncate(t) })
}

// commit gives each transaction its number as its time.
func (r *rig) commit(txn engine.Transaction) {
	txn.ID, txn.Time = fmt.Sprint(len(r.after)), time.Unix(int64(len(r.after)), 0)
	r.after, r.tell = append(r.after, r.now.clone()), append(r.tell, func(l *Log) error { return l.Commit(txn) })
}

func (r *rig) outline(m model) *state.State {
	s := &state.State{Catalog: m.catalog()}
	for _, t := range s.Catalog.Tables() {
		s.Records = append(s.Records, state.Record{Table: t.ID})
	}
	r.check(s.SaveCatalog(r.store, &state.State{}))
	return s
}

func (r *rig) read(s *state.State, t *state.Table, m model) {
	w, err := state.NewWriter(r.store, t.Table, nil, false)
	r.check(err)
	for _, row := range m[t.Name][1:] {
		r.check(w.Row(rows.Row(row)))
	}
	r.check(w.Finish(&t.Saved))
	s.Set(t.Saved)
}

func (r *rig) contents(s *state.State) string {
	m := model{}
	for _, t := range s.Tables() {
		m[t.Name] = []string{strings.Join(t.Names(), " ")}
		r.check(t.Each(r.Context(), func(row rows.Row) error {
			m[t.Name] = append(m[t.Name], string(row))
			return nil
		}))
		if int64(len(m[t.Name])-1) != t.Count() {
			r.Fatalf("%s counts %d rows and has %d", t.Name, t.Count(), len(m[t.Name])-1)
		}
	}
	return m.String()
}

func (r *rig) load(ref recovery.Ref) *state.State {
	s, err := (&state.Loader{Store: r.store}).Load(ref)
	r.check(err)
	return s
}

// run does what a look does. With full set it reads every table.
func (r *rig) run(full bool) (start recovery.Ref, way []recovery.Stage, next *state.State, err error) {
	last, next := r.outline(r.first), r.outline(r.now)
	for _, t := range last.Tables() {
		r.read(last, t, r.first)
	}
	start, err = last.Save(r.store, last, recovery.Ref{})
	r.check(err)
	l := NewLog(r.config, last, next, func(schemas.ID) bool { return true }, nil)
	defer l.Close()
	for _, tell := range r.tell {
		r.check(tell(l))
	}
	read := map[schemas.ID]bool{}
	for _, t := range next.Tables() {
		if read[t.ID] = full || !l.Replays(t.ID); read[t.ID] {
			r.read(next, t, r.now)
		}
	}
	way, err = l.Run(r.Context(), r.store, start, read)
	return start, way, next, err
}

func (r *rig) randomWrites(random *rand.Rand) {
	names := slices.Sorted(maps.Keys(r.now))
	for range 1 + random.IntN(3) {
		name := names[random.IntN(len(names))]
		for range []int{1, 1, 1, 2, 150}[random.IntN(5)] {
			if n := len(r.now[name]) - 1; n > 0 && random.IntN(2) == 0 {
				r.remove(name, random.IntN(n))
				continue
			}
			// Few values make rows repeat, and long ones fill several chunks.
			cells := strings.Fields(r.now[name][0])
			for i := range cells {
				cells[i] = strings.Repeat(fmt.Sprint(random.IntN(9)), 1+400*(i%2))
			}
			r.add(name, strings.Join(cells, "\t"))
		}
	}
	if random.IntN(30) == 0 {
		r.truncate("c")
	}
	r.commit(engine.Transaction{})
}

func (r *rig) randomDDL(random *rand.Rand) {
	name := []string{"a", "a", "new"}[random.IntN(3)]
	switch {
	case name == "new":
		r.now[name] = []string{"x y", "made\twith it"}
	case random.IntN(2) == 0:
		delete(r.now, name)
	default:
		for i, line := range r.now[name] {
			r.now[name][i] = line[:strings.LastIndexAny(line, " \t")]
		}
	}
	r.tell = append(r.tell, func(l *Log) error { return l.Redefine(schemas.TableID("", name)) })
	r.commit(engine.Transaction{DDL: true})
}

func TestEveryStageIsAStateThatTheDatabaseWasIn(t *testing.T) {
	for seed := range uint64(36) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			r := newRig(t, model{"a": {"x y z"}, "b": {"x y"}, "c": {"x"}})
			r.config.BulkBytes = []int{0, 1, 5000}[seed/12]
			for n := range 600 {
				r.add("a", fmt.Sprintf("%d\t%0400d\t", n, n))
			}
			r.first, r.tell = r.now.clone(), nil
			for n, count := 0, []int{6, 70}[seed%2]; n < count; n++ {
				if r.randomWrites(random); n == count/2 && seed%3 > 0 {
					r.randomDDL(random)
				}
			}
			previous, way, next, err := r.run(seed%4 == 0)
			r.check(err)
			last := -1
			for _, stage := range way {
				at := int(stage.Time.Unix())
				if !stage.Exact || at <= last || r.contents(r.load(stage.Ref)) != r.after[at].String() {
					t.Fatalf("the stage after transaction %d is not what the database held: %+v", at, stage)
				}
				if len(stage.Changes) > 0 && at > last+1 {
					one := random.IntN(at - last)
					_, after, err := Around(t.Context(), r.store, r.config.Finder, r.load(previous), r.load(stage.Ref), stage.Changes[0].Journal, one)
					if r.check(err); r.contents(after) != r.after[last+1+one].String() {
						t.Fatalf("the journal does not lead to the state after transaction %d", last+1+one)
					}
				}
				previous, last = stage.Ref, at
			}
			if last != len(r.after)-1 || r.contents(next) != r.now.String() {
				t.Fatalf("the replay ends at transaction %d of %d, or with other rows", last, len(r.after))
			}
		})
	}
}

func TestFeedThatDoesNotFitIsNeverBelieved(t *testing.T) {
	r := newRig(t, model{"a": {"x", "1"}})
	r.now["a"] = append(r.now["a"], "untold")
	r.add("a", "2")
	r.commit(engine.Transaction{})
	_, way, next, err := r.run(true)
	if r.check(err); way[len(way)-1].Changes[0].Type != recovery.Gap || r.contents(next) != r.now.String() {
		t.Fatalf("a baseline did not report the row that the feed missed: %+v", way)
	}
	r.remove("a", 1)
	r.commit(engine.Transaction{})
	if _, _, _, err := r.run(false); !errors.Is(err, Doubt{schemas.TableID("", "a")}) {
		t.Fatalf("the removal of a row that was never told gave %v", err)
	}
}

func TestDropIsNotCalledExactAcrossABreak(t *testing.T) {
	r := newRig(t, model{"a": {"x", "1"}})
	r.tell = append(r.tell, func(l *Log) error { return l.Break("the spool was full") })
	delete(r.now, "a")
	_, way, _, err := r.run(false)
	if r.check(err); len(way) != 2 || way[0].Exact || way[0].Changes[0].Type != recovery.DropTable || !strings.Contains(way[1].Changes[0].Note, "spool was full") {
		t.Fatalf("got %+v", way)
	}
}

func TestANetChangeIsNotCalledExact(t *testing.T) {
	r := newRig(t, model{"a": {"x", "1", "2", "3"}})
	for _, txn := range []engine.Transaction{{ID: "1"}, {Net: true}, {ID: "3"}} {
		r.remove("a", 0)
		r.commit(txn)
	}
	_, way, _, err := r.run(false)
	if r.check(err); len(way) != 3 || !way[0].Exact || way[1].Exact || !way[2].Exact {
		t.Fatalf("got %+v", way)
	}
}

func TestDropThatIsNotToldComesAfterTheLastWriteToItsTable(t *testing.T) {
	r := newRig(t, model{"a": {"x", "1"}, "b": {"x"}})
	for _, name := range []string{"a", "b"} {
		r.add(name, "2")
		r.commit(engine.Transaction{})
	}
	delete(r.now, "a")
	_, way, _, err := r.run(false)
	r.check(err)
	if drop := way[len(way)-1]; !drop.Exact || len(drop.Changes) != 1 || drop.Changes[0].Tables[0] != (recovery.TableCount{Name: "a", Deleted: 2}) {
		t.Fatalf("got %+v", way)
	}
}

func TestTableThatWasMadeAndTruncatedKeepsItsRows(t *testing.T) {
	r := newRig(t, model{})
	r.now["a"] = []string{"x"}
	r.commit(engine.Transaction{DDL: true})
	for _, row := range []string{"lost", "later"} {
		r.add("a", row)
		if r.commit(engine.Transaction{}); row == "lost" {
			r.truncate("a")
			r.commit(engine.Transaction{})
		}
	}
	_, way, _, err := r.run(false)
	if r.check(err); len(way) != len(r.after) || way[2].Changes[0].Type != recovery.Truncate || way[2].Exact {
		t.Fatalf("got %+v", way)
	}
	for i, stage := range way {
		if got := r.contents(r.load(stage.Ref)); got != r.after[i].String() {
			t.Errorf("after transaction %d: %s", i, got)
		}
	}
}
