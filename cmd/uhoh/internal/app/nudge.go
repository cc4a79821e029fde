package app

import (
	"context"
	"time"
)

// nudgePatience bounds the wait for a watch. One that is at work by then holds the source's lock.
const nudgePatience = 2500 * time.Millisecond

// nudge lets the daemon's watch look first, since its feed may hold changes that no other look can see.
func (a *App) nudge(ctx context.Context, db *database) {
	if db.Mode != snapshotMode && !a.Hurry(ctx, db.ID) && a.options.HurryDaemon != nil {
		a.options.HurryDaemon(ctx, db.ID)
	}
}

// Hurry has this process's watch of a database look now, and waits for that. It reports false if there is none.
func (a *App) Hurry(ctx context.Context, id int64) bool {
	watch, watched := a.watches.Load(id)
	if !watched {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, nudgePatience)
	defer cancel()
	looked := make(chan struct{})
	select {
	case watch.(chan chan struct{}) <- looked:
	case <-ctx.Done():
	}
	select {
	case <-looked:
	case <-ctx.Done():
	}
	return true
}
