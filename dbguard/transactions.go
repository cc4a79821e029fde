package dbguard

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"uhoh/dbguard/internal/change"
	"uhoh/dbguard/internal/engine"
	"uhoh/dbguard/internal/journal"
	"uhoh/dbguard/internal/replay"
	"uhoh/dbguard/internal/rows"
	"uhoh/recovery"
	"uhoh/schemas"
)

// Transaction is one that an event holds.
type Transaction struct {
	recovery.Origin
	Time time.Time `json:"time"`
	// Tables names those whose rows it changed.
	Tables []string `json:"tables"`
}

// Transactions lists those of an event's steps that a feed has told, oldest first.
func (g *Guard) Transactions(store recovery.Store, steps []recovery.Step) (all []Transaction, err error) {
	for _, step := range steps {
		var tables []string
		if step.Journal.IsZero() {
			var detail change.Detail
			if err := json.Unmarshal(step.Detail, &detail); err != nil {
				return nil, err
			}
			for _, t := range detail.Tables {
				tables = append(tables, t.Before.Path())
			}
			if step.Origin.Transaction != "" {
				all = append(all, Transaction{step.Origin, step.Time, tables})
			}
			continue
		}
		err = journal.Read(store, step.Journal, journal.Visitor{
			Change: func(table schemas.ID, _ journal.Op, _ rows.Row) error {
				if !slices.Contains(tables, table.Path()) {
					tables = append(tables, table.Path())
				}
				return nil
			},
			Commit: func(txn engine.Transaction) error {
				if txn.ID != "" {
					all = append(all, Transaction{replay.Origin(g.config.Dialect, txn), cmp.Or(txn.Time, step.Time).UTC(), tables})
				}
				tables = nil
				return nil
			}})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Pick narrows an event's steps to all that one transaction did, its inserts included.
func (g *Guard) Pick(ctx context.Context, store recovery.Store, steps []recovery.Step, id string) ([]recovery.Step, error) {
	s := g.source(store)
	for _, step := range steps {
		at, err := position(store, step, id)
		if err != nil {
			return nil, err
		} else if at < 0 {
			continue
		}
		if !step.Journal.IsZero() {
			if step.Before, step.After, err = s.around(ctx, step, at); err != nil {
				return nil, err
			}
		}
		changes, err := s.Compare(ctx, step.Before, step.After, true)
		if err != nil {
			return nil, err
		}
		return []recovery.Step{{Before: step.Before, After: step.After, Detail: changes[0].Detail}}, nil
	}
	return nil, recovery.WithHint(recovery.Errorf(recovery.ErrNotFound, "the event has no transaction %q", id),
		"`uhoh show <event-id>` lists its transactions, if the database had a feed at the time")
}

// position returns the number of a transaction within a step, or -1.
func position(store recovery.Store, step recovery.Step, id string) (at int, err error) {
	ids := []string{step.Origin.Transaction}
	if !step.Journal.IsZero() {
		ids = nil
		err = journal.Read(store, step.Journal, journal.Visitor{
			Change: func(schemas.ID, journal.Op, rows.Row) error { return nil },
			Commit: func(txn engine.Transaction) error {
				ids = append(ids, txn.ID)
				return nil
			}})
	}
	return slices.Index(ids, id), err
}

func (s *source) around(ctx context.Context, step recovery.Step, at int) (before, after recovery.Ref, err error) {
	store := s.states.Store
	first, last, err := s.states.LoadPair(step.Before, step.After)
	if err != nil {
		return before, after, err
	}
	b, a, err := replay.Around(ctx, store, &s.finder, first, last, step.Journal, at)
	if err == nil {
		before, err = b.Save(store, first, step.Before)
	}
	if err == nil {
		after, err = a.Save(store, first, step.Before)
	}
	return before, after, err
}
