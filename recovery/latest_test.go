package recovery

import (
	"slices"
	"testing"
	"time"
)

func TestLatestLoss(t *testing.T) {
	minute := func(n int64) time.Time { return time.Unix(60*n, 0) }
	event := func(at int64, severity Severity, loss bool, undoes Target) Event {
		return Event{Time: minute(at), After: State{Time: minute(at)}, Artifact: Ref{1}, Undoes: undoes, Description: Description{Severity: severity, Loss: loss}}
	}
	alert := func(at int64) Event { return event(at, Critical, true, Target{}) }
	small := func(at int64) Event { return event(at, Info, true, Target{}) }
	undo := func(at, id int64) Event { return event(at, Info, false, Target{Event: id}) }
	restore := func(at, since int64) Event { return event(at, Info, false, Target{Since: minute(since)}) }
	expired, elsewhere := alert(2), restore(3, 1)
	expired.Expired, elsewhere.SourceID = true, 2
	for name, c := range map[string]struct {
		oldestFirst []Event
		want        int64
	}{
		"only additions":                   {[]Event{event(1, Info, false, Target{})}, 0},
		"the newer alert":                  {[]Event{alert(1), alert(2)}, 2},
		"an alert outranks later edits":    {[]Event{alert(1), small(2), small(61)}, 1},
		"but only for an hour":             {[]Event{alert(1), small(2), small(62)}, 3},
		"recovered":                        {[]Event{alert(1), alert(2), undo(3, 2)}, 1},
		"a recovery is no loss":            {[]Event{alert(1), undo(2, 1)}, 0},
		"the recovery was undone":          {[]Event{alert(1), undo(2, 1), undo(3, 2)}, 1},
		"and that was undone":              {[]Event{alert(1), undo(2, 1), undo(3, 2), undo(4, 3)}, 0},
		"restored over":                    {[]Event{alert(1), alert(2), alert(3), restore(4, 1)}, 1},
		"the restore was undone":           {[]Event{alert(1), alert(2), restore(3, 1), undo(4, 3)}, 2},
		"restored to before the recovery":  {[]Event{alert(1), undo(2, 1), restore(3, 1)}, 1},
		"another source's restore is none": {[]Event{alert(1), alert(2), elsewhere}, 2},
		"expired":                          {[]Event{alert(1), expired}, 1},
	} {
		events := c.oldestFirst
		for i := range events {
			events[i].ID = int64(i + 1)
		}
		slices.Reverse(events)
		if got := LatestLoss(slices.Values(events)).ID; got != c.want {
			t.Errorf("%s: got event %d, want %d", name, got, c.want)
		}
	}
}
