package app

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"uhoh/filesnap"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/phrase"
)

const (
	// mostMended bounds the plans that are made in the search for a loss that still stands.
	mostMended = 20
	// mendedNote has the newest event's id from when a loss was found to be back. It steers only Latest
	// and status: an undo must go on seeing the loss, or it would take back the mending alone.
	mendedNote = "mended"
	// sameLook is how far apart one command may find things in two sources.
	sameLook = time.Second
)

// latestLoss returns the newest loss that has been neither recovered nor found mended. wanted may be nil.
func (a *App) latestLoss(chosen selection, wanted func(recovery.Event) bool) (recovery.Event, error) {
	events, check := a.eventsOf(chosen)
	found := recovery.LatestLoss(func(yield func(recovery.Event) bool) {
		events(func(e recovery.Event) bool {
			e.Loss = e.Loss && e.Recoverable() && (wanted == nil || wanted(e)) && !a.foundMended(e)
			return yield(e)
		})
	})
	return found, check()
}

// unrecoveredAlerts returns the alerts since a time that are losses and could still be recovered, newest first. Source 0 is any.
func (a *App) unrecoveredAlerts(ctx context.Context, source int64, since time.Time) ([]recovery.Event, error) {
	events, check := a.ledger.Events(ledger.Filter{Source: source, Since: since, Alerts: true})
	alerts := slices.Collect(events)
	recoveredBy, err := a.ledger.RecoveredBy(ctx, alerts)
	return slices.DeleteFunc(alerts, func(e recovery.Event) bool { return !e.Loss || !e.Recoverable() || recoveredBy[e.ID] != 0 }), cmp.Or(check(), err)
}

// foundMended is false again once a recovery has taken back something that may have been the mending.
func (a *App) foundMended(e recovery.Event) bool {
	then := annotation[int64](a, e.ID, mendedNote)
	if then == 0 {
		return false
	}
	events, check := a.ledger.Events(ledger.Filter{Source: e.SourceID, After: e.ID})
	for later, by := range recovery.WithRecoveries(events) {
		if later.ID <= then && by > then {
			return false
		}
	}
	return check() == nil
}

// unfinishedRecovery returns the id of the event whose recovery was interrupted, or 0.
func (s selection) unfinishedRecovery() int64 {
	for _, source := range slices.Sorted(maps.Keys(s.all)) {
		if intent := s.all[source].Head.Intent; intent != nil && intent.Target.Event != 0 {
			return intent.Target.Event
		}
	}
	return 0
}

// recoverLatest takes the options to say what is meant: a loss of files or of a database, and of which paths.
func (a *App) recoverLatest(ctx context.Context, o RecoveryOptions) (*Recovery, error) {
	if len(o.Paths) > 0 || o.Git {
		o.Kind = cmp.Or(o.Kind, Filesystem)
	} else if !o.Whole() {
		o.Kind = cmp.Or(o.Kind, DatabaseKind)
	}
	e, err := a.findEvent(ctx, Latest, o.Sources, true)
	if err != nil {
		return nil, err
	}
	chosen, err := a.choose(ctx, o.Sources)
	if err == nil && len(o.Paths) > 0 && chosen.unfinishedRecovery() == 0 {
		e, err = a.latestLossOfPaths(ctx, chosen, o, e)
	}
	if err != nil {
		return nil, err
	}
	if o.Apply && o.Whole() {
		if name := a.outOfReachSince(chosen, e); name != "" {
			o.Apply = false
			a.notice("%s has gone out of reach since event %d, and may have a newer loss, so this is only a preview.", name, e.ID)
		}
	}
	r, err := a.recoverEvent(ctx, e, o)
	if err == nil && o.Whole() && r.needless() {
		return a.previewNextLoss(ctx, chosen, r, o)
	}
	return r, err
}

// outOfReachSince names another source whose outage began after e. Its server may have gone with its data.
func (a *App) outOfReachSince(chosen selection, e recovery.Event) string {
	for _, id := range slices.Sorted(maps.Keys(chosen.all)) {
		head, err := a.ledger.Head(id)
		if err == nil && id != e.SourceID && head.Failure != nil && head.Failure.Since.Sub(e.Time) > sameLook {
			return chosen.all[id].Name
		}
	}
	return ""
}

