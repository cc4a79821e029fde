package ledger

import (
	"cmp"
	"os"
	"strings"
	"testing"
)

func TestVerifyFindsTamperingAlsoAfterLaterEvents(t *testing.T) {
	const cut = `DELETE FROM events WHERE id > 3`
	removeAnchor := os.Remove
	editAnchor := func(path string) error {
		return os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), `"id":5`, `"id":3`, 1)), 0o600)
	}
	for name, c := range map[string]struct {
		sql         string
		anchor      func(path string) error
		want, later string
	}{
		"source":       {sql: `UPDATE events SET source = 2 WHERE id = 2`, want: "event 2 has been edited"},
		"time":         {sql: `UPDATE events SET time = time + 1 WHERE id = 2`, want: "event 2 has been edited"},
		"type of time": {sql: `UPDATE events SET time = 'noon' WHERE id = 2`, want: "event 2 has been edited"},
		"body":         {sql: `UPDATE events SET body = replace(body, 'users', 'other') WHERE id = 2`, want: "event 2 has been edited"},
		"hash":         {sql: `UPDATE events SET hash = zeroblob(32) WHERE id = 2`, want: "event 2 has been edited"},
		"newest hash":  {sql: `UPDATE events SET hash = zeroblob(32) WHERE id = 5`, want: "event 5 has been edited"},
		"id":           {sql: `UPDATE events SET id = 9 WHERE id = 5`, want: "events 5 to 8 are missing"},
		"reordered":    {sql: `UPDATE events SET id = -id WHERE id IN (2, 3); UPDATE events SET id = 5 + id WHERE id < 0`, want: "event 2 has been edited"},
		"first gone":   {sql: `DELETE FROM events WHERE id = 1`, want: "event 1 is missing"},
		"middle gone":  {sql: `DELETE FROM events WHERE id IN (2, 3)`, want: "events 2 to 3 are missing"},
		"cut":          {sql: cut, want: "events 4 to 5 are cut off", later: "events 4 to 5 are missing"},
		"emptied":      {sql: `DELETE FROM events`, want: "events 1 to 5 are cut off", later: "events 1 to 5 are missing"},

		"cut, anchor removed": {sql: cut, anchor: removeAnchor, want: "ledger.head is missing", later: "when event 4 was added"},
		"cut, anchor edited":  {sql: cut, anchor: editAnchor, want: "ledger.head has been edited", later: "when event 4 was added"},
	} {
		t.Run(name, func(t *testing.T) {
			l := withEvents(t, 5)
			found := func() string { return strings.Join(must(l.Verify()).Problems, "\n") }
			if found() != "" {
				t.Fatalf("untouched: %s", found())
			}
			if must(l.db.Exec(c.sql)); c.anchor != nil {
				check(t, c.anchor(l.anchorPath()))
			}
			if !strings.Contains(found(), c.want) {
				t.Errorf("got %q, want %q", found(), c.want)
			}
			for n := 6; n < 10; n++ {
				check(t, l.Record(1, commit(n)))
			}
			if want := cmp.Or(c.later, c.want); !strings.Contains(found(), want) {
				t.Errorf("after later events: got %q, want %q", found(), want)
			}
		})
	}
}

func TestAnchorThatLagsAfterACrashIsNoProblem(t *testing.T) {
	l := withEvents(t, 1)
	earlier := must(os.ReadFile(l.anchorPath()))
	check(t, l.Record(1, commit(2)))
	check(t, os.WriteFile(l.anchorPath(), earlier, 0o600))
	if v := must(l.Verify()); v.Events != 2 || len(v.Problems) > 0 {
		t.Errorf("got %+v", v)
	}
}
