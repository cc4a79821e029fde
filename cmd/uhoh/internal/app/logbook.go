package app

import (
	"math"
	"slices"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// longestCall is how long a call whose end was never reported is taken to have run, at most.
const longestCall = 15 * time.Minute

// logbook sets a project's operations against the events of its sources.
type logbook struct {
	at moment
	// entries are oldest first, and so are each turn's calls and each source's events.
	entries []*operation
	calls   map[int64][]*operation
	events  map[int64][]recovery.Event
	sources map[int64]ledger.Source
	// undoneBy has the recovery that has taken an event back.
	undoneBy map[int64]int64
	// reversing are the spans in which an undo, a redo or a rewind was at work.
	reversing []recovery.Span
}

// newLogbook takes operations newest first, and has no events yet.
func newLogbook(at moment, entries []*operation) *logbook {
	b := &logbook{at: at, entries: entries, calls: map[int64][]*operation{}, events: map[int64][]recovery.Event{}, sources: map[int64]ledger.Source{}, undoneBy: map[int64]int64{}}
	slices.Reverse(b.entries)
	for _, o := range b.entries {
		b.calls[o.Parent] = append(b.calls[o.Parent], o)
		if o.Kind.reverses() && !o.Resumed {
			b.reversing = append(b.reversing, between(o.Before, o.After)...)
		}
	}
	return b
}

// readLogbook reads the operations that began since a time, and the events since those.
func (a *App) readLogbook(at moment, since time.Time) (*logbook, error) {
	entries, err := a.operations(ledger.OperationFilter{Project: at.ID, Since: since})
	if err != nil {
		return nil, err
	}
	b, after := newLogbook(at, entries), map[int64]int64{}
	for _, o := range b.entries {
		for _, m := range o.Before {
			if first, known := after[m.Source]; !known || m.Event < first {
				after[m.Source] = m.Event
			}
		}
	}
	sources, err := a.ledger.Sources()
	if err != nil {
		return nil, err
	}
	var all []recovery.Event
	for _, s := range sources {
		b.sources[s.ID] = s
		if first, wanted := after[s.ID]; wanted {
			events, check := a.ledger.Events(ledger.Filter{Source: s.ID, After: first})
			if all = slices.AppendSeq(all, events); check() != nil {
				return nil, check()
			}
		}
	}
	slices.SortFunc(all, func(x, y recovery.Event) int { return int(y.ID - x.ID) })
	for e, by := range recovery.WithRecoveries(slices.Values(all)) {
		b.undoneBy[e.ID], b.events[e.SourceID] = by, append(b.events[e.SourceID], e)
	}
	for _, events := range b.events {
		slices.Reverse(events)
	}
	return b, nil
}

func (b *logbook) numbered(id int64) *operation {
	if i, found := slices.BinarySearchFunc(b.entries, id, func(o *operation, id int64) int { return int(o.ID - id) }); found {
		return b.entries[i]
	}
	return nil
}

func markOf(marks []recovery.Mark, source int64) (recovery.Mark, bool) {
	i := slices.IndexFunc(marks, func(m recovery.Mark) bool { return m.Source == source })
	if i < 0 {
		return recovery.Mark{}, false
	}
	return marks[i], true
}

// between returns a span for each source that both checkpoints have.
func between(before, after []recovery.Mark) (spans []recovery.Span) {
	for _, from := range before {
		if to, found := markOf(after, from.Source); found {
			spans = append(spans, recovery.Span{From: from, To: to})
		}
	}
	return spans
}

// leaves returns the operations whose spans make up o: a turn is its calls, and not the time between them.
func (b *logbook) leaves(o *operation) []*operation {
	if o.Kind == KindTurn {
		return b.calls[o.ID]
	}
	return []*operation{o}
}

func (b *logbook) spans(operations ...*operation) (spans []recovery.Span) {
	for _, o := range operations {
		for _, leaf := range b.leaves(o) {
			own := between(leaf.Before, b.endOf(leaf))
			switch {
			case leaf.Denied, leaf.FileTool && (len(leaf.Paths) == 0 || len(own) == 0):
				own = nil
			case leaf.FileTool && !leaf.Alone:
				own[0].Paths = leaf.Paths
				fallthrough
			case leaf.FileTool:
				own = own[:1]
			}
			spans = append(spans, own...)
		}
	}
	return spans
}

// endOf returns the checkpoint at which o ends. Agents do not report the end of a call that was
// interrupted or refused, so one that is open ends when the next operation begins, or soon.
func (b *logbook) endOf(o *operation) []recovery.Mark {
	if !o.Open() {
		return o.After
	}
	end := b.at.marks
	if o.Kind != KindCall && o.Kind != KindExec {
		return end
	}
	if next := find(b.entries, func(next *operation) bool { return next.ID > o.ID && next.Kind != KindCheckpoint && next.Before != nil }); next != nil {
		end = next.Before
	}
	if !o.Watched {
		return end
	}
	end = slices.Clone(end)
	for i, m := range end {
		from, _ := markOf(o.Before, m.Source)
		last := from
		for _, e := range b.within(recovery.Span{From: from, To: m}) {
			if e.Time.Sub(o.Started) > longestCall {
				end[i] = last
				break
			} else if !e.Artifact.IsZero() {
				last = recovery.Mark{Source: m.Source, State: e.After, Event: e.ID}
			}
		}
	}
	return end
}

// within returns the events of a span, oldest first.
func (b *logbook) within(s recovery.Span) (held []recovery.Event) {
	events, last := b.events[s.From.Source], s.To.Event
	if s.To.Failure != "" {
		last = math.MaxInt64
	}
	first, _ := slices.BinarySearchFunc(events, s.From.Event+1, func(e recovery.Event, id int64) int { return int(e.ID - id) })
	for _, e := range events[first:] {
		if e.ID > last {
			break
		} else if s.Holds(e) && e.Operation == 0 {
			held = append(held, e)
		}
	}
	return held
}

// unread names the sources that went out of reach during some spans, and have not been read since.
func (b *logbook) unread(spans []recovery.Span) (names []string) {
	for _, s := range spans {
		if name := b.sources[s.From.Source].Name; s.From.Failure == "" && b.endsUnseen(s) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// endsUnseen reports whether it is still unknown how a span left its source.
func (b *logbook) endsUnseen(s recovery.Span) bool {
	now, guarded := markOf(b.at.marks, s.From.Source)
	outOfReach := now.Failure != "" || guarded && b.sources[now.Source].Head.Failure != nil
	return outOfReach && s.To.Failure != "" && !now.State.Seen.After(s.To.Failed)
}

// isRecovery reports whether e is the work of a recovery, which belongs to no operation.
func (b *logbook) isRecovery(e recovery.Event) bool {
	return e.Type == recovery.Recovered || e.Preparing || slices.ContainsFunc(b.reversing, func(s recovery.Span) bool {
		// What was only found meanwhile or afterwards, in a source that had been out of reach, is not its work.
		return s.Holds(e) && e.ID <= s.To.Event && !s.From.MayHide(e)
	})
}

// stands reports whether an undo leaves e alone.
func (b *logbook) stands(e recovery.Event) bool { return b.isRecovery(e) || b.undoneBy[e.ID] != 0 }

// eventsIn returns what happened in some spans, apart from recoveries, oldest first.
func (b *logbook) eventsIn(spans []recovery.Span) (events []recovery.Event) {
	for _, s := range spans {
		events = append(events, b.within(s)...)
	}
	slices.SortFunc(events, func(x, y recovery.Event) int { return int(x.ID - y.ID) })
	return slices.DeleteFunc(slices.CompactFunc(events, func(x, y recovery.Event) bool { return x.ID == y.ID }), b.isRecovery)
}

// stretches returns by source what it takes to reverse some spans.
func (b *logbook) stretches(spans []recovery.Span, stands func(recovery.Event) bool) map[int64][]recovery.Stretch {
	all := map[int64][]recovery.Stretch{}
	for source, events := range b.events {
		own := slices.DeleteFunc(slices.Clone(spans), func(s recovery.Span) bool { return s.From.Source != source })
		stretches := recovery.Stretches(own, events, stands)
		// Without an event a database has only moved a counter. A folder may hold a SQLite file that has changed.
		if source != b.at.ID {
			stretches = slices.DeleteFunc(stretches, func(s recovery.Stretch) bool { return len(s.Events) == 0 })
		}
		if len(stretches) > 0 {
			all[source] = stretches
		}
	}
	return all
}

// cause returns the innermost operation in which e happened, or nil.
func (b *logbook) cause(e recovery.Event) *operation {
	if e.Operation != 0 {
		return b.numbered(e.Operation)
	}
	for _, o := range slices.Backward(b.entries) {
		from, known := markOf(o.Before, e.SourceID)
		if !known || from.Event >= e.ID || o.Kind == KindTurn || o.Kind.reverses() != b.isRecovery(e) {
			continue
		}
		if slices.ContainsFunc(b.spans(o), func(s recovery.Span) bool { return s.Holds(e) }) {
			return o
		}
	}
	return nil
}
