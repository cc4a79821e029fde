package app

import (
	"context"
	"slices"
	"time"

	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

const (
	// sameAccident is how far apart two losses may be to be named together, as those of one script are.
	sameAccident = 10 * time.Minute
	// mostStillLost bounds how many are named.
	mostStillLost = 5
)

// addSiblings names the rest of what the look found that found e.
func (a *App) addSiblings(r *Recovery, e recovery.Event, source ledger.Source) {
	for _, near := range []int64{e.ID - 2, e.ID - 1, e.ID + 1, e.ID + 2} {
		other, err := a.ledger.Event(near)
		if err == nil && other.SourceID == e.SourceID && other.Recoverable() && !other.Partial && !e.Partial && other.After.Time.Equal(e.After.Time) {
			r.Sibling = new(viewEvent(other, source))
			r.Siblings = append(r.Siblings, *r.Sibling)
		}
	}
}

// addStillLost names the grave losses around e, so that nobody takes its recovery for the whole way back.
func (a *App) addStillLost(ctx context.Context, r *Recovery, e recovery.Event, source ledger.Source) error {
	losses, err := a.unrecoveredAlerts(ctx, e.SourceID, e.Time.Add(-sameAccident))
	for _, other := range losses {
		named := other.ID == e.ID || slices.ContainsFunc(r.Siblings, func(s Event) bool { return s.ID == other.ID })
		near := other.Severity == recovery.Critical && other.Time.Sub(e.Time) <= sameAccident
		if !named && near && len(r.StillLost) < mostStillLost && !a.foundMended(other) {
			r.StillLost = append(r.StillLost, viewEvent(other, source))
		}
	}
	return err
}
