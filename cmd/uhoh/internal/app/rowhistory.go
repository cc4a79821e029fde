package app

import (
	"context"
	"slices"

	"uhoh/dbguard"
	"uhoh/recovery"
	"uhoh/recovery/ledger"
)

// RowHistory catches up, and lists one row's versions, newest first.
func (a *App) RowHistory(ctx context.Context, name, table, key string) ([]dbguard.Version, error) {
	db, err := a.one(name)
	if err == nil {
		err = a.catchUp(ctx, []*database{db})
	}
	if err != nil {
		return nil, err
	}
	newestFirst, check := a.ledger.Events(ledger.Filter{Source: db.ID})
	events := slices.Collect(newestFirst)
	if slices.Reverse(events); check() != nil {
		return nil, check()
	}
	return withGuard(ctx, a, db, func(store recovery.Store, c *connection) ([]dbguard.Version, error) {
		versions, err := c.RowHistory(ctx, store, events, db.Head.State, table, key)
		slices.Reverse(versions)
		return versions, err
	})
}

// transactionsOf lists those that a database's event holds.
func (a *App) transactionsOf(ctx context.Context, e recovery.Event) ([]dbguard.Transaction, error) {
	db, err := a.byID(e.SourceID)
	if err != nil {
		return nil, err
	}
	return withGuard(ctx, a, db, func(store recovery.Store, c *connection) ([]dbguard.Transaction, error) {
		request, err := recovery.Reversal(store, e)
		if err != nil {
			return nil, err
		}
		return c.Transactions(store, request.Steps)
	})
}
