package retention

import (
	"context"
	"slices"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
	"uhoh/recovery/store"
)

// Repaired reports on one run of Repair. Quarantined includes damaged backups of the ledger.
type Repaired struct {
	store.Repaired
}

// Repair moves damaged files to quarantine, salvages what they hold, and rebuilds
// the index. Afterwards a full look stores again what is lost and the source
// still has. Running it again takes in a pack that has been put back.
func Repair(ctx context.Context, l *ledger.Ledger, s *store.Store) (Repaired, error) {
	repaired, err := s.Repair(ctx)
	if err != nil {
		return Repaired{repaired}, err
	}
	backups, err := l.QuarantineBackups(ctx)
	repaired.Quarantined = append(repaired.Quarantined, backups...)
	return Repaired{repaired}, err
}

// Abandoned reports on one run of Abandon.
type Abandoned struct {
	Events []int64 `json:"events"`
	// States names them as [Health.Affected] does.
	States []string `json:"states"`
	// Recoveries names the sources whose interrupted recovery can no longer be finished.
	Recoveries []string `json:"recoveries"`
	// Remaining is damaged too, but only a full look or a purge replaces it.
	Remaining []string `json:"remaining"`
}

// Abandon expires the events and states that cannot be read in full, pinned or
// not, except a source's newest state. The next Collect removes what was still
// readable of them.
func Abandon(ctx context.Context, l *ledger.Ledger, s *store.Store) (Abandoned, error) {
	result := Abandoned{Events: []int64{}, States: []string{}, Recoveries: []string{}, Remaining: []string{}}
	if err := l.CheckFile(); err != nil {
		return result, err
	}
	// Nothing is given up that a repair brings back: a delta whose base has been
	// stored again, or a pack from a backup. It also fails on a file that is merely out of reach.
	if _, err := s.Repair(ctx); err != nil {
		return result, err
	}
	session, err := s.Session(ctx)
	if err != nil {
		return result, err
	}
	defer session.Close()
	checked, err := session.Check(ctx)
	if err != nil {
		return result, err
	}
	if result.Recoveries, err = abandonWorkInProgress(ctx, l, checked); err != nil {
		return result, err
	}
	broken, err := brokenRoots(ctx, l, checked)
	if err != nil {
		return result, err
	}
	expiry := ledger.Expiry{States: map[int64][]recovery.State{}, EvenPinned: true}
	var states []string
	for _, r := range broken {
		switch {
		case r.event != 0:
			expiry.Events = append(expiry.Events, r.event)
		case r.part != "" || r.state.Ref == r.source.Head.State.Ref:
			result.Remaining = append(result.Remaining, r.String())
		default:
			expiry.States[r.source.ID] = append(expiry.States[r.source.ID], r.state)
			states = append(states, r.String())
		}
	}
	if _, err := l.Expire(expiry); err != nil {
		return result, err
	}
	slices.Reverse(expiry.Events)
	result.Events, result.States = append(result.Events, expiry.Events...), append(result.States, states...)
	return result, nil
}

// abandonWorkInProgress frees each head of what is damaged in it besides its
// state, and returns the sources that lose an interrupted recovery.
func abandonWorkInProgress(ctx context.Context, l *ledger.Ledger, checked *store.Checked) ([]string, error) {
	names := []string{}
	sources, err := l.Sources()
	if err != nil {
		return names, err
	}
	for _, source := range sources {
		// Closed groups are events, which can expire.
		if slices.ContainsFunc(source.Head.Groups, func(g recovery.Group) bool { return !checked.Whole(g.Event.Artifact) }) {
			if err := (&recovery.Keeper{ID: source.ID, Ledger: l}).CloseGroups(ctx); err != nil {
				return names, err
			}
		}
		if intent := source.Head.Intent; intent != nil && (!checked.Whole(intent.Saved) || !checked.Whole(intent.Request)) {
			if err := dropIntent(ctx, l, source.ID, intent); err != nil {
				return names, err
			}
			names = append(names, source.Name)
		}
	}
	return names, nil
}

func dropIntent(ctx context.Context, l *ledger.Ledger, source int64, intent *recovery.Intent) error {
	unlock, err := l.Lock(ctx, source)
	if err != nil {
		return err
	}
	defer unlock()
	head, err := l.Head(source)
	if err != nil || head.Intent == nil || !head.Intent.Time.Equal(intent.Time) {
		return err
	}
	head.Intent = nil
	return l.Record(source, &recovery.Commit{Head: head})
}
