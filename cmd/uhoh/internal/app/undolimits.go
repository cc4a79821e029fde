package app

import (
	"slices"
	"time"

	"uhoh/recovery"
)

// warnOfLimits says what of o no undo can take back, or not for sure.
func (r *reverser) warnOfLimits(o *operation) error {
	for _, leaf := range r.leaves(o) {
		if err := r.warnOfBeyond(leaf); err != nil {
			return err
		}
		if leaf.Open() && len(leaf.SavedRows) > 0 {
			r.warn("%s has not ended, so rows of tables that are not guarded stay; `uhoh recover %d` puts back its snapshot", leaf.name(), leaf.SavedRows[0])
		}
		spans := r.spans(leaf)
		if leaf.Logged && len(r.pending(spans)) > 0 {
			r.warn("%s is known only from the agent's log, so other changes of the same seconds count as its own", leaf.name())
		} else if leaf.Kind == KindCall && (leaf.Open() || leaf.Unreported) && !leaf.FileTool && len(r.pending(spans)) > 0 {
			r.warn("the agent did not report both ends of %s, so changes around it count as its own", leaf.name())
		}
		for _, s := range spans {
			r.warnOfOutage(leaf, s)
		}
		for _, e := range r.eventsIn(spans) {
			if e.Artifact.IsZero() && (e.Type == recovery.Gap || e.Type == recovery.Snapshot) && e.Note != "" {
				r.warn("in %s, during %s: %s", r.sources[e.SourceID].Name, leaf.name(), e.Note)
			} else if e.SourceID == r.at.ID && !e.Artifact.IsZero() && e.Note != "" && !r.stands(e) && !slices.Contains(r.events, e.ID) {
				r.warn("the later %s only moved git's refs (%s); `uhoh undo %[1]s --git` puts them back", o.name(), e.Note)
			}
		}
	}
	return nil
}

// warnOfOutage says what is unsure about a span whose source could not be read at one of its ends.
func (r *reverser) warnOfOutage(leaf *operation, s recovery.Span) {
	if s.From.Failure == "" && s.To.Failure == "" {
		return
	}
	name, held := r.sources[s.From.Source].Name, r.pending([]recovery.Span{s})
	if s.From.Failure != "" && len(held) > 0 {
		r.warn("%s could not be read when %s began, so its changes count from %s", name, leaf.name(), held[0].Before.Seen.Local().Format(time.DateTime))
	}
	if s.To.Failure == "" {
		return
	}
	if now, _ := markOf(r.at.marks, s.From.Source); r.endsUnseen(s) {
		r.warn("%s could not be read after %s, so nothing there is taken back; once it can, run `uhoh undo %[2]s` again: %s", name, leaf.name(), now.Failure)
	}
	for _, e := range r.logbook.events[s.From.Source] {
		if e.ID <= s.To.Event || e.Artifact.IsZero() || r.stands(e) || !e.After.Time.After(s.To.Failed) {
			continue
		}
		if s.Holds(e) {
			r.warn("%s could not be read after %s, so its changes count until %s", name, leaf.name(), e.After.Time.Local().Format(time.DateTime))
		} else if e.Transactions > 1 && !e.Before.Time.After(s.To.Failed) {
			r.warn("%s could not be read after %s. Event %d stays, though its first transactions may belong to that; `uhoh show %[3]d` lists them", name, leaf.name(), e.ID)
		}
	}
}

// warnOfParallel names the other calls that share changes with the targets, as those that run side by side do.
func (r *reverser) warnOfParallel(targets []*operation) {
	for _, target := range targets {
		for _, leaf := range r.leaves(target) {
			if leaf.Kind != KindCall || leaf.Logged || leaf.FileTool {
				continue
			}
			pending := r.pending(r.spans(leaf))
			for _, other := range r.entries {
				if len(pending) == 0 || other.Kind != KindCall || other.Open() || other.Ended.Before(leaf.Started) || !leaf.Open() && other.Started.After(leaf.Ended) ||
					slices.Contains(targets, other) || other.Parent == target.ID {
					continue
				}
				if slices.ContainsFunc(r.spans(other), func(s recovery.Span) bool { return slices.ContainsFunc(pending, s.Holds) }) {
					r.warn("%s ran at the same time as %s, so what it changed meanwhile goes back too", other.name(), leaf.name())
				}
			}
		}
	}
}

func (r *reverser) warnOfBeyond(o *operation) error {
	if !o.Lasting || o.Denied {
		return nil
	}
	s, err := r.secretsOf(o)
	for _, reason := range s.Beyond {
		r.warn("beyond any undo, in %s: %s", o.name(), reason)
	}
	return err
}
