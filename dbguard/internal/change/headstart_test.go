package change

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"uhoh/dbguard/internal/rows"
	"uhoh/dbguard/internal/state"
	"uhoh/recovery"
	"uhoh/schemas"
)

type memoryStore struct {
	recovery.Store
	objects sync.Map
}

func (m *memoryStore) Put(o recovery.Object, _ recovery.Ref) (recovery.Ref, error) {
	ref := recovery.Ref(sha256.Sum256(append(fmt.Appendf(nil, "%s", o.Refs), o.Data...)))
	m.objects.Store(ref, recovery.Object{Refs: slices.Clone(o.Refs), Data: slices.Clone(o.Data)})
	return ref, nil
}

func (m *memoryStore) Get(ref recovery.Ref) (recovery.Object, error) {
	o, found := m.objects.Load(ref)
	if !found {
		return recovery.Object{}, recovery.ErrDamaged
	}
	return o.(recovery.Object), nil
}

// stateOf has one table, with the columns id and v.
func stateOf(t *testing.T, store recovery.Store, key string, lines []string) *state.State {
	t.Helper()
	table := &schemas.Object{ID: schemas.TableID("", "t"), Layout: &schemas.Layout{Columns: []string{"id", "v"}}}
	objects := []*schemas.Object{table, {ID: table.Part(schemas.KindConstraint, "key"), Of: table.ID, Key: &schemas.Key{Primary: true, Columns: []string{key}}}}
	for _, name := range table.Layout.Columns {
		objects = append(objects, &schemas.Object{ID: table.Part(schemas.KindColumn, name), Of: table.ID, Column: &schemas.Column{NotNull: true}})
	}
	s := &state.State{Catalog: schemas.NewCatalog(objects), Records: []state.Record{{Table: table.ID}}}
	w, err := state.NewWriter(store, s.Catalog.Table(table.ID), nil, false)
	for i := 0; err == nil && i < len(lines); i++ {
		err = w.Row(rows.Row(lines[i]))
	}
	if err == nil {
		err = w.Finish(&s.Records[0])
	}
	if err == nil {
		err = s.SaveCatalog(store, &state.State{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// numbered returns the rows from first on. format gets the id.
func numbered(first, count int, format string) (lines []string) {
	for id := first; id < first+count; id++ {
		lines = append(lines, fmt.Sprintf("%d\t%s", id, strings.ReplaceAll(format, "#", fmt.Sprint(id))))
	}
	return lines
}

func TestHeadstartChangesNoComparison(t *testing.T) {
	const n = fewestForHeadstart
	old, updated := numbered(0, n, "old#"), numbered(0, n, "new#")
	shuffled, nearlyInStep := slices.Clone(updated), slices.Concat(updated[50:], updated[:50])
	rand.New(rand.NewPCG(1, 2)).Shuffle(n, reflect.Swapper(shuffled))
	for name, c := range map[string]struct {
		after []string
		// told is what the headstart gets, if not after. key is the one afterwards, if not id.
		told []string
		key  string
		used bool
	}{
		"every row":              {after: updated, used: true},
		"every row to one value": {after: numbered(0, n-9, "same"), used: true},
		"each to its own":        {after: updated[:n-9], used: true},
		"nearly in step":         {after: nearlyInStep, used: true},
		"and more rows":          {after: numbered(0, n+7, "new#"), used: true},
		"all but the last":       {after: slices.Concat(updated[:n-100], old[n-100:]), used: true},
		"a few are left":         {after: old[:10], used: true},
		"as many new as deleted": {after: numbered(5, n, "new#")},
		"in another order":       {after: shuffled},
		"few rows":               {after: slices.Concat(updated[:100], old[100:])},
		"other keys":             {after: numbered(n, n+1, "new#")},
		"a huge row":             {after: append(numbered(0, n, "new#"), "-1\t"+strings.Repeat("x", 2<<20))},
		"told too little":        {after: updated, told: updated[:n-1]},
		"told something else":    {after: slices.Concat(updated[:n-1], old[n-1:]), told: updated},
		"another key":            {after: updated, key: "v"},
	} {
		t.Run(name, func(t *testing.T) {
			store, dir := &memoryStore{}, t.TempDir()
			if c.key == "" {
				c.key = "id"
			}
			if c.told == nil {
				c.told = c.after
			}
			before, after := stateOf(t, store, "id", old), stateOf(t, store, c.key, c.after)
			d := Detector{Thresholds: Thresholds{Rows: 100, Share: 0.05}, Dir: func() (string, error) { return dir, nil }}
			want, err := d.Compare(t.Context(), before, after, false)
			if err != nil || len(want) == 0 {
				t.Fatal(want, err)
			}

			h := d.Headstart(t.Context(), before.Tables()[0])
			for _, line := range c.told {
				h.Add(rows.Row(line))
			}
			d.Counted = []*Counted{h.Finish()}
			if used := d.Counted[0].covers(before.Tables()[0], after.Tables()[0]); used != c.used {
				t.Errorf("the headstart is used: %v, want %v", used, c.used)
			}
			if got, err := d.Compare(t.Context(), before, after, false); err != nil || !reflect.DeepEqual(got, want) {
				t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
			}
			if d.Counted[0].covers(after.Tables()[0], after.Tables()[0]) {
				t.Error("it is taken for a comparison with other rows before")
			}
		})
	}
}

func TestHeadstartOnDamagedRowsCountsNothing(t *testing.T) {
	store := &memoryStore{}
	before := stateOf(t, store, "id", numbered(0, fewestForHeadstart, "old#")).Tables()[0]
	list, _ := store.Get(before.Saved.Chunks)
	store.objects.Delete(list.Refs[len(list.Refs)-1])
	h := Detector{Dir: func() (string, error) { return t.TempDir(), nil }}.Headstart(t.Context(), before)
	for _, line := range numbered(0, fewestForHeadstart, "new#") {
		h.Add(rows.Row(line))
	}
	if counted := h.Finish(); counted != nil {
		t.Errorf("it counted %+v", counted.tally)
	}
}
