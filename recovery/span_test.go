package recovery

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestStretches(t *testing.T) {
	state := func(n int) State { return State{Ref: Ref{byte(n + 1)}, Time: time.Unix(int64(n), 0)} }
	// Event n leads from state n-1 to state n, but 6 and 7 are one look.
	var events []Event
	for n := 1; n <= 7; n++ {
		events = append(events, Event{ID: int64(n), Before: state(min(n, 6) - 1), After: state(min(n, 6)), Artifact: Ref{1}})
	}
	span := func(from, to int) Span {
		return Span{From: Mark{State: state(from), Event: int64(from)}, To: Mark{State: state(min(to, 6)), Event: int64(to)}}
	}
	narrowed, unseen := span(1, 2), span(1, 1)
	narrowed.Paths, unseen.To.Failure = []string{"a"}, "down"
	for name, c := range map[string]struct {
		spans    []Span
		standing []int64
		want     string
	}{
		"calls in a row are one":            {[]Span{span(0, 1), span(1, 1), span(1, 3)}, nil, "0-3[1 2 3]"},
		"other work lies between":           {[]Span{span(0, 1), span(2, 3)}, nil, "0-1[1] 2-3[3]"},
		"calls side by side":                {[]Span{span(0, 4), span(1, 2), span(3, 5)}, nil, "0-5[1 2 3 4 5]"},
		"a recovery is cut out":             {[]Span{span(0, 4)}, []int64{2, 3}, "0-1[1] 3-4[4]"},
		"all has been recovered":            {[]Span{span(0, 2)}, []int64{1, 2}, ""},
		"half of a look has been recovered": {[]Span{span(4, 7)}, []int64{6}, "4-6[5 7]"},
		"all of a look has":                 {[]Span{span(4, 7)}, []int64{6, 7}, "4-5[5]"},
		"a narrowed call stays apart":       {[]Span{span(0, 1), narrowed, span(2, 3)}, nil, "0-1[1] 1-2[2] 2-3[3]"},
		"out of reach at the end":           {[]Span{unseen}, nil, "1-2[2]"},
		"and in reach within the next":      {[]Span{unseen, span(1, 3)}, nil, "1-3[2 3]"},
	} {
		var got []string
		for _, s := range Stretches(c.spans, events, func(e Event) bool { return slices.Contains(c.standing, e.ID) }) {
			got = append(got, fmt.Sprintf("%d-%d%v", s.Before.Time.Unix(), s.After.Time.Unix(), s.Events))
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

func TestWhatAFailedMarkHides(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	last := State{Ref: Ref{1}, Time: at(1), Seen: at(5)}
	heldUntil := func(second int64) State { return State{Ref: last.Ref, Time: last.Time, Seen: at(second)} }
	mark := Mark{State: last, Event: 1, Failure: "down", Failed: at(10)}
	for name, c := range map[string]struct {
		e         Event
		may, sure bool
	}{
		"a commit before it":           {Event{ID: 2, Exact: true, Before: heldUntil(8), After: State{Time: at(8)}}, true, true},
		"one in the same second":       {Event{ID: 3, Exact: true, Before: heldUntil(10), After: State{Time: at(10)}}, true, false},
		"one after it":                 {Event{ID: 2, Exact: true, Before: heldUntil(11), After: State{Time: at(11)}}, false, false},
		"a group that goes on past it": {Event{ID: 2, Exact: true, Members: 2, Before: heldUntil(8), After: State{Time: at(11)}}, false, false},
		"DDL without a time":           {Event{ID: 2, Exact: true, Before: last, After: State{Time: at(60)}}, true, false},
		"what the next look found":     {Event{ID: 2, Before: last, After: State{Time: at(60)}}, true, false},
		"what a later one found":       {Event{ID: 2, Before: heldUntil(30), After: State{Time: at(60)}}, false, false},
		"what follows a late commit":   {Event{ID: 3, Before: State{Ref: Ref{2}, Time: at(11), Seen: last.Seen}, After: State{Time: at(60)}}, false, false},
		"a baseline":                   {Event{ID: 2, After: State{Time: at(60)}}, false, false},
	} {
		if may, sure := mark.MayHide(c.e), mark.hides(c.e); may != c.may || sure != c.sure {
			t.Errorf("%s: may be hidden: %v, surely: %v", name, may, sure)
		}
	}
}
