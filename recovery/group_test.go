package recovery

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"
)

type mapStore map[Ref]Object

func (s mapStore) Get(ref Ref) (Object, error) { return s[ref], nil }
func (s mapStore) Distrust()                   {}
func (s mapStore) Flush() error                { return nil }

func (s mapStore) Put(o Object, _ Ref) (Ref, error) {
	s[sha256.Sum256(o.Data)] = o
	return sha256.Sum256(o.Data), nil
}

func TestGrouping(t *testing.T) {
	type look struct {
		second int64
		change Change
	}
	change := func(kind Type, severity Severity, group string, rows int64) Change {
		return Change{Description: Description{Type: kind, Severity: severity, Loss: true, Tables: []TableCount{{Name: "t", Deleted: rows}}},
			Group: group, Detail: []byte("{}")}
	}
	small := func(second int64) look { return look{second, change(RowsChanged, Info, "small", 1)} }
	alert := func(second, rows int64) look { return look{second, change(MassDelete, Critical, "mass", rows)} }
	drop := func(second int64) look { return look{second, change(DropTable, Critical, "", 5)} }
	for name, c := range map[string]struct {
		looks []look
		// want gives each event's type and rows. Those after the bar are still open.
		want string
	}{
		"within a minute":        {[]look{small(0), small(30), small(59)}, "| rows_changed:3"},
		"a minute on":            {[]look{small(0), small(59), small(60)}, "rows_changed:2 | rows_changed:1"},
		"clock set back":         {[]look{small(100), small(99)}, "rows_changed:1 | rows_changed:1"},
		"an alert stands alone":  {[]look{small(0), alert(1, 100), small(2)}, "rows_changed:1 mass_delete:100 | rows_changed:1"},
		"drops are never joined": {[]look{drop(0), drop(1)}, "drop_table:5 drop_table:5 |"},
		"a repeating alert":      {[]look{alert(0, 100), alert(1, 100), alert(30, 100), alert(60, 100), alert(61, 100)}, "mass_delete:100 mass_delete:300 | mass_delete:100"},
		"news after another":     {[]look{alert(0, 100), drop(1), alert(2, 100)}, "mass_delete:100 drop_table:5 mass_delete:100 |"},
		"a surge is news":        {[]look{alert(0, 100), alert(1, 100), alert(2, 1000)}, "mass_delete:100 mass_delete:100 mass_delete:1000 |"},
		"news after a pause":     {[]look{alert(0, 100), alert(60, 100)}, "mass_delete:100 mass_delete:100 |"},
		"order is kept":          {[]look{alert(0, 100), small(1), alert(2, 100), small(3)}, "mass_delete:100 rows_changed:1 mass_delete:100 | rows_changed:1"},
	} {
		commit, store := &Commit{}, mapStore{}
		for _, l := range c.looks {
			if err := commit.add(store, []Change{l.change}, State{}, State{Time: time.Unix(l.second, 0)}, false); err != nil {
				t.Fatal(err)
			}
		}
		var words []string
		for _, e := range commit.Events {
			words = append(words, fmt.Sprintf("%s:%d", e.Type, e.size()))
		}
		words = append(words, "|")
		for _, g := range commit.Head.Groups {
			words = append(words, fmt.Sprintf("%s:%d", g.Event.Type, g.Event.size()))
		}
		if got := strings.Join(words, " "); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
