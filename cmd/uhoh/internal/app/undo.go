package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"uhoh/dbguard"
	"uhoh/recovery"
)

// Undo takes back an operation in its project's folder and databases, and keeps the work
// done since. With no id, that is the newest one that changed something and is not undone yet.
func (a *App) Undo(ctx context.Context, pl Place, id string, o ReversalOptions) (*Reversal, error) {
	var p *project
	var named *operation
	var err error
	if id == "" || id == Latest {
		p, err = a.locate(ctx, pl)
		if none, ok := errors.AsType[*noProject](err); ok {
			err = recovery.WithHint(none, "`uhoh recover latest` previews the way back from the last loss in anything guarded; `uhoh list` shows the projects, and -C <project> picks one")
		}
	} else {
		p, named, err = a.locateOperation(ctx, pl, id, isWork)
	}
	if err != nil {
		return nil, err
	}
	return a.reverse(ctx, p, func(v viewer) (*reverser, error) {
		if named != nil {
			return v.undo(ctx, o, named.ID)
		}
		if record := v.interrupted(KindUndo); record != nil {
			return v.undo(ctx, o, record.Targets...)
		}
		target, passed, err := v.latestWork(o.Git)
		if err == nil {
			err = v.unwatched(target)
		}
		if err != nil {
			return nil, err
		}
		r, err := v.undo(ctx, o, target.ID)
		for _, later := range passed {
			if err == nil {
				err = r.warnOfLimits(later)
			}
		}
		return r, err
	})
}

// latestWork returns what a bare undo means, and the later work that it passes over for having changed nothing that it can take back.
func (v viewer) latestWork(git bool) (target *operation, passed []*operation, err error) {
	// A turn ranks by its calls, so that a command which one of them ran through exec is not taken for newer.
	for _, leaf := range slices.Backward(v.entries) {
		o := cmp.Or(v.numbered(leaf.Parent), leaf)
		if leaf.Kind == KindTurn || !isWork(o) || slices.Contains(passed, o) || leaf.Kind == KindRun && v.hasTurns(leaf) {
			continue
		}
		spans := v.spans(leaf)
		pending := v.pending(spans)
		if len(pending) > 0 && v.changesAnything(o, git) {
			return o, slices.DeleteFunc(passed, func(other *operation) bool { return other == o }), nil
		}
		if unread := v.unread(spans); len(unread) > 0 && !v.changesAnything(o, git) {
			return nil, nil, recovery.WithHint(fmt.Errorf("%s could not be read after %s, so it is not known what there is to undo; nothing was changed", strings.Join(unread, ", "), o.name()),
				"start its server, even an empty one, and run this again; `uhoh undo <id>` takes back an earlier operation, and `uhoh status` says what is wrong")
		}
		if len(v.pending(v.spans(o))) == 0 && !slices.ContainsFunc(v.eventsIn(v.spans(o)), v.stands) || len(pending) > 0 {
			passed = append(passed, o)
		}
	}
	hint := "`uhoh recover latest` reverses the last loss, whoever caused it; `uhoh mark`, `uhoh exec` and `uhoh agent install` record operations"
	if effects, _ := v.effectsSince(v.at.project, time.Time{}); len(effects) > 0 {
		hint = "`uhoh effects` lists what has left the machine, with the commands that make up for it; " + hint
	}
	return nil, nil, recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "there is nothing to undo in %s: no operation has changes that still stand", v.at.Name), hint)
}

// hasTurns reports whether an agent's hooks told what a run did, call by call.
func (b *logbook) hasTurns(run *operation) bool {
	return slices.ContainsFunc(b.entries, func(o *operation) bool {
		return o.Kind == KindTurn && o.ID > run.ID && (run.Open() || o.Started.Before(run.Ended))
	})
}

// changesAnything is false for files that were made and removed again, and unless asked for git's refs moving on.
func (v viewer) changesAnything(o *operation, git bool) bool {
	spans := v.spans(o)
	if slices.ContainsFunc(v.pending(spans), func(e recovery.Event) bool {
		return e.SourceID != v.at.ID || e.Severity != recovery.Info || e.Files.Total() == 0 && (git || e.Loss)
	}) {
		return true
	}
	fates, err := fatesOf(v.history(), v.stretches(spans, v.stands)[v.at.ID])
	return err != nil || len(fates) > 0 // the undo itself says what is wrong
}

func (v viewer) undo(ctx context.Context, o ReversalOptions, ids ...int64) (*reverser, error) {
	var targets []*operation
	for _, id := range ids {
		target := v.numbered(id)
		switch {
		case target == nil:
			return nil, recovery.Errorf(recovery.ErrNotFound, "%s has expired", operationID(id))
		case target.Kind == KindCheckpoint:
			return nil, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "cp%d is a checkpoint, which changed nothing", id), fmt.Sprintf("`uhoh rewind cp%d` returns to it", id))
		case target.Before == nil:
			return nil, target.lacksCheckpoint()
		case target.Kind.reverses():
			return nil, recovery.WithHint(recovery.Errorf(recovery.ErrUsage, "%s is the %s", target.name(), target.title()), "`uhoh redo` takes back an undo or a rewind")
		}
		targets = append(targets, target)
	}
	record := v.recordFor(facts{Kind: KindUndo, Targets: ids})
	// What is still open ends where the undo first began, and not after what an interrupted one has written.
	v.at.marks = record.Before
	r, err := v.reverser(record, targets[0], o)
	if err != nil {
		return nil, err
	}
	for _, later := range targets[1:] {
		view, err := v.view(later)
		if r.Cascade = append(r.Cascade, view); err != nil {
			return nil, err
		}
	}
	spans, stands := v.spans(targets...), v.stands
	if len(v.pending(spans)) == 0 && record.ID == 0 {
		stands = v.isRecovery // it is asked for again, perhaps with other options
	}
	stretches := v.stretches(spans, stands)
	r.spare(spans, stretches)
	if err := r.addStretches(ctx, stretches); err != nil {
		return nil, err
	}
	if err := r.addPartial(v.eventsIn(spans), stands); err != nil {
		return nil, err
	}
	for _, target := range targets {
		if err := r.warnOfLimits(target); err != nil {
			return nil, err
		}
	}
	r.warnOfParallel(targets)
	r.Effects, err = v.effectsSince(v.at.project, targets[0].Started)
	return r, err
}

