package retention

import (
	"slices"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// verdict is what becomes of a state or an event.
type verdict int

const (
	goes verdict = iota
	stays
	// needed is beyond the reach of the quota too.
	needed
)

// stateID tells a state from others with the same content.
type stateID struct {
	ref   recovery.Ref
	nanos int64
}

func idOf(s recovery.State) stateID { return stateID{s.Ref, s.Time.UnixNano()} }

type stateFate struct {
	recovery.State
	// ended is when the next state took over. A state ages from then: the one
	// before today's accident is wanted, however long ago it was taken.
	ended   time.Time
	verdict verdict
}

type eventFate struct {
	id            int64
	time          time.Time
	before, after recovery.State
	artifact      recovery.Ref
	attached      recovery.Ref
	// about is the operation that it belongs to.
	about int64
	alert bool
	// takesAway marks a deletion, or a recovery, which may have overwritten later work.
	takesAway bool
	verdict   verdict
}

func (e *eventFate) refs() []recovery.Ref {
	return []recovery.Ref{e.artifact, e.attached, e.before.Ref, e.after.Ref}
}

// timeline is the unexpired history of one source, while its fate is decided.
type timeline struct {
	source ledger.Source
	states []*stateFate // oldest first
	events []*eventFate // newest first
	byID   map[stateID]*stateFate
}

// loadTimeline marks what never expires in any kind of source. All else is set to go.
func loadTimeline(l *ledger.Ledger, source ledger.Source, all []ledger.Source) (*timeline, error) {
	t := &timeline{source: source, byID: map[stateID]*stateFate{}}
	snapshots, err := l.Snapshots(source.ID)
	if err != nil {
		return nil, err
	}
	for i, s := range snapshots {
		fate := &stateFate{State: s.State}
		if i+1 < len(snapshots) {
			fate.ended = snapshots[i+1].Time
		}
		if i+1 == len(snapshots) || idOf(s.State) == idOf(source.Head.State) || s.Pinned || s.Message != "" {
			fate.verdict = needed
		}
		t.states, t.byID[idOf(s.State)] = append(t.states, fate), fate
	}
	events, check := l.Events(ledger.Filter{Source: source.ID})
	for e := range events {
		if !e.Expired {
			t.events = append(t.events, &eventFate{id: e.ID, time: e.Time, before: e.Before, after: e.After, artifact: e.Artifact,
				alert: e.Severity != recovery.Info, takesAway: e.Files.Deleted+e.DeletedRefs > 0 || e.Type == recovery.Recovered,
				attached: e.Attached, about: e.About, verdict: map[bool]verdict{true: needed}[e.Lasting]})
		}
	}
	// A recovery into one source may draw on the history of another.
	for _, s := range all {
		if s.Head.Intent != nil {
			t.needForRecovery(s.Head.Intent)
		}
	}
	return t, check()
}

// needForRecovery keeps what an interrupted recovery takes to finish, or to be taken back.
func (t *timeline) needForRecovery(intent *recovery.Intent) {
	for _, e := range t.events {
		if e.id == intent.Target.Event {
			t.need(e)
		}
	}
	since := intent.Target.Since
	for _, s := range t.states {
		if s.Ref == intent.Saved || !s.Time.After(since) && s.ended.After(since) {
			s.verdict = needed
		}
	}
}

// need keeps an event, with the states around it.
func (t *timeline) need(e *eventFate) {
	e.verdict = needed
	for _, s := range []recovery.State{e.before, e.after} {
		if fate := t.byID[idOf(s)]; fate != nil {
			fate.verdict = needed
		}
	}
}

// ageDatabase keeps the events of the period, and the states from the one that held at its start.
func (t *timeline) ageDatabase(keep time.Duration, now clock) {
	for _, e := range t.events {
		if age := now.age(e.time); age <= keep || e.alert && age <= ledger.AlertLife {
			e.verdict = max(e.verdict, stays)
		}
	}
	reached := false
	for _, s := range slices.Backward(t.states) {
		earlier := now.age(s.Time) > keep
		if !earlier || !reached {
			s.verdict = max(s.verdict, stays)
		}
		reached = reached || earlier
	}
}

func (t *timeline) addTo(expiry *ledger.Expiry) {
	for _, s := range t.states {
		if s.verdict == goes {
			expiry.States[t.source.ID] = append(expiry.States[t.source.ID], s.State)
		}
	}
	for _, e := range t.events {
		if e.verdict == goes {
			expiry.Events = append(expiry.Events, e.id)
		}
	}
}
