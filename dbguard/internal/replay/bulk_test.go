package replay

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/rows"
)

// update changes the keyed table's rows from first up to end. It tells so many old ones at a time, and then their new ones.
func (r *rig) update(first, end, atOnce int, change func(key, value string) string) {
	table := r.table(keyed)
	for batch := range slices.Chunk(r.now[keyed][1+first:1+end], atOnce) {
		for _, row := range batch {
			r.tell = append(r.tell, func(l *Log) error { return l.Remove(table, rows.Row(row)) })
		}
		for i, old := range batch {
			key, value, _ := strings.Cut(old, "\t")
			row := change(key, value)
			batch[i], r.tell = row, append(r.tell, func(l *Log) error { return l.Add(table, rows.Row(row)) })
		}
	}
}

func TestABulkGivesTheStatesAndEventsThatAComparisonWould(t *testing.T) {
	const n = 2500
	wide := strings.Repeat("w", 10_000) // so that 1,700 rows are too many to strike out
	edit := func(key, value string) string { return key + "\t" + value + "!" }
	insert := func(r *rig) {
		for i := range n {
			r.add(keyed, fmt.Sprint(n+i, "\t", wide))
		}
	}
	removeFirst := func(r *rig, count int) {
		for range count {
			r.remove(keyed, 0)
		}
	}
	for name, c := range map[string]struct {
		write func(r *rig)
		// cheap says that hardly a chunk is read.
		cheap bool
	}{
		"all updated":           {func(r *rig) { r.update(0, n, 1, edit) }, true},
		"all updated in pieces": {func(r *rig) { r.update(0, n, 70, edit) }, true},
		"all given one value":   {func(r *rig) { r.update(0, n, 1, func(key, _ string) string { return key + "\tsame" }) }, true},
		"all as they were":      {func(r *rig) { r.update(0, n, 1, func(key, value string) string { return key + "\t" + value }) }, true},
		"a range updated":       {func(r *rig) { r.update(100, 2000, 1, edit) }, true},
		"a range deleted":       {func(r *rig) { removeFirst(r, 2000) }, true},
		"inserted":              {insert, true},
		"a few updated":         {func(r *rig) { r.update(5, 300, 1, edit) }, false},
		"a few updated twice":   {func(r *rig) { r.update(5, 300, 1, edit); r.update(5, 300, 1, edit) }, false},
		"half updated twice":    {func(r *rig) { r.update(0, n/2, 1, edit); r.update(0, n/2, 1, edit) }, false},
		"old rows far ahead":    {func(r *rig) { r.update(0, n, n, edit) }, false},
		"keys changed":          {func(r *rig) { r.update(0, n, 1, func(key, value string) string { return key + "x\t" + value }) }, false},
		"updated and deleted":   {func(r *rig) { r.update(9, n, 1, edit); removeFirst(r, 9) }, false},
		"replaced":              {func(r *rig) { removeFirst(r, n); insert(r) }, false},
		"truncated and filled":  {func(r *rig) { r.truncate(keyed); insert(r) }, false},
		"filled and truncated":  {func(r *rig) { insert(r); r.truncate(keyed); r.add(keyed, "1\tlast") }, false},
	} {
		t.Run(name, func(t *testing.T) {
			start := model{keyed: {"x y"}, "other": {"x"}}
			for i := range n {
				start[keyed] = append(start[keyed], fmt.Sprint(i, "\t", wide, i))
			}
			r := newRig(t, start)
			r.config.BulkBytes = BulkBytes
			r.add("other", "before")
			r.commit(engine.Transaction{})
			r.add("other", "with it")
			c.write(r)
			r.commit(engine.Transaction{})
			previous, way, _, err := r.run(false)
			r.check(err)
			if read := r.store.read.Load(); len(way) != 2 || c.cheap && read > int64(n*len(wide)/20) {
				t.Errorf("%d states took reading %d bytes", len(way), read)
			}
			for i, stage := range way {
				want, err := r.config.Detector.Compare(t.Context(), r.load(previous), r.load(stage.Ref), false)
				for k := range min(len(want), len(stage.Changes)) {
					want[k].Origin, want[k].Transactions = stage.Changes[k].Origin, 1
				}
				if r.check(err); !reflect.DeepEqual(stage.Changes, want) || r.contents(r.load(stage.Ref)) != r.after[i].String() {
					t.Errorf("state %d has other rows, or is told as\n%+v and not as\n%+v", i, stage.Changes, want)
				}
				previous = stage.Ref
			}
		})
	}
}