// latestLossOfPaths returns otherwise if no loss has any of them, as for git's own data.
func (a *App) latestLossOfPaths(ctx context.Context, chosen selection, o RecoveryOptions, otherwise recovery.Event) (recovery.Event, error) {
	return withHistory(ctx, a, func(h filesnap.History) (recovery.Event, error) {
		found, err := a.latestLoss(chosen, func(e recovery.Event) bool {
			p := find(chosen.projects, func(p *project) bool { return p.ID == e.SourceID })
			if p == nil || ctx.Err() != nil {
				return false
			}
			paths, err := p.paths(o.Place, o.Paths)
			if err != nil {
				return false
			}
			changes, err := h.Changes(e, paths...)
			return err != nil || len(changes) > 0 // the recovery itself reports damage
		})
		if found.ID == 0 {
			found = otherwise
		}
		return found, cmp.Or(err, ctx.Err())
	})
}

// needless reports whether all that the event took is back already, as far as it can come back.
func (r *Recovery) needless() bool {
	return !r.Applied && r.Empty() && len(r.Conflicts) == 0 && !r.LeavesDeletedRefs
}

// previewNextLoss passes over the losses that someone has mended by hand, starting with first, and has Latest do so from now on.
// It never applies what it finds, since whoever asked may not know of the mending, and have meant that loss.
func (a *App) previewNextLoss(ctx context.Context, chosen selection, first *Recovery, o RecoveryOptions) (*Recovery, error) {
	o.Apply = false
	for mended := []*Recovery{first}; len(mended) <= mostMended; {
		newest, err := a.ledger.Newest()
		if err == nil {
			err = a.annotate(mended[len(mended)-1].Event.ID, mendedNote, newest)
		}
		if err != nil {
			return nil, err
		}
		e, err := a.latestLoss(chosen, nil)
		if err != nil || e.ID == 0 {
			return first, err
		}
		r, err := a.recoverEvent(ctx, e, o)
		if err != nil || !r.needless() {
			a.noticeMended(mended, e)
			return r, err
		}
		mended = append(mended, r)
	}
	return first, nil
}

func (a *App) noticeMended(mended []*Recovery, next recovery.Event) {
	var ids []string
	for _, r := range mended {
		ids = append(ids, strconv.FormatInt(r.Event.ID, 10))
		for _, warning := range r.Warnings {
			a.notice("Note on event %d: %s.", r.Event.ID, warning)
		}
	}
	a.notice("What was lost in event %s is back already, as far as it was kept. `latest` now means event %d.", phrase.Few(ids, 5), next.ID)
}

// isMended reports whether a loss of p or of its databases is back. It finds that out only for the folder, where it is cheap.
func (a *App) isMended(ctx context.Context, p *project, e recovery.Event) bool {
	if found := a.foundMended(e); found || e.SourceID != p.ID {
		return found
	}
	mended, _ := withStore(ctx, a, func(store recovery.Store) (bool, error) { // if in doubt, it is not
		request, err := recovery.Reversal(store, e)
		if err != nil || !hasGrown(filesnap.NewHistory(store), e.After, p.Head.State) {
			return false, err
		}
		plan, err := a.projectKeeper(store, p, a.folder(p)).Source.Plan(ctx, request, p.Head.State.Ref)
		if err != nil {
			return false, err
		}
		defer plan.Close()
		return (&Recovery{Preview: plan.Preview()}).needless(), nil
	})
	return mended
}

// hasGrown spares a plan where nothing can have come back.
func hasGrown(h filesnap.History, from, to recovery.State) bool {
	var files, bytes [2]int64
	for i, state := range []recovery.State{from, to} {
		picture, _ := h.Picture(state.Ref) // one that is damaged has no size
		files[i], bytes[i] = picture.Size()
	}
	return files[1] > files[0] || bytes[1] > bytes[0]
}