// spare keeps the folder from taking back rows that their database says must stand. A snapshot
// learns of a recovery in a SQLite file only with the next change, and cannot tell the two apart.
func (r *reverser) spare(spans []recovery.Span, stretches map[int64][]recovery.Stretch) {
	for _, s := range spans {
		if source := s.From.Source; source != r.at.ID && len(stretches[source]) == 0 {
			db, _ := r.byID(source) // none if its history has been purged
			if path := r.pathOf(db); path != "" && !slices.Contains(r.spared, path) {
				r.spared = append(r.spared, path)
			}
		}
	}
}

// addStretches makes the parts that reverse some stretches.
func (r *reverser) addStretches(ctx context.Context, all map[int64][]recovery.Stretch) error {
	for _, source := range r.inOrder(slices.Collect(maps.Keys(all))) {
		stretches := all[source]
		for _, s := range stretches {
			r.events = append(r.events, s.Events...)
		}
		var db *database
		var err error
		if source != r.at.ID {
			if db, err = r.byID(source); err != nil {
				r.warn("the history of %s has been purged, so nothing there is taken back", r.sources[source].Name)
				continue
			}
			if made, err := r.madeInFolder(db, all[r.at.ID]); err != nil {
				return err
			} else if made {
				continue
			}
		}
		steps, err := r.stepsOf(ctx, source, db, stretches)
		if err != nil {
			return err
		}
		rounds := []dbguard.Round{{Last: len(steps) - 1, Apart: true}}
		if db != nil {
			if rounds, err = dbguard.Rounds(r.store, steps); err != nil {
				return err
			}
		}
		for _, round := range rounds {
			request, on := recovery.Request{Steps: steps[round.First : round.Last+1]}, recovery.Ref{}
			for _, s := range stretches[round.First : round.Last+1] {
				request.Events = append(request.Events, s.Events...)
			}
			if !round.Apart {
				on = steps[round.Last+1].Before
			}
			if now, _ := markOf(r.at.marks, source); !round.Apart && now.State.Ref != steps[len(steps)-1].After {
				r.warn("%s goes back in %d steps, and only the first can be checked in advance against the newest work there", db.Name, len(rounds))
			}
			r.add(db, request, on, stretches[round.First].Before.Seen)
		}
	}
	return nil
}

// madeInFolder reports whether db is a SQLite file that the folder's stretches made, and that goes with them.
func (r *reverser) madeInFolder(db *database, folder []recovery.Stretch) (bool, error) {
	path := r.pathOf(db)
	for _, s := range folder {
		if path == "" {
			break
		}
		for i, state := range []recovery.State{s.Before, s.After} {
			if f, err := fileIn(r.history(), state.Ref, path); err != nil || f != nil {
				return i == 1 && err == nil && f.Kind() == "database", err
			}
		}
	}
	return false, nil
}

func (v viewer) stepsOf(ctx context.Context, id int64, db *database, stretches []recovery.Stretch) (steps []recovery.Step, err error) {
	return withSource(v, db, func(source recovery.Source) (steps []recovery.Step, err error) {
		for _, s := range stretches {
			if err := v.mustKeep(id, s.Before, s.After); err != nil {
				return nil, err
			}
			changes, err := source.Compare(ctx, s.Before.Ref, s.After.Ref, true)
			if err != nil {
				return nil, err
			}
			steps = append(steps, recovery.Step{Before: s.Before.Ref, After: s.After.Ref, Detail: changes[0].Detail, Time: s.After.Time, Paths: s.Paths})
		}
		return steps, nil
	})
}

// withSource opens a database, or with nil the folder.
func withSource[T any](v viewer, db *database, work func(recovery.Source) (T, error)) (none T, err error) {
	if db == nil {
		return work(v.projectKeeper(v.store, v.at.project, v.folder(v.at.project)).Source)
	}
	c, err := v.open(v.store, db)
	if err != nil {
		return none, err
	}
	defer c.Close()
	return work(c.Source(v.store))
}

// mustKeep fails if retention has let go of one of the states.
func (v viewer) mustKeep(source int64, states ...recovery.State) error {
	for _, state := range states {
		kept, err := v.ledger.Keeps(source, state)
		// An event keeps its states for as long as it stays.
		kept = kept || slices.ContainsFunc(v.events[source], func(e recovery.Event) bool {
			return !e.Expired && (e.Before.Ref == state.Ref || e.After.Ref == state.Ref)
		})
		if err != nil || !kept {
			return cmp.Or(err, recovery.WithHint(fmt.Errorf("what %s was like at %s has expired, so nothing was changed", v.sources[source].Name, state.Time.Local().Format(time.DateTime)),
				"`uhoh timeline` shows which events can still be recovered one by one"))
		}
	}
	return nil
}
