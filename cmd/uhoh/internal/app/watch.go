package app

import (
	"context"
	"fmt"
	"time"

	"uhoh/dbguard"
	"uhoh/recovery"
)

// Watchable is a database that the daemon should watch.
type Watchable struct {
	ID    int64
	Name  string
	Local bool
	// Setup differs whenever a running watch has to start again.
	Setup string
}

// Watchables lists the guarded databases, or none if the guard is switched off.
func (a *App) Watchables() ([]Watchable, error) {
	dbs, err := a.named("")
	var list []Watchable
	for _, db := range dbs {
		if c := a.Config().DBGuard; c.Enabled {
			list = append(list, Watchable{db.ID, db.Name, db.Local, fmt.Sprint(db.Name, db.settings, db.Secret, c)})
		}
	}
	return list, err
}

// Observer is told what a watch finds.
type Observer struct {
	// Current gets each time up to which every change is captured.
	Current func(time.Time)
	Event   func(Event)
}

// Watch follows a database until ctx ends or it cannot be read.
func (a *App) Watch(ctx context.Context, id int64, observer Observer) error {
	db, err := a.byID(id)
	if err != nil {
		return err
	}
	next := func(last time.Time) time.Time { return last.Add(a.Config().DBGuard.BaselineInterval()) }
	if db.Schedule != "" {
		schedule, err := parseSchedule(db.Schedule)
		if err != nil {
			return err
		}
		next = func(last time.Time) time.Time { return schedule.Next(last.Local()) }
	}
	c, err := withStore(ctx, a, func(store recovery.Store) (*connection, error) { return a.open(store, db) })
	if err != nil {
		return err
	}
	defer c.Close()
	return c.Watch(ctx, dbguard.Watcher{NextBaseline: next, Current: observer.Current,
		Look: func(ctx context.Context, look recovery.Look) (recovery.Head, error) {
			return withStore(ctx, a, func(store recovery.Store) (recovery.Head, error) {
				commit, err := a.keeper(store, db, c).CatchUp(ctx, look)
				if err != nil {
					return recovery.Head{}, err
				}
				for _, e := range commit.Events {
					observer.Event(viewEvent(e, db.Name))
				}
				return commit.Head, nil
			})
		}})
}
