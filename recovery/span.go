package recovery

import (
	"cmp"
	"slices"
	"time"
)

// Mark is where one source stood at a checkpoint.
type Mark struct {
	Source int64 `json:"source"`
	State  State `json:"state"`
	// Event is the ID of the source's newest event at that moment.
	Event int64 `json:"event"`
	// Failure says why the source could not be read, and Failed when. State is then an older one.
	Failure string    `json:"failure,omitempty"`
	Failed  time.Time `json:"failed,omitzero"`
}

// MayHide reports whether e, which a later look found, may have happened before a mark that failed.
// That is what a feed dates before it, and all that the next look found without a date.
func (m Mark) MayHide(e Event) bool {
	switch {
	case m.Failure == "" || e.ID <= m.Event || e.Before.Ref.IsZero():
		return false
	case m.Failed.IsZero():
		return e.Before.Ref == m.State.Ref && e.Before.Time.Equal(m.State.Time)
	case e.Exact && e.Members > 1:
		return !e.After.Time.After(m.Failed)
	}
	return !e.Before.Time.After(m.Failed) && !e.Before.Seen.After(m.Failed)
}

// hides reports whether e surely did, though some feeds tell only whole seconds.
func (m Mark) hides(e Event) bool {
	return m.MayHide(e) && e.Exact && e.After.Time.Add(time.Second).Before(m.Failed)
}

// Span is the stretch of one source's history between two checkpoints.
type Span struct {
	From, To Mark
	// Paths, if set, are all that counts of a folder.
	Paths []string
}

// Holds reports whether e happened in the span, or may have while the source was out of reach.
func (s Span) Holds(e Event) bool {
	return e.SourceID == s.From.Source && e.ID > s.From.Event && !s.From.hides(e) && (e.ID <= s.To.Event || s.To.MayHide(e))
}

// Stretch is a difference between two states that is to be taken back as a whole.
type Stretch struct {
	Before, After State
	Paths         []string
	// Events are those that tell of it. A difference that is no event has none.
	Events []int64
}

// Stretches works out what to reverse, oldest first, to take back some spans of one
// source. events are that source's, oldest first. Those that stand are cut out.
func Stretches(spans []Span, events []Event, stands func(Event) bool) (all []Stretch) {
	for _, span := range unite(spans) {
		held := slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return !span.Holds(e) || e.Artifact.IsZero() || e.Partial })
		for _, e := range events {
			if span.From.hides(e) {
				span.From.State = e.After
			}
		}
		for _, s := range span.cut(held, stands) {
			if n := len(all) - 1; n >= 0 && all[n].After.Ref == s.Before.Ref && all[n].Paths == nil && s.Paths == nil {
				all[n].After, all[n].Events = s.After, append(all[n].Events, s.Events...)
			} else {
				all = append(all, s)
			}
		}
	}
	return all
}

// unite joins the spans that overlap, as those of calls that ran side by side do.
func unite(spans []Span) (united []Span) {
	spans = slices.Clone(spans)
	slices.SortStableFunc(spans, func(a, b Span) int { return cmp.Compare(a.From.Event, b.From.Event) })
	for _, s := range spans {
		n := len(united) - 1
		if n < 0 || s.From.Event >= united[n].To.Event && united[n].To.Failure == "" || s.From.Event > united[n].To.Event {
			united = append(united, s)
			continue
		}
		last := &united[n]
		if s.To.Event >= last.To.Event {
			last.To = s.To
		}
		if last.Paths != nil && s.Paths != nil {
			last.Paths = slices.Concat(last.Paths, s.Paths)
		} else {
			last.Paths = nil
		}
	}
	return united
}

func (s Span) cut(held []Event, stands func(Event) bool) (all []Stretch) {
	next := Stretch{Before: s.From.State, Paths: s.Paths}
	end := func(at State) {
		if next.After = at; len(next.Events) > 0 || at.Ref != next.Before.Ref && at.Time.After(next.Before.Time) {
			all = append(all, next)
		}
	}
	last := s.To.State
	for _, e := range held {
		if e.ID > s.To.Event {
			last = e.After
		}
		// The events of one look share their states. Reversing one that has been recovered again does nothing.
		shared := func(other Event) bool {
			return other.Before.Time.Before(e.After.Time) && e.Before.Time.Before(other.After.Time) && !stands(other)
		}
		switch {
		case !stands(e):
			next.Events = append(next.Events, e.ID)
		case !slices.ContainsFunc(held, shared):
			end(e.Before)
			next = Stretch{Before: e.After, Paths: s.Paths}
		}
	}
	end(last)
	return all
}
